"""The translation table in the form that is saved: by stems, so that it covers new words too."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.align.translation_table import StemLevel, estimate_translation, stems_of
from anubad_smt.kernels.storage import pack_words, unpack_words

_WORTH_SAVING = 1e-3  # expected links


class StemTable(NamedTuple):
    """The translation table of one stem length."""

    length: int
    source_stems: Vocabulary
    target_stems: Vocabulary
    keys: Array  # int64 [stem pair], rising: source stem << 32 | target stem
    translation: Array  # float32 [stem pair]: t(F|E) / c(F)

    def look_up(self, bitext: Bitext, word_pairs: Ragged) -> Array:
        """The entry of each word pair of `bitext`, or 0 if its stems have none."""
        if not len(self.keys):
            return np.zeros(len(word_pairs.values), np.float32)
        source = self.source_stems.encode([stems_of(bitext.source_words.words, self.length)])
        target = self.target_stems.encode([stems_of(bitext.target_words.words, self.length)])
        keys = _stem_keys(word_pairs, source.values, target.values)
        found = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[found] == keys, self.translation[found], np.float32(0))

    def to_arrays(self) -> dict[str, Array]:
        """The table under the names that it has in an aligner's file."""
        return {
            f"source_stems.{self.length}": pack_words(self.source_stems),
            f"target_stems.{self.length}": pack_words(self.target_stems),
            f"keys.{self.length}": self.keys,
            f"association.{self.length}": self.translation,
        }


def stem_table_from_arrays(arrays: dict[str, Array], length: int) -> StemTable:
    """The inverse of `StemTable.to_arrays`."""
    return StemTable(
        length,
        unpack_words(arrays[f"source_stems.{length}"]),
        unpack_words(arrays[f"target_stems.{length}"]),
        keys=arrays[f"keys.{length}"],
        translation=arrays[f"association.{length}"],
    )


def prune_word_pairs(word_pairs: Ragged, link_counts: Array) -> tuple[Ragged, Array]:
    """Drop the word pairs, and their counts, that EM has all but ruled out. They are most."""
    kept = np.flatnonzero(link_counts > _WORTH_SAVING)
    offsets = np.searchsorted(kept, word_pairs.offsets)
    return Ragged(word_pairs.values[kept], offsets), link_counts[kept]


def make_stem_table(
    confidences: tuple[Array, Array], word_pairs: Ragged, link_counts: Array, level: StemLevel
) -> StemTable:
    """Estimate one level's table from the word pairs' expected counts."""
    translation = np.empty_like(link_counts)
    estimate_translation([level], confidences, word_pairs, link_counts, translation, threads=1)
    keys = _stem_keys(word_pairs, level.source_stem_of, level.target_stem_of)
    keys, first = np.unique(keys, return_index=True)
    return StemTable(level.length, level.source_stems, level.target_stems, keys, translation[first])


def _stem_keys(word_pairs: Ragged, source_stem_of: Array, target_stem_of: Array) -> Array:
    keys = np.repeat(source_stem_of.astype(np.int64) << 32, word_pairs.lengths)
    keys |= target_stem_of[word_pairs.values]
    return keys
