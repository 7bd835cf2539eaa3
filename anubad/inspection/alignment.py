"""A traced sentence as a grid of its words, for any engine."""

from collections.abc import Iterator
from itertools import product

import regex

from anubad.inspection.blocks import Grid, LanguageText
from anubad.tracing import Sentence, Span, Trace
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.patterns import COMPOUND_NUMBER, PLACEHOLDER, URL

_MOST_WORDS = 150  # the grid grows with the square
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_WORD = regex.compile(rf"{URL}|{PLACEHOLDER}|{COMPOUND_NUMBER}|{_UNSPACED}|\w+(?:['’]\w+)*|\S")


def alignment_grid(trace: Trace, sentence: Sentence, pair: Pair) -> list[Grid]:
    """The sentence's word alignment matrix, or none if it is too long to draw."""
    source = list(_WORD.finditer(trace.source, *sentence.source))
    target = list(_WORD.finditer(trace.text, *sentence.target))
    if max(len(source), len(target)) > _MOST_WORDS:
        return []

    def squares(across: Span, down: Span) -> Iterator[tuple[int, int]]:
        return product(_touching(source, across), _touching(target, down))

    start, stop = sentence.target
    pieces = [piece for piece in trace.pieces if start <= piece.target[0] < stop]
    phrases = {
        square: at
        for at, piece in enumerate(pieces)
        for span in piece.source
        for square in squares(span, piece.target)
    }
    links = {s for link in trace.links if start <= link[1][0] < stop for s in squares(*link)}
    across = [LanguageText(word[0], pair.source) for word in source]
    down = [LanguageText(word[0], pair.target) for word in target]
    return [Grid(across, down, dict.fromkeys(links, 0) | phrases, links)]


def _touching(words: list[regex.Match[str]], span: Span) -> list[int]:
    return [at for at, word in enumerate(words) if word.start() < span[1] and span[0] < word.end()]
