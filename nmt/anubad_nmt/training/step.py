"""One training step, and the state that the next step depends on.

Batches, sampled outputs and dropout masks are functions of the seed and the position in training.
So weights, optimiser and position are the whole state, and a restored updater repeats a run bit
for bit.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from anubad_nmt.data.context import Example
from anubad_nmt.data.corpus import EncodedCorpus, epoch_batches
from anubad_nmt.network.files import TensorFile, pack_network, save_network, sections
from anubad_nmt.network.hardware import choose_device, choose_precision
from anubad_nmt.network.loss import backpropagate, sample_outputs
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.settings import TrainingSettings
from anubad_nmt.training.optimizers import Optimizer

_WORD_DROPOUT_RAMP = 4  # epochs


@dataclass
class Position:
    """How far training has come. Its repr, class name included, seeds each step's random draws."""

    earlier_epochs: int = 0  # passes over this corpus by the network that this one started from
    epoch: int = 1
    batch: int = 0  # within the epoch
    step: int = 0


class Updater:
    """Updates a network from one batch at a time. `Trainer` decides the rate and when to stop."""

    def __init__(
        self,
        model: Transformer,
        corpus: EncodedCorpus,
        settings: TrainingSettings,
        earlier_epochs: int = 0,
    ) -> None:
        device = choose_device(settings.device)
        model.precision = choose_precision(settings.precision, device)
        self.model = model.to(device)
        self.corpus = corpus
        self.settings = settings
        self.position = Position(earlier_epochs)
        self._optimizer = Optimizer(model, settings)
        self._network: nn.Module = model
        self._rank, self._processes = 0, 1
        self._batches: list[list[Example]] = []

    @property
    def epochs_done(self) -> float:
        """The passes over the corpus so far, with the fraction of the present one."""
        return self.position.epoch - 1 + self.position.batch / len(self._epoch())

    def share_with(self, rank: int, processes: int) -> None:
        """From now on, take every nth batch and average gradients with the other processes."""
        self._network = DistributedDataParallel(self.model, broadcast_buffers=False)
        self._rank, self._processes = rank, processes

    def update(self, rate: float) -> tuple[Tensor, int]:
        """Learn from the next batch. Returns its summed loss and its number of target tokens."""
        position, batches = self.position, self._epoch()
        # The last step of an epoch wraps round, so that no process is left without a batch.
        examples = batches[(position.batch + self._rank) % len(batches)]
        seed = f"{self.settings.seed} {position} {self._rank}"
        rate_of_states = self._ramped(self.settings.dropout, self.settings.dropout_ramp)
        rate_of_words = self._ramped(self.settings.word_dropout, _WORD_DROPOUT_RAMP)
        self.model.dropout.reset(rate_of_states, seed, rate_of_words)
        prediction, labels = self._network(examples), self.model.labels(examples)
        others = self.settings.sampled_outputs if labels.is_cpu else 0
        random = np.random.default_rng(list(seed.encode()))
        sampled = sample_outputs(prediction, labels, others, random)
        loss = backpropagate(*sampled, self.settings.label_smoothing)
        self._optimizer.step(rate)

        position.step += 1
        position.batch += self._processes
        if position.batch >= len(batches):
            position.epoch, position.batch, self._batches = position.epoch + 1, 0, []
        return loss, len(labels)

    def state(self) -> TensorFile:
        """The weights, the optimiser and the position: all that resuming needs."""
        header, tensors = pack_network(self.model)
        header["position"] = asdict(self.position)
        return TensorFile(header, tensors | sections(optimizer=self._optimizer.state()))

    def restore(self, state: TensorFile) -> None:
        """Take up what `state` returned."""
        self.model.load_state_dict(state.section("network"))
        self._optimizer.restore(state.section("optimizer"))
        self.position, self._batches = Position(**state.header["position"]), []

    def save(self, folder: Path) -> None:
        """Write the network to `folder`."""
        save_network(self.model, folder)

    def _epoch(self) -> list[list[Example]]:
        if not self._batches:
            seed = self.settings.seed, self.position.earlier_epochs
            self._batches = epoch_batches(
                self.corpus, self.model.config, self.settings, self.position.epoch, seed
            )
        return self._batches

    def _ramped(self, rate: float, epochs: int) -> float:
        """This epoch's part of a dropout rate that is reached after so many epochs.

        Nothing can be overfitted before it is seen twice, so dropout grows with the epochs.
        """
        seen = self.position.earlier_epochs + self.position.epoch - 1
        return rate * (min(1, seen / epochs) if epochs else 1)
