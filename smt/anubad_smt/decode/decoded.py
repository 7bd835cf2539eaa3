"""What the decoder returns: a batch's derivations, and the means to read them."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.decode.feature_values import BatchValues
from anubad_smt.decode.nbest import Derivations
from anubad_smt.decode.search import StackSearch
from anubad_smt.decode.step_features import KernelColumns, add_kernel_features
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import FeatureIndex
from anubad_smt.features.standard import DISTORTION, LANGUAGE_MODEL, REORDERING


class Decoded(NamedTuple):
    """The result for a batch of sentences. Each has at least one derivation."""

    derivations: Derivations
    batch: OptionBatch
    values: BatchValues
    search: StackSearch  # its stacks and future costs are those of the last sentence
    feature_index: FeatureIndex
    weights: Array

    def words(self) -> Ragged:
        """Each derivation's target words, with ids as in `batch.targets`."""
        phrases = self.batch.targets.take(self.derivations.steps["option"])
        return Ragged(phrases.values, phrases.offsets[self.derivations.first_step])

    def texts(self) -> list[str]:
        """Each derivation's target words, joined by spaces."""
        return self.batch.texts(self.words())

    def features(self, by_step: bool = False) -> Array:
        """float64 [derivation or step, column]: the feature values, not yet weighted."""
        found, batch, columns = self.derivations, self.batch, self.feature_index.columns
        steps = found.steps
        out = np.zeros((len(steps if by_step else found.scores), self.feature_index.size))

        rows = Ragged(steps, found.first_step).row_of_items()
        if by_step:
            rows = np.arange(len(steps), dtype=np.int32)
        steps_per_sentence = np.diff(found.first_step[found.first])
        offsets = np.repeat(batch.offsets[:-1].astype(np.int32), steps_per_sentence)
        starts, stops = offsets + steps["start"], offsets + steps["stop"]
        self.values.add_steps(steps["option"].copy(), starts, stops, rows, out)

        in_kernel = KernelColumns(
            distortion=columns[DISTORTION.name].start,
            reordering=columns[REORDERING.name].start,
            language_model=columns[LANGUAGE_MODEL].start,
            order=np.array(list(self.values.order_costs()), np.int64),
        )
        add_kernel_features(
            self.search, batch.reordering, batch.offsets, found, in_kernel, by_step, out
        )
        return out
