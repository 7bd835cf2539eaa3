import math
from dataclasses import replace

import numpy as np
import pytest

from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import after_break, compose, reference_rate
from anubad_nmt.data.corpus import EncodedCorpus, epoch_batches
from anubad_nmt.data.placeholder_pairs import with_placeholders
from anubad_nmt.data.subwords import BREAK, END, FIRST_PLACEHOLDER, SYMBOLS
from anubad_nmt.settings import NeuralSettings

CONFIG = NetworkConfig(9000, 8, 2, 8, 1, 1, side="target")


def ids(*numbers):
    return np.array(numbers, np.int32)


def numbered_corpus(follows):
    """Line i has source 1000 + i, target 3000 + i and prediction 5000 + i."""
    texts = ([ids(base + line) for line in range(len(follows))] for base in (1000, 3000, 5000))
    return EncodedCorpus(
        *texts, [ids()] * len(follows), np.array(follows), np.ones(len(follows), np.float32)
    )


def test_the_sampling_schedule_is_equation_3():
    rates = [reference_rate(epoch, k=2) for epoch in (1, 2, 3, 4, 5000)]
    assert rates == pytest.approx([1, 2 / 3, 2 / (2 + math.exp(0.5)), 2 / (2 + math.e), 0])


@pytest.mark.parametrize(
    ("architecture", "source", "context", "target"),
    [
        ("multi-encoder", [10, END], [20, 21, BREAK], [30, END]),
        ("pointer", [10, END], [20, 21, BREAK, END], [30, END]),
        ("concat", [20, 21, BREAK, 10, END], [], [30, END]),
        ("concat-2to2", [20, 21, BREAK, 10, END], [], [40, BREAK, 30, END]),
    ],
)
def test_each_architecture_arranges_its_input(architecture, source, context, target):
    config = replace(CONFIG, architecture=architecture)
    example = compose(config, ids(10), ids(20, 21), ids(30), ids(40))
    assert [list(example.source), list(example.context), list(example.target)] == [
        source,
        context,
        target,
    ]
    assert list(after_break(example.target)) == ([30, END] if "2to2" in architecture else [])


def test_context_never_crosses_a_document_or_a_dropped_line():
    corpus = numbered_corpus([False, True, True, True, False]).select([0, 2, 3, 4])
    for side, only_context in (("target", 3002), ("source", 1002)):
        examples = corpus.examples(replace(CONFIG, side=side), np.ones(4, bool), {})
        assert [list(one.context[:-1]) for one in examples] == [[], [], [only_context], []]


def test_contexts_are_drawn_again_each_epoch_at_the_schedules_rate():
    corpus = numbered_corpus([False] + [True] * 1999)

    def with_references(context, epoch):
        settings = NeuralSettings(context=context, batch_tokens=100)
        examples = [e for b in epoch_batches(corpus, CONFIG, settings, epoch, [1]) for e in b]
        assert sorted(example.source[0] for example in examples) == list(range(1000, 3000))
        return {example.source[0] for example in examples if 3000 <= example.context[0] < 5000}

    assert len(with_references("reference", 9)) == len(with_references("sampled", 1)) == 1999
    assert not with_references("predicted", 1)
    second, fourth = with_references("sampled", 2), with_references("sampled", 4)
    assert len(second) / 1999 == pytest.approx(reference_rate(2, 2), abs=0.03)
    assert len(fourth) / 1999 == pytest.approx(reference_rate(4, 2), abs=0.03)
    assert fourth - second


def drawn(corpus, config=CONFIG, epoch=1, **settings):
    batches = epoch_batches(corpus, config, NeuralSettings(batch_tokens=99, **settings), epoch, [1])
    return [example for batch in batches for example in batch]


def test_a_line_is_drawn_as_often_as_its_weight_says_and_keeps_its_context():
    corpus = numbered_corpus([False] + [True] * 1999)
    corpus.weights[1::2] = 0.25
    examples = drawn(corpus)
    odd = [example for example in examples if example.source[0] % 2]
    assert len(examples) - len(odd) == 1000 and len(odd) == pytest.approx(250, abs=40)
    assert all(example.context[0] == example.target[0] - 1 for example in odd)


@pytest.mark.parametrize("dropout", [0, 0.4])
def test_a_hybrid_reads_its_own_lines_draft_or_none(dropout):
    config = replace(CONFIG, reads_draft=True)
    examples = drawn(numbered_corpus([False] * 500), config, draft_dropout=dropout)
    drafted = [one for one in examples if one.context.tolist() != [BREAK, END]]
    assert all(one.context.tolist() == [BREAK, one.source[0] + 4000, END] for one in drafted)
    assert len(drafted) == pytest.approx(500 * (1 - dropout), abs=100 * dropout)


def test_a_placeholder_replaces_a_word_in_the_draft_too_or_nowhere():
    pairs = ids(0, 1, 0, 2, 1, 2, 2, 3)  # 20 is 30 31, and 21 is 32, which the draft lacks
    for seed in range(5):
        random = np.random.default_rng(seed)
        texts = with_placeholders(ids(20, 21), ids(30, 31, 32), pairs, random, ids(33, 30, 31))
        symbol = texts[0][0]
        assert FIRST_PLACEHOLDER <= symbol < SYMBOLS
        assert [text.tolist() for text in texts] == [[symbol, 21], [symbol, 32], [33, symbol]]
