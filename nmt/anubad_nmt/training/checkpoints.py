"""Validation, the best few checkpoints, and their average."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.data.corpus import EncodedCorpus, sorted_batches
from anubad_nmt.network.files import TensorFile, sections
from anubad_nmt.network.loss import log_probabilities
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.settings import TrainingSettings

_BATCH_TOKENS = 2000


class Checkpoint(NamedTuple):
    """A point on the learning curve. Losses are nats for each target subword, unsmoothed."""

    step: int
    epochs: float
    seconds: float
    train_loss: float | None  # since the checkpoint before
    dev_loss: float


class DevLoss:
    """A network's cross-entropy on a sample of the dev set, in nats for each target subword."""

    def __init__(self, model: Transformer, dev: EncodedCorpus, settings: TrainingSettings) -> None:
        self._model = model
        # Translation never has the reference, so validation uses predictions where it can.
        use_reference = np.full(len(dev), not settings.needs_predictions)
        examples = dev.examples(model.config, use_reference, {})
        examples = examples[:: math.ceil(len(examples) / settings.dev_sentences)]
        batches = sorted_batches(examples, _BATCH_TOKENS)
        self._batches = [[examples[number] for number in batch] for batch in batches]

    def __call__(self) -> float:
        tokens = torch.cat([log_probabilities(self._model, batch) for batch in self._batches])
        return -float(tokens.mean())


class Checkpoints:
    """Keeps the trained weights of the `kept` best checkpoints in a folder."""

    def __init__(
        self, model: nn.Module, dev_loss: Callable[[], float], kept: int, folder: Path
    ) -> None:
        self._dev_loss, self._folder, self._kept = dev_loss, folder, kept
        self._weights = {name: w for name, w in model.named_parameters() if w.requires_grad}

    def dev_loss(self) -> float:
        """The loss on the dev set with the present weights."""
        loss = self._dev_loss()
        if not math.isfinite(loss):
            raise AnubadError("Training diverged. Try a lower learning_rate.")
        return loss

    def save(self, step: int) -> None:
        """Write the present weights as the checkpoint of `step`."""
        TensorFile({}, sections(network=self._weights)).write(self._path(step))

    def prune(self, curve: Sequence[Checkpoint]) -> None:
        """Delete the weights of every checkpoint but the best few of `curve`."""
        wanted = {self._path(checkpoint.step) for checkpoint in self._best(curve)}
        for path in set(self._folder.glob("checkpoint-*")) - wanted:
            path.unlink()

    def load_best_average(self, curve: Sequence[Checkpoint]) -> tuple[int, float]:
        """Give the model the mean of its n best checkpoints, for the n that does best on dev.

        Returns n and that loss.
        """
        best = self._best(curve)
        weights = [TensorFile.read(self._path(point.step)).section("network") for point in best]

        def load_mean(count: int) -> None:
            with torch.no_grad():
                for name, parameter in self._weights.items():
                    parameter.copy_(torch.stack([one[name] for one in weights[:count]]).mean(0))

        losses = {1: best[0].dev_loss}
        for count in range(2, len(best) + 1):
            load_mean(count)
            losses[count] = self.dev_loss()
        count = min(losses, key=losses.__getitem__)
        load_mean(count)
        return count, losses[count]

    def _best(self, curve: Sequence[Checkpoint]) -> list[Checkpoint]:
        return sorted(curve, key=lambda checkpoint: checkpoint.dev_loss)[: self._kept]

    def _path(self, step: int) -> Path:
        return self._folder / f"checkpoint-{step}.safetensors"
