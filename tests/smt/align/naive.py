"""The alignment models by their definitions: every alignment is listed, and nothing is clever."""

from collections import Counter
from itertools import pairwise, product

import numpy as np

from anubad_smt.align.hmm import BUCKETS, FAR, initial_jumps
from anubad_smt.align.posteriors import DIAGONAL, NULL
from anubad_smt.align.translation_table import (
    FLOOR,
    HALF_CONFIDENT,
    IDENTITY_PRIOR,
    PADDED_TO,
    SMOOTHING,
)


def bucket(start, end):
    return min(max(end - start, -FAR), FAR) + FAR


def jump_probability(jumps, n, start, end):
    sharing = Counter(bucket(start, place) for place in range(1, n + 2))
    chosen = bucket(start, end)
    return jumps[chosen] / sharing[chosen] / sum(jumps[b] for b in sharing)


def hmm(emission, null_emission, jumps):
    """Posteriors [step, position] and expected jumps. Choice 0 is the null word."""
    steps, n = emission.shape
    moves = {
        (p, q): jump_probability(jumps, n, p, q) for p in range(n + 1) for q in range(1, n + 2)
    }
    posterior, counts, total = np.zeros((steps, n + 1)), np.zeros(BUCKETS), 0.0
    for choices in product(range(n + 1), repeat=steps):
        places = [0, *filter(None, choices), n + 1]
        path = list(pairwise(places))
        weight = np.prod([float(moves[move]) for move in path])
        for step, place in enumerate(choices):
            weight *= (
                (1 - NULL) * emission[step, place - 1] if place else NULL * null_emission[step]
            )
        total += weight
        posterior[range(steps), choices] += weight
        for move in path:
            counts[bucket(*move)] += weight
    return posterior[:, 1:] / total, counts / total


def model1(emission, null_emission):
    """Posteriors [step, position], and no jumps."""
    steps, n = emission.shape
    distance = abs((np.arange(n) + 0.5) / n - (np.arange(steps)[:, None] + 0.5) / steps)
    prior = 1 - DIAGONAL * distance
    mass = (1 - NULL) * prior / prior.sum(axis=1, keepdims=True) * emission
    return mass / (mass.sum(axis=1) + NULL * null_emission)[:, None], np.zeros(BUCKETS)


def translation_table(links, seen, stem_lengths):
    """t(f|e) / c(f) for each word pair, from its expected count."""
    mean = dict.fromkeys(links, FLOOR)
    for length in stem_lengths:
        stems = {pair: tuple(word.lower()[: length or None] for word in pair) for pair in links}
        pooled, totals = Counter(), (Counter(), Counter())
        for pair, count in links.items():
            pooled[stems[pair]] += count
        for stem in {e for e, _ in pooled} & {f for _, f in pooled}:
            pooled[stem, stem] += IDENTITY_PRIOR
        for (e, f), count in pooled.items():
            totals[0][e] += count
            totals[1][f] += count
        for pair, (e, f) in stems.items():
            share = pooled[e, f] / (totals[0][e] + SMOOTHING) / (totals[1][f] + SMOOTHING)
            times = seen[0][pair[0]], seen[1][pair[1]]
            confidence = np.prod([n / (n + HALF_CONFIDENT) for n in times])
            is_first = length == stem_lengths[0]
            mean[pair] += share * (confidence * is_first + (1 - confidence) / len(stem_lengths))
    return mean


def train(pairs, settings):
    """EM by agreement. Returns each pair's mean posteriors [source, target], and the jumps."""
    seen = [Counter(word for pair in pairs for word in pair[side]) for side in range(2)]
    translation = {(e, f): 1.0 for source, target in pairs for e in source for f in target}
    nulls, jumps = [dict.fromkeys(side, 1.0) for side in seen], [initial_jumps()] * 2
    rounds = settings.model1_rounds + settings.hmm_rounds
    for done in range(rounds + 1):
        is_hmm = done >= settings.model1_rounds and settings.hmm_rounds
        links, unlinked = dict.fromkeys(translation, 0.0), (Counter(), Counter())
        jump_counts, means = np.ones((2, BUCKETS)), []
        for pair in pairs:
            grid, both = np.array([[translation[e, f] for f in pair[1]] for e in pair[0]]), []
            for direction, (side, emission) in enumerate([(1, grid.T), (0, grid)]):
                model = emission, np.array([nulls[side][word] for word in pair[side]])
                posterior, counts = hmm(*model, jumps[direction]) if is_hmm else model1(*model)
                jump_counts[direction] += counts
                both.append(posterior)
                for word, linked in zip(pair[side], posterior.sum(axis=1), strict=True):
                    unlinked[side][word] += 1 - linked
            means.append((both[0].T + both[1]) / 2)
            for (i, e), (j, f) in product(*map(enumerate, pair)):
                links[e, f] += both[0][j, i] * both[1][i, j]
        if done == rounds:
            return means, np.array(jumps)
        translation = translation_table(links, seen, settings.stem_lengths)
        for side in range(2):
            smoothed = {word: count + 1e-3 for word, count in unlinked[side].items()}
            total = sum(smoothed.values()) + 3e-3  # and three markers
            m, n = (sum(words.values()) for words in seen)
            total += max(0, PADDED_TO * (m / len(pairs)) * (n / len(pairs)) - min(m, n))
            for word, count in smoothed.items():
                linked = seen[side][word] - unlinked[side][word]
                nulls[side][word] = count / total / (linked + SMOOTHING)
        if is_hmm:
            jumps = jump_counts / jump_counts.sum(axis=1, keepdims=True)


def grow_diag_final_and(height, width, forward, backward):
    """Koehn et al. (2005), on sets."""
    links, size = forward & backward, -1
    neighbours = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]

    def free_words(i, j):
        return all(i != a for a, _ in links) + all(j != b for _, b in links)

    while len(links) > size:
        size = len(links)
        for i, j in product(range(height), range(width)):
            for down, right in neighbours if (i, j) in links else ():
                if (i + down, j + right) in forward | backward and free_words(i + down, j + right):
                    links.add((i + down, j + right))
    for link in [*sorted(forward), *sorted(backward)]:
        if free_words(*link) == 2:
            links.add(link)
    return links
