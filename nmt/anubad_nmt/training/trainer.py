"""The training loop: it keeps to its phase, validates, stops early, and can be killed at any time.

The state file is replaced whole at each checkpoint and twice a minute. A checkpoint's weights are
written before the state that names them and deleted after the state that no longer does.
"""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn

from anubad_corpora.core.progress import bar, say
from anubad_nmt.network.files import TensorFile
from anubad_nmt.settings import TrainingSettings
from anubad_nmt.training import distributed
from anubad_nmt.training.checkpoints import Checkpoint, Checkpoints
from anubad_nmt.training.schedule import Phase, TimeLimit, checkpoints_since_best, learning_rate
from anubad_nmt.training.step import Position

_STATE = "state.safetensors"
_SAVE_SECONDS = 30
_CHECKPOINTS = 20  # in a whole schedule, unless checkpoint_steps is set
# A large network validates slowly. A checkpoint is skipped until training has gone on for so many
# times what the last one took.
_CHECKPOINT_SPACING = 15


class Learner(Protocol):
    """A network with its optimiser and its corpus, such as `step.Updater`."""

    settings: TrainingSettings
    position: Position

    @property
    def model(self) -> nn.Module:
        """The network. A checkpoint holds those of its parameters that require a gradient."""
        ...

    @property
    def epochs_done(self) -> float:
        """The passes over the corpus so far, with the fraction of the present one."""
        ...

    def update(self, rate: float) -> tuple[Tensor, int]:
        """Learn from the next batch. Returns its summed loss and its number of target tokens."""
        ...

    def state(self) -> TensorFile:
        """All that resuming needs."""
        ...

    def restore(self, state: TensorFile) -> None:
        """Take up what `state` returned."""
        ...

    def save(self, folder: Path) -> None:
        """Write what training has produced."""
        ...


@dataclass
class _TrainingRecord:
    """What a resumed run must know besides the updater's state."""

    allowed_seconds: float | None
    seconds: float = 0.0
    checkpoint_seconds: float = 0.0  # what the last checkpoint took
    progress: float = 0.0  # from 0 to 1 over the phase
    tokens: int = 0
    recent_loss: float = 0.0  # summed since the last checkpoint
    recent_tokens: int = 0
    curve: list[Checkpoint] = field(default_factory=list)


class Trainer:
    """Trains an updater's network for one phase, and leaves it in `folder`."""

    def __init__(
        self,
        updater: Learner,
        dev_loss: Callable[[], float],
        phase: Phase,
        limit: TimeLimit,
        folder: Path,
    ) -> None:
        self._updater, self._settings = updater, updater.settings
        self._phase, self._limit, self._folder = phase, limit, folder
        self._checkpoints = Checkpoints(updater.model, dev_loss, updater.settings.average, folder)
        self._record = _TrainingRecord(limit.seconds)
        self._started = self._saved = time.monotonic()

    def run(self, description: str, on_start: Callable[[], None] | None = None) -> dict[str, Any]:
        """Train, or resume, until the phase is over. Returns a summary with the learning curve.

        `on_start` is called just before the first step, when any saved state has been restored.
        """
        if (self._folder / _STATE).exists():
            self._resume()
        else:
            # The starting point competes too, so a warm start cannot end worse on dev.
            self._checkpoint()
        if on_start:
            on_start()
        with bar(100, description, "%") as shown:
            while self._record.progress < 1 and not self._stalled():
                checkpoints = len(self._record.curve)
                self._step()
                if shown.disable and len(self._record.curve) > checkpoints:  # a log gets no bar
                    say(f"{description}: {self._status()}, {self._time_left()} left")
                shown.set_postfix_str(self._status(), refresh=False)
                shown.update(int(100 * self._record.progress) - shown.n)
        distributed.end()
        if self._record.progress < 1:
            say(f"Stopped early: no gain on dev in {self._settings.patience} checkpoints.")
        return self._finish()

    def _step(self) -> None:
        record, updater = self._record, self._updater
        before, step = record.progress, updater.position.step
        rate = learning_rate(self._settings, self._phase, before, step, self._dev_losses())
        distributed.announce(rate)
        loss, tokens = updater.update(rate)
        record.tokens += tokens * distributed.processes()
        record.recent_loss += float(loss)
        record.recent_tokens += tokens
        record.progress = max(before, self._progress())
        if self._checkpoint_is_due(before):
            self._checkpoint()
        elif time.monotonic() - self._saved > _SAVE_SECONDS:
            self._save()

    def _progress(self) -> float:
        progress = self._updater.epochs_done / self._phase.epochs
        if (allowed := self._record.allowed_seconds) is not None:
            seconds = self._seconds()
            # The last checkpoint and the averages after it need time too.
            reserve = self._settings.average * self._record.checkpoint_seconds
            reserve += self._limit.reserved_tokens * seconds / self._record.tokens
            progress = max(progress, seconds / max(allowed - reserve, allowed / 2, 1e-9))
        return min(1.0, progress)

    def _checkpoint_is_due(self, progress_before: float) -> bool:
        if self._record.progress == 1:
            return True
        if self._settings.checkpoint_steps:
            return self._updater.position.step % self._settings.checkpoint_steps == 0
        last, took = self._record.curve[-1], self._record.checkpoint_seconds
        is_timed = self._record.allowed_seconds is not None  # or else a run must be repeatable
        if is_timed and self._seconds() - last.seconds < _CHECKPOINT_SPACING * took:
            return False
        count = round(_CHECKPOINTS * (self._phase.end - self._phase.start))
        return int(count * self._record.progress) > int(count * progress_before)

    def _checkpoint(self) -> None:
        record, step, began = self._record, self._updater.position.step, time.monotonic()
        train_loss = record.recent_loss / record.recent_tokens if step else None
        epochs, dev_loss = self._updater.epochs_done, self._checkpoints.dev_loss()
        record.curve.append(Checkpoint(step, epochs, self._seconds(), train_loss, dev_loss))
        record.recent_loss, record.recent_tokens = 0.0, 0
        self._checkpoints.save(step)
        record.checkpoint_seconds = time.monotonic() - began
        self._save()
        self._checkpoints.prune(record.curve)

    def _save(self) -> None:
        self._record.seconds = self._seconds()
        header, tensors = self._updater.state()
        TensorFile(header | {"record": asdict(self._record)}, tensors).write(self._folder / _STATE)
        self._saved = time.monotonic()

    def _resume(self) -> None:
        state = TensorFile.read(self._folder / _STATE)
        self._updater.restore(state)
        self._record = _TrainingRecord(**state.header["record"])
        self._record.curve = [Checkpoint(*point) for point in self._record.curve]
        self._started -= self._record.seconds
        say(f"Resuming at step {self._updater.position.step}.")

    def _finish(self) -> dict[str, Any]:
        averaged, dev_loss = self._checkpoints.load_best_average(self._record.curve)
        self._updater.save(self._folder)
        (self._folder / _STATE).unlink()
        self._checkpoints.prune([])
        return {
            "parameters": sum(weight.numel() for weight in self._updater.model.parameters()),
            "steps": self._updater.position.step,
            "epochs": self._updater.epochs_done,
            "tokens": self._record.tokens,
            "training_seconds": self._seconds(),
            "averaged": averaged,
            "dev_loss": dev_loss,
            "curve": [checkpoint._asdict() for checkpoint in self._record.curve],
        }

    def _stalled(self) -> bool:
        return checkpoints_since_best(self._dev_losses())[-1] >= self._settings.patience

    def _dev_losses(self) -> list[float]:
        return [checkpoint.dev_loss for checkpoint in self._record.curve]

    def _status(self) -> str:
        perplexity = math.exp(min(self._record.curve[-1].dev_loss, 20))
        return f"epoch {self._updater.epochs_done:.1f}, dev perplexity {perplexity:.1f}"

    def _time_left(self) -> timedelta:
        return timedelta(seconds=round(self._seconds() * (1 / self._record.progress - 1)))

    def _seconds(self) -> float:
        return time.monotonic() - self._started
