"""Word-aligning the sentences that a person translated, so that their tags find their words.

A trace has no links within a saved correction or a sentence from the translation memory, since no
engine wrote it. The engine's word aligner supplies them, if it has one.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from anubad.offsets import Span, locate
from anubad.tracing import Trace
from anubad_corpora.core.engine import Adaptable
from anubad_corpora.text.processor import TextProcessor

if TYPE_CHECKING:
    from anubad.translator import Translator

_BY_A_PERSON = ("correction", "memory")


def trace_aligned(
    translator: "Translator", lines: Sequence[str], documents: Sequence[int] | None = None
) -> list[Trace]:
    """`translator.trace`, with links inside corrections and the memory's sentences too."""
    traces = translator.trace(lines, documents)
    whole = [
        (trace, piece.source[0], piece.target)
        for trace in traces
        for piece in trace.pieces
        if piece.origin in _BY_A_PERSON and len(piece.source) == 1
    ]
    if not whole or len(translator.steps) > 1:
        return traces
    if not isinstance(engine := translator.engine, Adaptable):
        return traces
    source, target = translator.source, translator.target
    pairs = [
        (source.encode(trace.source[slice(*here)]), target.encode(trace.text[slice(*there)]))
        for trace, here, there in whole
    ]
    for (trace, here, there), aligned in zip(whole, engine.align(pairs) or (), strict=False):
        sources = _spans(aligned.source, trace.source, here, source)
        targets = _spans(aligned.target, trace.text, there, target)
        places = list(map(ord, aligned.links))
        found = {(sources[a], targets[b]) for a, b in zip(places[::2], places[1::2], strict=True)}
        alike = {word for word, _ in trace.links}  # spelled the same, which is surer
        trace.links.extend(sorted(link for link in found if link[0] not in alike))
    return traces


def _spans(tokens: str, text: str, part: Span, processor: TextProcessor) -> list[Span]:
    """Where in `text` each token of a part of it stands."""
    spans = locate(tokens.split(" "), text[slice(*part)], processor.language)
    return [(part[0] + start, part[0] + stop) for start, stop in spans]
