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
    is_free = ~batch.is_forced
    can_widen = is_free & np.append(False, (deletable & is_free)[:-1])
    can_widen[batch.offsets[batch.offsets < len(batch.words)]] = False
    chosen, starts = np.arange(len(scored.spans)), scored.spans["start"]
    added = np.zeros(len(chosen))
    found = [(chosen, starts, added)]
    for _ in range(MOST_DELETED):
        is_widened = can_widen[starts]
        chosen, starts = chosen[is_widened], starts[is_widened] - 1
        added = added[is_widened] + scores[starts]
        found.append((chosen, starts, added))
    chosen, starts, added = map(np.concatenate, zip(*found, strict=True))
    spans = scored.spans.take(chosen)
    spans["length"] += spans["start"] - starts
    spans["start"] = starts
    for field in ("score", "bound", "estimate"):
        spans[field] += added
    return with_spans(scored, spans, len(batch.words))
