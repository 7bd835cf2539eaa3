"""Aligning the sentences of documents: accuracy, and time as a book grows."""

import json
import random
import time
from collections.abc import Iterator, Sequence

from anubad_corpora.text.processor import TextProcessor
from anubad_smt.sentence_align.aligner import align_sentences
from bench.harness import Bench, Row, benchmark

Sides = tuple[list[str], list[str]]
Gold = set[tuple[tuple[int, ...], tuple[int, ...]]]  # beads, as each side's sentence numbers

_DAMAGED = [
    ("europarl-en-fr/dev", "en-fr"),
    ("chat-en-de/dev", "en-de"),
    ("en-as/train", "en-as"),
]


@benchmark
def text_berg(bench: Bench) -> Iterator[Row]:
    """Aligning a Text+Berg article

    German and French, with no model. A bead is right if all its sentences are those of a gold
    bead. Gaps are not counted, and nor are the beads that the command would leave out.
    """
    name = "documents/textberg-de-fr/dev"
    beads = (map(json.loads, line.split(":")[:2]) for line in bench.read(f"{name}.gold"))
    gold = {(tuple(source), tuple(target)) for source, target in beads if source and target}
    yield _accuracy((bench.read(f"{name}.de"), bench.read(f"{name}.fr")), gold)


@benchmark
def damaged(bench: Bench) -> Iterator[Row]:
    """Aligning damaged corpora

    The first lines of a corpus, with a seeded share of them joined, cut in two, dropped or
    preceded by a stray line. The aligner's constants were chosen on these.
    """
    for name, pair in _DAMAGED:
        for lines in (50, 500):
            yield {"Corpus": name, **_accuracy(*damage(_read(bench, name, pair, lines)))}


@benchmark
def book(bench: Bench) -> Iterator[Row]:
    """Aligning a book

    Europarl as one document, damaged in the same way, and with a twentieth of the target cut out
    in one piece. CPU time on one thread, without tokenising.
    """
    _accuracy(*damage(_read(bench, "europarl-en-fr/train", "en-fr", 50)))  # loads the kernels
    for lines in (2_000, 8_000, 32_000):
        sides = _read(bench, "europarl-en-fr/train", "en-fr", lines)
        yield _accuracy(*damage(sides, missing=range(lines // 4, lines // 4 + lines // 20)))


def damage(sides: Sides, missing: Sequence[int] = (), seed: int = 0) -> tuple[Sides, Gold]:
    """Two documents made from aligned lines, and their true beads."""
    chance = random.Random(seed)
    documents: Sides = ([], [])
    gold: Gold = set()
    line = 0
    while line < len(sides[0]):
        side, harm = chance.randrange(2), chance.random()
        count = 3 if harm < 0.02 else 2 if harm < 0.12 else 1
        bead = [lines[line : line + count] for lines in sides]
        bead[side] = [" ".join(bead[side])]
        if 0.10 < harm < 0.22 and len(words := bead[side][0].split()) > 8:
            cut = chance.randrange(3, len(words) - 3)
            bead[side] = [" ".join(words[:cut]) + " .", " ".join(words[cut:])]
        elif 0.22 < harm < 0.25:
            bead[side] = []
        elif 0.25 < harm < 0.28:
            documents[side].append(chance.choice(sides[side]))
        if line in missing:
            bead[1] = []
        source, target = (
            tuple(range(len(done), len(done) + len(new)))
            for done, new in zip(documents, bead, strict=True)
        )
        if source and target:
            gold.add((source, target))
        for done, new in zip(documents, bead, strict=True):
            done += new
        line += count
    return documents, gold


def _read(bench: Bench, name: str, pair: str, lines: int) -> Sides:
    source, target = (
        list(map(TextProcessor(language).encode, bench.read(f"{name}.{language}", lines)))
        for language in pair.split("-")
    )
    return source, target


def _accuracy(sides: Sides, gold: Gold) -> Row:
    from anubad.parallel_documents.aligning import MIN_SCORE

    start = time.process_time()
    source, target = ([[[line] for line in lines]] for lines in sides)
    beads = align_sentences(source, target)[0]
    found = {(tuple(b.source), tuple(b.target)) for b in beads if b.probability >= MIN_SCORE}
    right = len(found & gold)
    return {
        "Sentences": len(sides[0]),
        "Precision": f"{right / max(1, len(found)):.3f}",
        "Recall": f"{right / len(gold):.3f}",
        "Strict F1": f"{2 * right / (len(found) + len(gold)):.3f}",
        "CPU, s": round(time.process_time() - start, 1),
    }
