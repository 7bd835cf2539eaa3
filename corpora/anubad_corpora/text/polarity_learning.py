"""Learning one language's negators from the negated sentences of the other, with no aligner.

The model is a noisy OR (Pearl 1988). Each word w of a sentence negates the other side with its own
probability q(w), and a leak stands for free translation:

    P(the other side is negated) = 1 - (1 - leak) * product over w of (1 - q(w))

EM shares each negated pair among its words. A true negator so explains away the words that only
keep its company, such as "any" and "but". A rare word has little evidence of its own, so its q is
drawn towards that of the other words with the same affix. A common word's own counts outweigh its
affix, which keeps "নাম" (name) apart from the negative verbs in "না-".
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.polarity import Negators, Polarity, Sign, fold

_ITERATIONS = 12
_LONGEST_AFFIX = 6
# An affix's shape is the number of characters that it takes from a word's start and from its end.
_SHAPES = [
    *((size, 0) for size in range(2, _LONGEST_AFFIX + 1)),
    *((0, size) for size in range(2, _LONGEST_AFFIX + 1)),
    *product((1, 2, 3), repeat=2),
]
_PRIOR_WEIGHT = 3.0  # the sentences that a word's affix counts for
_AFFIX_SMOOTHING = 1.5  # the positive words that every affix is taken to have
_NEGATIVE, _IMPLICIT = 0.5, 0.25  # the least q for each sign
_NEGATIVE_AFFIX = 0.6  # stricter, since an affix also decides for words that were never seen
_FEWEST_NEGATIONS = 3  # that a word must explain, to get a sign with no help from an affix
_FALSE_FRIEND = (
    20  # the sentences that it takes to show that a privative, such as "united", is none
)


class _Affixes(NamedTuple):
    """The words, grouped by their affixes of one shape."""

    shape: tuple[int, int]
    members: Array  # [member]: the words that are long enough
    group: Array  # [member]


def learn_polarity(bitext: Bitext, pair: Pair) -> Polarity:
    """Both sides' negators: the seeds, and what the corpus adds. One side's seeds are enough."""
    sides = list(Polarity.seeded(pair))
    texts, vocabularies = bitext.texts, bitext.vocabularies

    def negated(side: int) -> Array:
        return _negated(texts[side], vocabularies[side], sides[side])

    # The side whose seeds find more negations teaches first, and then learns from the result.
    first = int(negated(1).sum() > negated(0).sum())
    for teacher, pupil in (first, 1 - first), (1 - first, first):
        sides[pupil] = _learn(texts[pupil], vocabularies[pupil], negated(teacher), sides[pupil])
    return Polarity(*sides)


def _negated(text: Ragged, words: Vocabulary, negators: Negators) -> Array:
    """bool [sentence]."""
    is_negator = np.array([negators.sign(word) is Sign.NEGATIVE for word in words.words])
    return np.bincount(text.row_of_items()[is_negator[text.values]], minlength=text.rows) > 0


def _learn(text: Ragged, vocabulary: Vocabulary, negated: Array, seeds: Negators) -> Negators:
    if not negated.any():
        return seeds
    ids: dict[str, int] = {}
    folded = np.array([ids.setdefault(fold(word), len(ids)) for word in vocabulary.words])
    words = list(ids)
    # Each word counts once in a sentence.
    keys = np.sort(text.row_of_items().astype(np.int64) * len(words) + folded[text.values])
    rows, items = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(words))
    counts = np.bincount(items, minlength=len(words))
    rows, items = rows[negated[rows]], items[negated[rows]]
    is_seed = np.array([seeds.sign(word) is Sign.NEGATIVE for word in words])
    is_word = np.array([any(map(str.isalpha, word)) for word in words])
    families = list(_group_by_affix(words, is_word & ~is_seed))  # "cannot" says nothing of "knot"

    q, leak = np.where(is_seed, 0.9, 0.01) * is_word, 0.02
    weight = counts / (counts + 1)  # of a word within its affix, so that no one word decides
    for _ in range(_ITERATIONS):
        positive = np.exp(np.bincount(rows, np.log1p(-q)[items], text.rows)) * (1 - leak)
        credit = q * np.bincount(items, 1 / (1 - positive[rows]), len(words))
        leak = float(np.clip(leak * (1 / (1 - positive[negated])).sum() / text.rows, 0.005, 0.5))
        share = credit / (counts + 1)
        prior = _affix_prior(families, share, weight)
        q = np.minimum((credit + _PRIOR_WEIGHT * prior) / (counts + _PRIOR_WEIGHT), 0.99) * is_word

    affixes = [*seeds.affixes, *_negative_affixes(families, words, share, weight)]
    by_form = Negators({}, affixes, seeds.privatives)
    suggested = np.array(list(map(by_form.sign_by_affix, words)))
    # Either a word's form or its own counts must speak for it. The two together need less.
    is_attested = credit >= _FEWEST_NEGATIONS
    is_negative = is_seed | (q >= _NEGATIVE) & (is_attested | (prior >= _IMPLICIT))
    is_implicit = (q >= _IMPLICIT) & is_attested | (q >= _IMPLICIT / 2) & (suggested > 0)
    is_implicit |= (suggested == Sign.IMPLICIT) & (counts < _FALSE_FRIEND)
    signs = np.where(is_negative, Sign.NEGATIVE, is_implicit)
    listed = {words[at]: int(signs[at]) for at in np.flatnonzero(signs != suggested)}
    return Negators(listed | seeds.words, affixes, seeds.privatives)


def _group_by_affix(words: Sequence[str], is_word: Array) -> Iterator[_Affixes]:
    def characters(texts: Sequence[str]) -> Array:
        """uint64 [word, position], for the first few positions."""
        cut = np.array(texts, f"U{_LONGEST_AFFIX}")
        return cut.view(np.uint32).reshape(len(texts), -1).astype(np.uint64)

    starts, ends = characters(words), characters([word[::-1] for word in words])
    lengths = np.array(list(map(len, words))) * is_word
    for front, back in _SHAPES:
        members = np.flatnonzero(lengths >= front + back)
        hashes = np.zeros(len(members), np.uint64)
        for column in (*starts.T[:front], *ends.T[:back]):
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + column[members]
        yield _Affixes((front, back), members, np.unique(hashes, return_inverse=True)[1])


def _affix_prior(families: Sequence[_Affixes], share: Array, weight: Array) -> Array:
    """[word]: the mean q of the other words that have its most negative affix."""
    prior = np.zeros(len(share))
    for _, members, group in families:
        own_share, own_weight = share[members], weight[members]
        others = np.bincount(group, own_share)[group] - own_share
        total = np.bincount(group, own_weight)[group] - own_weight + _AFFIX_SMOOTHING
        prior[members] = np.maximum(prior[members], others / total)
    return prior


def _negative_affixes(
    families: Sequence[_Affixes], words: Sequence[str], share: Array, weight: Array
) -> list[str]:
    """The affixes whose words are mostly negative, less those that a shorter one covers."""
    found: list[tuple[str, str]] = []
    for (front, back), members, group in sorted(families, key=lambda family: sum(family.shape)):
        total = np.bincount(group, weight[members]) + _AFFIX_SMOOTHING
        example = np.zeros(len(total), np.int64)
        example[group] = members
        for at in example[np.bincount(group, share[members]) >= _NEGATIVE_AFFIX * total]:
            prefix, suffix = words[at][:front], words[at][len(words[at]) - back :]
            is_covered = any(prefix.startswith(a) and suffix.endswith(b) for a, b in found)
            if not is_covered and "*" not in prefix + suffix:
                found.append((prefix, suffix))
    return [f"{prefix}*{suffix}" for prefix, suffix in found]
