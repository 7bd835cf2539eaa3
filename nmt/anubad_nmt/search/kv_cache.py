"""The KV cache: the decoder's keys and values during beam search. They are never reordered.

Each step appends one entry for each hypothesis of a sentence. A hypothesis attends to all its
sentence's entries through a mask that shows only its ancestors, so choosing the survivors
permutes that small mask and leaves the large cache alone.

The cache grows several steps at a time, and the mask hides its spare room. That saves copying, and
keeps the shapes of the products few: a CPU compiles a kernel for each.
"""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

from anubad_nmt.network.guide import NO_TOKEN, ORDERS, EncodedGuide
from anubad_nmt.network.layers import EncoderMemory, KeysAndValues
from anubad_nmt.network.packing import MASKED, round_up
from anubad_nmt.network.transformer import Encoded, Transformer

_GROWTH = 32  # entries


class KVCache:
    """Runs the decoder one token at a time, keeping the keys and values of earlier steps.

    It is also the `HeadSplitter` for states that have a row for each (sentence, hypothesis).
    """

    def __init__(self, model: Transformer, encoded: Encoded, sentences: int) -> None:
        config = model.config
        self._model, self._step, self._used = model, 0, 0
        real = torch.arange(sentences, device=model.device)  # the encoders add filler
        self._encoded = [_select(memories, real) for memories in encoded.layers]
        self.reader = encoded.guide and GuideReader(encoded.guide.select(real))
        shape = sentences, config.heads, 0, config.width // config.heads
        empty = torch.empty(shape, dtype=model.precision, device=model.device)
        # Each layer's keys and values, shaped as in `KeysAndValues`.
        self._entries = [(empty.mT, empty)] * len(encoded.layers)
        # The self-attention mask, (sentences, hypotheses, entries).
        self._ancestor_mask = torch.empty((sentences, 1, 0), device=model.device)
        self._entry_steps = torch.empty(0, dtype=torch.int64, device=model.device)

    def advance(self, tokens: Tensor) -> tuple[Tensor, Tensor | None]:
        """Read a token for each hypothesis.

        Returns the (sentences * hypotheses, width) states, and the pointer's scores if it has one.
        """
        hypotheses = tokens.shape[1]
        new = self._make_room(hypotheses)
        self._ancestor_mask[:, :, new] = MASKED * (1 - torch.eye(hypotheses, device=tokens.device))
        self._entry_steps[new] = self._step
        position = torch.tensor([self._step], device=tokens.device)
        self._step += 1
        states = self._model.embed(tokens.flatten(), position)
        mask = self._model.target_mask(self._ancestor_mask[:, None], position, self._entry_steps)
        histories = [partial(_append, *entries, new, mask) for entries in self._entries]
        encoded = self._model.seen_from(position, self._encoded)
        features = self.reader.advance(tokens, position) if self.reader else None
        states = self._model.decode(states, self, histories, encoded, features)
        if not self.reader:
            return states, None
        return states, self._model.pointer(states, self, self.reader.encoded, features)

    def follow(self, parents: Tensor) -> None:
        """Each hypothesis now continues the one that (sentences, beam) `parents` names."""
        self._ancestor_mask = select_parents(self._ancestor_mask, parents)
        if self.reader:
            self.reader.follow(parents)

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        self._entries = [
            (keys.index_select(0, sentences), values.index_select(0, sentences))
            for keys, values in self._entries
        ]
        self._ancestor_mask = self._ancestor_mask[sentences]
        self._encoded = [_select(memories, sentences) for memories in self._encoded]
        if self.reader:
            self.reader.keep(sentences)

    def split(self, states: Tensor) -> Tensor:
        """(sentences * hypotheses, width) -> (sentences, heads, hypotheses, head width)

        A sentence's hypotheses stand where its tokens do in training, and share its source.
        """
        sentences, hypotheses, _ = self._ancestor_mask.shape
        grid = states.view(sentences, hypotheses, self._model.config.heads, -1)
        return grid.transpose(1, 2).contiguous()

    def merge(self, grid: Tensor) -> Tensor:
        """The inverse of `split`."""
        return grid.transpose(1, 2).reshape(-1, self._model.config.width)

    def _make_room(self, count: int) -> slice:
        """The places of so many new entries."""
        self._used += count
        if more := round_up(self._used, _GROWTH) - len(self._entry_steps):
            self._entries = [
                (pad(keys, (0, more)), pad(values, (0, 0, 0, more)))
                for keys, values in self._entries
            ]
            self._ancestor_mask = pad(self._ancestor_mask, (0, more), value=MASKED)
            self._entry_steps = pad(self._entry_steps, (0, more))
        return slice(self._used - count, self._used)


class GuideReader:
    """What each hypothesis has written so far, as far as the guide's features depend on it."""

    def __init__(self, encoded: EncodedGuide) -> None:
        self.encoded, tokens = encoded, encoded.guide.tokens
        self._recent = tokens.new_full((len(tokens), 1, ORDERS), NO_TOKEN)
        self._written = torch.zeros_like(encoded.guide.occurrence)

    def advance(self, tokens: Tensor, step: Tensor) -> Tensor:
        """Read (sentences, hypotheses) tokens, and return the features for the next ones."""
        guide, tokens = self.encoded.guide, tokens[:, :, None]
        self._recent = torch.cat([tokens, self._recent[:, :, :-1]], 2)
        self._written = self._written + (tokens == guide.tokens)
        return guide.features(self._recent.mT, self._written, step)

    def follow(self, parents: Tensor) -> None:
        """As `KVCache.follow`."""
        self._recent = select_parents(self._recent, parents)
        self._written = select_parents(self._written, parents)

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        self.encoded = self.encoded.select(sentences)
        self._recent, self._written = self._recent[sentences], self._written[sentences]


def select_parents(values: Tensor, parents: Tensor) -> Tensor:
    """The rows of (sentences, beam, n) `values` that (sentences, beam) `parents` names."""
    return values.gather(1, parents[:, :, None].expand(-1, -1, values.shape[2]))


def _append(
    all_keys: Tensor, all_values: Tensor, new: slice, mask: Tensor, keys: Tensor, values: Tensor
) -> KeysAndValues:
    all_keys[:, :, :, new], all_values[:, :, new] = keys, values
    return KeysAndValues(all_keys, all_values, mask)


def _select(encoded: EncoderMemory, sentences: Tensor) -> EncoderMemory:
    def select(memory: KeysAndValues) -> KeysAndValues:
        return KeysAndValues(*(tensor.index_select(0, sentences) for tensor in memory))

    source, context, positions = encoded
    return EncoderMemory(select(source), context and select(context), positions[sentences])
