"""Training and using a whole English-Assamese system, against Moses."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from bench.harness import ANUBAD, Bench, Row, Timing, benchmark
from bench.peers.moses import EN_AS, LINKS, PROGRAMS, moses_for
from bench.peers.moses2 import moses2

_OURS = "anubad-en-as"


@benchmark
def first(bench: Bench) -> Iterator[Row]:
    """The first run: training on the starter corpus, with and without cached kernels."""
    folder = bench.fresh("first-run")
    for name, cache in (("compiling", "empty"), ("cached", "full")):
        command = ["env", f"ANUBAD_CACHE={folder / 'kernels'}", *ANUBAD, "train", "smt"]
        timing = bench.time([*command, "--model", cache, "--threads", bench.threads], folder=folder)
        yield {"Kernels": name, **timing.columns()}


@benchmark
def whole(bench: Bench) -> Iterator[Row]:
    """Whole en-as training, tuning included.

    Anubad has its defaults, and its time includes scoring the test set. Moses has its standard
    recipe with eflomal: truecasing, grow-diag-final-and, phrases of up to 5 words, Good-Turing,
    lexicalised reordering, a 5-gram KenLM, and 8 decodings of dev by Moses2 (pop limit 400) with
    k-best MIRA between them.
    """
    bench.time([*ANUBAD, "train", "smt", "--model", "model"], folder=bench.fresh("warm-up"))
    ours = _train(bench, bench.fresh(_OURS))
    bench.keep(_OURS)
    yield {"System": "Anubad", **ours.columns()}
    if bench.has(*PROGRAMS.split()):
        moses = moses_for(bench, EN_AS)
        # An earlier benchmark of this run may have trained it.
        theirs = Timing.total(moses.timings.values()) if moses.timings else moses.train()
        yield {"System": "Moses", **theirs.columns(), "Slower": ours.gain_over(theirs)}
        for stage, timing in moses.timings.items():
            yield {"System": f"Moses: {stage}", **timing.columns()}


@benchmark
def translate(bench: Bench) -> Iterator[Row]:
    """Translating the en-as test set, each system with the model that it trained.

    Anubad reads and writes raw text. Moses2 (pop limit 400) is timed alone, without Moses's
    scripts for tokenising and casing. The faster of two runs.
    """
    corpus, output = bench.corpus("en-as", "en-as"), bench.work / "test.output"
    command = [*ANUBAD, "translate", "--model", trained_model(bench), "--threads", bench.threads]
    ours = bench.time(command, stdin=corpus / "test.en", stdout=output, repeats=2)
    yield {"System": "Anubad", **ours.columns(), **_quality(corpus / "test.as", output)}
    if bench.has("moses2"):
        moses = moses_for(bench, EN_AS)
        command = f"{moses2(bench)} < test.en > test.tokens"
        theirs = bench.time(command, folder=moses.trained(), repeats=2)
        moses.run(f"< test.tokens {moses.restore()} > {shlex.quote(os.fspath(output))}")
        row = {"System": "Moses2", **theirs.columns(), **_quality(corpus / "test.as", output)}
        yield {**row, "Slower": ours.gain_over(theirs)}


@benchmark
def phrases(bench: Bench) -> Iterator[Row]:
    """Extracting and scoring en-as phrases, to a table that loads at once.

    Both start from the same tokens and eflomal's links, and keep every pair of up to 5 words, with
    smoothed probabilities and reordering scores.
    """
    moses = moses_for(bench, EN_AS)
    folder = moses.trained()
    command = [*ANUBAD, "phrases", "clean.en", "clean.as", LINKS, "--binary", "-o", "table.bin"]
    command += ["--max-length", 5, "--smoothing", "kneser-ney", "--threads", bench.threads]
    ours = bench.time(command, folder=folder, repeats=2)  # the first may compile
    yield {"System": "Anubad", **ours.columns()}
    (folder / "table.bin").unlink()
    if bench.has("CreateProbingPT"):
        theirs = Timing.total(map(moses.timing, ("phrases", "binarise")))
        system = "train-model.perl and CreateProbingPT"
        yield {"System": system, **theirs.columns(), "Slower": ours.gain_over(theirs)}


def trained_model(bench: Bench) -> Path:
    """Our en-as model with default settings, perhaps an earlier run's."""
    return bench.cached(_OURS, lambda folder: _train(bench, folder)) / "model"


def _train(bench: Bench, folder: Path) -> Timing:
    options = ["--corpus", bench.corpus("en-as", "en-as"), "--threads", bench.threads]
    return bench.time([*ANUBAD, "train", "smt", "--model", folder / "model", *options])


def _quality(reference: Path, output: Path) -> Row:
    import anubad

    [scores] = anubad.evaluate(reference, output)
    return {"chrF++": scores.chrf, "BLEU": scores.bleu}
