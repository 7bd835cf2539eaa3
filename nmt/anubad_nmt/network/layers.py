"""The Transformer's layers (Vaswani et al., 2017), normalised before each block, and the
attention gate of Mino et al. (2020).

States are (tokens, width) throughout; see `packing`. The attributes' names are the tensor names
of stored networks, so they cannot change.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from anubad_nmt.config import NetworkConfig
from anubad_nmt.network.dropout import Dropout
from anubad_nmt.network.guide import FeatureBias
from anubad_nmt.network.hardware import linear
from anubad_nmt.network.packing import HeadSplitter, PackedBatch
from anubad_nmt.network.position_bias import IN_ENCODER
from anubad_nmt.network.quantization import QuantizedMatrix


class KeysAndValues(NamedTuple):
    """What an attention block attends to, already projected and split into heads."""

    # (sentences, heads, head width, length). MKL multiplies small matrices several times faster
    # when neither is a transposed view, which repays the copy.
    keys: Tensor
    values: Tensor  # (sentences, heads, length, head width)
    mask: Tensor  # added to the scores, (sentences, heads, queries, length) once broadcast


class EncoderMemory(NamedTuple):
    """What one decoder layer reads from the encoders."""

    source: KeysAndValues
    context: KeysAndValues | None
    positions: Tensor  # (sentences, length) of the source


# From the keys and values of the newest target tokens to all that those tokens may attend to.
# Training adds only the causal mask; search adds the earlier steps from its KV cache.
TargetHistory = Callable[[Tensor, Tensor], KeysAndValues]


class Linear(nn.Module):
    """A projection with no bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(outputs, inputs), gain=0.7))
        self.quantized: QuantizedMatrix | None = None  # takes the weight's place in searching

    def forward(self, states: Tensor) -> Tensor:
        return self.quantized.linear(states) if self.quantized else linear(states, self.weight)


class LayerNorm(nn.LayerNorm):
    """Layer normalisation with float32 weights, for states in either precision.

    Only the CPU takes the two types mixed.
    """

    def forward(self, input: Tensor) -> Tensor:
        if input.is_cpu:
            return super().forward(input)
        return super().forward(input.float()).to(input.dtype)


class PositionalEncoding(nn.Module):
    """The sinusoidal encoding of positions: sin(position * f), then cos, for width / 2 frequencies.

    It is computed and not looked up, because a concatenated context has negative positions.
    """

    frequencies: Tensor  # float32 (width / 2,) falling from 1 towards 1 / 10,000

    def __init__(self, width: int) -> None:
        super().__init__()
        frequencies = 10_000 ** -(torch.arange(0, width, 2) / width)
        self.register_buffer("frequencies", frequencies, persistent=False)

    def forward(self, positions: Tensor) -> Tensor:
        """(tokens,) -> (tokens, width)"""
        angles = positions[:, None] * self.frequencies
        return torch.cat([angles.sin(), angles.cos()], 1)


class MultiHeadAttention(nn.Module):
    """Multi-head scaled dot-product attention: softmax(Q K' / sqrt(head width)) V in each head.

    Keys and values are projected apart from the queries, so that search can cache them.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (Linear(width, width) for _ in range(4))

    def keys_and_values(self, states: Tensor, splitter: HeadSplitter) -> tuple[Tensor, Tensor]:
        """(tokens, width) -> the keys and the values, shaped as in `KeysAndValues`"""
        keys = splitter.split(self.key(states)).mT.contiguous()
        return keys, splitter.split(self.value(states))

    def memory(self, states: Tensor, batch: PackedBatch) -> KeysAndValues:
        """The keys and values of a batch's states, with its padding mask."""
        return KeysAndValues(*self.keys_and_values(states, batch), batch.mask)

    def weights(self, states: Tensor, splitter: HeadSplitter, memory: KeysAndValues) -> Tensor:
        """The attention weights, float32 (sentences, heads, queries, length)."""
        queries = splitter.split(self.query(states))  # (sentences, heads, queries, head width)
        # Written out, because on short sentences torch's fused attention is slower on a CPU.
        scores = (queries @ memory.keys).float()
        return torch.add(memory.mask, scores, alpha=queries.shape[-1] ** -0.5).softmax(-1)

    def forward(self, states: Tensor, splitter: HeadSplitter, memory: KeysAndValues) -> Tensor:
        weights = self.weights(states, splitter, memory).to(states.dtype)
        attended: Tensor = self.output(splitter.merge(weights @ memory.values))
        return attended


class FeedForward(nn.Sequential):
    """The position-wise feed-forward block, with its layer normalisation."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(
            LayerNorm(config.width),
            Linear(config.width, config.feed_forward),
            nn.ReLU(inplace=True),
            Linear(config.feed_forward, config.width),
        )


class ContextGate(nn.Module):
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


class TransformerEncoder(nn.Module):
    """A stack of encoder layers, for the source or for the context."""

    def __init__(self, config: NetworkConfig, layers: int, dropout: Dropout) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config, dropout) for _ in range(layers))
        self.norm = LayerNorm(config.width)
        self._config = config

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        mask = batch.mask
        if self._config.position_bias:
            mask = IN_ENCODER.add_to(mask, batch.columns, batch.columns, self._config.heads)
        for layer in self.layers:
            states = layer(states, batch, mask)
        normed: Tensor = self.norm(states)
        return normed


class EncoderLayer(nn.Module):
    """Self-attention, then the feed-forward block, each with a residual connection."""

    def __init__(self, config: NetworkConfig, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.self_norm = LayerNorm(config.width)
        self.self_attention = MultiHeadAttention(config.width)
        self.feed_forward = FeedForward(config)

    def forward(self, states: Tensor, batch: PackedBatch, mask: Tensor) -> Tensor:
        normed = self.self_norm(states)
        memory = KeysAndValues(*self.self_attention.keys_and_values(normed, batch), mask)
        states = self.dropout.add(states, self.self_attention(normed, batch, memory))
        return self.dropout.add(states, self.feed_forward(states))


class DecoderLayer(nn.Module):
    """Masked self-attention, cross-attention to the source, then the feed-forward block.

    With `reads_context`, the same states query source and context in parallel. The paper's gate
    joins the two. The pointer architecture adds them, and so uses its guide from the first step.
    """

    def __init__(self, config: NetworkConfig, dropout: Dropout, reads_context: bool) -> None:
        super().__init__()
        self.dropout = dropout
        self.reads_context = reads_context
        self.self_norm = LayerNorm(config.width)
        self.self_attention = MultiHeadAttention(config.width)
        self.source_norm = LayerNorm(config.width)
        self.source_attention = MultiHeadAttention(config.width)
        self.feed_forward = FeedForward(config)
        if reads_context:
            self.context_attention = MultiHeadAttention(config.width)
            if config.has_pointer:
                self.feature_bias = FeatureBias(config.heads)
            else:
                self.gate = ContextGate(config.width)

    def attend_to_target(
        self, states: Tensor, splitter: HeadSplitter, history: TargetHistory
    ) -> Tensor:
        """The self-attention block: each target token attends to itself and those before it."""
        normed = self.self_norm(states)
        memory = history(*self.self_attention.keys_and_values(normed, splitter))
        return self.dropout.add(states, self.self_attention(normed, splitter, memory))

    def forward(
        self,
        states: Tensor,
        splitter: HeadSplitter,
        history: TargetHistory,
        encoded: EncoderMemory,
        features: Tensor | None = None,
    ) -> Tensor:
        """`features` are the guide's, if there is one."""
        states = self.attend_to_target(states, splitter, history)
        normed = self.source_norm(states)
        attended = self.source_attention(normed, splitter, encoded.source)
        if (context := encoded.context) and features is not None:
            context = context._replace(mask=context.mask + self.feature_bias(features))
            attended = attended + self.context_attention(normed, splitter, context)
        elif context:
            attended = self.gate(self.context_attention(normed, splitter, context), attended)
        states = self.dropout.add(states, attended)
        return self.dropout.add(states, self.feed_forward(states))
