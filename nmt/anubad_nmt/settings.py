"""Everything that a user may choose about a neural model. This module never imports torch."""

import math
from dataclasses import dataclass, fields

from anubad_corpora.core.errors import AnubadError

_CHOICES = {
    "context": ("none", "source", "reference", "predicted", "sampled"),
    "architecture": ("pointer", "multi-encoder", "concat", "concat-2to2"),
    "optimizer": ("muon", "adam"),
    "schedule": ("linear", "plateau"),
    "device": ("auto", "cpu", "cuda"),
    "precision": ("auto", "float32", "bfloat16", "int8"),
}
_FRACTIONS = (
    *("context_share", "dropout", "word_dropout", "draft_dropout", "label_smoothing"),
    *("weight_decay", "slots"),
)
_POSITIVE = (
    *("context_length", "learning_rate", "patience"),
    *("average", "dev_sentences", "beam", "prediction_beam"),
)
_SHORTEST_LIMIT = 8
_HIGHEST_PENALTY = 10


@dataclass(frozen=True)
class HardwareSettings:
    """Where a network runs, and in what arithmetic."""

    device: str = "auto"
    precision: str = "auto"


@dataclass(frozen=True)
class TrainingSettings(HardwareSettings):
    """All that the training of one network reads. A change to any of them trains it again."""

    # Context
    context: str = "sampled"
    architecture: str = "pointer"
    k: float = 2.0  # of the sampling schedule, `data.context.reference_rate`
    context_length: int = 48
    context_layers: int = 1

    # Size
    max_length: int = 100
    width: int = 0
    heads: int = 0
    feed_forward: int = 0
    encoder_layers: int = 0
    decoder_layers: int = 0

    # What a new network is given, and need not learn
    position_bias: bool = True
    lexical_prior: bool = True  # with embeddings that start from counts

    # Learning
    batch_tokens: int = 0
    optimizer: str = "muon"
    learning_rate: float = 0.005
    weight_decay: float = 0.05
    schedule: str = "linear"
    warmup_steps: int = 100
    dropout: float = 0.25
    dropout_ramp: int = 20
    word_dropout: float = 0.1
    draft_dropout: float = 0.4  # the share of a hybrid's pairs that are learnt without their draft
    label_smoothing: float = 0.1
    sampled_outputs: int = 768
    slots: float = 0.06  # the share of pairs that get placeholders
    seed: int = 1

    # Validation
    checkpoint_steps: int = 0
    dev_sentences: int = 1000
    patience: int = 8
    average: int = 3

    @property
    def needs_predictions(self) -> bool:
        """Whether training reads the sentence model's translations of the corpus."""
        return self.context in ("predicted", "sampled")


@dataclass(frozen=True)
class DecodingSettings(HardwareSettings):
    """All that translating with a trained network reads."""

    beam: int = 5
    length_penalty: float = 1.0
    coverage: float = 0.4  # the weight of `search.coverage`, which needs a lexical prior
    shortlist: int = 768


@dataclass(frozen=True)
class NeuralSettings(DecodingSettings, TrainingSettings):
    """Every key of `--set`, checked. `auto_size` fills in a size of 0."""

    # The vocabulary
    subwords: int = 0
    subword_threshold: int = 0
    relevance: bool = True  # weight the corpus towards dev

    # How a run is shared between the training before the predicted contexts and after them
    epochs: float = 0.0
    context_share: float = 0.0
    warm_start: bool = True
    prediction_beam: int = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            _check(field.name, getattr(self, field.name))
        if self.architecture == "concat-2to2" and self.context not in ("source", "none"):
            raise AnubadError(
                "architecture=concat-2to2 translates the previous source sentence along with "
                "the current one, so it needs context=source."
            )
        if self.k < 1:
            raise AnubadError(f"k must be 1 or more, not {self.k}.")
        if self.length_penalty > _HIGHEST_PENALTY:
            raise AnubadError(f"length_penalty must be {_HIGHEST_PENALTY} or less.")
        if self.context_layers < 1:
            raise AnubadError("context_layers must be 1 or more; for no context, set context=none.")
        if self.max_length < _SHORTEST_LIMIT:
            raise AnubadError(f"max_length must be {_SHORTEST_LIMIT} or more.")
        if self.width % 2 or (self.heads and self.width % self.heads):
            raise AnubadError(f"width must be even and a multiple of heads, not {self.width}.")


def _check(name: str, value: float | str) -> None:
    if isinstance(value, str):
        if value not in _CHOICES[name]:
            raise AnubadError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}.")
    elif not math.isfinite(value) or value < 0:
        raise AnubadError(f"{name} must be a number that is not negative, not {value}.")
    elif name in _POSITIVE and value == 0:
        raise AnubadError(f"{name} must be more than 0.")
    elif name in _FRACTIONS and value >= 1:
        raise AnubadError(f"{name} must be less than 1, not {value}.")


PRESETS = {
    "default": NeuralSettings(),
    # Section 4.3 of the paper, which leaves the Transformer's size at Sockeye's default, "base".
    "paper": NeuralSettings(
        architecture="multi-encoder",
        context_length=100,
        context_layers=6,
        context_share=0.5,
        warm_start=False,
        prediction_beam=5,
        subwords=48_000,
        subword_threshold=35,
        relevance=False,
        width=512,
        heads=8,
        feed_forward=2048,
        encoder_layers=6,
        decoder_layers=6,
        position_bias=False,
        lexical_prior=False,
        epochs=1000,
        batch_tokens=5000,
        optimizer="adam",
        learning_rate=0.0002,
        weight_decay=0.0,
        schedule="plateau",
        warmup_steps=0,
        dropout=0.1,
        dropout_ramp=0,
        word_dropout=0.0,
        sampled_outputs=0,
        slots=0.0,
        checkpoint_steps=4000,
        dev_sentences=2000,
        patience=32,
        average=1,
        coverage=0.0,
        shortlist=0,
    ),
}
