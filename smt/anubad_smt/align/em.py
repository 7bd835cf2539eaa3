"""Training the alignment models by expectation maximisation (Koehn 2010, section 4.2).

Each target word f comes from one source word e of its sentence pair, or from the null word. Start
with every t(f|e) equal, and repeat:

    E-step  In each sentence pair, find the posterior of each link. Under Model 1 it is

                p(f comes from e) = t(f|e) * prior / the sum of the same over all e and null

            Add it to the expected count c(e, f).
    M-step  t(f|e) = c(e, f) / c(e)

The HMM's rounds differ in the prior, which depends on the previous link, and is learned too.

This departs from the textbook in two ways. Both directions are trained at once, and a link counts
only as far as they agree (expected_counts.py). And t(f|e) is smoothed with the words' stems
(translation_table.py). `train` in tests/smt/align/naive.py is all of it in plain Python.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.progress import bar
from anubad_corpora.core.ragged import Array
from anubad_smt.align.cells import Grids
from anubad_smt.align.expected_counts import ExpectedCounts, collect_counts
from anubad_smt.align.hmm import estimate_jumps, initial_jumps
from anubad_smt.align.posteriors import HMM, MODEL_1, Parameters
from anubad_smt.align.translation_table import (
    StemLevel,
    confidence,
    estimate_null,
    estimate_translation,
    null_padding,
)


class TrainingText(NamedTuple):
    """A corpus as EM needs it. None of this changes from round to round."""

    grids: Grids
    levels: list[StemLevel]
    source_frequencies: Array  # int64 [source word]
    target_frequencies: Array  # int64 [target word]

    @property
    def confidences(self) -> tuple[Array, Array]:
        """How far each source word and each target word can do without its stems."""
        return confidence(self.source_frequencies), confidence(self.target_frequencies)


def run_em(
    text: TrainingText, model1_rounds: int, hmm_rounds: int, threads: int
) -> tuple[Parameters, ExpectedCounts]:
    """Train Model 1, and then the HMM from its t(f|e). Also return the last round's counts."""
    parameters = uniform_parameters(text)
    schedule = [MODEL_1] * model1_rounds + [HMM] * hmm_rounds
    with bar(len(schedule), "Aligning", "round") as progress:
        for model in schedule:
            counts = None  # which are as large as the translation table
            parameters = parameters._replace(model=model)
            counts = collect_counts(text.grids, parameters, threads)  # the E-step
            parameters = maximise(text, counts, parameters, threads)  # the M-step
            progress.update()
    assert counts, "there is at least one round"
    return parameters, counts


def uniform_parameters(text: TrainingText) -> Parameters:
    """Where EM starts. Only ratios matter to a posterior, so 1 serves as the uniform t(f|e)."""
    return Parameters(
        model=MODEL_1,
        translation=np.ones(len(text.grids.word_pairs.values), np.float32),
        source_null=np.ones(len(text.source_frequencies), np.float32),
        target_null=np.ones(len(text.target_frequencies), np.float32),
        jumps=np.stack([initial_jumps()] * 2),
    )


def maximise(
    text: TrainingText, counts: ExpectedCounts, previous: Parameters, threads: int
) -> Parameters:
    """The M-step: turn expected counts into t(f|e), t(f|null) and the HMM's jump weights.

    The translation table is large, so the new one is written over that of `previous`.
    """
    grids, translation = text.grids, previous.translation
    estimate_translation(
        text.levels, text.confidences, grids.word_pairs, counts.links, translation, threads
    )
    source, target = grids.batches.source, grids.batches.target
    padding = null_padding(len(source.values), len(target.values), source.rows)
    return Parameters(
        model=previous.model,
        translation=translation,
        source_null=estimate_null(counts.source_null, text.source_frequencies, padding),
        target_null=estimate_null(counts.target_null, text.target_frequencies, padding),
        jumps=estimate_jumps(counts.jumps) if previous.model == HMM else previous.jumps,
    )
