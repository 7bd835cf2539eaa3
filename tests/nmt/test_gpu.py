"""The GPU's path, on a mock GPU that refuses what CUDA refuses."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.network import hardware
from anubad_nmt.network.layers import LayerNorm
from anubad_nmt.network.loss import backpropagate, log_probabilities, sample_outputs
from anubad_nmt.search.attention_links import read_attention
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.scoring import score_tokens
from anubad_nmt.search.shortlist import Shortlist
from anubad_nmt.settings import NeuralSettings
from anubad_nmt.training.optimizers import Optimizer
from tests.nmt import toy
from tests.nmt.mock_gpu import GPU, mock_gpu


def test_the_mock_gpu_refuses_what_cuda_refuses():
    with mock_gpu():
        states = torch.ones(2, 4).to(GPU)
        assert (states + states).sum().item() == 16
        with pytest.raises(AssertionError, match="two devices"):
            states + torch.ones(4)
        with pytest.raises(AssertionError, match="two types"):
            torch.nn.LayerNorm(4).to(GPU)(states.bfloat16())


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_the_cpu_keeps_torchs_own_layer_norm(precision):
    states = torch.randn(5, 16).to(precision)
    assert torch.equal(LayerNorm(16)(states), torch.nn.LayerNorm(16)(states))


@pytest.mark.parametrize("system", [toy.SYSTEMS[1], toy.POINTER])
def test_training_in_bfloat16_follows_the_cpu(system):
    def losses(device, precision):
        model = toy.random_network(**system).to(device)
        model.precision = precision
        optimizer, examples = (
            Optimizer(model, NeuralSettings()),
            toy.random_examples(model.config, 4),
        )
        found = []
        for _ in range(2):
            model.dropout.reset(0.1, word_rate=0.1)
            random = np.random.default_rng(0)
            sampled = sample_outputs(model(examples), model.labels(examples), 0, random)
            found.append(float(backpropagate(*sampled, 0.1)))
            optimizer.step(0.02)
            optimizer.restore({name: saved.cpu() for name, saved in optimizer.state().items()})
        return [*found, -float(log_probabilities(model, examples).sum())]

    expected = losses("cpu", torch.float32)
    with mock_gpu():
        assert losses(GPU, torch.bfloat16) == pytest.approx(expected, rel=0.02)
    assert expected[2] < 0.9 * expected[0]


@pytest.mark.parametrize(
    ("precision", "system"),
    [
        (torch.float32, toy.POINTER | {"reads_draft": True}),
        (torch.bfloat16, toy.POINTER),
        (torch.bfloat16, toy.SYSTEMS[1]),
    ],
)
def test_search_scoring_and_links_follow_the_cpu(precision, system):
    size = 700
    network = toy.random_network(size, **system, length_ratio=0.1)
    examples = toy.random_examples(network.config, 4, longest=12)
    targets = torch.randint(size, (size, 3), dtype=torch.int32)
    shortlist = Shortlist(targets, torch.rand(size, 3), torch.rand(size))

    def results(model):
        best = BeamSearch(model, 2, shortlist=shortlist, listed=200)(examples)
        scores = [np.sum(tokens) for tokens in score_tokens(model, examples)]
        return [found.score for found in best], scores, read_attention(model, examples)

    expected = results(network.frozen(torch.float32))
    with mock_gpu():
        found = results(deepcopy(network).to(GPU).frozen(precision))
    tolerance = 1e-4 if precision == torch.float32 else 0.1
    assert_close(found, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("rank", ["2", "-1", "first"])
def test_a_process_without_a_gpu_of_its_own_is_refused(rank, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert hardware.choose_device() == torch.device("cuda", 1)
    monkeypatch.setenv("LOCAL_RANK", rank)
    with pytest.raises(AnubadError, match=f"LOCAL_RANK is {rank}.* 2 GPU"):
        hardware.choose_device()
    assert hardware.choose_device("cpu") == torch.device("cpu")
