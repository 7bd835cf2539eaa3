"""The Transformer's layers (Vaswani et al., 2017), normalised before each block, and the
attention gate of Mino et al. (2020).

States are (tokens, width) throughout; see `layout`.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from anubad_nmt.config import Config
from anubad_nmt.network.dropout import Dropout
from anubad_nmt.network.hardware import linear
from anubad_nmt.network.packing import Heads, Layout


class Memory(NamedTuple):
    """What attention looks at."""

    keys: Tensor  # (sentences, heads, length, head width)
    values: Tensor  # (sentences, heads, length, head width)
    mask: Tensor  # added to the scores, (sentences, heads, queries, length) once broadcast


class Encoded(NamedTuple):
    """What one decoder layer reads from the encoders."""

    source: Memory
    context: Memory | None


# Given the keys and values of the newest target tokens, all that those tokens may look at.
History = Callable[[Tensor, Tensor], Memory]


class Linear(nn.Module):
    """A projection with no bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(outputs, inputs), gain=0.7))

    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight)


class LayerNorm(nn.LayerNorm):
    """Float32 weights for states in either precision. Only the CPU takes the two mixed."""

    def forward(self, input: Tensor) -> Tensor:
        if input.is_cpu:
            return super().forward(input)
        return super().forward(input.float()).to(input.dtype)


class Attention(nn.Module):
    """softmax(Q K' / sqrt(head width)) V, for each head."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (Linear(width, width) for _ in range(4))

    def keys_and_values(self, states: Tensor, heads: Heads) -> tuple[Tensor, Tensor]:
        return heads.split(self.key(states)), heads.split(self.value(states))

    def memory(self, states: Tensor, layout: Layout) -> Memory:
        return Memory(*self.keys_and_values(states, layout), layout.mask)

    def weights(self, states: Tensor, heads: Heads, memory: Memory) -> Tensor:
        """float32 (sentences, heads, queries, length)"""
        queries = heads.split(self.query(states))
        # Written out, because on short sentences torch's fused attention is slower on a CPU.
        scores = (queries @ memory.keys.mT).float()
        return torch.add(memory.mask, scores, alpha=queries.shape[-1] ** -0.5).softmax(-1)

    def forward(self, states: Tensor, heads: Heads, memory: Memory) -> Tensor:
        weights = self.weights(states, heads, memory).to(states.dtype)
        attended: Tensor = self.output(heads.merge(weights @ memory.values))
        return attended


class FeedForward(nn.Sequential):
    def __init__(self, config: Config) -> None:
        super().__init__(
            LayerNorm(config.width),
            Linear(config.width, config.feed_forward),
            nn.ReLU(inplace=True),
            Linear(config.feed_forward, config.width),
        )


class Gate(nn.Module):
    """Equations 1 and 2 of the paper, which join context c_r and source c_s:

        g = tanh(W_r c_r + W_s c_s) + b_g
        c = g * (W_t c_r) + (1 - g) * (W_u c_s)

    It starts with g = 1/2, W_t = 0 and W_u = 2I, so c = c_s: a sentence model that is given a
    gate translates as it did before.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w_r, self.w_s, self.w_t = (nn.Parameter(torch.zeros(width, width)) for _ in range(3))
        self.w_u = nn.Parameter(2 * torch.eye(width))
        self.b_g = nn.Parameter(torch.full((width,), 0.5))

    def forward(self, context: Tensor, source: Tensor) -> Tensor:
        gate = torch.tanh(linear(context, self.w_r) + linear(source, self.w_s))
        gate = gate + self.b_g.to(gate.dtype)
        return gate * linear(context, self.w_t) + (1 - gate) * linear(source, self.w_u)


class Encoder(nn.Module):
    def __init__(self, config: Config, layers: int, dropout: Dropout) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config, dropout) for _ in range(layers))
        self.norm = LayerNorm(config.width)

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        for layer in self.layers:
            states = layer(states, layout)
        normed: Tensor = self.norm(states)
        return normed


class EncoderLayer(nn.Module):
    def __init__(self, config: Config, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.self_norm = LayerNorm(config.width)
        self.self_attention = Attention(config.width)
        self.feed_forward = FeedForward(config)

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        normed = self.self_norm(states)
        memory = self.self_attention.memory(normed, layout)
        states = self.dropout.add(states, self.self_attention(normed, layout, memory))
        return self.dropout.add(states, self.feed_forward(states))


class DecoderLayer(nn.Module):
    """With `reads_context`, the same states query source and context in parallel."""

    def __init__(self, config: Config, dropout: Dropout, reads_context: bool) -> None:
        super().__init__()
        self.dropout = dropout
        self.reads_context = reads_context
        self.self_norm = LayerNorm(config.width)
        self.self_attention = Attention(config.width)
        self.source_norm = LayerNorm(config.width)
        self.source_attention = Attention(config.width)
        self.feed_forward = FeedForward(config)
        if reads_context:
            self.context_attention = Attention(config.width)
            self.gate = Gate(config.width)

    def look_back(self, states: Tensor, heads: Heads, history: History) -> Tensor:
        normed = self.self_norm(states)
        memory = history(*self.self_attention.keys_and_values(normed, heads))
        return self.dropout.add(states, self.self_attention(normed, heads, memory))

    def forward(self, states: Tensor, heads: Heads, history: History, encoded: Encoded) -> Tensor:
        states = self.look_back(states, heads, history)
        normed = self.source_norm(states)
        attended = self.source_attention(normed, heads, encoded.source)
        if encoded.context is not None:
            attended = self.gate(self.context_attention(normed, heads, encoded.context), attended)
        states = self.dropout.add(states, attended)
        return self.dropout.add(states, self.feed_forward(states))
