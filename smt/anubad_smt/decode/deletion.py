"""Source word deletion: leaving a word untranslated, where a feature allows it.

A span is widened over the deletable words just before it, and keeps its options. So "of the
farmers" can be translated as "farmers" is, though the table never saw the three words together.
The search needs to know nothing of this.
"""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import ScoredOptions, with_spans
from anubad_smt.features.batch import OptionBatch

MOST_DELETED = 2  # words before one phrase


def add_deletions(
    scored: ScoredOptions, batch: OptionBatch, deletable: Array, scores: Array
) -> ScoredOptions:
    """The options with the wider spans too. `deletable` and `scores` are by position."""
    follows_deletable = np.roll(deletable & ~batch.is_forced, 1)
    can_widen = follows_deletable & ~batch.is_forced
    sentence_starts = batch.offsets[batch.offsets < len(batch.words)]
    can_widen[sentence_starts] = False
    found = [scored.spans]
    for _ in range(MOST_DELETED):
        wider = found[-1][can_widen[found[-1]["start"]]]
        wider["start"] -= 1
        wider["length"] += 1
        for field in ("score", "bound", "estimate"):
            wider[field] += scores[wider["start"]]
        found.append(wider)
    return with_spans(scored, np.concatenate(found), len(batch.words))
