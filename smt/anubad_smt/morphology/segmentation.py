"""Morphological segmentation: source words in lower case, cut into a stem and suffixes.

An ending is a suffix if many words are a commoner word plus that ending. A word loses a suffix
when that leaves a word about as common, as in compound splitting (Koehn and Knight 2003). Common
words stay whole, since they have evidence enough of their own. A suffix may not follow every
letter: "d" ends "closed" and "used", but "ward" is no form of "war".
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import regex

from anubad_corpora.core.ragged import Array, Ragged, from_rows
from anubad_corpora.core.vocabulary import MARKERS, UNKNOWN, Vocabulary
from anubad_corpora.text.normalise import GLUE
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words

SEGMENTER_FILE = "forms.bin"  # in a model
KIND = "word forms"
LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}'’]{0,39}")
_NUMBER_AND_ENDING = regex.compile(r"(\d+)(\p{L}[\p{L}\p{M}]*)")
COMMON = 100  # occurrences

_SHORTEST_STEM, _LONGEST_SUFFIX = 3, 7
_MOST_SUFFIXES, _FEWEST_STEMS = 80, 8
_SHORTEST_COMPOUND, _FEWEST_OF_PART = 8, 5  # letters, and occurrences
_FEWEST_FOR_EXCEPTION = 50  # words
_SHARE_OF_WORDS = 0.001
_SHARE_OF_ENDINGS = 0.12  # below this, the stems are words by chance


class Segmenter:
    """Folds case and splits off suffixes, in the same way for training and for translating.

    `split("walked")` gives "walk" and GLUE + "ed", if "walk" is about as common as "walked".
    """

    def __init__(self, words: Vocabulary, counts: Array, suffixes: Mapping[str, int]) -> None:
        """`counts` belongs to `words`, and `suffixes` has the number of stems that take each.

        It also has 0 for a letter, GLUE and a suffix, if that suffix never follows that letter.
        """
        self.words, self.counts, self.suffixes = words, counts, suffixes
        self._counts: list[int] = counts.tolist()
        self.split = lru_cache(1 << 18)(self._split)

    def count(self, word: str) -> int:
        """How often training saw the word, after case folding."""
        return self._counts[self.words.get(word, UNKNOWN)]

    def fold(self, token: str) -> str:
        """The token in lower case.

        An acronym keeps its capitals, unless training saw the word only without them.
        """
        word = _fold(token)
        is_plain_word = word.isupper() and not self.count(word) and self.count(word.lower())
        return word.lower() if is_plain_word else word

    def split_compound(self, word: str) -> tuple[str, ...]:
        """A new word as two well-known ones, each segmented; nothing if it is no such compound."""
        if len(word) < _SHORTEST_COMPOUND or not LETTERS.fullmatch(word):
            return ()
        best: tuple[str, ...] = ()
        best_count = _FEWEST_OF_PART - 1
        for cut in range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM + 1):
            if self.count(word[:cut]):
                first, second = self.split(word[:cut]), self.split(word[cut:])
                if (count := min(self.count(first[0]), self.count(second[0]))) > best_count:
                    best, best_count = first + second, count
        return best

    def cut(self, text: Ragged, tokens: Vocabulary) -> tuple[Ragged, Vocabulary]:
        """Segment a whole text. Return it as ids of stems and suffixes, and their vocabulary."""
        pieces = Vocabulary()
        rows = [self.split(self.fold(token)) for token in tokens.words[len(MARKERS) :]]
        ids = from_rows([[]] * len(MARKERS) + [[pieces[piece] for piece in row] for row in rows])
        segmented = ids.take(text.values)
        return Ragged(segmented.values, segmented.offsets[text.offsets]), pieces

    def save(self, path: Path) -> None:
        """Write the counts and the suffixes as one file of arrays."""
        suffixes = pack_words(Vocabulary(list(self.suffixes)))
        stems = np.array(list(self.suffixes.values()), np.int64)
        arrays = {"words": pack_words(self.words), "counts": self.counts}
        save_arrays(path, KIND, arrays | {"suffixes": suffixes, "stems": stems})

    def _split(self, word: str) -> tuple[str, ...]:
        """Of the possible cuts, take the one with the commonest stem and suffix."""
        best: tuple[str, ...] = (word,)
        count, best_score = self.count(word), 0
        parts = word[:1].isdigit() and _NUMBER_AND_ENDING.fullmatch(word)
        if parts and parts[2] in self.suffixes:
            return parts[1], GLUE + parts[2]
        if count >= COMMON or not LETTERS.fullmatch(word):
            return best
        for stem, ending in _cuts(word):
            if ending in self.suffixes and stem[-1] + GLUE + ending not in self.suffixes:
                pieces = self.split(stem)
                # In a new word, the form between two suffixes need not have been seen either.
                is_unseen_stem = not count and len(pieces) == 2 and self.count(pieces[0]) > 1
                seen = self.count(stem) or (1 if is_unseen_stem else 0)
                if 2 * seen > count and seen * self.suffixes[ending] > best_score:
                    best, best_score = (*pieces, GLUE + ending), seen * self.suffixes[ending]
        return best


def train_segmenter(text: Ragged, tokens: Vocabulary, with_suffixes: bool = True) -> Segmenter:
    """Count the words of a text, and find its suffixes. With none, the result only folds case."""
    counts: Counter[str] = Counter()
    seen = np.bincount(text.values, minlength=tokens.size).tolist()
    for token, count in zip(tokens.words[len(MARKERS) :], seen[len(MARKERS) :], strict=True):
        counts[_fold(token)] += count
    numbers = np.array([0] * len(MARKERS) + list(counts.values()), np.int64)
    return Segmenter(Vocabulary(list(counts)), numbers, _suffixes(counts) if with_suffixes else {})


def load_segmenter(path: Path) -> Segmenter:
    """Map a file that `Segmenter.save` wrote."""
    arrays = load_arrays(path, KIND)
    endings = unpack_words(arrays["suffixes"]).words[len(MARKERS) :]
    suffixes = dict(zip(endings, arrays["stems"].tolist(), strict=True))
    return Segmenter(unpack_words(arrays["words"]), arrays["counts"], suffixes)


def _fold(token: str) -> str:
    """Lower-case a plain word. Codes and placeholders, such as `%S`, differ by their case."""
    is_acronym = len(token) > 1 and token.isupper()
    return token if is_acronym or not LETTERS.fullmatch(token) else token.lower()


def _suffixes(counts: Mapping[str, int]) -> dict[str, int]:
    """The endings that are suffixes, each with the number of stems that take it."""
    endings: Counter[str] = Counter()
    stems: Counter[str] = Counter()
    for word in filter(LETTERS.fullmatch, counts):
        for stem, ending in _cuts(word):
            endings[ending] += 1
            if counts.get(stem, 0) >= counts[word]:
                stems[ending] += 1
    fewest = max(_FEWEST_STEMS, _SHARE_OF_WORDS * len(counts))
    suffixes = {
        ending: count
        for ending, count in stems.most_common(_MOST_SUFFIXES)
        if count >= max(fewest, _SHARE_OF_ENDINGS * endings[ending])
    }
    return suffixes | dict.fromkeys(_exceptions(counts, suffixes), 0)


def _exceptions(counts: Mapping[str, int], suffixes: Mapping[str, int]) -> list[str]:
    """Each letter and suffix after which the stems are words only by chance."""
    endings, stems = Counter[str](), Counter[str]()
    for word in filter(LETTERS.fullmatch, counts):
        for stem, ending in _cuts(word):
            if ending in suffixes:
                endings[key := stem[-1] + GLUE + ending] += 1
                stems[key] += counts.get(stem, 0) >= counts[word]
    return [
        key
        for key, count in endings.items()
        if count >= _FEWEST_FOR_EXCEPTION and stems[key] < _SHARE_OF_ENDINGS / 2 * count
    ]


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    for cut in range(max(_SHORTEST_STEM, len(word) - _LONGEST_SUFFIX), len(word)):
        yield word[:cut], word[cut:]
