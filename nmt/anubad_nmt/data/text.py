"""Training text as the application hands it over: tokenised, and not yet cut into subwords."""

from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.ragged import Array
from anubad_corpora.sets.corpus import ParallelText


class TrainingText(NamedTuple):
    """Sentence pairs, and what is known about each."""

    pairs: ParallelText
    weights: Array  # each pair's chance of being drawn in an epoch
    drafts: Sequence[str] = ()  # another engine's translation of each source, or none at all
    synthetic: int = 0  # the last so many pairs have a back-translation for a source
