"""Reading, preparing and checking corpora."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import ANUBAD, Bench, Row, benchmark

_SMALL, _LARGE = 100, 20_000
_PREPARE = """
import sys, pathlib
from anubad_corpora import corpus, languages, preparing
pair = languages.parse_pair(sys.argv[1])
preparing.prepare(corpus.find_sets(sys.argv[2], pair), pair, False, pathlib.Path(sys.argv[3]))
"""


@benchmark
def formats(bench: Bench) -> Iterator[Row]:
    """Reading sentence pairs

    The first pairs of the English-Assamese corpus, written in each format and read back by
    `read_pairs`. CPU time in a running process, with the format's library already imported.
    """
    from tests.corpora.samples import FORMATS, write

    sides = (bench.read(f"en-as/train.{language}", _LARGE) for language in ("en", "as"))
    printable = [pair for pair in zip(*sides, strict=True) if "".join(pair).isprintable()]
    folder = bench.fresh("formats")
    for name in ["lines", *FORMATS]:
        row: dict[str, str | float] = {"Format": name}
        for pairs in (printable[:_SMALL], printable):
            if name == "lines":
                paths = [write(folder / str(side), [p[side] for p in pairs]) for side in (0, 1)]
            else:
                paths = [write(folder / f"pairs.{name}", FORMATS[name](pairs))]
            seconds = min(_read(paths) for _ in range(3 if len(pairs) <= _SMALL else 1))
            row[f"{len(pairs):,} pairs, ms"] = round(1000 * seconds, 1)
        yield row


@benchmark
def whole_corpus(bench: Bench) -> Iterator[Row]:
    """Preparing and checking a corpus

    Training's first stage alone, and `anubad corpus check`, each as a whole process on one thread.
    """
    corpus = bench.corpus("en-as", "en-as")
    prepare = [sys.executable, "-c", _PREPARE, "en-as", corpus, bench.fresh("prepared")]
    yield {"Step": "prepare", **bench.time(prepare).columns()}
    yield {"Step": "corpus check", **bench.time([*ANUBAD, "corpus", "check", corpus]).columns()}


def _read(paths: list[Path]) -> float:
    from anubad_corpora.formats.readers import read_pairs
    from anubad_corpora.text.languages import Pair

    start = time.process_time()
    read_pairs(paths, Pair("en", "as"))
    return time.process_time() - start
