"""Running a network of transformers on examples: its loss, and its own translations."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from anubad_nmt.pretrained.subwords import Codec, Pieces
from anubad_nmt.pretrained.tuning.examples import Example

_IGNORED = -100  # a label that `cross_entropy` skips
_ROWS = 32  # of logits at a time in float32; the system would map a larger block anew at each step


class Runner:
    """Turns examples into tensors, and passes them through the network."""

    def __init__(
        self, network: Any, codec: Codec, vocabulary: Sequence[str], precision: torch.dtype
    ) -> None:
        self._network, self._codec, self._precision = network, codec, precision
        self._vocabulary = vocabulary
        # Rounded in place, since autocast would round every frozen matrix again at every step.
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.weight = torch.nn.Parameter(layer.weight.to(precision), requires_grad=False)
        self._ids = {piece: number for number, piece in enumerate(vocabulary)}
        self._end = self._ids[codec.prompt.end]
        self._start = network.config.decoder_start_token_id
        # In place of the model's own, which may ask for a beam or force symbols.
        network.generation_config = transformers.GenerationConfig(
            decoder_start_token_id=self._start, eos_token_id=self._end, pad_token_id=self._end
        )

    def loss(self, batch: Sequence[Example]) -> tuple[Tensor, int]:
        """The summed cross-entropy of a batch, and the number of subwords that it is over."""
        codec = self._codec
        if batch[0].is_predicted:
            contexts = self._translate([example.previous_source for example in batch])
        else:
            contexts = [example.previous_target for example in batch]
        inputs, labels = [], []
        for example, context in zip(batch, contexts, strict=True):
            prefix = codec.decoder_prefix(context)
            written = self._encode(prefix + example.target)
            given = len(prefix if example.is_predicted else codec.prompt.target_prefix)
            inputs.append([self._start, *written])
            labels.append([*[_IGNORED] * given, *written[given:], self._end])
        sources = [codec.encoder_input(one.source, one.previous_source) for one in batch]
        with self._autocast():
            logits = self._network(
                **self._encoder_inputs(sources),
                decoder_input_ids=self._pad(inputs, self._end),
                use_cache=False,
            ).logits
        wanted = self._pad(labels, _IGNORED).flatten()
        parts = zip(logits.flatten(0, 1).split(_ROWS), torch.split(wanted, _ROWS), strict=True)
        totals = [cross_entropy(rows.float(), right, reduction="sum") for rows, right in parts]
        return torch.stack(totals).sum(), int((wanted != _IGNORED).sum())

    def _translate(self, sources: Sequence[Pieces]) -> list[Pieces]:
        """Greedy translations by the network as it is now."""
        start = [self._start, *self._encode(self._codec.prompt.target_prefix)]
        with self._autocast():
            written = self._network.generate(
                **self._encoder_inputs([self._codec.encoder_input(one, []) for one in sources]),
                decoder_input_ids=self._pad([start] * len(sources), self._end),
                max_new_tokens=min(self._codec.longest_context, 2 * max(map(len, sources)) + 4),
            )
        rows = written[:, len(start) :].tolist()
        return [[self._vocabulary[number] for number in row if number != self._end] for row in rows]

    def _encoder_inputs(self, sources: Sequence[Pieces]) -> dict[str, Tensor]:
        return {
            "input_ids": self._pad(list(map(self._encode, sources)), self._end),
            "attention_mask": self._pad([[1] * len(source) for source in sources], 0),
        }

    def _encode(self, pieces: Pieces) -> list[int]:
        return [self._ids[piece] for piece in pieces if piece in self._ids]

    def _pad(self, rows: Sequence[Sequence[int]], value: int) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value).to(self._network.device)

    def _autocast(self) -> torch.autocast:
        is_reduced = self._precision != torch.float32
        return torch.autocast(self._network.device.type, torch.bfloat16, enabled=is_reduced)
