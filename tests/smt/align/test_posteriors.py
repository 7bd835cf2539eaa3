"""One E-step against enumeration, and Model 1's training against nltk's."""

import random

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1

from anubad_corpora.core.bitext import encode_bitext
from anubad_smt.align import posteriors
from anubad_smt.align.cells import make_grids
from anubad_smt.align.hmm import BUCKETS
from anubad_smt.align.posteriors import HMM, MODEL_1, Parameters, read_posteriors
from anubad_smt.kernels.simd import LANES
from anubad_smt.kernels.spill import Spill
from tests.smt.align import naive


def random_bitext(shapes, seed=0):
    draw = random.Random(seed)
    sides = [
        [" ".join(draw.choices("abcdefgh", k=n)) for n in side]
        for side in zip(*shapes, strict=True)
    ]
    return encode_bitext(*sides)


def random_parameters(bitext, grids, model):
    draw = np.random.default_rng(0)
    sizes = len(grids.word_pairs.values), bitext.source_words.size, bitext.target_words.size
    sizes += ((2, BUCKETS),)
    return Parameters(model, *(draw.random(size, np.float32) ** 3 + 1e-3 for size in sizes))


def each_pair(grids, parameters):
    """(source, target, numbers, forward, backward), the last three as [source, target]."""
    batches = grids.batches
    for block in read_posteriors(grids, parameters, lambda block: block, 1):
        for batch in range(block.start, block.stop):
            pairs = range(*batches.first_pair[batch : batch + 2])
            rows = slice(*batches.first_row[batch : batch + 2] - batches.first_row[block.start])
            found = grids.cells(batch, batch + 1)
            for lane, pair in enumerate(pairs):
                source, target = batches.source.row(pair), batches.target.row(pair)
                numbers = found.reshape(len(source), len(pairs), len(target))[:, lane]
                both = (
                    side[rows, lane].reshape(numbers.shape)
                    for side in (block.forward, block.backward)
                )
                yield source, target, numbers, *both


def test_each_pair_of_words_has_one_number():
    bitext = random_bitext([(3, 4)] * (2 * LANES + 1) + [(1, 1), (0, 2), (9, 2), (4, 3), (2, 0)])
    grids = make_grids(Spill(), bitext, 2)
    source_of, met = grids.word_pairs.row_of_items(), set()
    for source, target, numbers, *_ in each_pair(grids, random_parameters(bitext, grids, MODEL_1)):
        assert (source_of[numbers] == source[:, None]).all()
        assert (grids.word_pairs.values[numbers] == target).all()
        met |= {(e, f) for e in source for f in target}
    assert len(met) == len(source_of)
    assert grids.batches.source.rows == bitext.source.rows - 2
    assert grids.batches.source.tolist() == bitext.source.take(grids.batches.origin).tolist()


@pytest.mark.parametrize("direction", [0, 1])
@pytest.mark.parametrize(
    ("steps", "n"), [(1, 1), (3, 1), (4, 3), (2, 5), (2, 6), (2, 7), (2, 8), (3, 9), (2, 20)]
)
def test_forward_backward_equals_enumeration(steps, n, direction):
    shape = (steps, n) if direction else (n, steps)
    bitext = random_bitext([shape] * 2)
    grids = make_grids(Spill(), bitext, 1)
    parameters, jump_counts = random_parameters(bitext, grids, HMM), 0
    for source, target, numbers, forward, backward in each_pair(grids, parameters):
        emission = parameters.translation[numbers].astype(float)
        found, emission, null = [
            (forward.T, emission.T, parameters.target_null[target]),
            (backward, emission, parameters.source_null[source]),
        ][direction]
        expected, counts = naive.hmm(emission, null, parameters.jumps[direction])
        assert found == pytest.approx(expected, rel=1e-4)
        jump_counts += counts
    (found,) = read_posteriors(grids, parameters, lambda block: block.jump_counts, 1)
    assert found[direction] == pytest.approx(jump_counts, rel=1e-4)


def test_a_pair_gets_the_same_posteriors_in_any_company():
    bitext = random_bitext([(12, 3), (2, 15), (9, 9), (30, 2)] * (LANES + 1))
    grids = make_grids(Spill(), bitext, 1)
    parameters = random_parameters(bitext, grids, HMM)
    for source, _, numbers, _, backward in each_pair(grids, parameters):
        if len(source) == 2:
            model = parameters.translation[numbers], parameters.source_null[source]
            assert backward == pytest.approx(naive.hmm(*model, parameters.jumps[1])[0], rel=1e-4)


def test_long_sentences_neither_underflow_nor_overflow():
    bitext = random_bitext([(400, 300)])
    grids = make_grids(Spill(), bitext, 1)
    parameters = random_parameters(bitext, grids, HMM)
    parameters.translation[::2] = parameters.source_null[:] = parameters.target_null[:] = 1e-12
    ((*_, forward, backward),) = each_pair(grids, parameters)
    for linked in (forward.sum(axis=0), backward.sum(axis=1)):
        assert linked.min() > 0.5
        assert linked.max() == pytest.approx(1, abs=1e-3)


def test_model1_without_its_priors_learns_what_nltk_learns(monkeypatch):
    monkeypatch.setattr(posteriors, "DIAGONAL", 0.0)
    monkeypatch.setattr(posteriors, "NULL", 1 / 4)  # as likely as each of three source words
    draw = random.Random(0)
    pairs = [
        (draw.sample("abcdef", 3), draw.sample("uvwxyz", draw.randint(1, 4))) for _ in range(40)
    ]
    bitext = encode_bitext(*([" ".join(pair[side]) for pair in pairs] for side in range(2)))
    grids = make_grids(Spill(), bitext, 1)
    parameters, source_of = (
        random_parameters(bitext, grids, MODEL_1),
        grids.word_pairs.row_of_items(),
    )
    parameters.translation[:] = parameters.target_null[:] = 1
    for _ in range(4):
        links, unlinked = np.zeros(len(source_of)), np.zeros(bitext.target_words.size)
        for _, target, numbers, forward, _ in each_pair(grids, parameters):
            links[numbers] += forward
            unlinked[target] += 1 - forward.sum(axis=0)
        parameters.translation[:] = links / np.bincount(source_of, links)[source_of]
        parameters.target_null[:] = unlinked / unlinked.sum()
    table = IBMModel1(
        [AlignedSent(target, source) for source, target in pairs], 4
    ).translation_table
    sources, targets = bitext.source_words.words, bitext.target_words.words
    numbers = zip(source_of, grids.word_pairs.values, strict=True)
    expected = [table[targets[f]][sources[e]] for e, f in numbers]
    assert parameters.translation == pytest.approx(expected, rel=1e-4)
