"""Word alignment against fast_align and eflomal."""

import re
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import ANUBAD, Bench, Row, Timing, benchmark

HANSARDS = "alignment/hansards-en-fr"
_TUNED_ON = 100  # gold pairs
_SYMMETRISATIONS = ("intersect", "grow-diag", "grow-diag-final-and")


@benchmark
def hansards(bench: Bench) -> Iterator[Row]:
    """Aligning the Hansards in both directions.

    The text is lower-cased, and the error rate is nltk's, on the gold pairs at its end, without
    the first 100, on which Anubad's settings were chosen. A peer gets the best of three
    symmetrisations, which is not timed. fast_align runs as `-d -o -v`, one process for each
    direction; eflomal has its defaults.
    """
    folder = bench.cached("hansards", lambda folder: _prepare(bench, folder), lasting=True)
    gold = read_lines(folder / "gold")[_TUNED_ON:]
    fast_align = f"OMP_NUM_THREADS={max(1, bench.threads // 2)} fast_align -i both -d -o -v"
    eflomal = f"OMP_NUM_THREADS={bench.threads} eflomal-align --overwrite -s en -t fr"
    peers = {
        "fast_align": f"{fast_align} > forward & {fast_align} -r > reverse; wait $!",
        "eflomal-align": f"{eflomal} -f forward -r reverse",
    }
    rivals: list[Timing] = []
    for program, command in peers.items():
        if bench.has(program, "atools"):
            rivals.append(bench.measure(command, folder=folder))
            error = min(_symmetrised_error(bench, folder, how, gold) for how in _SYMMETRISATIONS)
            yield {"System": program, **rivals[-1].columns(), "Error rate": error}

    def ours(threads: int) -> Timing:
        command = [*ANUBAD, "align", "en", "fr", "--threads", threads]
        return bench.measure(command, folder=folder, stdout=folder / "links")

    bench.time("head -100 en > few.en; head -100 fr > few.fr", folder=folder)
    bench.time([*ANUBAD, "align", "few.en", "few.fr"], folder=folder)  # compiles
    many = ours(bench.threads)
    row = {"System": "Anubad", **many.columns(), "Error rate": _error(folder / "links", gold)}
    yield row | ({"Faster than the faster peer": many.gain_over(min(rivals))} if rivals else {})
    one = ours(1)
    yield {"System": "Anubad, one thread", **one.columns(), "Slower": many.gain_over(one)}


def _prepare(bench: Bench, folder: Path) -> None:
    sides = []
    for language in ("en", "fr"):
        parts = (bench.read(f"{HANSARDS}/{part}.{language}") for part in ("train", "test"))
        sides.append([line.lower() for part in parts for line in part])
        write_lines(folder / language, sides[-1])
    write_lines(folder / "both", map(" ||| ".join, zip(*sides, strict=True)))
    write_lines(folder / "gold", bench.read(f"{HANSARDS}/test.gold"))


def _symmetrised_error(bench: Bench, folder: Path, how: str, gold: list[str]) -> float:
    ends = f"-i <(tail -n {len(gold)} forward) -j <(tail -n {len(gold)} reverse)"
    bench.time(f"atools -c {how} {ends} > links", folder=folder)
    return _error(folder / "links", gold)


def _error(path: Path, gold: list[str]) -> float:
    from nltk.translate.metrics import alignment_error_rate

    def links(lines: list[str], marks: str) -> set[tuple[object, ...]]:
        pattern = re.compile(rf"(\d+)[{marks}](\d+)")
        return {(n, *link) for n, line in enumerate(lines) for link in pattern.findall(line)}

    found = links(read_lines(path)[-len(gold) :], "-")
    return 100 * alignment_error_rate(links(gold, "-"), found, links(gold, "-?"))
