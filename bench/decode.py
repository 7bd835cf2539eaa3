"""The decoder against Moses2, on tables and weights that Moses trained."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import ANUBAD, Bench, Missing, Row, Timing, benchmark
from bench.harness.plot import Point, write_plot
from bench.peers.moses import EN_AS, MULTI30K, Corpus, moses_for
from bench.peers.moses2 import moses2, read_weights, write_ini

POP_LIMITS = (50, 400, 1000)
BEAMS = (5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 120, 150, 200, 300)
NBEST = 100


class DecoderPair:
    """Our decoder and Moses2, on one system that Moses trained."""

    def __init__(self, bench: Bench, corpus: Corpus) -> None:
        if not bench.has("moses2"):
            raise Missing("these rows need Moses2 and its tables")
        self.bench, self.moses = bench, moses_for(bench, corpus)
        self.folder = self.moses.trained()
        self.model = bench.cached(f"{self.moses.name}/imported", self._import) / "model"
        self.sentences = (
            bench.cached(f"{self.moses.name}/input", self._gather, lasting=True) / "all"
        )
        self.one, self.output = self.sentences.with_name("one"), self.folder / "output"
        self.ours(self.one, "--scores")  # compiles, and brings the model into memory

    def ours(self, text: Path, *options: object, threads: int = 0) -> Timing:
        """Time `anubad translate` on a file."""
        command = [*ANUBAD, "translate", "--model", self.model, *options]
        command += ["--threads", threads or self.bench.threads]
        return self.bench.measure(command, stdin=text, stdout=self.output)

    def theirs(self, text: Path, pop_limit: int, options: str = "") -> Timing:
        """Time Moses2 on a file."""
        command = f"{moses2(self.bench, pop_limit)} {options}".split()
        streams = {"stdin": text, "stdout": self.output}
        return self.bench.measure(command, folder=self.folder, **streams)

    def mean_score(self) -> float:
        """The last output's mean model score. Moses2 prints six digits, so more would be noise."""
        return round(fmean(float(line.split()[0]) for line in read_lines(self.output)), 4)

    def _import(self, folder: Path) -> None:
        ini = self.folder / "text.ini"
        write_ini(ini, read_weights(self.folder / "moses.ini"), as_text=True)
        self.bench.time([*ANUBAD, "import", ini, "--model", folder / "model"], folder=self.folder)

    def _gather(self, folder: Path) -> None:
        held_out = (read_lines(self.folder / f"{part}.en") for part in ("test", "dev"))
        lines = list(filter(None, dict.fromkeys(chain.from_iterable(held_out))))
        write_lines(folder / "all", lines)
        write_lines(folder / "one", lines[:1])


@benchmark
def search(bench: Bench) -> Iterator[Row]:
    """Decoding Moses's own tables.

    Both decoders have the same tables, language model, weights, table limit (20) and distortion
    limit (6). The input is the different sentences of the corpus's own test and dev sets, so it has
    no more unknown words than real text would. Each pop limit of Moses2 is compared with the
    narrowest of our beams that reaches its mean model score. Times include starting and loading.
    """
    panels: dict[str, dict[str, list[Point]]] = {}
    for corpus in (EN_AS, MULTI30K):
        decoders = DecoderPair(bench, corpus)
        title = f"{corpus.name}, {len(read_lines(decoders.sentences)):,} sentences"
        theirs, ours = [], []
        panels[title] = {"Anubad (beam)": ours, "Moses2 (pop limit)": theirs}
        decoders.theirs(decoders.one, 1)
        for limit in POP_LIMITS:
            timing = decoders.theirs(decoders.sentences, limit, "-output-hypo-score true")
            theirs.append(Point(timing.seconds, decoders.mean_score(), str(limit)))
            yield _search_row(title, f"Moses2, pop limit {limit}", timing, theirs[-1].y)
        unmatched = list(theirs)
        for beam in BEAMS:
            timing = decoders.ours(decoders.sentences, "--scores", "--set", f"beam={beam}")
            ours.append(Point(timing.seconds, score := decoders.mean_score(), str(beam)))
            gains = [f"{x / timing.seconds:.1f}x at {n}" for x, y, n in unmatched if y <= score]
            unmatched = [point for point in unmatched if point.y > score]
            row = _search_row(title, f"Anubad, beam {beam}", timing, score)
            yield {**row, "Faster than Moses2": ", ".join(gains)}
            if not unmatched:
                break
        bench.notes.extend(f"No beam reached pop limit {n} on {title}." for *_, n in unmatched)
        write_plot(bench.work / "decoding.svg", panels, "seconds", "mean model score")


def _search_row(title: str, system: str, timing: Timing, score: float) -> Row:
    return {"Input": title, "System": system, **timing.columns(), "Model score": f"{score:.4f}"}


@benchmark
def nbest(bench: Bench) -> Iterator[Row]:
    """100-best lists.

    Moses's en-as system on its test set, with every feature's value written out. Moses2 has a
    pop limit of 400, and Anubad its default beam.
    """
    decoders = DecoderPair(bench, EN_AS)
    test = decoders.folder / "test.en"
    theirs = decoders.theirs(test, 400, f"-n-best-list lists {NBEST}")
    yield {"System": "Moses2", **theirs.columns(), **_list_quality(decoders.folder / "lists")}
    decoders.ours(decoders.one, "--nbest", NBEST)
    ours = decoders.ours(test, "--nbest", NBEST)
    quality = _list_quality(decoders.output)
    yield {"System": "Anubad", **ours.columns(), **quality, "Faster": ours.gain_over(theirs)}


def _list_quality(path: Path) -> Row:
    lists: dict[bytes, list[float]] = {}
    with path.open("rb") as lines:
        for line in lines:
            lists.setdefault(line.split(b" ", 1)[0], []).append(float(line.rsplit(b"|", 1)[1]))
    path.unlink()
    return {
        "Entries": sum(map(len, lists.values())),
        "Best score": f"{fmean(map(max, lists.values())):.4f}",
        "Mean score": f"{fmean(map(fmean, lists.values())):.4f}",
    }


@benchmark
def cold(bench: Bench) -> Iterator[Row]:
    """One sentence from a cold process.

    Moses's en-as system, with kernels and files cached.
    """
    decoders = DecoderPair(bench, EN_AS)
    theirs = decoders.theirs(decoders.one, 400)
    yield {"System": "Moses2", **theirs.columns()}
    ours = decoders.ours(decoders.one)
    yield {"System": "Anubad", **ours.columns(), "Times Moses2's": theirs.gain_over(ours)}


@benchmark
def threads(bench: Bench) -> Iterator[Row]:
    """Decoding on several threads against one.

    Moses's en-as system on the same sentences, with the default beam. The last column leaves out
    the time that a process takes for one sentence, since Python starts on one thread.
    """
    decoders = DecoderPair(bench, EN_AS)
    start = decoders.ours(decoders.one).seconds
    one, many = (decoders.ours(decoders.sentences, threads=n) for n in (1, bench.threads))
    yield {"Threads": 1, **one.columns()}
    gains = {"Faster": many.gain_over(one)}
    gains["After start-up"] = f"{(one.seconds - start) / (many.seconds - start):.2f}x"
    yield {"Threads": bench.threads, **many.columns(), **gains}
