"""Telling a new name from an ordinary word, in a script that has no capitals to show it.

Naive Bayes over letter n-grams. Its examples are the corpus's rare words, each a name if the word
linked to it has a capital:

    score(word) = the sum over its n-grams g of log p(g | name) / p(g | ordinary word)
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from anubad_corpora.core.bitext import Bitext

NameWeights = Mapping[str, float]  # by n-gram

_ORDERS = (2, 3)
_RARE = 3  # occurrences; such words are the most like unknown ones
_FEWEST_EXAMPLES, _MOST_WEIGHTS = 200, 3000
_PRIOR = 2.0  # examples, added to each n-gram's in the proportion of the two classes
_LEAST_SCORE = 2.0  # an ordinary word must not pass for a name, so doubt favours small letters


def learn_names(bitext: Bitext, linked: Sequence[tuple[str, str]]) -> NameWeights:
    """From the pairs of linked words. A source with capitals of its own needs no weights."""
    counts = np.bincount(bitext.source.values)
    examples = {
        source: target[0].isupper()
        for source, target in reversed(linked)  # the commonest link is first
        if source.lower() == source.upper() and counts[bitext.source_words[source]] <= _RARE
    }
    sizes = Counter(examples.values())
    if min(sizes[True], sizes[False]) < _FEWEST_EXAMPLES:
        return {}
    seen = {
        is_name: Counter(
            g for word, kind in examples.items() if kind == is_name for g in _ngrams(word)
        )
        for is_name in sizes
    }
    both, prior = seen[True] + seen[False], _PRIOR / len(examples)
    weights = {
        g: math.log((seen[True][g] / sizes[True] + prior) / (seen[False][g] / sizes[False] + prior))
        for g in sorted(both)
    }
    kept = sorted(weights, key=lambda g: -both[g] * weights[g] ** 2)[:_MOST_WEIGHTS]
    return {g: round(weights[g], 1) for g in kept}


def looks_like_name(word: str, weights: NameWeights) -> bool:
    """Whether the word is spelled much more as names are."""
    return bool(weights) and sum(weights.get(g, 0) for g in _ngrams(word)) >= _LEAST_SCORE


def _ngrams(word: str) -> list[str]:
    marked = f"<{word}>"
    return sorted({marked[at : at + n] for n in _ORDERS for at in range(len(marked) - n + 1)})
