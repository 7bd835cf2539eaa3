"""The learning rate, and when to stop. This module never imports torch.

A whole run has one schedule, from 0 to 1. The sentence model covers the first part of it and the
context model the rest, so the two together learn as one model would in the same time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from anubad_nmt.settings import TrainingSettings

_DECAY = 0.6  # the share of the linear schedule over which the rate falls to 0
_LONGEST_WARMUP = 0.1  # of a phase
# The paper's rule: multiply by 0.7 after 8 checkpoints without improvement.
_PLATEAU_FACTOR = 0.7
_PLATEAU_CHECKPOINTS = 8


@dataclass(frozen=True)
class Phase:
    """One network's part of the schedule, from `start` to `end`, which takes so many epochs."""

    start: float
    end: float
    epochs: float


@dataclass(frozen=True)
class TimeLimit:
    """The time in which a phase must be over, even if its epochs are not."""

    seconds: float | None = None
    # Later work that those seconds must cover, as the training tokens that would take as long.
    reserved_tokens: float = 0


def learning_rate(
    settings: TrainingSettings,
    phase: Phase,
    progress: float,
    step: int,
    dev_losses: Sequence[float],
) -> float:
    """The rate for a step, counted from 0, that comes `progress` of the way through the phase."""
    warmup = max((step + 1) / max(1, settings.warmup_steps), progress / _LONGEST_WARMUP)
    if settings.schedule == "plateau":
        stalls = checkpoints_since_best(dev_losses)
        plateaus = sum(stall > 0 and stall % _PLATEAU_CHECKPOINTS == 0 for stall in stalls)
        decay = _PLATEAU_FACTOR**plateaus
    else:
        decay = (1 - phase.start - progress * (phase.end - phase.start)) / _DECAY
    return settings.learning_rate * min(1, warmup) * min(1, decay)


def checkpoints_since_best(dev_losses: Sequence[float]) -> list[int]:
    """For each checkpoint, how many have passed since the lowest loss up to then."""
    best, stalls = 0, []
    for number, loss in enumerate(dev_losses):
        best = number if loss < dev_losses[best] else best
        stalls.append(number - best)
    return stalls
