import math
from collections import Counter

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import from_rows
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.corpus import EncodedCorpus, epoch_batches
from anubad_nmt.data.subwords import EMPTY, SYMBOLS
from anubad_nmt.network.files import load_network, save_network
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.shortlist import learn_shortlist
from anubad_nmt.settings import TrainingSettings
from anubad_nmt.training.initialisation import initialise, neighbour_ppmi
from anubad_nmt.training.step import Updater
from tests.nmt import toy

WORDS = 100
SIZE = SYMBOLS + 2 * WORDS


def word_for_word(sentences):
    """A corpus in which subword n translates into subword n + WORDS."""
    draw = np.random.default_rng(0)
    source = list(draw.integers(SYMBOLS, SYMBOLS + WORDS, (sentences, 6), np.int32))
    target, follows = [ids + WORDS for ids in source], np.zeros(sentences, bool)
    return EncodedCorpus(source, target, target, [EMPTY] * sentences, follows, np.ones(sentences))


def test_ppmi_equals_its_definition():
    text = np.random.default_rng(0).zipf(1.5, 300).clip(max=11).tolist()
    counts = Counter(text)
    neighbours = sorted(range(13), key=lambda word: -counts[word])
    smoothed = sum(count**0.75 for count in counts.values())

    def ppmi(word, near, offsets):
        places = [at for at, one in enumerate(text) if one == word]
        together = sum((text[(at + n) % 300] == near) / abs(n) for at in places for n in offsets)
        chance = len(places) * sum(1 / abs(n) for n in offsets) * counts[near] ** 0.75 / smoothed
        return max(0.0, math.log(together / chance)) if together else 0.0

    groups = [-1], [1], [-3, -2, 2, 3]
    rows = [
        [ppmi(word, near, group) for group in groups for near in neighbours] for word in range(13)
    ]
    expected = torch.nn.functional.normalize(torch.tensor(rows))
    assert_close(neighbour_ppmi(torch.tensor(text), 13), expected, atol=1e-5, rtol=1e-4)


def test_a_network_that_starts_from_counts_translates_after_a_few_steps():
    corpus, links = word_for_word(300), np.arange(300 * 6)
    texts = from_rows(corpus.source), from_rows(corpus.target)
    config = NetworkConfig(SIZE, 64, 4, 64, 1, 1, position_bias=True, lexical_prior=True)
    torch.manual_seed(0)
    at_random, from_counts = (Transformer(config, torch.arange(SIZE)) for _ in range(2))
    initialise(from_counts, corpus, learn_shortlist(*texts, (links, links), SIZE))
    nearest = (from_counts.embedding[SYMBOLS:-WORDS] @ from_counts.embedding[-WORDS:].T).argmax(1)
    assert nearest.tolist() == list(range(WORDS))

    def loss(model):
        updater = Updater(model, corpus, TrainingSettings(batch_tokens=100, device="cpu"))
        for _ in range(20):
            updater.update(0.01)
        total, tokens = updater.update(0)
        return float(total) / tokens

    assert loss(from_counts) < loss(at_random) - 1


def test_a_prior_that_points_outside_the_vocabulary_is_refused(tmp_path):
    model = toy.random_network(lexical_prior=True)
    model.lexical_prior.targets[3, 3] = model.config.vocabulary
    save_network(model, tmp_path)
    with pytest.raises(AnubadError, match="usable network"):
        load_network(tmp_path)


def test_a_share_of_the_pairs_is_learnt_without_a_draft():
    config = NetworkConfig(SIZE, 8, 2, 8, 1, 1, reads_draft=True)
    settings = TrainingSettings(batch_tokens=500, draft_dropout=0.25)
    batches = epoch_batches(word_for_word(1000), config, settings, 1, [0])
    lengths = Counter(len(one.context) - one.draft_start - 1 for b in batches for one in b)
    assert lengths == {0: pytest.approx(250, abs=40), 6: pytest.approx(750, abs=40)}
