"""The log probability of given translations, for rescoring and for contrastive tests.

The candidates for one source mostly begin alike. They are merged into a prefix tree, and the
decoder reads a tree as it would a sentence, with a mask that shows each node only its ancestors.
The source and every shared prefix are then computed once. A network with a pointer scores each
candidate apart, as it is asked about few.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from anubad_nmt.data.context import Example
from anubad_nmt.data.corpus import sorted_batches
from anubad_nmt.data.subwords import START
from anubad_nmt.network.loss import log_probabilities
from anubad_nmt.network.packing import MASKED, PackedBatch
from anubad_nmt.network.transformer import Prediction, Transformer

_TREE_NODES = 192  # attention within a tree is quadratic, so a large one is cut up
_BATCH_NODES = 1000


class _PrefixTree(NamedTuple):
    example: Example  # its target is the token that each node reads
    members: list[int]  # the candidates in it
    paths: list[NDArray[np.intp]]  # for each, the node that predicts each of its tokens


@torch.inference_mode()
def score_tokens(model: Transformer, examples: Sequence[Example]) -> list[NDArray[np.float32]]:
    """For each example, the log probability of each token of its target."""
    if model.config.has_pointer:
        return _score_apart(model, examples)
    trees = list(_grow_trees(examples))
    # All results are allocated first. Small blocks kept from each batch would stand between the
    # freed logits, which the next batch then could not reuse: the heap grew by gigabytes.
    scores = [np.empty(len(example.target), np.float32) for example in examples]
    for numbers in sorted_batches([tree.example for tree in trees], _BATCH_NODES):
        batch = [trees[number] for number in numbers]
        members = [member for tree in batch for member in tree.members]
        firsts = np.cumsum([0, *(len(tree.example.target) for tree in batch)])
        paths = [first + p for first, tree in zip(firsts, batch, strict=False) for p in tree.paths]
        nodes = torch.from_numpy(np.concatenate(paths)).to(model.device)
        labels = model.labels([examples[member] for member in members])
        logits = _predict_trees(model, batch).logits()
        tokens = logits.log_softmax(-1, dtype=torch.float32)[nodes, labels].cpu().numpy()
        ends = np.cumsum([len(path) for path in paths])
        for member, member_scores in zip(members, np.split(tokens, ends[:-1]), strict=True):
            scores[member][:] = member_scores
    return scores


def _score_apart(model: Transformer, examples: Sequence[Example]) -> list[NDArray[np.float32]]:
    scores = [np.empty(len(example.target), np.float32) for example in examples]
    for numbers in sorted_batches(examples, _BATCH_NODES):
        tokens = log_probabilities(model, [examples[number] for number in numbers]).cpu().numpy()
        ends = np.cumsum([len(scores[number]) for number in numbers])
        for number, part in zip(numbers, np.split(tokens, ends[:-1]), strict=True):
            scores[number][:] = part
    return scores


def _grow_trees(examples: Sequence[Example]) -> Iterator[_PrefixTree]:
    groups: dict[tuple[bytes, bytes], list[int]] = {}
    for number, example in enumerate(examples):
        groups.setdefault((example.source.tobytes(), example.context.tobytes()), []).append(number)
    for group in groups.values():
        # Sorted, a candidate shares more with the one before it than with any other so far.
        waiting = sorted(((examples[n].target.tolist(), n) for n in group), reverse=True)
        while waiting:
            yield _grow_tree(examples[group[0]], waiting)


def _grow_tree(example: Example, waiting: list[tuple[list[int], int]]) -> _PrefixTree:
    """Take candidates from the end of `waiting` until the tree is full."""
    tokens, members, paths = [START], [], []
    path = [0]
    before: list[int] = []  # the candidate added last
    while waiting and (len(tokens) < _TREE_NODES or waiting[-1][0] == before):
        target, number = waiting.pop()
        # Only the last token is END, so two different targets part before either runs out.
        pairs = enumerate(zip(target, before, strict=False))
        shared = next((i for i, (a, b) in pairs if a != b), max(0, len(before) - 1))
        fresh = target[shared:-1]
        path = [*path[: shared + 1], *range(len(tokens), len(tokens) + len(fresh))]
        tokens += fresh
        members.append(number)
        paths.append(np.array(path))
        before = target
    return _PrefixTree(example._replace(target=np.array(tokens, np.int32)), members, paths)


def _predict_trees(model: Transformer, trees: Sequence[_PrefixTree]) -> Prediction:
    """The prediction at every node, tree after tree."""
    examples = [tree.example for tree in trees]
    batch = PackedBatch([example.target for example in examples], model.config.heads, model.device)
    mask = np.full((len(batch.mask), 1, batch.length, batch.length), MASKED, np.float32)
    depths, first = np.zeros(len(batch.tokens), np.int64), 0
    for place, tree in enumerate(trees):
        for path in tree.paths:
            mask[place, 0, path[:, None], path] = 0
            depths[first + path] = np.arange(len(path))
        first += len(tree.example.target)
    positions = torch.from_numpy(depths).to(model.device)
    steps = batch.as_grid(positions)
    # Nodes are numbered upwards along every path, so this hides the descendants.
    history = model.history(torch.from_numpy(mask).to(model.device) + batch.causal_mask(), steps)
    encoded = model.seen_from(steps, model.encode(examples).layers)
    states = model.embed(batch.tokens, positions)
    states = model.decode(states, batch, [history] * len(encoded), encoded)
    bias = model.output_bias(examples, model.outputs)
    return Prediction(states, batch.sentence_of, model.output_layer(), bias)
