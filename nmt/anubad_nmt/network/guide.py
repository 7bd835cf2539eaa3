"""The guide, a target-language text that the decoder reads, and the pointer that copies from it.

A guide is the previous translation and then a draft of this one; `data.context` lays it out.
Attention alone takes long to learn to follow a text, so it is told how each output step stands to
each guide position (`Guide.features`). Each attention head adds a learned mix of those features to
its scores, and so does the pointer.

The pointer shares one softmax with the output layer (Gu et al., 2016). With d the guide,

    p(y) ~ exp(logit[y]) + the sum of exp(copy[j]) over the j with d[j] = y
    copy[j] = state . (embedding[d[j]] + K encoded[j]) + (U state + u) . features[j]
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import START, UNKNOWN
from anubad_nmt.network.hardware import linear
from anubad_nmt.network.packing import HeadSplitter, PackedBatch

ORDERS = 3  # the longest n-gram of the output that is matched with the guide
NO_TOKEN = -1  # stands before the start of a text
# Each feature, and the weight with which it starts: follow the draft, and copy nothing twice.
FEATURES = {
    "the last output is the token before this one": 1.0,
    "so are the last two": 1.0,
    "so are the last three": 1.0,
    "used up: the output has this token as often as the text up to here": -2.0,
    "not used up, and the token before is": 1.0,
    "its distance from the output step, as a share of the draft": -2.0,
    "at the draft's end, the share of the draft that is not used up": -4.0,
    "it belongs to the previous sentence": -2.0,
    "always 1": 2.0,
}


class Guide(NamedTuple):
    """A batch's guides as a grid. Each field but `before` is (sentences, 1, length)."""

    tokens: Tensor  # padded with UNKNOWN, which no text holds
    before: Tensor  # (sentences, ORDERS, length): the tokens 1, 2 and 3 places earlier
    occurrence: Tensor  # 1 for a token's first in the context or in the draft, then 2, and so on
    position: Tensor  # float32, from 0 in the draft and negative before it
    share: Tensor  # float32, 1 / (the draft's length with END) in the draft and 0 elsewhere
    is_end: Tensor

    @classmethod
    def of(cls, examples: Sequence[Example], batch: PackedBatch) -> "Guide":
        """The guides of these examples, which `batch` holds."""
        shape, columns = (len(batch.mask), batch.length), np.arange(batch.length)
        tokens, starts, stops = np.full(shape, UNKNOWN), *np.zeros((2, shape[0], 1), np.int64)
        for row, example in enumerate(examples):
            starts[row], stops[row] = example.draft_start, len(example.context)
            tokens[row, : len(example.context)] = example.context
        position = columns - starts
        in_draft = (position >= 0) & (columns < stops)
        # Context and draft each begin as the output does, after START.
        offset = np.where(position >= 0, position, columns)
        before = [
            np.select([offset >= n, offset == n - 1], [np.roll(tokens, n, 1), START], NO_TOKEN)
            for n in range(1, ORDERS + 1)
        ]
        keys = 2 * tokens + in_draft
        occurrence = np.tril(keys[:, :, None] == keys[:, None]).sum(2, dtype=np.int16)
        share = in_draft / np.maximum(stops - starts, 1)
        fields = (
            tokens[:, None],
            np.stack(before, 1),
            occurrence[:, None],
            position[:, None].astype(np.float32),
            share[:, None].astype(np.float32),
            columns == stops[:, None] - 1,
        )
        return cls(*(torch.from_numpy(field).to(batch.mask.device) for field in fields))

    def features(self, recent: Tensor, written: Tensor, steps: Tensor) -> Tensor:
        """float32 (sentences, `FEATURES`, queries, length), for queries that each predict a token.

        `recent` (sentences, ORDERS, queries) is the output before each, latest first. `written`
        (sentences, queries, length) counts each guide token in that output. `steps` (queries,) is
        the output's length.
        """
        features = torch.empty(
            (len(written), len(FEATURES), *written.shape[1:]), device=written.device
        )
        *matches, used, next_unused, distance, unfinished, in_context, one = features.unbind(1)
        features[:, :ORDERS] = recent[:, :, :, None] == self.before[:, :, None]
        for order in range(1, ORDERS):
            matches[order].mul_(matches[order - 1])
        used.copy_(written >= self.occurrence)
        unused = 1 - used
        follows_used = nn.functional.pad(used[:, :, :-1], (1, 0)).masked_fill_(
            self.position == 0, 1
        )
        next_unused.copy_(follows_used.mul_(unused))
        distance.copy_(((steps[:, None] - self.position).abs_() * self.share).clamp_(max=1))
        left = (unused * self.share.masked_fill(self.is_end, 0)).sum(2, keepdim=True)
        unfinished.copy_(left * self.is_end)
        in_context.copy_(self.position < 0)
        one.fill_(1)
        return features

    def features_of(self, target: PackedBatch) -> Tensor:
        """`features` at every step of teacher forcing, in which the decoder reads `target`."""
        read = target.as_grid(target.tokens)
        padded = nn.functional.pad(read, (ORDERS, 0), value=NO_TOKEN)
        recent = torch.stack([padded.roll(n, 1)[:, ORDERS:] for n in range(ORDERS)], 1)
        written = (read[:, :, None] == self.tokens).cumsum(1, dtype=torch.int16)
        return self.features(recent, written, target.columns)


class EncodedGuide(NamedTuple):
    """What the pointer reads."""

    guide: Guide
    keys: Tensor  # (sentences, width, length)
    mask: Tensor  # (sentences, 1, length) the padding mask

    def select(self, sentences: Tensor) -> "EncodedGuide":
        """The same for only these sentences."""
        guide = Guide(*(field[sentences] for field in self.guide))
        return EncodedGuide(guide, self.keys.index_select(0, sentences), self.mask[sentences])


class FeatureBias(nn.Module):
    """For each attention head, a learned mix of the features, to be added to its scores."""

    # Adam moves a weight by about the learning rate in a step, and these must reach several nats.
    _SCALE = 8

    def __init__(self, heads: int) -> None:
        super().__init__()
        # The first head starts out following the draft, and the last reading everything alike.
        start = torch.linspace(1, 0, heads)[:, None] * torch.tensor(list(FEATURES.values()))
        self.weight = nn.Parameter(start.flatten() / self._SCALE)

    def forward(self, features: Tensor) -> Tensor:
        """(sentences, `FEATURES`, queries, length) -> (sentences, heads, queries, length)"""
        mixes = (self._SCALE * self.weight).view(1, -1, len(FEATURES))
        mixed = torch.bmm(mixes.expand(len(features), -1, -1), features.flatten(2))
        return mixed.view(len(features), -1, *features.shape[2:])


class Pointer(nn.Module):
    """Scores each guide position as the source of the next token."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Parameter(torch.zeros(width, width))
        self.mix = nn.Parameter(torch.zeros(len(FEATURES), width))
        self.bias = nn.Parameter(torch.tensor(list(FEATURES.values())))

    def keys(self, embedded: Tensor, encoded: Tensor, batch: PackedBatch) -> Tensor:
        """(sentences, width, length), from the guide's embeddings and its encoder's states."""
        projected = linear(encoded, self.key)
        keys = embedded.add(projected, alpha=encoded.shape[1] ** -0.5)
        return _by_sentence(keys, batch).mT.contiguous()

    def forward(
        self, states: Tensor, splitter: HeadSplitter, encoded: EncodedGuide, features: Tensor
    ) -> Tensor:
        """The copy scores, float32 (sentences, queries, length), of the decoder's final states."""
        grid = _by_sentence(states, splitter)
        mixes = linear(grid.flatten(0, 1), self.mix).view(*grid.shape[:2], -1) + self.bias
        by_features = (mixes.mT[:, :, :, None] * features).sum(1)
        return (grid @ encoded.keys).float() + by_features + encoded.mask


def _by_sentence(states: Tensor, splitter: HeadSplitter) -> Tensor:
    """(tokens, width) -> (sentences, length, width)"""
    return splitter.split(states).transpose(1, 2).flatten(2)
