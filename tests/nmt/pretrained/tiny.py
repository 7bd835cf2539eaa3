"""Tiny models with random weights, in the files that each family is published in."""

import io
import json
import string
from functools import cache

import pytest

import anubad
from anubad_corpora.text.processor import TextProcessor
from tests.translator.corpora import WORDS

transformers = pytest.importorskip("transformers")
pytest.importorskip("ctranslate2")

FAMILIES = ("nllb", "m2m", "marian", "marian-multi", "t5", "madlad")
PROCESSORS = TextProcessor("en"), TextProcessor("de")
QUICK = {"epochs": 1, "rank": 8, "beam": 2, "dev_sentences": 8, "batch_tokens": 300}

_SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "max_position_embeddings": 256}
_SIZES |= {f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")}
_SIZES |= {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}
_SIZES |= {"scale_embedding": True, "init_std": 0.15}
_T5_SIZES = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 2}


def publish(family, folder):
    import safetensors.torch
    import torch

    torch.manual_seed(0)
    build = {"nllb": _nllb, "m2m": _m2m, "t5": _t5, "madlad": _t5}.get(family, _marian)
    tokenizer, network = build(family, folder)
    tokenizer.save_pretrained(folder)
    network.save_pretrained(folder)
    if family == "madlad":  # it is published with its embeddings under this name alone
        weights = safetensors.torch.load((folder / "model.safetensors").read_bytes())
        weights["decoder.embed_tokens.weight"] = weights.pop("shared.weight")
        safetensors.torch.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def train(base, corpus, folder, pair="en-as", minutes=None, **settings):
    options = {"corpus": corpus, "model": folder, "threads": 1, "minutes": minutes}
    return anubad.train("pretrained", pair, start_from=base, settings=QUICK | settings, **options)


def fine_tuned(corpus, folder):
    """A model that has learned enough of `tests.translator.corpora` to end its sentences."""
    (folder / "base").mkdir()
    base = publish("marian-multi", folder / "base")
    settings = {"epochs": 3, "learning_rate": 0.03, "context": "always"}
    return train(base, corpus, folder / "model", **settings)


@cache
def _sentencepiece():
    """A model's bytes and its subwords: the toy corpus's words, and plain characters but `{<`."""
    import sentencepiece

    words = " ".join(slot for language in ("en", "de", "as") for slot in WORDS[language]).split()
    words += [word.capitalize() for word in words]
    characters = string.ascii_letters + string.digits + ".,:?!'\"-()%।"
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*words * 3, *characters]),
        model_writer=model,
        model_type="bpe",
        vocab_size=340,
        hard_vocab_limit=False,
        character_coverage=1,
        minloglevel=2,
    )
    loaded = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [loaded.id_to_piece(n) for n in range(3, len(loaded))]


def _vocabulary(folder, before, after=()):
    numbers = {piece: n for n, piece in enumerate([*before, *_sentencepiece()[1], *after])}
    (folder / "vocab.json").write_text(json.dumps(numbers))
    return numbers


def _nllb(family, folder):
    """With tokenizer.json alone, as transformers 5 saves it."""
    numbers = _vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>"])
    (folder / "vocab.json").unlink()
    tokenizer = transformers.NllbTokenizer(vocab=numbers, merges=[])
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **_SIZES)
    return tokenizer, transformers.M2M100ForConditionalGeneration(config)


def _m2m(family, folder):
    numbers = _vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>"])
    (folder / "sentencepiece.bpe.model").write_bytes(_sentencepiece()[0])
    files = str(folder / "vocab.json"), str(folder / "sentencepiece.bpe.model")
    config = transformers.M2M100Config(vocab_size=len(numbers) + 108, **_SIZES)
    return transformers.M2M100Tokenizer(*files), transformers.M2M100ForConditionalGeneration(config)


def _marian(family, folder):
    labels = [">>asm<<", ">>deu<<", ">>pt_BR<<"] if family == "marian-multi" else []
    pad = len(_vocabulary(folder, ["</s>", "<unk>"], [*labels, "<pad>"])) - 1
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(_sentencepiece()[0])
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    source, target = ("eng", "mul") if labels else ("en", "de")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)  # it recommends a package
        tokenizer = transformers.MarianTokenizer(*files, source_lang=source, target_lang=target)
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(vocab_size=pad + 1, **ids, **_SIZES)
    network = transformers.MarianMTModel(config)
    network.final_logits_bias[0, pad] = -100  # a real one never writes its padding
    return tokenizer, network


def _t5(family, folder):
    labels, more = [], {"decoder_start_token_id": 0}
    if family == "madlad":
        labels = ["<2as>", "<2de>", "<2en>"]
        more |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    else:
        task = {"prefix": "translate English to German: "}
        more |= {"task_specific_params": {"translation_en_to_de": task}}
    pieces = ["<pad>", "</s>", "<unk>", *labels, *_sentencepiece()[1]]
    tokenizer = transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=2)
    config = transformers.T5Config(vocab_size=len(tokenizer) + 3, **more, **_T5_SIZES)
    network = transformers.T5ForConditionalGeneration(config)
    if family == "madlad":  # its output layer is not its embeddings
        weight = network.shared.weight
        network.lm_head.weight = type(weight)(weight.detach().flip(0) / 6)
    return tokenizer, network
