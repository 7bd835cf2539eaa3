"""Applying the translation memory to lines: its own translations, and close matches as examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from anubad.memory.guiding import as_guides
from anubad.memory.search import Memory
from anubad.memory.stored import CORRECTION
from anubad.memory.words import NUMBER, split_words
from anubad.model.manifest import Model
from anubad.offsets import Edit, Rewrite, Span
from anubad.tracing import Match
from anubad.translation.adaptation import encode_pair
from anubad.translation.digits import ASCII, convert_digits
from anubad.translation.source import Preprocessor, SourceLine
from anubad_corpora.core.engine import Example
from anubad_corpora.text.accelerators import strip_accelerators

MEMORY = "memory"  # the origin of a piece

GUIDES_STAGE = "guides"
# The similarity from which a correction guides, and a corpus's pair if no dev set has chosen one.
LEAST_GUIDING, CAUTIOUS = 0.6, 0.9
_SENTENCE_END = re.compile(r"(?<= [.!?।]) (?=[\w%{])")


def least_similarity(model: Model) -> float:
    """How close a pair of this model's corpus must be to guide."""
    stage = model.stages.get(GUIDES_STAGE)
    return float(stage.summary["least"]) if stage else CAUTIOUS


@dataclass(frozen=True)
class Recall:
    """One model's memory, as its translator uses it."""

    memory: Memory
    preprocessor: Preprocessor
    least: float  # the similarity from which a pair of the corpus guides

    def translations(self, texts: Sequence[str], contexts: Sequence[str] = ()) -> dict[int, str]:
        """The memory's translations by position, but for those that go against the glossary."""
        digits = self.preprocessor.digits
        return {
            at: found if digits in (None, ASCII) else _with_digits(found, str(digits))
            for at, found in self.memory.recall(texts, contexts).items()
            if self._keeps_terms(texts[at], found)
        }

    def serve(self, lines: Sequence[SourceLine]) -> None:
        """Settle each line that the memory has, and then each sentence of the others."""
        whole = [line for line in lines if line.sentences and not _has_settled(line)]
        for at, found in self.translations([line.text for line in whole]).items():
            self.preprocessor.settle(whole[at], whole[at].as_one_sentence(), found, MEMORY)
        # An accelerator belongs to its line, and would come back twice.
        long = [line for line in lines if len(line.sentences) > 1 and not line.masked.accelerator]
        parts = [
            (line, sentence, text)
            for line in long
            for sentence, text in zip(line.sentences, self._texts(line), strict=True)
            if not sentence.correction
        ]
        for at, found in self.translations([text for *_, text in parts]).items():
            self.preprocessor.settle(*parts[at][:2], found, MEMORY)

    def guide(self, lines: Sequence[SourceLine]) -> None:
        """Give each sentence that is left to the engine its closest match, if it has one."""
        least = LEAST_GUIDING if self.memory.corrections else self.least
        if least > 1:
            return
        parts = [
            (line, [sentence], text)
            for line in lines
            for sentence, text in zip(line.sentences, self._texts(line), strict=True)
            if not sentence.correction
        ]
        # The memory holds a message of several sentences whole.
        parts += [(line, line.sentences, line.text) for line in lines if len(line.sentences) > 1]
        matched = []
        for at, (similarity, pair) in sorted(
            self.memory.closest([p[2] for p in parts], least).items()
        ):
            if pair.origin == CORRECTION or round(similarity, 6) >= self.least:
                line, sentences, _ = parts[at]
                sides = _in_sentences(encode_pair(self.preprocessor, *pair[:2]), len(sentences))
                matched += [
                    (line, pair.target, sentence, Example(*both, similarity))
                    for sentence, both in zip(sentences, sides, strict=False)
                    if not sentence.correction
                ]
        tokens, examples = [one[2].tokens for one in matched], [one[3] for one in matched]
        guides = as_guides(self.memory.vetter.checker, tokens, examples)
        for (line, raw, sentence, _), guide in zip(matched, guides, strict=True):
            if guide and not sentence.example:
                sentence.example = guide
                if not self.preprocessor.target.tokenized and raw not in line.models:
                    line.models.append(raw)

    def matches(self, lines: Sequence[SourceLine], limit: int) -> list[list[list[Match]]]:
        """For each sentence of each line, its matches, whose differences are spans of the line."""
        spans = list(map(self.preprocessor.sentence_spans, lines))
        texts = [line.text[a:b] for line, some in zip(lines, spans, strict=True) for a, b in some]
        found = iter(self.memory.matches(texts, limit))
        return [[[_shift(m, start) for m in next(found)] for start, _ in some] for some in spans]

    def _texts(self, line: SourceLine) -> list[str]:
        return [line.text[start:stop] for start, stop in self.preprocessor.sentence_spans(line)]

    def _keeps_terms(self, text: str, translation: str) -> bool:
        if not (glossary := self.preprocessor.glossary):
            return True
        encode = self.preprocessor.target.encode
        source, target = strip_accelerators(text, translation)
        terms = glossary.find(self.preprocessor.source.encode(source).split(" "))
        return all(
            f" {encode(t.target)}".casefold() in f" {encode(target)}".casefold() for t in terms
        )


def is_served(line: SourceLine) -> bool:
    """Whether the memory gave the translation of any of the line's sentences."""
    return any(sentence.origin == MEMORY for sentence in line.sentences)


def _in_sentences(pair: tuple[str, str], count: int) -> list[tuple[str, str]]:
    """A tokenised pair as so many pairs of sentences; as none, if a side has more or fewer."""
    if count == 1:
        return [pair]
    sources, targets = map(_SENTENCE_END.split, pair)
    return list(zip(sources, targets, strict=True)) if len(sources) == len(targets) == count else []


def _with_digits(text: str, digits: str) -> str:
    """The text with its numbers in these digits. Placeholders and links keep theirs."""
    numbers = (word for word in split_words(text) if word.kind == NUMBER)
    return Rewrite(
        text, [Edit(w.start, w.stop, convert_digits(w.text, digits)) for w in numbers]
    ).text


def _has_settled(line: SourceLine) -> bool:
    return any(sentence.correction for sentence in line.sentences)


def _shift(match: Match, by: int) -> Match:
    def move(span: Span) -> Span:
        return span[0] + by, span[1] + by

    return match.moved(move)
