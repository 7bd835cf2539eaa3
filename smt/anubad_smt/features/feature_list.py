"""The features that a trained model has beyond the standard ones. List a new feature here.

A tuned model keeps the features that it has weights for, so adding one changes no stored model.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from anubad_smt.features.feature import Feature
from anubad_smt.features.oov import OOV
from anubad_smt.features.word_choice.feature import load_word_choice
from anubad_smt.features.word_order.feature import load_word_order

# For each training stage that brings a feature: how to make the feature from the stage's folder.
TRAINED: dict[str, Callable[[Path], Feature]] = {
    "guesses": lambda folder: OOV,
    "choice": load_word_choice,
    "order": load_word_order,
}
# Features that need no training.
UNTRAINED: list[Feature] = []


def load_features(folders: Mapping[str, Path]) -> list[Feature]:
    """The features of a model whose stages have these folders."""
    trained = [load(folders[stage]) for stage, load in TRAINED.items() if stage in folders]
    return [*trained, *UNTRAINED]
