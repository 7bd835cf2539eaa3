"""Reading, preparing and checking corpora."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark
from bench.harness.samples import CORPUS_WRITERS

_SMALL, _LARGE = 100, 20_000
_PREPARE = """
import pathlib, sys
from anubad_corpora.prepare.stage import prepare
from anubad_corpora.sets.corpus import find_sets
from anubad_corpora.text.languages import parse_pair
pair = parse_pair(sys.argv[1])
prepare(find_sets(sys.argv[2], pair), pair, False, pathlib.Path(sys.argv[3]))
"""


@benchmark
def formats(bench: Bench) -> Iterator[Row]:
    """Reading sentence pairs

    The first pairs of the English-Assamese corpus, written in each format and read back by
    `read_pairs`. CPU time in a running process, with the format's library already imported.
    """
    sides = (bench.read(f"en-as/train.{language}", _LARGE) for language in ("en", "as"))
    printable = [pair for pair in zip(*sides, strict=True) if "".join(pair).isprintable()]
    folder = bench.fresh("formats")
    for name in ["lines", *CORPUS_WRITERS]:
        row: dict[str, str | float] = {"Format": name}
        for pairs in (printable[:_SMALL], printable):
            if name == "lines":
                paths = [folder / "en", folder / "as"]
                for path, lines in zip(paths, zip(*pairs, strict=True), strict=True):
                    write_lines(path, lines)
            else:
                paths = [folder / f"pairs.{name}"]
                paths[0].write_bytes(CORPUS_WRITERS[name](pairs))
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
