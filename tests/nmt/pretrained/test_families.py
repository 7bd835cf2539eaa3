"""Each family against transformers: the same input, and the same probabilities once converted."""

import json
import shutil
from functools import partial

import ctranslate2
import pytest
import torch
import transformers

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import parse_pair
from anubad_nmt.pretrained.base.conversion import convert
from anubad_nmt.pretrained.base.files import locate
from anubad_nmt.pretrained.base.languages import find_label
from anubad_nmt.pretrained.base.published import PublishedModel
from anubad_nmt.pretrained.engine import PretrainedEngine
from anubad_nmt.pretrained.settings import SearchSettings
from anubad_nmt.pretrained.tuning.adapters import add_adapters, merge_adapters
from anubad_nmt.pretrained.tuning.examples import Example
from anubad_nmt.pretrained.tuning.loss import Runner
from tests.nmt.pretrained.tiny import FAMILIES, PROCESSORS

# How each family's documentation asks for English to German.
ASKING = {
    "nllb": ("", {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}),
    "m2m": ("", {"src_lang": "en", "tgt_lang": "de"}),
    "marian": ("", {}),
    "marian-multi": (">>deu<< ", {}),
    "t5": ("translate English to German: ", {}),
    "madlad": ("<2de> ", {}),
}


def read(folder, pair="en-de"):
    return PublishedModel(locate(str(folder)), parse_pair(pair))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("family", FAMILIES)
def test_training_and_translating_agree_with_transformers(family, published, tmp_path, monkeypatch):
    prefix, languages = ASKING[family]
    tokenizer = transformers.AutoTokenizer.from_pretrained(published(family), **languages)
    theirs = tokenizer(
        f"{prefix}We eat rice. They sell fish!",
        text_target="Wir essen Reis. Sie verkaufen Fisch!",
        return_tensors="pt",
    )
    base = read(published(family))
    network, codec = base.load_network(), base.codec(PROCESSORS)
    before = network(**theirs).logits[0]
    torch.manual_seed(0)
    adapters = add_adapters(network, rank=2)
    with torch.no_grad():
        for weight in adapters.values():
            weight += 0.2 * torch.randn_like(weight)
        logits = network(**theirs).logits[0]
    expected = logits.log_softmax(1).gather(1, theirs.labels.T)[:, 0].numpy()
    assert (logits - before).abs().max() > 1

    previous = "we eat rice", "wir essen Reis"
    sentence = "they sell fish !", "sie verkaufen Fisch !"
    pieces = [
        side.encode(text.split())
        for pair in (sentence, previous)
        for side, text in zip((codec.source, codec.target), pair, strict=True)
    ]
    runner = Runner(network, codec, base.vocabulary, torch.float32)
    loss, tokens = runner.loss([Example(*pieces)])
    assert -loss.item() == pytest.approx(expected[len(base.prompt.target_prefix) :].sum(), 1e-4)
    assert tokens == len(expected) - len(base.prompt.target_prefix)
    # After its own translation of the previous sentence, it learns only the present one.
    assert runner.loss([Example(*pieces, is_predicted=True)])[1] == len(pieces[1]) + 1
    reduced = Runner(network, codec, base.vocabulary, torch.bfloat16).loss([Example(*pieces)])
    assert reduced[0].item() == pytest.approx(loss.item(), 0.05)

    merged = base.load_network()
    merge_adapters(merged, {name: weight.detach() for name, weight in adapters.items()})
    convert(base, merged, tmp_path)
    # How far int8 products stray depends on the CPU, so only the weights are rounded here.
    exact = partial(ctranslate2.Translator, compute_type="float32")
    monkeypatch.setattr(ctranslate2, "Translator", exact)
    engine = PretrainedEngine(tmp_path, PROCESSORS, SearchSettings(), True, 1)
    (score,) = engine.score([sentence[0]], [previous], [sentence[1]])
    assert score == pytest.approx(expected[-len(pieces[1]) - 1 :].sum(), abs=0.15)


def test_madlads_embeddings_are_not_taken_for_its_output_layer(published):
    """Some releases of transformers 5 confused them, and the model then wrote nonsense."""
    network = read(published("madlad")).load_network()
    assert network.encoder.embed_tokens.weight.equal(network.decoder.embed_tokens.weight)
    assert not network.encoder.embed_tokens.weight.equal(network.lm_head.weight)


@pytest.mark.parametrize(
    ("language", "label"),
    [
        *[("as", "asm_Beng"), ("ar", "arb_Arab"), ("ne", "npi_Deva"), ("or", "ory_Orya")],
        *[("zh", "zho_Hans"), ("zh_TW", "zho_Hant"), ("no", "nob_Latn"), ("fa", "pes_Arab")],
        *[("ps", "pbt_Arab"), ("pt_BR", "por_Latn"), ("mni", "mni_Beng"), ("ks_Deva", "kas_Deva")],
        *[("ak", "aka_Latn"), ("twi", "twi_Latn"), ("sr_Latn", None), ("kha", None)],
    ],
)
def test_a_language_is_found_among_nllbs(language, label):
    labels = transformers.models.nllb.tokenization_nllb.FAIRSEQ_LANGUAGE_CODES
    assert find_label(language, labels) == label


def test_a_region_is_preferred_only_when_it_is_asked_for():
    labels = ["pt_BR", "por", "cmn_Hant", "cmn_Hans", "hi_Latn", "hi"]
    found = [find_label(language, labels) for language in ("pt", "pt_BR", "zh", "hi")]
    assert found == ["por", "pt_BR", "cmn_Hans", "hi"]


@pytest.mark.parametrize(
    ("family", "pair", "message"),
    [
        ("nllb", "en-kha", "English to Khasi: it has no Khasi"),
        ("m2m", "as-en", "it has no Assamese"),
        ("marian", "de-en", "it translates only from English"),
        ("marian", "en-as", "it translates only into German"),
        ("marian-multi", "en-fr", "it has no French"),
        ("t5", "de-en", "it has only en-de"),
        ("madlad", "fr-as", "it has no French"),
    ],
)
def test_a_missing_pair_is_refused_by_name(published, family, pair, message):
    with pytest.raises(AnubadError, match=message):
        read(published(family), pair)


def test_the_members_of_a_marian_group_come_from_its_card(published, tmp_path):
    folder = shutil.copytree(published("marian"), tmp_path / "group")
    edit(folder / "tokenizer_config.json", source_lang="inc")
    (folder / "README.md").write_text("---\nlanguage:\n- as\n- no\n- inc\nlicense: mit\n---\n")
    assert read(folder, "as-de").licence == read(folder, "no-de").licence == "mit"
    with pytest.raises(AnubadError, match="it has no Tamil"):
        read(folder, "ta-de")


class Planted:
    """Unpickling it would make a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return shutil.os.mkdir, (str(self.path),)


def test_nothing_in_a_model_is_run(published, tmp_path):
    folder, planted = shutil.copytree(published("marian"), tmp_path / "base"), tmp_path / "planted"
    (folder / "custom_generate").mkdir()
    for name in ("theirs.py", "custom_generate/generate.py"):
        (folder / name).write_text(f"import os; os.mkdir({str(planted)!r})")
    classes = ("AutoConfig", "AutoModel", "AutoModelForSeq2SeqLM", "AutoTokenizer")
    for name in ("config.json", "tokenizer_config.json"):
        edit(folder / name, auto_map=dict.fromkeys(classes, "theirs.Theirs"))
    weights = read(folder).load_network().state_dict()

    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    assert read(folder).load_network().lm_head.weight.equal(weights["lm_head.weight"])
    torch.save(weights | {"more": Planted(planted)}, folder / "pytorch_model.bin")
    with pytest.raises(AnubadError, match="not only tensors"):
        read(folder).load_network()
    assert not planted.exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit(folder / "config.json", model_type="bert"), "is a bert model"),
        (lambda folder: edit(folder / "config.json", decoder_layers=3), "its weights lack"),
        (lambda folder: (folder / "config.json").write_text("{"), "cannot read the model"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "cannot read the model"),
        (lambda folder: (folder / "model.safetensors").unlink(), "not a model of transformers"),
        (lambda folder: (folder / "source.spm").unlink(), "has no source.spm"),
        (shutil.rmtree, "neither a folder nor a name"),
    ],
)
def test_a_folder_that_is_no_translator_gets_one_error(published, tmp_path, damage, message):
    damage(folder := shutil.copytree(published("marian"), tmp_path / "base"))
    with pytest.raises(AnubadError, match=message):
        read(folder).load_network()
