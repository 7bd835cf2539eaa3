"""Preprocessing a line for an engine, and postprocessing what the engine wrote.

A line is masked and split into tokenised sentences. Each sentence lists its constraints: the
glossary's terms, the numbers and placeholders that its translation must contain, and the items
of prose that it must get right.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from anubad.memory.typography import typography_edits
from anubad.offsets import Rewrite, Span, locate
from anubad.translation.digits import NUMBER, to_ascii
from anubad.translation.glossary import Glossary
from anubad.translation.masking import (
    TYPED,
    Masked,
    Taught,
    Verbatim,
    find_invented,
    mask,
    output_marker,
    unmask,
)
from anubad.translation.placeholders import RESERVED
from anubad.translation.prose.items import LABEL
from anubad.translation.prose.reader import ProseReader
from anubad.translation.prose.tags import TagPair, pair_tags
from anubad_corpora.core.engine import Example, Term
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text import languages, truecase
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.processor import TextProcessor

Corrected = Callable[[str], str | None]  # raw source -> the user's translation, if any

CORRECTION, COPIED = "correction", "copied"  # origins of a piece
MAX_SENTENCE = 100_000  # tokens; the search holds a few kilobytes for each

_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_SPOKEN_ORDINAL = re.compile(r"(?:[1-9]|10)(?:st|nd|rd|th|ত?ম|[ৰর]্থ|ষ্ঠ)")  # may become a word


class Expected(NamedTuple):
    """An item that the engine may translate in its own way, and the term to force if it fails."""

    term: Term
    accepts: str  # as in `Item`
    changed: Sequence[tuple[str, str]] = ()  # likewise

    def is_met(self, output: str) -> bool:
        """Whether the output has the term, or something as good."""
        text = _comparable(output)
        return f" {_comparable(self.term.target)} " in f" {text} " or bool(
            re.search(self.accepts, text)
        )


def _comparable(tokens: str) -> str:
    return " ".join(to_ascii(tokens).replace(GLUE, "").lower().split())


@dataclass(slots=True)
class SourceSentence:
    """A tokenised sentence, and the constraints on its translation."""

    tokens: str
    terms: list[Term] = field(default_factory=list)  # always forced
    required: list[Term] = field(default_factory=list)  # numbers and masks; forced if need be
    expected: list[Expected] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)  # the masks that stay behind a word
    tags: Sequence[TagPair] = ()  # the masks that stay around some words
    repairs: list[str] = field(default_factory=list)  # what had to be mended in the best output
    markers: dict[str, str] = field(default_factory=dict)  # for each mask token
    ordered: list[str] = field(default_factory=list)  # the masks that may not change places
    correction: str = ""  # the output marker that replaces the engine's translation
    given: str = ""  # the correction as tokens, which the next sentence may take as context
    origin: str = ""  # of the correction: the user's file of them, or the translation memory
    example: Example | None = None  # its closest match in the memory

    def all_terms(self, output: str = "") -> list[Term]:
        """The constraints as terms to force, in source order, but for items right in `output`."""
        unmet = [item.term for item in self.expected if not item.is_met(output)]
        covered = {at for start, stop, _ in unmet for at in range(start, stop)}
        return sorted([*self.terms, *unmet, *(t for t in self.required if t.start not in covered)])

    def with_markers(self, word: str) -> str:
        """An output token, with an output marker in place of a mask token."""
        bare = word.strip(GLUE)
        return word.replace(bare, self.markers[bare]) if bare in self.markers else word


@dataclass(slots=True)
class SourceLine:
    """A raw line and its sentences."""

    text: str
    masked: Masked
    sentences: list[SourceSentence]
    verbatim: list[Verbatim] = field(default_factory=list)  # by the number of its output marker
    models: list[str] = field(default_factory=list)  # the raw translations that guide it
    spans: Sequence[Span] = ()  # of its sentences, once they have been located

    def add_verbatim(self, text: Verbatim) -> str:
        """Keep `text` for the output, and return the marker that stands for it."""
        self.verbatim.append(text)
        return output_marker(len(self.verbatim) - 1)

    def as_one_sentence(self) -> SourceSentence:
        """Join the sentences, for a translation that is given whole, list marker and all."""
        self.sentences = [SourceSentence(" ".join(one.tokens for one in self.sentences))]
        self.masked = self.masked._replace(accelerator="", list_marker="", unmasked=())
        return self.sentences[0]


@dataclass(frozen=True)
class Preprocessor:
    """Turns raw lines into sentences for an engine, and its output back into raw text."""

    source: TextProcessor
    target: TextProcessor
    glossary: Glossary
    digits: str | None  # None leaves the output alone
    reader: ProseReader

    def read(
        self, text: str, corrected: Corrected | None, is_taught: Taught | None = None
    ) -> SourceLine:
        """Mask and split a line, and find its corrections and constraints."""
        masked = mask(text, self.source, self.reader, self._term_spans(text), is_taught)
        line = SourceLine(
            text, masked, list(map(SourceSentence, self.source.sentences(masked.rewrite.text)))
        )
        if corrected and line.sentences:
            self._correct(line, corrected)
        if line.masked.unmasked:
            self._find_expected(line)
        for sentence in line.sentences:
            if sentence.tokens.count(" ") >= MAX_SENTENCE and not sentence.correction:
                raise AnubadError(
                    f"the sentence that starts '{sentence.tokens[:40]}' has over {MAX_SENTENCE:,} "
                    "tokens; break it into lines"
                )
            is_constrained = masked.originals or (
                not self.source.tokenized and NUMBER.search(sentence.tokens)
            )
            if not sentence.correction and (is_constrained or self.glossary):
                self._find_constraints(line, sentence)
        return line

    def token_spans(self, line: SourceLine) -> list[list[Span]]:
        """For each sentence, where its tokens stand in the raw line."""
        tokens, rewrite = (
            [sentence.tokens.split(" ") for sentence in line.sentences],
            line.masked.rewrite,
        )
        language = None if self.source.tokenized else self.source.language
        spans = locate([token for part in tokens for token in part], rewrite.text, language)
        raw = map(rewrite.backward, spans) if rewrite.has_edits else iter(spans)
        return [list(islice(raw, len(part))) for part in tokens]

    def sentence_spans(self, line: SourceLine) -> list[Span]:
        """Where each sentence stands in the raw line. An only sentence has all of it."""
        if len(line.sentences) < 2:
            return [(0, len(line.text))] * len(line.sentences)
        if not line.spans:
            line.spans = [(spans[0][0], spans[-1][1]) for spans in self.token_spans(line)]
        return list(line.spans)

    def with_markers(self, sentence: SourceSentence, output: str) -> str:
        """A sentence's output with markers for its masks, or the marker of its correction."""
        if sentence.correction or not sentence.markers:
            return sentence.correction or output
        return " ".join(map(sentence.with_markers, output.split(" ")))

    def translation(self, line: SourceLine, outputs: Iterable[str]) -> str:
        """The line's translation, from the output for each of its sentences."""
        return self.postprocess(line, outputs)[1][-1].text

    def postprocess(self, line: SourceLine, outputs: Iterable[str]) -> tuple[str, list[Rewrite]]:
        """The sentences' outputs detokenised, and the steps from there to the translation."""
        marked = filter(None, map(self.with_markers, line.sentences, outputs))
        text = self.target.decode(marked, line.masked.rewrite.text)
        masked = line.masked
        if masked.in_capitals and not any(sentence.terms for sentence in line.sentences):
            text = truecase.upper(text, languages.base(self.target.language))
        steps = []
        if line.models:  # before unmasking, so that no verbatim text is touched
            steps.append(Rewrite(text, typography_edits(text, " ".join(line.models))))
        styled = steps[0].text if steps else text
        steps += unmask(styled, line.verbatim, masked.accelerator, self.digits, masked.list_marker)
        return text, steps

    def display(self, line: SourceLine, sentence: SourceSentence, tokens: str) -> str:
        """Part of a sentence's output, for display."""
        marked = self.with_markers(sentence, tokens)
        if RESERVED in marked:
            return _display(marked, self.target, self.digits, line.verbatim)
        return _display_cached(marked, self.target, self.digits)

    def settle(self, line: SourceLine, sentence: SourceSentence, text: str, origin: str) -> None:
        """Make `text` a sentence's translation, in place of the engine's."""
        sentence.correction, sentence.origin = line.add_verbatim(Verbatim(text, TYPED)), origin
        sentence.given = self.target.encode(text)

    def keep_if_wordless(self, line: SourceLine) -> None:
        """Settle a line that is one link, placeholder or piece of code: no engine need see it."""
        if len(line.sentences) == 1 and not (sentence := line.sentences[0]).correction:
            original = line.masked.originals.get(sentence.tokens)
            if original and not original.is_prose and original.kind != "number":
                self.settle(line, sentence, original.text, COPIED)

    def _correct(self, line: SourceLine, corrected: Corrected) -> None:
        if text := corrected(line.text):
            self.settle(line, line.as_one_sentence(), text, CORRECTION)
        elif len(line.sentences) > 1:
            for sentence, span in zip(line.sentences, self.sentence_spans(line), strict=True):
                if text := corrected(line.text[slice(*span)]):
                    self.settle(line, sentence, text, CORRECTION)

    def _term_spans(self, text: str) -> list[Span]:
        """Where the glossary's terms stand in a raw line."""
        if not self.glossary or self.source.tokenized:
            return []
        tokens = self.source.encode(text).split(" ")
        terms = list(self.glossary.find(tokens))
        spans = locate(tokens, text, self.source.language) if terms else []
        return [(spans[start][0], spans[stop - 1][1]) for start, stop, _ in terms]

    def _find_expected(self, line: SourceLine) -> None:
        items, next_item = line.masked.unmasked, 0
        for sentence, spans in zip(line.sentences, self.token_spans(line), strict=True):
            starts, stops = zip(*spans, strict=True)
            free = 0  # the first token that no item has
            while next_item < len(items) and (item := items[next_item]).start < stops[-1]:
                next_item += 1
                start, stop = bisect_right(stops, item.start), bisect_left(starts, item.stop)
                # Forcing an item that is only part of a token would lose the rest of that.
                if free <= start < stop and (starts[start], stops[stop - 1]) == item[:2]:
                    term = Term(start, free := stop, " ".join(self.target.split(item.text)))
                    sentence.expected.append(Expected(term, item.accepts, item.changed))

    def _find_constraints(self, line: SourceLine, sentence: SourceSentence) -> None:
        tokens, covered = sentence.tokens.split(" "), set[int]()
        for term in self.glossary.find(tokens) if self.glossary else ():
            if line.masked.originals.keys().isdisjoint(tokens[term.start : term.stop]):
                sentence.terms.append(term._replace(target=self._term_tokens(line, term.target)))
                covered.update(range(term.start, term.stop))
        if covered:
            sentence.expected = [
                item for item in sentence.expected if covered.isdisjoint(range(*item.term[:2]))
            ]
        for at, token in enumerate([] if self.source.tokenized else tokens):
            if at in covered or token.isalpha():
                continue
            if original := line.masked.originals.get(token):
                sentence.required.append(Term(at, at + 1, token))
                sentence.markers[token] = line.add_verbatim(original)
                if original.kind == "ordered":
                    sentence.ordered.append(token)
                elif original.kind == LABEL:
                    sentence.labels[token] = at
            elif (numbers := NUMBER.findall(token)) and not _SPOKEN_ORDINAL.fullmatch(token):
                # A code such as ZX9 can stand in any language, but a grammatical ending cannot.
                is_code = token.isascii() and not _ORDINAL.fullmatch(token)
                target = token if is_code else " ".join(numbers)
                sentence.required.append(Term(at, at + 1, to_ascii(target)))
        if len(sentence.ordered) > 1:
            masks = (term for term in sentence.required if term.target in sentence.markers)
            tags = {at: line.masked.originals[token].text for at, _, token in masks}
            sentence.tags = pair_tags(tags, tokens)

    def _term_tokens(self, line: SourceLine, term: str) -> str:
        """Plain words, which the language model can place, unless a later step could alter them."""
        tokens = self.target.encode(term)
        is_plain = tokens == term and not NUMBER.search(term) and not find_invented(term)
        return tokens if is_plain else line.add_verbatim(Verbatim(term, TYPED))


def examples_of(sentences: Iterable[SourceSentence]) -> dict[int, Example]:
    """The sentences' close matches, as a request holds them."""
    return {at: sentence.example for at, sentence in enumerate(sentences) if sentence.example}


def _display(
    tokens: str, target: TextProcessor, digits: str | None, verbatim: Sequence[Verbatim] = ()
) -> str:
    return unmask(target.decode([tokens], "small"), verbatim, "", digits)[-1].text


_display_cached = lru_cache(1 << 14)(_display)  # common words have the same alternatives each time
