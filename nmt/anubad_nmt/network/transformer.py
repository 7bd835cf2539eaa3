"""One Transformer for every system in the paper, and for the pointer architecture.

Source, context and target share one embedding, which is also the output layer. That layer covers
only `outputs`, the subwords that the target side of the corpus uses: with two scripts, half of a
joint vocabulary can never be a right answer.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import START, UNKNOWN, Ids
from anubad_nmt.network.dropout import Dropout
from anubad_nmt.network.guide import EncodedGuide, Guide, Pointer
from anubad_nmt.network.hardware import keep_freed_memory, linear
from anubad_nmt.network.layers import (
    DecoderLayer,
    EncoderMemory,
    KeysAndValues,
    LayerNorm,
    Linear,
    PositionalEncoding,
    TargetHistory,
    TransformerEncoder,
)
from anubad_nmt.network.lexical_prior import LexicalPrior
from anubad_nmt.network.packing import HeadSplitter, PackedBatch
from anubad_nmt.network.position_bias import IN_DECODER, TO_SOURCE
from anubad_nmt.network.quantization import QuantizedMatrix

_START: Ids = np.array([START], np.int32)
_SELDOM = -10.0  # added to every copy score


class Encoded(NamedTuple):
    """What the decoder reads of a batch's sources and contexts."""

    layers: list[EncoderMemory]
    guide: EncodedGuide | None


class Copies(NamedTuple):
    """The pointer's part of a prediction. Both are (tokens, guide length)."""

    scores: Tensor  # float32
    is_right: Tensor  # whether the guide has the target token there


class Prediction(NamedTuple):
    """The result of teacher forcing. `loss` makes the logits from it, a few rows at a time."""

    states: Tensor  # (rows, width): a row that predicts each target token, and then filler rows
    sentence_of: Tensor  # (rows,)
    layer: Tensor  # (outputs, width)
    bias: Tensor  # (sentences, outputs)
    copies: Copies | None = None

    def logits(self, rows: slice = slice(None)) -> Tensor:
        """(rows, outputs)"""
        return linear(self.states[rows], self.layer).add_(self.bias[self.sentence_of[rows]])


class Transformer(nn.Module):
    """An encoder-decoder Transformer, with a context encoder if its configuration asks for one."""

    outputs: Tensor  # int64 (outputs,) sorted subword ids, beginning with the symbols

    def __init__(self, config: NetworkConfig, outputs: Tensor) -> None:
        super().__init__()
        keep_freed_memory()
        self.config = config
        self.precision = torch.float32
        self.dropout = Dropout()
        self.embedding = nn.Parameter(
            torch.randn(config.vocabulary, config.width) * config.width**-0.5
        )
        self.encoder = TransformerEncoder(config, config.encoder_layers, self.dropout)
        context_layers = config.context_layers if config.has_context_encoder else 0
        if context_layers:
            self.context_encoder = TransformerEncoder(config, context_layers, self.dropout)
        if config.has_pointer:
            self.pointer = Pointer(config.width)
            context_layers = config.decoder_layers
        self.decoder = nn.ModuleList(
            DecoderLayer(config, self.dropout, reads_context=from_top <= context_layers)
            for from_top in range(config.decoder_layers, 0, -1)
        )
        self.decoder_norm = LayerNorm(config.width)
        if config.lexical_prior:
            self.lexical_prior = LexicalPrior(config.vocabulary)
        self.register_buffer("outputs", outputs)
        self.positional_encoding = PositionalEncoding(config.width)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.embedding.device

    def forward(self, examples: Sequence[Example]) -> Prediction:
        """Teacher forcing: predict every target token from the true ones before it."""
        target, (memories, guide) = self.shifted_targets(examples), self.encode(examples)
        features = guide.guide.features_of(target) if guide else None
        states = self.embed(target.tokens, target.positions)
        histories = [self.history(target.causal_mask(), target.columns)] * len(self.decoder)
        memories = self.seen_from(target.columns, memories)
        states = self.decode(states, target, histories, memories, features)
        copies = None
        if guide:
            scores = self.pointer(states, target, guide, features).flatten(0, 1)
            offered = guide.guide.tokens[target.places // target.length, 0]
            is_right = offered == self._targets(examples)[:, None]
            copies = Copies(scores.index_select(0, target.places), is_right)
        bias = self.output_bias(examples, self.outputs)
        return Prediction(states, target.sentence_of, self.output_layer(), bias, copies)

    def shifted_targets(self, examples: Sequence[Example]) -> PackedBatch:
        """What the decoder reads: START, then each target token but the last."""
        shifted = [np.concatenate([_START, example.target[:-1]]) for example in examples]
        return PackedBatch(shifted, self.config.heads, self.device)

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        """(tokens,) -> (tokens, width): scaled embeddings plus the positional encoding."""
        words = self.dropout.words(nn.functional.embedding(tokens, self.embedding))
        return self._positioned(words, positions)

    def _positioned(self, words: Tensor, positions: Tensor) -> Tensor:
        states = self.positional_encoding(positions).add(words, alpha=self.config.width**0.5)
        return self.dropout(states.to(self.precision))

    def encode(self, examples: Sequence[Example]) -> Encoded:
        """Run the encoders, and project their states for each decoder layer."""
        sources, first_positions, contexts, _, draft_starts = zip(*examples, strict=True)
        source = PackedBatch(sources, self.config.heads, self.device, first_positions)
        source_states = self.encoder(self.embed(source.tokens, source.positions), source)
        guide = None
        if self.config.has_context_encoder:
            # A draft stands at the positions of the output, and its context before them.
            before = [-start for start in draft_starts]
            context = PackedBatch(contexts, self.config.heads, self.device, before)
            words = nn.functional.embedding(context.tokens, self.embedding)
            embedded = self._positioned(words, context.positions)
            context_states = self.context_encoder(embedded, context)
        if self.config.has_pointer:
            keys = self.pointer.keys(words.to(self.precision), context_states, context)
            guide = EncodedGuide(Guide.of(examples, context), keys, context.mask[:, 0])
        layers = [
            EncoderMemory(
                layer.source_attention.memory(source_states, source),
                layer.context_attention.memory(context_states, context)
                if layer.reads_context
                else None,
                source.as_grid(source.positions),
            )
            for layer in self.decoder_layers()
        ]
        return Encoded(layers, guide)

    def target_mask(self, mask: Tensor, steps: Tensor, earlier_steps: Tensor) -> Tensor:
        """The decoder's self-attention mask with its position bias, if it has one."""
        if not self.config.position_bias:
            return mask
        return IN_DECODER.add_to(mask, steps, earlier_steps, self.config.heads)

    def history(self, mask: Tensor, steps: Tensor) -> TargetHistory:
        """The history under teacher forcing, in which all the steps are read at once."""
        return partial(KeysAndValues, mask=self.target_mask(mask, steps, steps))

    def seen_from(self, steps: Tensor, encoded: list[EncoderMemory]) -> list[EncoderMemory]:
        """What the decoder reads at these steps: the source is biased towards their diagonal."""
        if not self.config.position_bias:
            return encoded
        source, _, positions = encoded[0]
        diagonal = steps / self.config.length_ratio
        mask = TO_SOURCE.add_to(source.mask, diagonal, positions, self.config.heads)
        return [one._replace(source=one.source._replace(mask=mask)) for one in encoded]

    def decode(
        self,
        states: Tensor,
        splitter: HeadSplitter,
        histories: Sequence[TargetHistory],
        encoded: Sequence[EncoderMemory],
        features: Tensor | None = None,
    ) -> Tensor:
        """Run the decoder's layers on (tokens, width) embeddings of the target."""
        for layer, history, memories in zip(self.decoder, histories, encoded, strict=True):
            states = layer(states, splitter, history, memories, features)
        normed: Tensor = self.decoder_norm(states)
        return normed

    def decoder_layers(self) -> Iterator[DecoderLayer]:
        """`self.decoder` with its type, which `nn.ModuleList` does not keep."""
        return cast(Iterator[DecoderLayer], iter(self.decoder))

    def output_layer(self) -> Tensor:
        """(outputs, width): the rows of the tied embedding that can be written."""
        return self.embedding.index_select(0, self.outputs).to(self.precision)

    def output_bias(self, examples: Sequence[Example], subwords: Tensor) -> Tensor:
        """(sentences, columns): the lexical prior of these subwords, or zeros if there is none."""
        if not self.config.lexical_prior:
            return self.embedding.new_zeros(len(examples), subwords.shape[-1], dtype=self.precision)
        prior: Tensor = self.lexical_prior([example.source for example in examples], subwords)
        return prior.to(self.precision)

    def labels(self, examples: Sequence[Example]) -> Tensor:
        """Each target token's row in the output layer, or UNKNOWN's if it has none."""
        rows = torch.full((self.config.vocabulary,), UNKNOWN, device=self.device)
        rows[self.outputs] = torch.arange(len(self.outputs), device=self.device)
        return rows[self._targets(examples)]

    def _targets(self, examples: Sequence[Example]) -> Tensor:
        tokens = np.concatenate([example.target for example in examples])
        return torch.from_numpy(tokens).to(self.device)

    def frozen(self, precision: torch.dtype) -> "Transformer":
        """A copy for searching, whose matrices are rounded once and not at every use.

        With int8, the layers' projections are in that type, and all else is in float32.
        """
        copy = deepcopy(self).requires_grad_(False)
        if precision == torch.int8:
            for layer in copy.modules():
                if isinstance(layer, Linear):
                    layer.quantized = QuantizedMatrix.of(layer.weight)
            precision = torch.float32
        copy.precision = precision
        for parameter in copy.parameters():
            if parameter.ndim == 2 and parameter is not copy.embedding:
                parameter.data = parameter.data.to(precision)
        return copy

    def start_from(self, other: "Transformer") -> None:
        """A warm start: take every weight that `other` has.

        A new context encoder or context attention copies its counterpart for the source. A new
        pointer, like a new gate, begins by changing nothing, unless there are drafts to copy.
        """
        weights = dict(other.named_parameters())
        with torch.no_grad():
            for name, parameter in self.named_parameters():
                counterpart = name.replace("context_encoder", "encoder").replace(
                    "context_", "source_"
                )
                if name in weights or counterpart in weights:
                    parameter.copy_(weights[name if name in weights else counterpart])
            if self.config.lexical_prior:
                self.lexical_prior.load_state_dict(other.lexical_prior.state_dict())
            if self.config.has_pointer and not other.config.has_pointer:
                for layer in self.decoder_layers():
                    layer.context_attention.output.weight.zero_()
                if not self.config.reads_draft:
                    self.pointer.bias[-1] = _SELDOM
