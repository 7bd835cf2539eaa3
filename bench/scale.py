"""How time and memory grow with the corpus and with the input."""

from collections.abc import Iterator
from itertools import islice, product

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark


@benchmark
def europarl(bench: Bench) -> Iterator[Row]:
    """Training on all of Europarl en-fr and on its first tenth, with default settings.

    Words are counted on both sides. The last column is one sentence from a cold process.
    """
    bench.time([*ANUBAD, "train", "smt", "--model", "model"], folder=bench.fresh("warm-up"))
    whole = bench.corpus("europarl-en-fr", "en-fr")
    pairs = len(read_lines(whole / "train.en"))
    tenth = bench.corpus("europarl-en-fr", "en-fr", pairs // 10)
    for corpus, size in ((tenth, pairs // 10), (whole, pairs)):
        words = sum(len(line.split()) for f in corpus.glob("train.*") for line in read_lines(f))
        folder = bench.fresh("europarl-model")
        options = ["--model", "model", "--threads", bench.threads]
        command = [*ANUBAD, "train", "smt", "--pair", "en-fr", "--corpus", corpus, *options]
        timing = bench.time(command, folder=folder)
        write_lines(folder / "one", bench.read("europarl-en-fr/test.en", 1))
        cold = bench.measure([*ANUBAD, "translate", "one", *options], folder=folder)
        on_disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        yield {
            "Pairs": size,
            "Words": words,
            **timing.columns(),
            "Seconds per million words": timing.seconds / words * 1e6,
            "Model MB": round(on_disk / 1e6),
            "Seconds to load and translate": cold.seconds,
        }
    bench.fresh("europarl-model")


@benchmark
def lines(bench: Bench) -> Iterator[Row]:
    """Translating up to a million different short lines, with the starter model."""
    folder = bench.fresh("lines")
    options = ["--model", "model", "--threads", bench.threads]
    bench.time([*ANUBAD, "train", "smt", *options], folder=folder)
    words = "I you we they the my this that is are go eat see book rice water home school today"
    for count in (n * (bench.lines or 100_000) for n in (1, 10)):
        text = islice(map(" ".join, product(words.split(), repeat=5)), count)
        write_lines(folder / "input", text)
        timing = bench.time([*ANUBAD, "translate", "input", *options], folder=folder)
        yield {"Lines": count, **timing.columns(), "Lines a second": round(count / timing.seconds)}
