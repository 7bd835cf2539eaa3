"""From hypotheses, which count tokens, to a trace, which counts characters."""

from collections.abc import Sequence
from itertools import groupby, islice

import regex

from anubad.checks.findings import Finding, Verdict
from anubad.memory.words import split_words
from anubad.offsets import Span, locate
from anubad.tracing import Link, Mark, Match, Piece, Sentence, Trace, merge, rewrite_target
from anubad.translation.recall import MEMORY
from anubad.translation.source import CORRECTION, Preprocessor, SourceLine, SourceSentence
from anubad_corpora.core.engine import AlignedWord, Hypothesis, Segment

_WORD = regex.compile(r"\w+")


def trace_line(
    preprocessor: Preprocessor,
    line: SourceLine,
    lists: Sequence[Sequence[Hypothesis]],
    verdicts: Sequence[Verdict],
    matches: Sequence[Sequence[Match]],
) -> Trace:
    """The trace of a line, from each of its sentences' hypotheses, verdict and matches."""
    text, steps = preprocessor.postprocess(line, [listed[0].text for listed in lists])
    words = [
        _words(sentence, listed[0]) for sentence, listed in zip(line.sentences, lists, strict=True)
    ]
    marked = [
        sentence.with_markers(w.text)
        for sentence, listed in zip(line.sentences, words, strict=True)
        for w in listed
    ]
    targets = iter(locate(marked, text))
    trace = Trace(line.text, text, [], [], [], [], [])
    for sentence, listed, placed, sources, verdict, matched in zip(
        line.sentences, lists, words, preprocessor.token_spans(line), verdicts, matches, strict=True
    ):
        spans = list(islice(targets, len(placed)))
        terms = {term.start for term in sentence.terms}
        for segment, members in groupby(
            zip(placed, spans, strict=True), lambda pair: pair[0].segment
        ):
            covered = [span for _, span in members]
            others = (preprocessor.display(line, sentence, other) for other in segment.alternatives)
            source = merge([sources[token] for token in segment.tokens], line.text)
            origin = _origin(segment, terms)
            extent = _extent(covered)
            trace.pieces.append(
                Piece(source, extent, origin, list(dict.fromkeys(filter(None, others))))
            )
        for word, span in zip(placed, spans, strict=True):
            trace.links.extend(
                (sources[at], span) for at in word.links if sources[at][0] < sources[at][1]
            )
        derivations = [d.derivation for d in listed if d.derivation and not sentence.correction]
        context = preprocessor.display(line, SourceSentence(""), listed[0].context)
        marks = [_mark(trace, finding, sources, placed, spans) for finding in verdict.findings]
        extents = _extent(sources), _extent(spans)
        trace.sentences.append(
            Sentence(
                *extents, sentence.tokens, context, derivations, verdict.confidence, marks, matched
            )
        )
    for step in steps:
        trace = rewrite_target(trace, step)
    settled = {
        one.target for one, s in zip(trace.sentences, line.sentences, strict=True) if s.correction
    }
    for piece in trace.pieces:
        if piece.target in settled:
            trace.links.extend(_link_alike(trace, piece))
    return trace._replace(alternatives=_alternatives(preprocessor, line, lists))


def trace_correction(source: str, text: str) -> Trace:
    """The trace of a line that no model translated."""
    spans = (0, len(source)), (0, len(text))
    piece = Piece([spans[0]], spans[1], CORRECTION, [])
    trace = Trace(source, text, [piece], [], [Sentence(*spans, "", "", [])], [], [])
    return trace._replace(links=_link_alike(trace, piece))


def with_engine_view(trace: Trace, unaided: Trace) -> Trace:
    """A trace with sentences from the memory, and what the engine alone makes of the same line.

    The engine's translations become alternatives, and its links go to the words that both have.
    """
    sources: dict[Span, list[Span]] = {}
    for source, target in unaided.links:
        sources.setdefault(target, []).append(source)
    links = dict.fromkeys(trace.links)
    for sentence in trace.sentences:
        is_whole = any(p.origin == MEMORY and p.target == sentence.target for p in trace.pieces)
        if sentence.derivations or not is_whole:
            continue
        waiting: dict[str, list[list[Span]]] = {}
        for target, found in sorted(sources.items(), reverse=True):
            if sentence.source[0] <= found[0][0] < sentence.source[1]:
                waiting.setdefault(_bare(unaided.text[slice(*target)]), []).append(found)
        for word in split_words(trace.text[slice(*sentence.target)]):
            if listed := waiting.get(_bare(word.text)):
                span = sentence.target[0] + word.start, sentence.target[0] + word.stop
                links |= dict.fromkeys((source, span) for source in listed.pop())
    others = [text for text in (unaided.text, *unaided.alternatives) if text != trace.text]
    return trace._replace(links=list(links), alternatives=others)


def _bare(word: str) -> str:
    return word.casefold().rstrip("'’")


def _mark(
    trace: Trace,
    finding: Finding,
    sources: Sequence[Span],
    words: Sequence[AlignedWord],
    targets: Sequence[Span],
) -> Mark:
    """A finding with spans. The links also show what became of an unknown word."""
    kind, reason, source, target = finding
    if kind == "unknown":
        target = [at for at, word in enumerate(words) if source[0] in word.links]
        if any(words[at].segment.origin == "transliterated" for at in target):
            kind, reason = "transliterated", reason.replace("was guessed", "was spelled by sound")
    source_spans = merge((sources[at] for at in source), trace.source)
    # An engine may give no words for an empty output, or for one that had to be repaired.
    target_spans = merge((targets[at] for at in target if at < len(targets)), trace.text)
    return Mark(kind, reason, source_spans, target_spans)


def _link_alike(trace: Trace, piece: Piece) -> list[Link]:
    """Within a piece, link the words that are spelled alike, in the order of their repeats."""
    waiting: dict[str, list[Span]] = {}
    for word in reversed(list(_WORD.finditer(trace.source, *_extent(piece.source)))):
        waiting.setdefault(word[0].casefold(), []).append(word.span())
    words = _WORD.finditer(trace.text, *piece.target)
    return [
        (listed.pop(), word.span()) for word in words if (listed := waiting.get(word[0].casefold()))
    ]


def _words(sentence: SourceSentence, hypothesis: Hypothesis) -> Sequence[AlignedWord]:
    if sentence.correction:
        return [
            AlignedWord(
                sentence.correction,
                (),
                Segment(range(sentence.tokens.count(" ") + 1), sentence.origin),
            )
        ]
    return hypothesis.words


def _origin(segment: Segment, term_starts: set[int]) -> str:
    """Only the glossary's terms count as forced: a number or a placeholder is copied."""
    if segment.origin == "forced" and term_starts.isdisjoint(segment.tokens):
        return "copied"
    return segment.origin


def _extent(spans: Sequence[Span]) -> Span:
    return (spans[0][0], spans[-1][1]) if spans else (0, 0)


def _alternatives(
    preprocessor: Preprocessor, line: SourceLine, lists: Sequence[Sequence[Hypothesis]]
) -> list[str]:
    """The first has each sentence's second best translation, and so on."""
    counts = [
        len(listed)
        for sentence, listed in zip(line.sentences, lists, strict=True)
        if not sentence.correction
    ]
    choices = (
        [listed[rank if rank < len(listed) else 0].text for listed in lists]
        for rank in range(1, max(counts, default=1))
    )
    return [preprocessor.translation(line, outputs) for outputs in choices]
