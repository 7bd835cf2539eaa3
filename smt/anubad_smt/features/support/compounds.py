"""Support for compounds, whose first letters stand for only a part of their meaning.

"Steintreppe" has the stem of "Stein", and the aligner often links it to "stone" alone. "Staircase"
would then count as dropped, and the search would make up for it with "Steintreppe Treppe". So a
compound gets a stem of its own, which the translations of both its parts support.
"""

from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.support.stem_pairs import StemPairs, distinct, pack, unpack

_SHORTEST_PART = 4  # letters; a shorter one is more often an affix or chance
_NO_PART = -1


def last_parts(words: Sequence[str], may_be_part: Array) -> Array:
    """int32 [word]: the longest other word that it ends in, or _NO_PART."""
    parts = {words[at].lower(): at for at in np.flatnonzero(may_be_part).tolist()}
    endings = {part[-_SHORTEST_PART:] for part in parts}
    found = np.full(len(words), _NO_PART, np.int32)
    for at, word in enumerate(words):
        if len(word) >= 2 * _SHORTEST_PART and word[-_SHORTEST_PART:] in endings:
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
                if word[cut:] in parts:
                    found[at] = parts[word[cut:]]
                    break
    return found


def with_compounds(
    pairs: StemPairs, stems: Array, parts: Array, linked: Array, others: Array, other_ends: Array
) -> tuple[StemPairs, Array]:
    """The pairs and the second language's stems, with a new stem for each of its compounds.

    `linked` is that language's word at each link. `others` is the first language's text as stems,
    and `other_ends` the links' positions in it. A compound is paired with the words that it was
    linked to, and their neighbours.
    """
    is_compound = parts != _NO_PART
    own = np.where(is_compound, stems.max() + np.cumsum(is_compound), stems).astype(np.int32)
    chosen = is_compound[linked]
    near = others.take(other_ends[chosen] + np.array([[-1], [0], [1]]), mode="clip")
    firsts, compounds = unpack(distinct(pack(near, linked[chosen])))
    of_parts = pairs.look_up(pack(firsts, stems[np.array([compounds, parts[compounds]])]))
    return pairs.raised(pack(firsts, own[compounds]), of_parts.max(axis=0)), own
