"""Translating through a middle language, by feeding one model's output to the next.

A glossary term has no translation in the middle language, so it crosses as a placeholder. A
correction of the whole chain belongs to neither model, so it applies only here.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise, tee
from typing import TypeVar

from anubad.model.manifest import Model
from anubad.offsets import Edit, Rewrite
from anubad.tracing import Assessment, Trace, compose, rewrite_target
from anubad.translation.corrections import Corrections
from anubad.translation.lines import Batches, Line, LineTranslator
from anubad.translation.traces import trace_correction
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text import languages

Result = TypeVar("Result", Assessment, Trace)

_MARKER = re.compile(r"\{anubad\.term\.[a-j]+\}")
_LETTERS = str.maketrans("0123456789", "abcdefghij")


def check_chain(models: Sequence[Model]) -> None:
    """Refuse a chain in which a model does not read what the one before it writes."""
    for first, second in pairwise(models):
        if languages.base(first.pair.target) != languages.base(second.pair.source):
            raise AnubadError(
                f"cannot pivot from {first.folder} ({first.pair}) to {second.folder} "
                f"({second.pair}): each model must read the language that the one before writes"
            )


def mark_terms(
    glossary: Mapping[str, str], steps: int
) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Each step's glossary, and the term that each marker stands for."""
    markers = [f"{{anubad.term.{str(n).translate(_LETTERS)}}}" for n in range(len(glossary))]
    # A tokenised model protects nothing, so the later steps force the markers too.
    later = [{marker: marker for marker in markers}] * (steps - 1)
    terms = dict(zip(markers, glossary.values(), strict=True))
    return [dict(zip(glossary, markers, strict=True)), *later], terms


class Pivot:
    """A chain of models, with the interface of one `LineTranslator`."""

    def __init__(
        self,
        steps: Sequence[LineTranslator],
        terms: Mapping[str, str],
        corrections: Corrections | None,
    ) -> None:
        self._steps, self._terms, self._corrections = steps, terms, corrections

    def translate(self, batches: Batches) -> Iterator[list[str]]:
        """Each batch, translated by one model after another."""
        sources, current = tee(batches)
        for step in self._steps:
            inputs, originals = tee(current)
            current = map(_in_documents, step.translate(inputs), originals)
        for batch, outputs in zip(sources, current, strict=True):
            found = self._corrected([text for text, _ in batch])
            yield [
                one or self._unmark(out[0]).text for one, out in zip(found, outputs, strict=True)
            ]

    def assess(self, batches: Batches) -> Iterator[list[Assessment]]:
        """Each line's translation, with every step's marks and the product of their confidences."""
        for chains in self._chains(batches, LineTranslator.assess):
            yield [Assessment(one) if one else self._combine(chain) for one, chain in chains]

    def trace(self, batches: Batches, alternatives: int) -> Iterator[list[Trace]]:
        """Each line's trace from the first model's source to the last model's translation."""

        def run(step: LineTranslator, inputs: Batches) -> Iterator[list[Trace]]:
            return step.trace(inputs, alternatives if step is self._steps[-1] else 0)

        for chains in self._chains(batches, run):
            yield [
                trace_correction(chain[0].source, one) if one else self._join(chain)
                for one, chain in chains
            ]

    def _chains(
        self, batches: Batches, run: Callable[[LineTranslator, Batches], Iterator[list[Result]]]
    ) -> Iterator[list[tuple[str | None, Sequence[Result]]]]:
        """For each line of each batch, its correction if it has one, and each step's result."""
        (sources, current), stages = tee(batches), []
        for step in self._steps:
            inputs, originals = tee(current)
            kept, passed = tee(run(step, inputs))
            stages.append(kept)
            current = map(_in_documents, ([t.text for t in one] for one in passed), originals)
        for batch, _, *results in zip(sources, current, *stages, strict=True):
            found = self._corrected([text for text, _ in batch])
            yield list(zip(found, zip(*results, strict=True), strict=True))

    def _combine(self, steps: Sequence[Assessment]) -> Assessment:
        confidence = round(math.prod(step.confidence for step in steps), 3)
        marks = [mark for step in steps for mark in step.marks]
        return Assessment(self._unmark(steps[-1].text).text, confidence, marks)

    def _join(self, traces: Sequence[Trace]) -> Trace:
        trace = reduce(compose, traces)
        others = [self._unmark(text).text for text in trace.alternatives]
        return rewrite_target(trace, self._unmark(trace.text))._replace(alternatives=others)

    def _corrected(self, lines: Sequence[str]) -> list[str | None]:
        if self._corrections is None:
            return [None] * len(lines)
        return list(map(self._corrections.finder(self._corrections.in_force()), lines))

    def _unmark(self, text: str) -> Rewrite:
        found = _MARKER.finditer(text)
        return Rewrite(text, [Edit(*m.span(), self._terms.get(m[0], m[0])) for m in found])


def _in_documents(texts: Sequence[str], batch: Sequence[Line]) -> Sequence[Line]:
    return [(text, document) for text, (_, document) in zip(texts, batch, strict=True)]
