"""Everything that a user may choose about a pretrained model. This module never imports torch."""

from dataclasses import dataclass

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.settings import HardwareSettings, NeuralSettings

_CONTEXTS = ("auto", "always", "none")
_POSITIVE = ("rank", "epochs", "batch_tokens", "learning_rate", "dev_sentences", "beam")


@dataclass(frozen=True)
class TuningSettings(HardwareSettings):
    """All that fine-tuning reads. A change to any of them runs it again."""

    context: str = "auto"
    k: float = 2.0  # of the sampling schedule, `data.context.reference_rate`
    rank: int = 32  # of the adapters
    epochs: float = 3.0
    batch_tokens: int = 400
    learning_rate: float = 0.003
    dev_sentences: int = 200
    patience: int = 5
    seed: int = 1


@dataclass(frozen=True)
class SearchSettings:
    """All that beam search reads."""

    beam: int = 4
    length_penalty: float = 1.0


@dataclass(frozen=True)
class Settings(SearchSettings, TuningSettings):
    """Every key of `--set`, checked."""

    def __post_init__(self) -> None:
        if self.context not in _CONTEXTS:
            choices = ", ".join(_CONTEXTS)
            raise AnubadError(f"context must be one of {choices}, not {self.context!r}.")
        for name in _POSITIVE:
            if getattr(self, name) <= 0:
                raise AnubadError(f"{name} must be more than 0.")
        # The keys that the neural engine has too keep its limits.
        shared = ("device", "precision", "k", "patience", "seed", "length_penalty")
        NeuralSettings(**{name: getattr(self, name) for name in shared})


PRESETS = {"default": Settings()}
