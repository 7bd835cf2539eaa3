"""Support for a word that belongs to another's translation, though the aligner seldom links it.

"Telefoniert" is linked to "talking" and leaves "on the phone" without a link. "Phone" would count
as invented, and the search would drop it. But an invented word comes by accident, and this one
keeps turning up beside the translation of the same word.
"""

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.features.support.stem_pairs import (
    FULL_SUPPORT,
    NO_SUPPORT,
    StemPairs,
    distinct,
    pack,
    unpack,
)

_REACH = 3  # words on either side of a link
_ACCIDENTAL, _REGULAR = 0.05, 0.2  # shares of the accompanied stem's occurrences
_PRIOR = 4  # occurrences added to those, since a rare word's two sentences may be near copies


def with_companions(
    pairs: StemPairs, text: Ragged, is_content: Array, ends: Array, others: Array, other_ends: Array
) -> StemPairs:
    """The pairs, with support for the second language's companions of the first's words.

    `text` and `others` are the second and the first language's text as stems, `is_content` is by
    position in `text`, and the ends are the links' positions in the two.
    """
    partners = np.full(len(text.values), -1, np.int32)
    partners[ends] = other_ends
    unlinked = np.flatnonzero(is_content & (partners < 0))
    rows = np.searchsorted(text.offsets, unlinked, side="right")
    first, last = text.offsets[rows - 1], text.offsets[rows] - 1
    near = partners[(unlinked + np.arange(-_REACH, _REACH + 1)[:, None]).clip(first, last)]
    # Each occurrence of the accompanied word counts once for a stem.
    positions, stems = unpack(distinct(pack(near, text.values[unlinked])[near >= 0]))
    keys, counts = np.unique(pack(others[positions], stems), return_counts=True)
    keys, repeats = keys[counts > 1], counts[counts > 1] - 1
    shares = repeats / (np.bincount(others)[unpack(keys)[0]] + _PRIOR)
    support = np.interp(shares, [_ACCIDENTAL, _REGULAR], [NO_SUPPORT, FULL_SUPPORT])
    return pairs.raised(keys[shares > _ACCIDENTAL], support[shares > _ACCIDENTAL])
