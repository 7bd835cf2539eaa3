"""Which part of a source line became which part of its translation, and what is in doubt.

Spans count characters of the line as it was given and of the translation as it is returned.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from anubad.offsets import Rewrite, Span
from anubad_corpora.core.derivation import Derivation

__all__ = [
    "Assessment",
    "Difference",
    "Link",
    "Mark",
    "Match",
    "Piece",
    "Sentence",
    "Span",
    "Trace",
    "compose",
    "merge",
    "rewrite_target",
]

Link = tuple[Span, Span]  # a source word and a target word


class Piece(NamedTuple):
    """A part of a translation that was made in one step: a phrase, or a network's word."""

    source: list[Span]  # may be scattered, or empty
    target: Span
    # table, copied, variant, transliterated, learned, forced, correction, memory or network
    origin: str
    alternatives: list[str]


class Mark(NamedTuple):
    """A doubtful word or a failed check. docs/confidence.md lists the kinds."""

    kind: str
    reason: str  # in plain words, on one line, quoting the words concerned
    source: Sequence[Span] = ()  # only a trace has the spans, and either side may have none
    target: Sequence[Span] = ()


class Assessment(NamedTuple):
    """A line's translation, and how far to trust it. It costs far less than a trace."""

    text: str
    confidence: float = 1.0  # of its weakest sentence
    marks: Sequence[Mark] = ()

    def notes(self) -> list[str]:
        """Lines for a reviewer, as in a catalog's comments: the confidence, then each reason."""
        reasons = dict.fromkeys(mark.reason for mark in self.marks)
        return [f"confidence {self.confidence:.2f}", *reasons]


class Difference(NamedTuple):
    """Words in which a line and a match's source differ. Either span may be empty."""

    new: Span  # in the line
    old: Span  # in the match's source


class Match(NamedTuple):
    """A pair in the translation memory, as the user wrote it, whose source is like a sentence."""

    score: float  # from 0.7 to 1: the share of words that need no edit; 1 only for the same text
    source: str
    target: str
    differences: Sequence[Difference]
    origin: str  # "correction", or the name of the corpus's file

    def moved(self, move: Callable[[Span], Span]) -> "Match":
        """The match with its spans in the line carried into a longer text."""
        return self._replace(differences=[Difference(move(a), b) for a, b in self.differences])


class Sentence(NamedTuple):
    """One sentence of a line, and what the engine made of it."""

    source: Span
    target: Span
    tokens: str  # what the engine was given
    context: str  # what a neural model saw of the sentence before
    derivations: list[Derivation]  # a phrase-based model's scores, best first
    confidence: float = 1.0  # from 0 to 1: the chrF++ to expect, over 100; 1 for a correction
    marks: Sequence[Mark] = ()
    matches: Sequence[Match] = ()  # best first


class Trace(NamedTuple):
    """A line, its translation, and the alignment between the two."""

    source: str
    text: str
    pieces: list[Piece]  # in the order of `text`
    links: list[Link]
    sentences: list[Sentence]
    alternatives: list[str]  # other translations of the whole line, best first
    via: list["Trace"]  # when pivoting, each model's part trace

    @property
    def assessment(self) -> Assessment:
        """The translation with its sentences' marks, and the lowest of their confidences."""
        confidence = min((sentence.confidence for sentence in self.sentences), default=1.0)
        marks = [mark for sentence in self.sentences for mark in sentence.marks]
        return Assessment(self.text, confidence, marks)


def merge(spans: Iterable[Span], text: str) -> list[Span]:
    """Join the spans that only white space keeps apart."""
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        elif start < stop:
            merged.append((start, stop))
    return merged


def rewrite_target(trace: Trace, rewrite: Rewrite) -> Trace:
    """The trace after edits to its translation. What they delete loses its pieces and links."""
    pieces, links = trace.pieces, trace.links
    if rewrite.has_edits:
        pieces = [piece._replace(target=rewrite.forward(piece.target)) for piece in pieces]
        links = [(source, rewrite.forward(target)) for source, target in links]

    def moved(part: Sentence) -> Sentence:
        marks = [m._replace(target=list(map(rewrite.forward, m.target))) for m in part.marks]
        return part._replace(target=rewrite.forward(part.target), marks=marks)

    return trace._replace(
        text=rewrite.text,
        pieces=[piece for piece in pieces if piece.target[0] < piece.target[1]],
        links=[link for link in links if link[1][0] < link[1][1]],
        sentences=list(map(moved, trace.sentences)),
    )


def compose(first: Trace, second: Trace) -> Trace:
    """From the source of `first`, through its translation, to the translation of that.

    Confidences multiply, and a sentence has the marks of both steps.
    """
    words = sorted((middle, source) for source, middle in first.links)
    pieces = [(piece.target, source) for piece in first.pieces for source in piece.source]
    sentences = [(sentence.target, sentence.source) for sentence in first.sentences]

    def piece_source(middle: Sequence[Span]) -> list[Span]:
        found = _sources(middle, words) or _sources(middle, pieces)
        return merge(found, first.source)

    def sentence_source(middle: Span) -> Span:
        found = _sources([middle], sentences) or [(0, len(first.source))]
        return found[0][0], found[-1][1]

    numbered = [(part.target, (at, at)) for at, part in enumerate(first.sentences)]
    onward = sorted(second.links)
    unclaimed = dict(enumerate(part.marks for part in first.sentences))

    def sentence(part: Sentence) -> Sentence:
        earlier = [at for at, _ in _sources([part.source], numbered)]
        marks = [
            mark._replace(target=merge(_sources(mark.target, onward), second.text))
            for at in earlier
            for mark in unclaimed.pop(at, ())  # once, if the middle sentence was split again
        ]
        marks += [mark._replace(source=piece_source(mark.source)) for mark in part.marks]
        lowest = min((first.sentences[at].confidence for at in earlier), default=1.0)
        confidence = round(lowest * part.confidence, 3)
        # The first model's matches are not in the last language, nor the last's in the first.
        source = sentence_source(part.source)
        return part._replace(source=source, confidence=confidence, marks=marks, matches=())

    return second._replace(
        source=first.source,
        pieces=[part._replace(source=piece_source(part.source)) for part in second.pieces],
        links=sorted({(s, t) for middle, t in second.links for s in _sources([middle], words)}),
        sentences=list(map(sentence, second.sentences)),
        via=[*(first.via or [first]), second],
    )


def _sources(middle: Sequence[Span], links: Sequence[tuple[Span, Span]]) -> list[Span]:
    """The far ends of the sorted links whose near ends touch any of the spans."""
    found = []
    for start, stop in middle:
        at = bisect_right(links, start, key=lambda link: link[0][1])
        while at < len(links) and links[at][0][0] < stop:
            found.append(links[at])
            at += 1
    return list(map(itemgetter(1), found))
