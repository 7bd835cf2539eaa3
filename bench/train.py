"""Training and using a whole English-Assamese system, against Moses."""

import os
import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import ANUBAD, Bench, Row, Timing, benchmark
from bench.peers.moses import EN_AS, LINKS, PROGRAMS, moses_for
from bench.peers.moses2 import moses2

_OURS = "anubad-en-as"


@benchmark
def first(bench: Bench) -> Iterator[Row]:
    """The first run: training on the starter corpus, with and without cached kernels."""
    folder = bench.fresh("first-run")
    kernels = folder / "kernels"
    command = ["env", f"ANUBAD_CACHE={kernels}", *ANUBAD, "train", "smt", "--model", "model"]

    def train(is_cached: bool) -> Timing:
        if not is_cached:
            shutil.rmtree(kernels, ignore_errors=True)
        return bench.time(
            [*command, "--threads", bench.threads], folder=bench.fresh("first-run/in")
        )

    for name, is_cached in (("compiling", False), ("cached", True)):
        yield {"Kernels": name, **bench.median(partial(train, is_cached)).columns()}


@benchmark
def whole(bench: Bench) -> Iterator[Row]:
    """Whole en-as training, tuning included.

    Anubad has its defaults, and its time includes scoring the test set. Moses has its standard
    recipe with eflomal: truecasing, grow-diag-final-and, phrases of up to 5 words, Good-Turing,
    lexicalised reordering, a 5-gram KenLM, and 8 decodings of dev by Moses2 (pop limit 400) with
    k-best MIRA between them.
    """
    bench.time([*ANUBAD, "train", "smt", "--model", "model"], folder=bench.fresh("warm-up"))
    ours = bench.median(lambda: _train(bench, bench.fresh(_OURS)))
    bench.keep(_OURS)
    yield {"System": "Anubad", **ours.columns()}
    if bench.has(*PROGRAMS.split()):
        moses = moses_for(bench, EN_AS)
        while len(moses.timings.get("tune", ())) < bench.runs:  # an earlier benchmark's runs count
            moses.train()
        stages = {stage: moses.timing(stage) for stage in moses.stages}
        theirs = Timing.total(stages.values())
        yield {"System": "Moses", **theirs.columns(), "Slower": ours.gain_over(theirs)}
        for stage, timing in stages.items():
            yield {"System": f"Moses: {stage}", **timing.columns()}


@benchmark
def translate(bench: Bench) -> Iterator[Row]:
    """Translating the en-as test set, each system with the model that it trained.

    Anubad reads and writes raw text. Moses2 (pop limit 400) is timed alone, without Moses's
    scripts for tokenising and casing.
    """
    corpus, output = bench.corpus("en-as", "en-as"), bench.work / "test.output"
    command = [*ANUBAD, "translate", "--model", trained_model(bench), "--threads", bench.threads]
    bench.time(command, stdin=corpus / "dev.en")  # compiles, and brings the model into memory
    ours = bench.measure(command, stdin=corpus / "test.en", stdout=output)
    yield {"System": "Anubad", **ours.columns(), **_quality(corpus / "test.as", output)}
    if bench.has("moses2"):
        moses = moses_for(bench, EN_AS)
        command = f"{moses2(bench)} < test.en > test.tokens"
        bench.time(f"head -1 dev.en | {moses2(bench)}", folder=moses.trained())
        theirs = bench.measure(command, folder=moses.trained())
        moses.run(f"< test.tokens {moses.restore()} > {shlex.quote(os.fspath(output))}")
        row = {"System": "Moses2", **theirs.columns(), **_quality(corpus / "test.as", output)}
        yield {**row, "Slower": ours.gain_over(theirs)}


@benchmark
def phrases(bench: Bench) -> Iterator[Row]:
    """Extracting and scoring en-as phrases.

    Both start from the same tokens and eflomal's links, and keep every pair of up to 5 words, with
    smoothed probabilities and reordering scores. The tables are written as sorted, compressed text,
    and as a file that loads at once, which Moses makes from the text.
    """
    moses = moses_for(bench, EN_AS)
    folder = moses.trained()
    command = [*ANUBAD, "phrases", "clean.en", "clean.as", LINKS, "--threads", bench.threads]
    command += ["--max-length", 5, "--smoothing", "kneser-ney"]
    for output, options, stages in (
        ("text", ["-o", "ours.gz", "--reordering", "ours-reordering.gz"], ["phrases"]),
        ("binary", ["--binary", "-o", "ours.bin"], ["phrases", "binarise"]),
    ):
        bench.time([*command, *options], folder=folder)  # compiles
        ours = bench.measure([*command, *options], folder=folder)
        yield {"System": "Anubad", "Output": output, **ours.columns()}
        theirs = Timing.total(map(moses.timing, stages))
        row = {"System": "Moses", "Output": output, **theirs.columns()}
        yield row | {"Slower": ours.gain_over(theirs)}
    for path in folder.glob("ours*"):
        path.unlink()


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
