"""Translating lines that are ICU messages, by translating each of their variants as a line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, tee
from typing import TypeVar

from anubad.offsets import Rewrite, Span
from anubad.tracing import Assessment, Trace
from anubad.translation.icu import parse_choices
from anubad.translation.lines import Batches, Line, LineTranslator
from anubad.translation.pivot import Pivot
from anubad.translation.variants import Expansion

_Result = TypeVar("_Result")


class ChoiceTranslator:
    """A model or a chain, with the same interface, that never sees ICU's choices.

    A message that `is_known` has a translation by the user, and is left whole.
    """

    def __init__(
        self, inner: LineTranslator | Pivot, language: str, is_known: Callable[[str], bool]
    ) -> None:
        self._inner, self._language, self._is_known = inner, language, is_known

    def translate(self, batches: Batches) -> Iterator[list[str]]:
        """The translations of each batch's lines."""
        return self._run(batches, self._inner.translate, Expansion.write)

    def assess(self, batches: Batches) -> Iterator[list[Assessment]]:
        """Each line's translation, with the confidence of its weakest variant and all marks."""
        return self._run(batches, self._inner.assess, _join_assessments)

    def trace(self, batches: Batches, alternatives: int) -> Iterator[list[Trace]]:
        """The traces of each batch's lines. Each variant is a sentence of its message."""
        return self._run(batches, lambda some: self._inner.trace(some, alternatives), _join_traces)

    def _run(
        self,
        batches: Batches,
        translate: Callable[[Batches], Iterator[list[_Result]]],
        join: Callable[[Expansion, Mapping[str, _Result]], _Result],
    ) -> Iterator[list[_Result]]:
        sent, kept = tee(map(self._expand, batches))
        for results, (_, messages) in zip(translate(pair[0] for pair in sent), kept, strict=True):
            if not any(messages):
                yield results
                continue
            rest = iter(results)
            yield [
                join(one, dict(zip(one.texts, islice(rest, len(one.texts)), strict=True)))
                if one
                else next(rest)
                for one in messages
            ]

    def _expand(self, batch: Sequence[Line]) -> tuple[Sequence[Line], list[Expansion | None]]:
        """The lines to translate for a batch, and the expansion of each that is a message."""
        messages = [self._expansion(text) if "{" in text else None for text, _ in batch]
        if not any(messages):
            return batch, messages
        lines = [
            (variant, document)
            for (text, document), message in zip(batch, messages, strict=True)
            for variant in (message.texts if message else [text])
        ]
        return lines, messages

    def _expansion(self, line: str) -> Expansion | None:
        message = parse_choices(line)
        if not message or self._is_known(line):
            return None
        return Expansion(line, message, self._language)


def _join_assessments(message: Expansion, parts: Mapping[str, Assessment]) -> Assessment:
    return Assessment(
        message.write({source: part.text for source, part in parts.items()}),
        min((part.confidence for part in parts.values()), default=1.0),
        list({mark.reason: mark for part in parts.values() for mark in part.marks}.values()),
    )


def _join_traces(message: Expansion, traces: Mapping[str, Trace]) -> Trace:
    whole, length = Trace(message.line, "", [], [], [], [], []), 0
    for part in message.parts:
        if isinstance(part, str):
            length += len(part)
            continue
        trace = traces[part.source.text]
        written = part.write(trace.text)
        _append(whole, trace, part.source, written, length)
        length += len(written.text)
    ranked = {source: [trace.text, *trace.alternatives] for source, trace in traces.items()}
    best, *others = (
        message.write({key: some[rank if rank < len(some) else 0] for key, some in ranked.items()})
        for rank in range(max(map(len, ranked.values()), default=1))
    )
    return whole._replace(text=best, alternatives=others)


def _append(whole: Trace, trace: Trace, read: Rewrite, written: Rewrite, start: int) -> None:
    """Add a variant's trace to its message's, in whose translation it stands at `start`."""

    def target(span: Span) -> Span:
        first, last = written.forward(span)
        return start + first, start + last

    def sources(spans: Sequence[Span]) -> list[Span]:
        return list(map(read.backward, spans))

    for piece in trace.pieces:
        whole.pieces.append(
            piece._replace(source=sources(piece.source), target=target(piece.target))
        )
    whole.links.extend((read.backward(one), target(other)) for one, other in trace.links)
    for sentence in trace.sentences:
        marks = [
            mark._replace(source=sources(mark.source), target=list(map(target, mark.target)))
            for mark in sentence.marks
        ]
        source = read.backward(sentence.source)
        matches = [match.moved(read.backward) for match in sentence.matches]
        whole.sentences.append(
            sentence._replace(
                source=source, target=target(sentence.target), marks=marks, matches=matches
            )
        )
