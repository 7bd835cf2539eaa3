"""Synthetic training pairs from which the network learns to copy placeholders.

A word and its translation are both replaced by one placeholder symbol:

    we eat rice / wir essen Reis  ->  we eat <3> / wir essen <3>

A source and a target word count as a word pair if they are identical, or if they occur in the same
sentences, by Dice's coefficient 2 c(s, t) / (c(s) + c(t)). Most words are in no pair, and few are
needed, so this takes the place of a word aligner.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from anubad_nmt.data.subwords import EMPTY, FIRST_PLACEHOLDER, PLACEHOLDERS, Ids, Subwords

_LEAST_DICE = 0.4
_LEAST_TOGETHER = 3
_COMMONEST = 0.2  # a word in more of the sentences than this is grammar, and no term is like it
_MOST_CELLS = 6_000_000  # (source word, target word) pairs; a larger corpus is sampled

Spans = dict[int, tuple[int, int]]  # a word's number, and the subwords that it covers


def find_word_pairs(source: Sequence[Ids], target: Sequence[Ids], subwords: Subwords) -> list[Ids]:
    """For each line, its word pairs as a flat array of subword positions.

    Each takes four numbers: source start, source stop, target start and target stop.
    """
    cells = sum(len(one) * len(other) for one, other in zip(source, target, strict=True))
    lines = range(0, len(source), cells // _MOST_CELLS + 1)
    numbers: dict[bytes, int] = {}
    sources, targets = (
        [_single_words(side[line], subwords, numbers) for line in lines]
        for side in (source, target)
    )
    partners = _partners(sources, targets, len(numbers))
    word_pairs = [EMPTY] * len(source)
    for line, source_words, target_words in zip(lines, sources, targets, strict=True):
        found: list[int] = []
        for word, span in source_words.items():
            if partners.get(word, word) in target_words:
                found += [*span, *target_words.pop(partners.get(word, word))]
        word_pairs[line] = np.array(found, np.int32)
    return word_pairs


def with_placeholders(
    source: Ids, target: Ids, word_pairs: Ids, random: np.random.Generator, draft: Ids = EMPTY
) -> list[Ids]:
    """Source, target and draft with some word pairs replaced by placeholders, numbered at random.

    A draft holds the terms that were forced in it, so with a draft only its words are replaced.
    """
    spans: list[tuple[list[int], ...]] = []
    for in_source, in_target in random.permutation(word_pairs.reshape(-1, 2, 2)).tolist():
        in_draft = _find(target[slice(*in_target)], draft)
        if not len(draft) or (in_draft and all(_are_apart(in_draft, s[2]) for s in spans)):
            spans.append((in_source, in_target, in_draft))
    del spans[min(PLACEHOLDERS, random.geometric(0.4)) :]
    placeholders = (FIRST_PLACEHOLDER + random.permutation(PLACEHOLDERS)).tolist()
    texts = []
    for side, ids in enumerate((source.tolist(), target.tolist(), draft.tolist())):
        places = zip((span[side] for span in spans if span[side]), placeholders, strict=False)
        for (start, stop), placeholder in sorted(places, reverse=True):
            ids[start:stop] = [placeholder]
        texts.append(np.array(ids, np.int32))
    return texts


def _find(word: Ids, text: Ids) -> list[int]:
    """The start and stop of the word's first occurrence; empty if it has none."""
    for start in np.flatnonzero(text == word[0]).tolist():
        if np.array_equal(text[start : start + len(word)], word):
            return [start, start + len(word)]
    return []


def _are_apart(span: list[int], other: list[int]) -> bool:
    return span[1] <= other[0] or other[1] <= span[0]


def _single_words(ids: Ids, subwords: Subwords, numbers: dict[bytes, int]) -> Spans:
    """The words that come only once in a sentence."""
    spans = list(pairwise([*subwords.word_starts(ids).tolist(), len(ids)]))
    words = [numbers.setdefault(ids[start:stop].tobytes(), len(numbers)) for start, stop in spans]
    counts = Counter(words)
    return {word: span for word, span in zip(words, spans, strict=True) if counts[word] == 1}


def _partners(sources: list[Spans], targets: list[Spans], words: int) -> dict[int, int]:
    """The target word of the source words that have a sure one; -1 for the commonest."""
    source_ids, target_ids = ([_ids(spans) for spans in side] for side in (sources, targets))
    cells = [(s[:, None] * words + t).ravel() for s, t in zip(source_ids, target_ids, strict=True)]
    keys, together = np.unique(np.concatenate(cells), return_counts=True)
    source_counts, target_counts = (
        np.bincount(np.concatenate(side), minlength=words) for side in (source_ids, target_ids)
    )
    source, target = np.divmod(keys, words)
    dice = 2 * together / (source_counts[source] + target_counts[target])
    sure = np.flatnonzero((dice >= _LEAST_DICE) & (together >= _LEAST_TOGETHER))
    sure = sure[np.argsort(dice[sure], kind="stable")]  # so that each word's best comes last
    common = np.flatnonzero(source_counts > _COMMONEST * len(sources)).tolist()
    best = dict(zip(source[sure].tolist(), target[sure].tolist(), strict=True))
    return best | dict.fromkeys(common, -1)


def _ids(spans: Spans) -> NDArray[np.int64]:
    return np.fromiter(spans, np.int64, len(spans))
