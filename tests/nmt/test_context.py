import math
from dataclasses import replace

import numpy as np
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_nmt import auto_size
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import after_break, compose, reference_rate
from anubad_nmt.data.corpus import EncodedCorpus, epoch_batches
from anubad_nmt.data.subwords import BREAK, END, Subwords
from anubad_nmt.settings import PRESETS, Settings
from anubad_nmt.training.schedule import Phase, learning_rate

CONFIG = NetworkConfig(9000, 8, 2, 8, 1, 1, side="target")


def ids(*numbers):
    return np.array(numbers, np.int32)


def numbered_corpus(follows):
    """Line i has source 1000 + i, target 3000 + i and prediction 5000 + i."""
    texts = ([ids(base + line) for line in range(len(follows))] for base in (1000, 3000, 5000))
    return EncodedCorpus(*texts, [ids()] * len(follows), np.array(follows))


def test_the_sampling_schedule_is_equation_3():
    rates = [reference_rate(epoch, k=2) for epoch in (1, 2, 3, 4, 5000)]
    assert rates == pytest.approx([1, 2 / 3, 2 / (2 + math.exp(0.5)), 2 / (2 + math.e), 0])


@pytest.mark.parametrize(
    ("architecture", "source", "context", "target"),
    [
        ("multi-encoder", [10, END], [20, 21, BREAK], [30, END]),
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
        settings = Settings(context=context, batch_tokens=100)
        examples = [e for b in epoch_batches(corpus, CONFIG, settings, epoch, [1]) for e in b]
        assert sorted(example.source[0] for example in examples) == list(range(1000, 3000))
        return {example.source[0] for example in examples if 3000 <= example.context[0] < 5000}

    assert len(with_references("reference", 9)) == len(with_references("sampled", 1)) == 1999
    assert not with_references("predicted", 1)
    second, fourth = with_references("sampled", 2), with_references("sampled", 4)
    assert len(second) / 1999 == pytest.approx(reference_rate(2, 2), abs=0.03)
    assert len(fourth) / 1999 == pytest.approx(reference_rate(4, 2), abs=0.03)
    assert fourth - second


def test_the_context_model_takes_up_the_schedule_where_the_sentence_model_left_it():
    def rate(start, end, progress):
        return learning_rate(Settings(), Phase(start, end, epochs=1), progress, 999, [1.0])

    assert rate(0, 0.7, 1) == pytest.approx(rate(0.7, 1, 0))
    assert rate(0.7, 1, 0.5) == pytest.approx(rate(0, 1, 0.85))
    assert rate(0.7, 1, 1) == pytest.approx(0)


def test_the_papers_rate_falls_after_each_eight_checkpoints_without_gain():
    rates = [
        learning_rate(
            PRESETS["paper"], Phase(0, 1, epochs=1), 0.5, 999, [2.0, 1.0] + [1.5] * stalls
        )
        for stalls in (7, 8, 16)
    ]
    assert rates == pytest.approx([0.0002, 0.0002 * 0.7, 0.0002 * 0.49])


def test_size_follows_the_corpus_and_the_machine_but_never_overrides_a_choice():
    laptop, gpu = auto_size.Machine(False, 8, None), auto_size.Machine(True, 8, None)
    widths = [
        auto_size.complete(Settings(), n, m).width for m in (laptop, gpu) for n in (9999, 10**8)
    ]
    assert widths == [128, 128, 128, 512]
    assert auto_size.complete(PRESETS["paper"], 9999, laptop) == PRESETS["paper"]


def test_context_comes_in_late_when_time_allows_few_epochs():
    machines = (
        auto_size.Machine(False, 1, 7),
        auto_size.Machine(False, 8, 7),
        auto_size.Machine(False, 1, None),
    )
    shares = [
        auto_size.complete(Settings(), 400_000, machine).context_share for machine in machines
    ]
    assert shares == [0.1, 0.3, 0.3]


@pytest.mark.parametrize(
    "bad",
    [
        {"context": "target"},
        {"architecture": "concat-2to2"},
        {"k": 0.5},
        {"dropout": 1.0},
        {"beam": 0},
        {"epochs": -1.0},
        {"width": 30, "heads": 4},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(AnubadError, match=next(iter(bad))):
        Settings(**bad)


def test_subwords_lose_nothing_even_from_a_tiny_corpus():
    subwords = Subwords.learn(["we eat rice"] * 3, merges=8000)
    text = "a ||| b < 3 & [c] &amp; <s> </s> <unk> <break> তুমি ক’লৈ গ'লা ? 京都 ﬁ"
    (encoded,) = subwords.encode([text])
    assert subwords.decode(encoded) == text
    assert encoded.min() > BREAK


def test_a_threshold_leaves_rare_words_in_pieces():
    text = ["common words"] * 40 + ["zyxt"] * 3
    for threshold, lengths in ((0, [1, 1]), (35, [1, 5])):
        encoded = Subwords.learn(text, 100, threshold).encode(["common", "zyxt"])
        assert list(map(len, encoded)) == lengths
