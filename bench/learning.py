"""Learning from corrections, and protecting text, with the phrase-based English-Assamese model."""

import random
import re
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bench.harness import ANUBAD, Bench, Row, benchmark
from bench.train import trained_model

if TYPE_CHECKING:
    from anubad import Translator

_SOFTWARE = ("gnome-ui", "libreoffice", "mozilla")
_STRINGS = 1000
# Simpler than the product's own patterns, and separate, so that the two cannot share a mistake.
_ITEM = re.compile(
    r"https?://[\w./?=&%#-]*\w|%[A-Z]{3,}|%(?:\d\$)?'?l?[sSdiu]|%\d\b|\$?\{[^{}]+\}|\$\(\w+\)"
    r"|(?<![\w%$.,:-])\d+(?:[.,:]\d+)*(?![\w$])",
    re.ASCII,
)


@benchmark
def replay(bench: Bench) -> Iterator[Row]:
    """Learning from corrections.

    Each line of the en-as test set is translated, and then its reference is learned, as a
    translator would work. Learning is the median wall time, writing to disk included.
    """
    from anubad import Translator

    sources, references = bench.read("en-as/test.en"), bench.read("en-as/test.as")
    translator = Translator(_copy(bench), bench.threads)
    yield {"Model": "as trained", **_quality(references, translator.translate(sources))}
    outputs, seconds = [], []
    for pair in zip(sources, references, strict=True):
        outputs.append(translator.translate(pair[0]))
        start = time.perf_counter()
        translator.learn([pair])
        seconds.append(time.perf_counter() - start)
    timing = {"Learning, ms a pair": 1000 * statistics.median(seconds)}
    yield {"Model": "learning", **_quality(references, outputs), **timing}


@benchmark
def loading(bench: Bench) -> Iterator[Row]:
    """Starting with corrections on file.

    The whole process, for one new sentence.
    """
    from anubad import Translator

    model = _copy(bench)
    line = model.parent / "line.en"
    line.write_text("The Prime Minister will open the new bridge today.\n")
    sides = [bench.read(f"en-as/dev.{x}") + bench.read(f"en-as/test.{x}") for x in ("en", "as")]
    for pairs in ([], list(zip(*sides, strict=True))):
        count = Translator(model, bench.threads).learn(pairs)
        timing = bench.measure([*ANUBAD, "translate", "--model", model], stdin=line)
        yield {"Corrections": count, **timing.columns()}


@benchmark
def protection(bench: Bench) -> Iterator[Row]:
    """Protected text.

    1,000 software strings of the en-as corpus that hold a placeholder, number or URL, and how many
    keep each of those exactly once. The full model was trained on them; the starter model was not.
    The dev set shows the cost on ordinary text.
    """
    import anubad

    columns = (bench.read(f"en-as/train.{name}") for name in ("origin", "en", "as"))
    rows = [r[1:] for r in zip(*columns, strict=True) if r[0] in _SOFTWARE and _ITEM.search(r[1])]
    software = random.Random(0).sample(rows, min(_STRINGS, len(rows)))
    dev = list(zip(bench.read("en-as/dev.en"), bench.read("en-as/dev.as"), strict=True))
    starter = bench.cached("starter", lambda folder: anubad.train(model=folder / "model"))
    full = trained_model(bench)
    cases = [("starter", starter / "model", "software", software)]
    cases += [("full", full, "software", software), ("full", full, "dev", dev)]
    for name, model, text, pairs in filter(lambda case: case[3], cases):
        sources, references = map(list, zip(*pairs, strict=True))
        translator = anubad.Translator(model, bench.threads, memory="none")
        systems = {"none": _bare(translator, sources), "default": translator.translate(sources)}
        if text == "dev":
            native = anubad.Translator(model, bench.threads, native_digits=True, memory="none")
            systems["native digits"] = native.translate(sources)
        for system, outputs in systems.items():
            row = {"Model": name, "Text": text, "Protection": system}
            kept = {"Lines intact": sum(map(_is_intact, sources, outputs))} if text != "dev" else {}
            yield {**row, **_quality(references, outputs), **kept}


def _copy(bench: Bench) -> Path:
    return Path(shutil.copytree(trained_model(bench), bench.fresh("learning") / "model"))


def _bare(translator: "Translator", lines: list[str]) -> list[str]:
    """What the engine makes of the lines by itself."""
    from anubad_corpora.core.engine import Request, best_texts

    documents = list(map(translator.source.sentences, lines))
    texts = iter(best_texts(translator.engine, Request(documents)))
    outputs = [[next(texts) for _ in document] for document in documents]
    return list(map(translator.target.decode, outputs, lines))


def _is_intact(source: str, output: str) -> bool:
    """The same placeholders, and each of the source's numbers as often. New numbers may appear."""
    wanted, found = Counter(_ITEM.findall(source)), Counter(_ITEM.findall(output))
    return wanted == Counter({i: n for i, n in found.items() if i in wanted or not i[0].isdigit()})


def _quality(references: list[str], outputs: list[str]) -> Row:
    from anubad.evaluation.metrics import score_quickly

    scores = score_quickly(references, outputs)
    return {"chrF++": scores["chrf"], "BLEU": scores["bleu"]}
