"""The peaks of memory that the estimates in anubad/model/memory_limit.py come from."""

from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark

_INI = """\
[distortion-limit]
6
[feature]
PhraseDictionaryMemory num-features=4 path=table
LexicalReordering type=msd-bidirectional-fe path=reordering
KENLM path=lm
[weight]
PhraseDictionaryMemory0= 0.2 0.2 0.2 0.2
LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3
KENLM0= 0.5
"""
_TEXT = ["train.en", "train.fr"]
_TRAIN = "train smt --pair en-fr --corpus . --model trained --set tuning_rounds=1"


@benchmark
def commands(bench: Bench) -> Iterator[Row]:
    """Each stage's command on the start of Europarl en-fr, beside its estimate of memory."""
    for pairs in (25_000, 100_000):
        folder = _slice(bench, pairs)
        yield _row(bench, folder, "align", "align train.en train.fr -o links", _TEXT)
        yield _row(bench, folder, "lm", "lm train train.fr --order 5 -o lm", _TEXT[1:])
        binary = "phrases train.en train.fr links --binary -o table"
        yield _row(bench, folder, "phrases", binary, _TEXT)


@benchmark
def importing(bench: Bench) -> Iterator[Row]:
    """Importing the text tables of the first 10,000 pairs of Europarl en-fr."""
    folder = _slice(bench, 10_000)
    write_lines(folder / "moses.ini", [_INI])
    bench.time([*ANUBAD, "align", *_TEXT, "-o", "links"], folder=folder)
    bench.time([*ANUBAD, "lm", "train", "train.fr", "-o", "lm"], folder=folder)
    tables = ["-o", "table", "--reordering", "reordering"]
    bench.time([*ANUBAD, "phrases", *_TEXT, "links", *tables], folder=folder)
    yield _row(bench, folder, "import", "import moses.ini --model imported", tables[1::2])


@benchmark
def training(bench: Bench) -> Iterator[Row]:
    """Phrase-based training on the start of Europarl en-fr, beside its estimate of memory.

    Tuning is cut to one round on 100 sentences. `scale.europarl` has the whole corpus.
    """
    for pairs in (25_000, 100_000):
        yield _row(bench, _slice(bench, pairs), "smt", _TRAIN, _TEXT)


def _slice(bench: Bench, pairs: int) -> Path:
    folder = bench.fresh("capacity")
    for part, most in (("train", pairs), ("dev", 100), ("test", 10)):
        for name in (f"{part}.en", f"{part}.fr"):
            write_lines(folder / name, bench.read(f"europarl-en-fr/{name}", most))
    return folder


def _row(bench: Bench, folder: Path, work: str, command: str, inputs: list[str]) -> Row:
    from anubad.model import memory_limit
    from anubad.model.memory_limit import estimate_words

    timing = bench.time([*ANUBAD, *command.split(), "--threads", bench.threads], folder=folder)
    words = sum(estimate_words(folder / name) for name in inputs)
    costs = {
        "smt": memory_limit.PHRASE_BASED,
        "ctx-nmt": memory_limit.TEXT_ONLY,
        "align": memory_limit.ALIGNMENT,
        "lm": memory_limit.LANGUAGE_MODEL,
        "phrases": memory_limit.PHRASE_TABLE,
        "import": memory_limit.MOSES_IMPORT,
    }
    estimate = round(costs[work].estimate(words) / 1e6)
    return {"Work": work, "Words": words, **timing.columns(), "Estimated MB": estimate}
