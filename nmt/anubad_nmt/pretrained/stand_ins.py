"""Making a pretrained model write a term, a mask token or a word that its vocabulary lacks.

Its search takes no constraints, and it has learned no placeholder symbol. So such a word is shown
to it in one spelling after another, until the output holds what is expected exactly once:

    the model reads    and must write    tried for
    invoice            Rechnung          terms, since the sentence is then wholly natural
    Rechnung           Rechnung          terms, since the words around it can still agree with it
    X1                 X1                all
    7301               7301              all, since a model may transliterate a letter

The last two are stand-ins, which are replaced afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import regex

from anubad_corpora.core.engine import Term
from anubad_corpora.text.normalise import GLUE
from anubad_nmt.pretrained.subwords import Codec, Subwords

IN_CONTEXT = "Y"  # the letter of the previous sentence's stand-ins

_MASK = re.compile(r"%[sd]|\{\d+\}")
_MARKER = re.compile(r"(\{\d+\})")  # the tokeniser keeps one whole, and glues it to its neighbours
_FIRST_NUMBER = 7301
_FORCED_LENGTH = 12  # what a forced word counts as, so that a fragment has few of them


class Spelling(NamedTuple):
    """A way to show the model a forced word."""

    read: str  # tokens
    expected: str  # a pattern for the output


class SourceWord(NamedTuple):
    """A token of the source, or all the tokens of a term."""

    tokens: range  # where it stands in its sentence
    text: str
    forced: str | None = None  # its translation, if that is decided
    spellings: tuple[Spelling, ...] = ()  # of a forced word: those still to try

    @property
    def read(self) -> str:
        """What the model reads."""
        return self.spellings[0].read if self.spellings else self.text


Fragment = tuple[SourceWord, ...]  # a sentence, or part of a long one


class OutputWord(NamedTuple):
    """A token of a translation, or all the tokens of a forced word's."""

    text: str
    written: str  # what the model wrote for it
    source: SourceWord | None = None  # the forced word


def read_sentence(sentence: str, terms: Sequence[Term], codec: Codec) -> list[Fragment]:
    """A sentence in fragments that the model can take, with spellings for its forced words."""
    tokens, words, at = sentence.split(), [], 0
    starts = {term.start: term for term in terms}

    def is_unknown(at: int) -> bool:
        return at not in starts and not (
            _MASK.fullmatch(tokens[at]) or codec.source.length(tokens[at])
        )

    while at < len(tokens):
        stop = starts[at].stop if at in starts else at + 1
        while stop < len(tokens) and is_unknown(at) and is_unknown(stop):
            stop += 1  # a quotation in another script needs only one stand-in
        text = " ".join(tokens[at:stop])
        copy = text if _needs_stand_in(tokens[at], codec) else None
        words.append(SourceWord(range(at, stop), text, starts[at].target if at in starts else copy))
        at = stop
    parts = _cut(words, codec.source, codec.longest_sentence)
    return [_with_spellings(part, codec) for part in parts]


def shown(fragment: Fragment) -> list[str]:
    """The tokens that the model reads. Glue would make a forced word part of its neighbour."""
    is_forced = any(word.spellings for word in fragment)
    return [t for word in fragment for t in word.read.split() if not (is_forced and t == GLUE)]


def restore(
    text: str, fragment: Fragment, target: Subwords
) -> tuple[list[OutputWord], set[SourceWord]]:
    """The model's output with each forced word once, and the words that it did not write once."""
    expecting = defaultdict(list)
    for word in fragment:
        if word.spellings:
            expecting[word.spellings[0].expected].append(word)
    if not expecting:
        return [OutputWord(token, token) for token in target.tokenise(text)], set()

    patterns = sorted(expecting, key=len, reverse=True)
    placed: dict[str, OutputWord] = {}
    failed = set()

    def mark(match: regex.Match[str]) -> str:
        words = expecting[patterns[(match.lastindex or 1) - 1]]
        taken = {output.source for output in placed.values()}
        if word := next((word for word in words if word not in taken), None):
            marker = f"{{{len(placed)}}}"
            placed[marker] = OutputWord(word.forced or "", match[0], word)
            return marker
        failed.update(words)
        return ""

    alternatives = "|".join(f"({pattern})" for pattern in patterns)
    marked = regex.sub(alternatives, mark, _MARKER.sub("", text), flags=regex.IGNORECASE)
    parts = [part for token in target.tokenise(marked) for part in _MARKER.split(token)]
    output = [placed.get(part) or OutputWord(part, part) for part in parts if part]
    written = {word.source for word in output}
    for place, word in enumerate(fragment):
        if word.spellings and word not in written:
            failed.add(word)
            _insert(output, word, place / len(fragment))
    return output, failed


def respelled(fragment: Fragment, failed: set[SourceWord]) -> Fragment:
    """The fragment with the next spelling of each failed word that has one."""
    return tuple(
        word._replace(spellings=word.spellings[1:] or word.spellings) if word in failed else word
        for word in fragment
    )


def copied(fragment: Fragment) -> list[OutputWord]:
    """The fragment untranslated, but for its forced words."""
    return [OutputWord(word.forced or word.text, "", word) for word in fragment]


def with_stand_ins(
    source: str, target: str, codec: Codec, letter: str = "X"
) -> tuple[list[str], list[str], bool]:
    """A sentence pair's tokens as the model may see them, and whether both have each stand-in."""
    sides = source.split(), target.split()
    hidden = {token for token in sides[0] if _needs_stand_in(token, codec)}
    hidden |= {t for t in sides[1] if _MASK.fullmatch(t) or not codec.target.length(t)}
    if not hidden:
        return *sides, True
    in_order = dict.fromkeys(token for side in sides for token in side if token in hidden)
    names = dict(zip(in_order, _unused(letter, 1, source + target), strict=False))
    first, second = ([names.get(token, token) for token in side] for side in sides)
    return first, second, all(token in side for side in sides for token in hidden)


def _needs_stand_in(token: str, codec: Codec) -> bool:
    return bool(_MASK.fullmatch(token)) or not codec.source.length(token)


def _cut(words: list[SourceWord], source: Subwords, longest: int) -> Iterator[list[SourceWord]]:
    """Halve a sentence until it fits, at punctuation if there is any near the middle."""
    length = sum(source.length(w.text) if w.forced is None else _FORCED_LENGTH for w in words)
    if length <= longest or len(words) == 1:
        yield from [words] if words else []
        return
    middle = len(words) // 2
    near = range(max(1, middle // 2), middle + middle // 2)
    marks = [at for at in near if words[at - 1].text in ",;:.?!।、。，"]
    cut = min(marks, key=lambda at: abs(at - middle), default=middle)
    yield from _cut(words[:cut], source, longest)
    yield from _cut(words[cut:], source, longest)


def _with_spellings(words: list[SourceWord], codec: Codec) -> Fragment:
    text = " ".join(f"{word.text} {word.forced}" for word in words)
    codes, numbers = _unused("X", 1, text), _unused("", _FIRST_NUMBER, text)

    def spell(word: SourceWord, forced: str) -> Iterator[Spelling]:
        tokens = forced.split()
        if all(codec.target.length(token) and not _MASK.fullmatch(token) for token in tokens):
            # As whole words, and not as a part of 1.50.
            pattern = rf"(?<!\w|\d[.,:]){regex.escape(codec.target.natural(tokens))}(?!\w|[.,:]\d)"
            for read in dict.fromkeys([word.text, forced]):
                lengths = [
                    0 if _MASK.fullmatch(t) else codec.source.length(t) for t in read.split()
                ]
                if tokens and all(lengths) and sum(lengths) <= 2 * _FORCED_LENGTH:
                    yield Spelling(read, pattern)
        code, number = next(codes), next(numbers)
        yield Spelling(code, rf"{code}(?!\d)")
        yield Spelling(number, rf"(?<!\d){number}(?!\d)")

    return tuple(
        word if word.forced is None else word._replace(spellings=tuple(spell(word, word.forced)))
        for word in words
    )


def _unused(letter: str, first: int, text: str) -> Iterator[str]:
    """Stand-ins that the text does not hold."""
    text = text.upper()
    return (f"{letter}{n}" for n in count(first) if f"{letter}{n}" not in text)


def _insert(output: list[OutputWord], word: SourceWord, share: float) -> None:
    """Put a word that the model left out as far into the output as it stood in the source."""
    is_closed = bool(output) and not any(map(str.isalnum, output[-1].text))
    place = min(round(share * (len(output) + 1)), len(output) - is_closed)
    output.insert(place, OutputWord(word.forced or "", "", word))
