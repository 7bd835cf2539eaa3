"""The pretrained engine: its speed against transformers, and its memory on a 600M network."""

import statistics
import string
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from sacrebleu import corpus_bleu

import anubad
from anubad.model.manifest import Model
from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Missing, Row, benchmark

_MODEL = "google-t5/t5-small"
_LINES, _RUNS, _BEAM, _BATCH = 600, 3, 4, 32

# The sizes in the config.json of facebook/nllb-200-distilled-600M.
_NLLB = {"vocab_size": 256_206, "d_model": 1024, "scale_embedding": True}
_NLLB_STACK = {"layers": 12, "ffn_dim": 4096, "attention_heads": 16, "layerdrop": 0.0}

Translate = Callable[[list[str]], list[str]]


@benchmark
def decoding(bench: Bench) -> Iterator[Row]:
    """Translating with a pretrained model.

    t5-small as it comes, with beam 4 and no context, on 600 one-sentence lines of the chat test
    set, none of them twice. Each system translates them in three parts on one thread, and the
    median part counts, in CPU time. `generate` has float32 and batches of 32 lines of like length.
    Anubad's time includes tokenising, masking and its checks.
    """
    _check_extra()
    corpus, folder = bench.fresh("pretrained-corpus"), bench.fresh("pretrained-model")
    for name in ("train.en", "train.de"):  # only for casing
        write_lines(corpus / name, bench.read(f"chat-en-de/{name}", 1000))
    options = {"start_from": _MODEL, "minutes": 0, "settings": {"context": "none", "beam": _BEAM}}
    model = anubad.train("pretrained", "en-de", corpus=corpus, model=folder, threads=1, **options)
    processor, _ = model.corpus.processors()
    pairs = zip(bench.read("chat-en-de/test.en"), bench.read("chat-en-de/test.de"), strict=True)
    references = {source: target for source, target in pairs if len(processor.split(source)) == 1}
    lines = list(references)[:_LINES]
    parts = [lines[run::_RUNS] for run in range(_RUNS)]
    wanted = [references[line] for part in parts for line in part]

    translator = anubad.Translator(model, 1, memory="none")
    systems = {"generate": _generate(), "Anubad": translator.translate}
    runs = [{name: _time(system, part) for name, system in systems.items()} for part in parts]
    rates = {name: statistics.median(run[name][0] for run in runs) for name in systems}
    for name, rate in rates.items():
        written = [line for run in runs for line in run[name][1]]
        yield {
            "System": name,
            "Sentences a second": rate,
            "Times generate": rate / rates["generate"],
            "BLEU": corpus_bleu(written, [wanted]).score,
        }


@benchmark
def memory(bench: Bench) -> Iterator[Row]:
    """Fine-tuning a network of 600M parameters.

    NLLB-200's distilled network with random weights, through a whole `anubad train pretrained` on
    one thread: two full batches, validation before and after, and the conversion.
    """
    _check_extra()
    base = bench.cached("nllb-random", _write_random_nllb, lasting=True)
    corpus, model = bench.fresh("nllb-corpus"), bench.fresh("nllb-model")
    # With a subword for each character, four of these lines fill a batch.
    lines = [f"{'we eat rice and they sell fish ' * 3}{letter}" for letter in "abcdefghi"]
    for language in ("en", "de"):
        side = lines if language == "en" else [line[::-1] for line in lines]
        write_lines(corpus / f"train.{language}", side[1:])
        write_lines(corpus / f"dev.{language}", side[:1])
    command = [*ANUBAD, "train", "pretrained", "--pair", "en-de", "--threads", 1, "--from", base]
    timing = bench.time([*command, "--corpus", corpus, "--model", model, "--set", "epochs=1"])
    stages = Model.open(model).stages
    yield {
        "Parameters": stages["converted"].summary["parameters"],
        "Steps": stages["fine-tuned"].summary["steps"],
        "Target subwords": stages["fine-tuned"].summary["tokens"],
        **timing.columns(),
    }


def _check_extra() -> None:
    if not (find_spec("transformers") and find_spec("ctranslate2")):
        raise Missing("the pretrained extra is not installed")


def _time(translate: Translate, lines: list[str]) -> tuple[float, list[str]]:
    start = time.process_time()
    written = translate(lines)
    return len(lines) / (time.process_time() - start), written


def _generate() -> Translate:
    import transformers

    from anubad_nmt.pretrained.base.files import locate

    folder = locate(_MODEL).folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)

    def translate(lines: list[str]) -> list[str]:
        found, by_length = {}, sorted(lines, key=lambda line: len(tokenizer.tokenize(line)))
        for start in range(0, len(lines), _BATCH):
            batch = by_length[start : start + _BATCH]
            prompts = [f"translate English to German: {line}" for line in batch]
            inputs = tokenizer(prompts, return_tensors="pt", padding=True)
            longest = 2 * inputs.input_ids.shape[1] + 32
            written = network.generate(**inputs, num_beams=_BEAM, max_new_tokens=longest)
            texts = tokenizer.batch_decode(written, skip_special_tokens=True)
            found.update(zip(batch, texts, strict=True))
        return [found[line] for line in lines]

    return translate


def _write_random_nllb(folder: Path) -> None:
    import transformers

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_letters]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.NllbTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    sides = ("encoder", "decoder")
    stacks = {f"{side}_{key}": size for side in sides for key, size in _NLLB_STACK.items()}
    config = transformers.M2M100Config(**_NLLB, **stacks)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)
