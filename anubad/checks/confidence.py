"""Confidence estimation: the chrF++ to expect of a translation, without its reference.

    confidence = weights . features + the sum of its stems' offsets / sqrt(its tokens)

The features describe the two texts alone (Blatz et al. 2004), so they are the same for every
engine. Ridge regression on dev fits the weights, drawn towards defaults so that a small dev set
moves them little. The offsets then fit what is left: the words that this model handles well or
badly.
"""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from anubad.checks.lexicon import CAPITALISED, NUMBER, PUNCTUATION, UNSEEN, WORD, Tokens
from anubad_corpora.core.ragged import Array

STAGE, FILE = "confidence", "confidence.json"

# Each feature's default weight for the source and for the translation. A share is of characters.
DEFAULT_WEIGHTS = {
    "constant": (0.02, 0.0),
    "length": (0.09, 0.11),
    "numbers": (-0.01, -0.01),
    "punctuation": (-0.06, -0.12),
    "capitalised": (0.16, 0.19),
    "unknown": (-0.03, -0.09),
    "function_words": (0.05, 0.06),
    "frequency": (-0.1, -0.07),
    "bigrams": (0.06, 0.06),
    "trigrams": (0.08, 0.1),
    "unambiguous": (0.09, 0.04),
    "supported": (0.15, 0.06),
    "missed": (-0.11, -0.06),
}
_UNINFORMED = 0.4  # for a model with no text to judge by
_WEIGHT_PENALTY, _OFFSET_PENALTY = 1.0, 10.0
_OFFSET_STEPS = 30


class Evidence(NamedTuple):
    """One side of a batch of sentence pairs, and which of its tokens the other side supports."""

    tokens: Tokens
    is_supported: Array

    def features(self) -> Array:
        """float64 [sentence, feature], in the order of `DEFAULT_WEIGHTS`."""
        tokens, tables = self.tokens, self.tokens.tables
        is_word, length = tokens.shape >= WORD, tokens.total(tokens.characters)
        best = tables.best[tokens.stem] / (tables.sampled[tokens.stem] + 2)
        values = (
            tokens.shape == NUMBER,
            tokens.shape == PUNCTUATION,
            tokens.shape == CAPITALISED,
            is_word & (tokens.word == UNSEEN),
            is_word & (tokens.stem != UNSEEN) & ~tables.is_content[tokens.stem],
            is_word * np.log1p(tables.counts[tokens.word]) / 10,
            tokens.starts_seen_ngram(2),
            tokens.starts_seen_ngram(3),
            best,
            best * self.is_supported,
            tokens.reliability() * ~self.is_supported,
        )
        shares = np.add.reduceat(np.array(values) * tokens.characters, tokens.offsets[:-1], axis=1)
        return np.vstack([np.ones(len(length)), np.log(length) / 5, shares / length]).T

    def stem_weights(self) -> Array:
        """[token]: how much its stem's offset counts in its sentence."""
        tokens = self.tokens
        weights: Array = np.diff(tokens.offsets)[tokens.sentence] ** -0.5 * (tokens.stem != UNSEEN)
        return weights


class Calibration(NamedTuple):
    """The model of confidence."""

    weights: Array  # the source's features, then the translation's
    offsets: list[Array]  # for each side, [stem]; empty by default

    @classmethod
    def default(cls, has_text: bool) -> Self:
        """For a model that was not calibrated."""
        weights = np.array(list(DEFAULT_WEIGHTS.values())).T.flatten() * has_text
        weights[0] += _UNINFORMED * (not has_text)
        return cls(weights, [])

    def predict(self, sides: list[Evidence]) -> Array:
        """[sentence]: from 0 to 1."""
        # Not a matrix product, whose rounding would depend on the size of the batch.
        scores: Array = (_features(sides) * self.weights).sum(axis=1)
        scores += _offset_sums(sides, self.offsets)
        return scores.clip(0, 1)

    def fitted(self, sides: list[Evidence], scores: Array) -> Self:
        """The model that predicts these sentences' scores, and otherwise stays near this one."""
        features = _features(sides)
        penalty = _WEIGHT_PENALTY * np.eye(len(self.weights))
        gradient = features.T @ (scores - features @ self.weights)
        weights = self.weights + np.linalg.solve(features.T @ features + penalty, gradient)
        offsets = _fit_offsets(sides, scores - features @ weights)
        return self._replace(weights=weights, offsets=offsets)

    def save(self, path: Path) -> None:
        """Write JSON, rounded so that the file does not depend on the processor."""
        rows = [(np.round(array, 4) + 0.0).tolist() for array in (self.weights, *self.offsets)]
        path.write_text(json.dumps(rows, separators=(",", ":")), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        weights, *offsets = map(np.array, json.loads(path.read_bytes()))
        return cls(weights, offsets)


def _features(sides: list[Evidence]) -> Array:
    return np.hstack([side.features() for side in sides])


def _offset_sums(sides: list[Evidence], offsets: list[Array]) -> Array:
    sums = np.zeros(len(sides[0].tokens.offsets) - 1)
    for side, table in zip(sides, offsets, strict=False):
        sums += side.tokens.total(table[side.tokens.stem] * side.stem_weights())
    return sums


def _fit_offsets(sides: list[Evidence], residuals: Array) -> list[Array]:
    """Ridge regression, by conjugate gradients on its dual, which has one unknown a sentence."""

    def offsets(dual: Array) -> list[Array]:
        return [
            np.bincount(t.stem, dual[t.sentence] * side.stem_weights(), len(t.tables.sampled))
            for side in sides
            for t in [side.tokens]
        ]

    dual, direction, size = np.zeros(len(residuals)), residuals, residuals @ residuals
    for _ in range(_OFFSET_STEPS):
        if size < 1e-12:
            break
        product = _offset_sums(sides, offsets(direction)) + _OFFSET_PENALTY * direction
        step = size / (direction @ product)
        dual, residuals = dual + step * direction, residuals - step * product
        size, earlier = residuals @ residuals, size
        direction = residuals + size / earlier * direction
    return offsets(dual)
