from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import nll_loss
from torch.testing import assert_close

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import EMPTY, SYMBOLS, UNKNOWN
from anubad_nmt.network import hardware
from anubad_nmt.network.dropout import Dropout
from anubad_nmt.network.files import NETWORK, load_network, save_network
from anubad_nmt.network.loss import UNAIDED_WEIGHT, backpropagate, log_probabilities, sample_outputs
from anubad_nmt.network.quantization import QuantizedMatrix
from anubad_nmt.network.transformer import Transformer
from tests.nmt import naive, toy


@pytest.mark.parametrize("onednn", {False, hardware._HAS_ONEDNN})
@pytest.mark.parametrize("system", toy.SYSTEMS)
def test_loss_and_gradients_equal_those_of_the_plain_network(system, onednn, monkeypatch):
    monkeypatch.setattr(hardware, "_ONEDNN", onednn)
    monkeypatch.setattr("anubad_nmt.network.loss._CPU_ROWS", 32)
    model = toy.random_network(SYMBOLS + 5, **system)  # so few words that n-grams recur
    examples = toy.random_examples(model.config, 9)
    labels = model.labels(examples)
    found = zip(*(naive.log_probabilities(model, example) for example in examples), strict=True)
    whole, unaided, written = map(torch.cat, found)
    plain = nll_loss(whole, labels, reduction="none")
    smoothed = 0.9 * plain.mean() - 0.1 * written.mean()
    if model.config.has_pointer:
        smoothed += UNAIDED_WEIGHT * nll_loss(unaided, labels)
    expected = torch.autograd.grad(smoothed, list(model.parameters()))

    loss = learn_from(model, examples)

    assert_close(loss, plain.sum())
    assert_close(log_probabilities(model, examples), -plain, atol=1e-4, rtol=1e-4)
    assert_close([weight.grad for weight in model.parameters()], expected, atol=1e-4, rtol=1e-3)


def learn_from(model, examples, others=0, seed=0):
    random = np.random.default_rng(seed)
    sampled = sample_outputs(model(examples), model.labels(examples), others, random)
    return backpropagate(*sampled, smoothing=0.1)


def test_sampled_outputs_give_the_full_gradient_on_average():
    model = toy.random_network(vocabulary=1500)
    examples = toy.random_examples(model.config, 4)
    full_loss, full = learn_from(model, examples), model.embedding.grad.clone()
    model.zero_grad()
    losses = [learn_from(model, examples, others=200, seed=0)]
    assert (model.embedding.grad.abs().sum(1) == 0).sum() > 900
    losses += [learn_from(model, examples, others=200, seed=seed) for seed in range(1, 100)]
    assert_close(sum(losses) / 100, full_loss, rtol=0.01, atol=0)
    assert (model.embedding.grad / 100 - full).norm() < 0.1 * full.norm()


@pytest.mark.parametrize("system", [toy.SYSTEMS[1], toy.POINTER])
def test_bfloat16_gradients_point_the_same_way(system):
    model = toy.random_network(**system)
    examples = toy.random_examples(model.config, 9)
    gradients = []
    for model.precision in (torch.float32, torch.bfloat16):
        model.zero_grad()
        learn_from(model, examples)
        gradients.append(torch.cat([weight.grad.flatten() for weight in model.parameters()]))
    assert 0.97 < torch.cosine_similarity(*gradients, dim=0) < 1


def test_int8_is_close_to_float32_and_a_row_does_not_depend_on_its_batch():
    torch.manual_seed(0)
    weight, states = torch.randn(48, 32), torch.randn(70, 32) * torch.logspace(-3, 3, 70)[:, None]
    states[5] = 0
    quantized, expected = QuantizedMatrix.of(weight), states @ weight.T
    found = quantized.linear(states)
    assert ((found - expected).norm(dim=1) <= 0.02 * expected.norm(dim=1)).all()
    assert torch.equal(torch.cat([quantized.linear(row[None]) for row in states]), found)

    model = toy.random_network(**toy.POINTER)
    examples = toy.random_examples(model.config, 5)
    exact, rounded = (log_probabilities(m, examples) for m in (model, model.frozen(torch.int8)))
    assert 0 < (exact - rounded).abs().mean() < 0.05


@pytest.mark.parametrize(("architecture", "error"), [("multi-encoder", 1e-5), ("pointer", 0.01)])
def test_a_new_gate_or_pointer_leaves_the_sentence_model_as_it_was(architecture, error):
    sentence = toy.random_network()
    config = replace(sentence.config, side="target", architecture=architecture)
    grown = Transformer(config, sentence.outputs)
    grown.start_from(sentence)
    assert_close(
        log_probabilities(grown, toy.random_examples(grown.config, 5)),
        log_probabilities(sentence, toy.random_examples(sentence.config, 5)),
        atol=error,
        rtol=1e-5,
    )


def test_a_token_outside_the_output_layer_is_scored_as_unknown():
    model = Transformer(toy.random_network().config, torch.tensor([0, 1, 2, 3, 9, 20]))
    example = compose(model.config, np.array([5], np.int32), EMPTY, np.array([20, 7, 9], np.int32))
    assert model.labels([example]).tolist() == [5, UNKNOWN, 4, 2]


def test_dropout_keeps_the_mean_and_depends_only_on_its_seed():
    ones, used, fresh = torch.ones(300, 100), Dropout(), Dropout()
    used.reset(0.25, "earlier")
    used(torch.ones(900, 100))
    used.reset(0.25, "now")
    fresh.reset(0.25, "now")
    first = used(ones)
    assert torch.equal(first, fresh(ones))
    assert not torch.equal(first, used(ones))
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    with torch.no_grad():
        assert torch.equal(used(ones), ones)


def test_bfloat16_is_chosen_only_where_the_hardware_has_it(monkeypatch):
    cpu = torch.device("cpu")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert hardware.choose_precision("auto", cpu) == torch.bfloat16
    assert hardware.choose_precision("float32", cpu) == torch.float32
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert hardware.choose_precision("auto", cpu) == torch.float32
    with pytest.raises(AnubadError, match="does not have it"):
        hardware.choose_precision("bfloat16", cpu)


def test_a_saved_network_loads_and_a_damaged_one_is_refused(tmp_path):
    model = toy.random_network(**toy.SYSTEMS[1])
    save_network(model, tmp_path)
    loaded = load_network(tmp_path)
    assert loaded.config == model.config
    assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)

    model.outputs[-1] = model.config.vocabulary
    save_network(model, tmp_path)
    with pytest.raises(AnubadError, match="usable network"):
        load_network(tmp_path)
    (tmp_path / NETWORK).write_bytes((tmp_path / NETWORK).read_bytes()[:999])
    with pytest.raises(AnubadError, match="damaged"):
        load_network(tmp_path)


@pytest.mark.parametrize("system", toy.SYSTEMS[1:])
def test_a_training_step_keeps_every_tensor_on_the_networks_device(system):
    """The meta device computes nothing, but like a GPU it refuses to mix with CPU tensors."""
    model = toy.random_network(**system).to("meta")
    examples = toy.random_examples(model.config, 3)
    model.dropout.reset(0.1, word_rate=0.1)
    learn_from(model, examples)
    assert all(weight.grad.is_meta for weight in model.parameters())
