"""From drafts, which count tokens, to a trace, which counts characters."""

from collections.abc import Sequence
from itertools import groupby, islice

import regex

from anubad.offsets import Span, locate
from anubad.tracing import Link, Piece, Sentence, Trace, merge, rewrite_target
from anubad.translation.drafts import Draft, Part, Word
from anubad.translation.source import Preprocessor, SourceLine, SourceSentence

CORRECTION = "correction"
_WORD = regex.compile(r"\w+")


def trace_line(planner: Preprocessor, plan: SourceLine, drafts: Sequence[Sequence[Draft]]) -> Trace:
    """`drafts` holds each sentence's translations, best first."""
    text, steps = planner.finish(plan, [own[0].text for own in drafts])
    words = [_words(task, own[0]) for task, own in zip(plan.tasks, drafts, strict=True)]
    sealed = [task.seal(w.text) for task, own in zip(plan.tasks, words, strict=True) for w in own]
    targets = iter(locate(sealed, text))
    trace = Trace(plan.line, text, [], [], [], [], [])
    for task, own, placed, sources in zip(
        plan.tasks, drafts, words, planner.token_spans(plan), strict=True
    ):
        spans = list(islice(targets, len(placed)))
        terms = {term.start for term in task.terms}
        for part, members in groupby(zip(placed, spans, strict=True), lambda pair: pair[0].part):
            covered = [span for _, span in members]
            others = (planner.spell(plan, task, other) for other in part.alternatives)
            source = merge([sources[token] for token in part.tokens], plan.line)
            origin = _origin(part, terms)
            extent = _extent(covered)
            trace.pieces.append(
                Piece(source, extent, origin, list(dict.fromkeys(filter(None, others))))
            )
        for word, span in zip(placed, spans, strict=True):
            trace.links.extend(
                (sources[at], span) for at in word.links if sources[at][0] < sources[at][1]
            )
        derivations = [d.derivation for d in own if d.derivation and not task.correction]
        context = planner.spell(plan, SourceSentence(""), own[0].context)
        trace.sentences.append(
            Sentence(_extent(sources), _extent(spans), task.tokens, context, derivations)
        )
    for step in steps:
        trace = rewrite_target(trace, step)
    for piece in trace.pieces:
        if piece.origin == CORRECTION:
            trace.links.extend(_link_alike(trace, piece))
    return trace._replace(alternatives=_alternatives(planner, plan, drafts))


def trace_correction(source: str, text: str) -> Trace:
    """The trace of a line that no model translated."""
    spans = (0, len(source)), (0, len(text))
    piece = Piece([spans[0]], spans[1], CORRECTION, [])
    trace = Trace(source, text, [piece], [], [Sentence(*spans, "", "", [])], [], [])
    return trace._replace(links=_link_alike(trace, piece))


def _link_alike(trace: Trace, piece: Piece) -> list[Link]:
    """Within a piece, link the words that are spelled alike, in the order of their repeats."""
    waiting: dict[str, list[Span]] = {}
    for word in reversed(list(_WORD.finditer(trace.source, *_extent(piece.source)))):
        waiting.setdefault(word[0].casefold(), []).append(word.span())
    words = _WORD.finditer(trace.text, *piece.target)
    return [(own.pop(), word.span()) for word in words if (own := waiting.get(word[0].casefold()))]


def _words(task: SourceSentence, draft: Draft) -> Sequence[Word]:
    if task.correction:
        return [Word(task.correction, (), Part(range(task.tokens.count(" ") + 1), CORRECTION))]
    return draft.words


def _origin(part: Part, term_starts: set[int]) -> str:
    """Only the glossary's terms count as forced: a number or a placeholder is copied."""
    if part.origin == "forced" and term_starts.isdisjoint(part.tokens):
        return "copied"
    return part.origin


def _extent(spans: Sequence[Span]) -> Span:
    return (spans[0][0], spans[-1][1]) if spans else (0, 0)


def _alternatives(
    planner: Preprocessor, plan: SourceLine, drafts: Sequence[Sequence[Draft]]
) -> list[str]:
    """The first has each sentence's second best translation, and so on."""
    counts = [len(own) for task, own in zip(plan.tasks, drafts, strict=True) if not task.correction]
    choices = (
        [own[rank if rank < len(own) else 0].text for own in drafts]
        for rank in range(1, max(counts, default=1))
    )
    return [planner.finish(plan, outputs)[1][-1].text for outputs in choices]
