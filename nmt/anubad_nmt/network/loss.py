"""The output layer: cross-entropy with label smoothing (Szegedy et al., 2016).

The logits are by far the largest array in a step. They are made a few rows at a time and used
while still in the cache, which means writing the gradient by hand; it is only

    d loss / d logits = softmax(logits) - (1 - smoothing) * one_hot(label) - smoothing / outputs

A pointer's copy scores are further columns of the same softmax, and those that copy the label are
right too. `one_hot` is then the softmax over the right columns alone.

With sampled softmax (Jean et al., 2015) a step scores only the batch's labels and a random
sample of the others, each of which stands for its share of the ones left out.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from anubad_nmt.data.context import Example
from anubad_nmt.network.hardware import linear, weight_gradient
from anubad_nmt.network.packing import MASKED, round_up
from anubad_nmt.network.transformer import Copies, Prediction, Transformer

_CPU_ROWS = 512
_GPU_ROWS = 8192
_COLUMNS_ROUNDED = 256  # so that few shapes occur
# With a pointer, so much of the loss without it is added. The output layer then keeps learning the
# words that could be copied, and still knows them when a guide lacks them.
UNAIDED_WEIGHT = 0.1


def sample_outputs(
    prediction: Prediction, labels: Tensor, others: int, random: np.random.Generator
) -> tuple[Prediction, Tensor, Tensor]:
    """The sampled softmax's (prediction, labels, counts).

    The output layer is cut down to the labels' rows and at least `others` more, and the labels are
    renumbered to match. A count says how many outputs a row stands for. With `others` 0, or little
    to gain, the layer stays whole.
    """
    layer = prediction.layer
    whole = prediction, labels, torch.ones(len(layer), device=layer.device)
    if not others:
        return whole
    present, places = torch.unique(labels, return_inverse=True)
    drawn = round_up(len(present) + others, _COLUMNS_ROUNDED) - len(present)
    if 3 * (len(present) + drawn) > 2 * len(layer):
        return whole
    absent = np.delete(np.arange(len(layer)), present.cpu().numpy())
    rows = torch.from_numpy(random.choice(absent, drawn, replace=False)).to(layer.device)
    counts = torch.ones(len(present) + drawn, device=layer.device)
    counts[len(present) :] = len(absent) / drawn
    rows = torch.cat([present, rows])
    # A sampled output weighs as all that it stands for.
    bias = prediction.bias[:, rows] + counts.log().to(layer)
    return prediction._replace(layer=layer.index_select(0, rows), bias=bias), places, counts


def backpropagate(
    prediction: Prediction, labels: Tensor, counts: Tensor, smoothing: float
) -> Tensor:
    """Add the gradient of the mean smoothed loss to the weights; return the summed plain loss.

    The first three are as `sample_outputs` returns them. Filler rows have no label.
    """
    states, _, layer, _, copies = prediction
    state_gradients, copy_gradients, layer_gradient = [], [], torch.zeros_like(layer)
    loss = torch.zeros((), device=states.device)
    uniform = (smoothing * counts / counts.sum()).to(layer)
    with torch.no_grad():
        for chunk in _chunks(states):
            rows, wanted = states[chunk], labels[chunk]
            right = torch.arange(len(wanted), device=rows.device), wanted
            gradient = prediction.logits(chunk)
            logits = gradient[right].float()
            torch.softmax(gradient, -1, out=gradient)
            scores = gradient[right].float().clamp_min(1e-30).log()
            one_hot = torch.full_like(scores, 1 - smoothing)
            if copies:
                every, correct = _with_copies(logits, scores, copies, chunk)
                scores = correct.logsumexp(1) - every.logsumexp(1)
                every, correct = every.softmax(1), (1 - smoothing) * correct.softmax(1)
                copy_gradients.append((every - correct)[:, 1:])
                gradient[: len(wanted)] *= (every[:, :1] + UNAIDED_WEIGHT).to(gradient)
                one_hot = correct[:, 0] + UNAIDED_WEIGHT
            loss -= scores.sum()
            gradient -= uniform
            gradient[right] -= one_hot.to(gradient)
            gradient[len(wanted) :] = 0
            state_gradients.append(linear(gradient, layer.T))
            layer_gradient += weight_gradient(gradient, rows)
    outputs, gradients = [states, layer], [torch.cat(state_gradients), layer_gradient]
    if copies:
        outputs.append(copies.scores)
        gradients.append(torch.cat(copy_gradients))
    torch.autograd.backward(outputs, [gradient / len(labels) for gradient in gradients])
    return loss


@torch.no_grad()
def log_probabilities(model: Transformer, examples: Sequence[Example]) -> Tensor:
    """float32 (tokens,): the log probability of every target token, sentence after sentence."""
    prediction, labels = model(examples), model.labels(examples)
    found = []
    for chunk in _chunks(prediction.states):
        logits, wanted = prediction.logits(chunk).float(), labels[chunk, None]
        scores = logits.log_softmax(-1).gather(1, wanted)[:, 0]
        if copies := prediction.copies:
            every, correct = _with_copies(logits.gather(1, wanted)[:, 0], scores, copies, chunk)
            scores = correct.logsumexp(1) - every.logsumexp(1)
        found.append(scores)
    return torch.cat(found)


def _with_copies(
    logits: Tensor, scores: Tensor, copies: Copies, chunk: slice
) -> tuple[Tensor, Tensor]:
    """The logits of all the ways to make a token, and of the ways to make the right one.

    Each is (tokens, 1 + guide length), and its first column is for the whole output layer. `logits`
    and `scores` are the labels' logits and log probabilities in that layer.
    """
    every = torch.cat([(logits - scores)[:, None], copies.scores[chunk]], 1)
    correct = copies.scores[chunk].masked_fill(~copies.is_right[chunk], MASKED)
    return every, torch.cat([logits[:, None], correct], 1)


def _chunks(states: Tensor) -> Iterator[slice]:
    size = _CPU_ROWS if states.is_cpu else _GPU_ROWS
    return (slice(start, start + size) for start in range(0, len(states), size))
