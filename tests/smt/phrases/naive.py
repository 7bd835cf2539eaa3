"""Phrase extraction, orientations and lexical weights by their definitions."""

from collections import Counter, defaultdict
from itertools import combinations, product

from anubad_smt.phrases.reordering import DISCONTINUOUS, MONOTONE, SWAP


def consistent_spans(source, target, links, longest):
    spans = [
        [range(a, b) for a, b in combinations(range(len(side) + 1), 2) if b - a <= longest]
        for side in (source, target)
    ]
    for across, down in product(*spans):
        ends_inside = {(i in across) + (j in down) for i, j in links}
        if 2 in ends_inside and 1 not in ends_inside:
            yield across, down


def orientations(source, target, links, across, down):
    links = links | {(-1, -1), (len(source), len(target))}

    def orientation_at(straight, crossed):
        found = straight in links, crossed in links
        return {(True, False): MONOTONE, (False, True): SWAP}.get(found, DISCONTINUOUS)

    left, right, above, below = across.start - 1, across.stop, down.start - 1, down.stop
    return orientation_at((left, above), (right, above)), orientation_at(
        (right, below), (left, below)
    )


def instances_by_pair(corpus, longest):
    """(source phrase, target phrase) -> a list of (inner links, backward, forward)."""
    pairs = defaultdict(list)
    for source, target, links in corpus:
        for across, down in consistent_spans(source, target, links, longest):
            inner = frozenset((i - across[0], j - down[0]) for i, j in links if i in across)
            pair = tuple(source[i] for i in across), tuple(target[j] for j in down)
            pairs[pair].append((inner, *orientations(source, target, links, across, down)))
    return pairs


def word_counts(corpus):
    """How often each two words are linked. An unlinked word is linked to None."""
    counts = Counter()
    for source, target, links in corpus:
        counts.update((source[i], target[j]) for i, j in links)
        counts.update((w, None) for i, w in enumerate(source) if all(i != a for a, _ in links))
        counts.update((None, w) for j, w in enumerate(target) if all(j != b for _, b in links))
    return counts


def lexical_weight(counts, given, words, links):
    def probability(condition, word):
        return counts[condition, word] / sum(n for (c, _), n in counts.items() if c == condition)

    weight = 1.0
    for j, word in enumerate(words):
        conditions = [given[i] for i, other in links if other == j] or [None]
        weight *= sum(probability(c, word) for c in conditions) / len(conditions)
    return weight
