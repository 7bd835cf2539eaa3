"""The kernels against a list of every path, and against the lexicon's formula."""

import math
from itertools import pairwise

import numpy as np
import pytest

from anubad_corpora.core.ragged import from_rows
from anubad_smt.sentence_align import lexicon
from anubad_smt.sentence_align.band import band_around, diagonal
from anubad_smt.sentence_align.lattice import (
    LONGEST_SPAN,
    MATCH,
    SHAPES,
    SOURCE_GAP,
    TARGET_GAP,
    BeadScores,
    Spans,
    best_path,
    posteriors,
)

STEMS = 6
STEPS = list(map(tuple, SHAPES.tolist()))


def nodes_of(band):
    bounds = enumerate(zip(band.first, band.last, strict=True))
    return {(i, j) for i, (first, last) in bounds for j in range(first, last + 1)}


def all_paths(nodes, path, end):
    if path[-1] == end:
        yield path
    for sources, targets in STEPS:
        if (node := (path[-1][0] + sources, path[-1][1] + targets)) in nodes:
            yield from all_paths(nodes, [*path, node], end)


def naive_evidence(ratios, unexplained, span, sentences):
    stems = [e for sentence in span for e in sentence]
    return lexicon.WEIGHT * sum(
        math.log(unexplained[f] + sum(ratios[e, f] / len(stems) for e in stems))
        for sentence in sentences
        for f in sentence
    )


def naive_bead(scores, texts, tables, start, stop):
    sizes = stop[0] - start[0], stop[1] - start[1]
    if not all(sizes):
        return 0, SOURCE_GAP if sizes[0] else TARGET_GAP
    source, target = scores.source, scores.target
    at = (stop[0], sizes[0] - 1), (stop[1], sizes[1] - 1)
    score = scores.shapes[STEPS.index(sizes)] + source.score[at[0]] + target.score[at[1]]
    score -= abs(source.length[at[0]] - target.length[at[1]])
    score += scores.endings[source.ending[stop[0]], target.ending[stop[1]]]
    spans = [texts[side][start[side] : stop[side]] for side in (0, 1)]
    words = naive_evidence(*tables[0], *spans) + naive_evidence(*tables[1], *spans[::-1])
    return score + words, MATCH


@pytest.mark.parametrize("seed", range(12))
def test_the_search_agrees_with_a_list_of_all_paths(seed):
    random = np.random.default_rng(seed)
    sizes = tuple(random.integers(1, 6, 2).tolist())
    band = band_around(diagonal(*sizes), seed % 3)
    texts = [[random.integers(0, STEMS, random.integers(40)) for _ in range(n)] for n in sizes]
    tables = [(random.random((STEMS, STEMS)), random.uniform(0.4, 0.6, STEMS)) for _ in sizes]
    forward, backward = (
        lexicon.Lexicon(
            from_rows([range(STEMS)] * STEMS), ratios.ravel().astype("f4"), rest.astype("f4")
        )
        for ratios, rest in tables
    )
    source, target = map(from_rows, texts)
    scores = BeadScores(
        *(
            Spans(*random.random((2, n + 1, LONGEST_SPAN), "f4"), random.integers(0, 3, n + 1))
            for n in sizes
        ),
        lexicon.word_evidence(forward, source, target, band),
        lexicon.word_evidence(backward, target, source, band.transposed()),
        random.normal(size=len(SHAPES)),
        random.normal(size=(3, 3)),
        random.normal(size=(3, 3)),
    )
    nodes = nodes_of(band)
    steps = [(a, b) for a in nodes for b in nodes if (b[0] - a[0], b[1] - a[1]) in STEPS]
    beads = {step: naive_bead(scores, texts, tables, *step) for step in steps}
    totals = {}
    for path in all_paths(nodes, [(0, 0)], sizes):
        own, kinds = zip(*map(beads.get, pairwise(path)), strict=True)
        moves = pairwise([MATCH, *kinds, MATCH])
        totals[tuple(path)] = sum(own) + sum(scores.transitions[move] for move in moves)

    path, score = best_path(scores, band)
    found = tuple(map(tuple, path.tolist()))
    assert [score, totals[found]] == pytest.approx([max(totals.values())] * 2, abs=1e-3)
    weights = {other: math.exp(total - score) for other, total in totals.items()}
    expected = [
        sum(weight for other, weight in weights.items() if bead in pairwise(other))
        / sum(weights.values())
        for bead in pairwise(found)
    ]
    assert posteriors(scores, band, path) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("sizes", [(1, 50), (50, 1), (40, 70)])
def test_a_band_holds_its_path_and_transposes_exactly(sizes):
    path = diagonal(*sizes)
    band = band_around(path, 2)
    assert set(map(tuple, path.tolist())) <= nodes_of(band)
    assert nodes_of(band.transposed()) == {(j, i) for i, j in nodes_of(band)}
    assert band.nodes == len(nodes_of(band)) < 12 * sum(sizes)
