"""Training and using a whole English-Assamese system, against Moses."""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, Timing, benchmark
from bench.peers.moses import EN_AS, LINKS, PROGRAMS, Corpus, moses_for

_MANY = 20_000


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
    ours = bench.median(lambda: train_smt(bench, bench.fresh(_name(EN_AS)), EN_AS))
    bench.keep(_name(EN_AS))
    size = sum(path.stat().st_size for path in trained_model(bench).rglob("*"))
    yield {"System": "Anubad", **ours.columns(), "Model MB": round(size / 1e6)}
    if bench.has(*PROGRAMS.split()):
        moses = moses_for(bench, EN_AS)
        while len(moses.timings.get("tune", ())) < bench.runs:  # an earlier benchmark's runs count
            moses.train()
        stages = {stage: moses.timing(stage) for stage in moses.stages}
        theirs = Timing.total(stages.values())
        size = sum(p.stat().st_size for p in [*moses.folder.glob("pt/*"), moses.folder / "lm.bin"])
        row = {"System": "Moses", **theirs.columns(), "Model MB": round(size / 1e6)}
        yield row | {"Slower": ours.gain_over(theirs)}
        for stage, timing in stages.items():
            yield {"System": f"Moses: {stage}", **timing.columns()}


@benchmark
def extra(bench: Bench) -> Iterator[Row]:
    """Training on en-as with monolingual text and a lexicon, against training without them."""
    options = ["--mono", bench.data("en-as/extra/mono.as"), "--lexicon"]
    options += [bench.data(f"en-as/extra/lexicon.{language}") for language in ("en", "as")]
    plain, richer = (
        bench.median(lambda more=more: train_smt(bench, bench.fresh("extra"), EN_AS, *more))
        for more in ([], options)
    )
    yield {"Data": "parallel text", **plain.columns()}
    ratio = richer.cpu_seconds / plain.cpu_seconds
    yield {"Data": "with the others", **richer.columns(), "Times the CPU time": ratio}


@benchmark
def translate(bench: Bench) -> Iterator[Row]:
    """Translating into Assamese, each system with the model that it trained.

    Anubad reads and writes raw text, with every feature on. Moses2 (pop limit 400) is timed alone,
    without Moses's scripts for tokenising and casing. The 20,000 different sentences are those
    of test, dev and the speeches, and then some of Europarl.
    """
    corpus, folder = bench.corpus("en-as", "en-as"), bench.fresh("translate")
    files = "en-as/test.en", "en-as/dev.en", "en-as/extra/mkb.en", "europarl-en-fr/train.en"
    lines = dict.fromkeys(line for file in files for line in bench.read(file, _MANY))
    write_lines(folder / "one", islice(lines, 1))
    write_lines(folder / "many", islice(lines, _MANY))
    command = [*ANUBAD, "translate", "--model", trained_model(bench), "--threads", bench.threads]
    bench.time([*command, "--nbest", 2], stdin=corpus / "dev.en")  # compiles, and reads the model
    test, output = corpus / "test.en", folder / "output"
    for work, text, nbest in (
        ("One sentence", folder / "one", 0),
        ("The test set", test, 0),
        ("100-best lists of the test set", test, 100),
        ("20,000 sentences", folder / "many", 0),
    ):
        quality = partial(scores_of, corpus / "test.as") if text == test and not nbest else None
        ours = bench.measure(command + ["--nbest", nbest] * bool(nbest), stdin=text, stdout=output)
        row = {"Work": work, "System": "Anubad", **ours.columns()}
        yield row | (quality(output) if quality else {})
        if bench.has("moses2"):
            lists = f"-n-best-list lists {nbest}" if nbest else ""
            theirs = moses_for(bench, EN_AS).translate(text, output, lists)
            row |= {"System": "Moses2", **theirs.columns(), "Slower": ours.gain_over(theirs)}
            yield row | (quality(output) if quality else {})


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


def trained_model(bench: Bench, corpus: Corpus = EN_AS) -> Path:
    """Our model with default settings, perhaps an earlier run's."""
    return bench.cached(_name(corpus), lambda folder: train_smt(bench, folder, corpus)) / "model"


def train_smt(bench: Bench, folder: Path, corpus: Corpus, *options: object) -> Timing:
    """Train `folder`/model on the files that Moses gets."""
    command = [*ANUBAD, "train", "smt", "--pair", corpus.pair, "--model", folder / "model"]
    command += ["--corpus", bench.corpus(corpus.name, corpus.pair), "--threads", bench.threads]
    return bench.time([*command, *options])


def scores_of(reference: Path, output: Path) -> Row:
    """An output's chrF++ and BLEU, as cells of a row."""
    import anubad

    [scores] = anubad.evaluate(reference, output)
    return {"chrF++": scores.chrf, "BLEU": scores.bleu}


def _name(corpus: Corpus) -> str:
    return f"anubad-{corpus.name}-into-{corpus.target}"
