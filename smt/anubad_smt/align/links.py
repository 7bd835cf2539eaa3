"""Word links: the pairs (source position, target position) that make up a word alignment.

`Links` has a row for each sentence pair. A link is packed into one int32, source position first,
so a sorted row runs through the source sentence. Only this module knows the packing.
"""

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged

Links = Ragged  # row = sentence pair, values = packed links, rising

_POSITION_BITS = 16
LAST_POSITION = (1 << _POSITION_BITS - 1) - 1  # a packed link must leave the sign bit clear


def pack_links(source: Array, target: Array) -> Array:
    """One int32 for each link, given the links' source and target positions."""
    return np.asarray(source << _POSITION_BITS | target, np.int32)


def unpack_links(links: Links) -> tuple[Array, Array]:
    """Each link's source and target position in its sentence."""
    return links.values >> _POSITION_BITS, links.values & (1 << _POSITION_BITS) - 1


def link_pairs(links: Links, row: int) -> list[tuple[int, int]]:
    """The links of one sentence pair, as (source position, target position)."""
    return [divmod(link, 1 << _POSITION_BITS) for link in links.row(row).tolist()]


def link_ends(bitext: Bitext, links: Links) -> tuple[Array, Array]:
    """Each link's source and target position, counted from the start of the corpus."""
    source, target = unpack_links(links)
    source += np.repeat(bitext.source.offsets[:-1].astype(np.int32), links.lengths)
    target += np.repeat(bitext.target.offsets[:-1].astype(np.int32), links.lengths)
    return source, target


def is_mostly_linked(text: Ragged, is_linked: Array) -> Array:
    """For each sentence, whether half of its words have links. If not, it may be no translation."""
    enough: Array = 2 * np.bincount(text.row_of_items(), is_linked, text.rows) >= text.lengths
    return enough


def link_keys(rows: Array, packed: Array) -> Array:
    """An int64 key for each packed link and its row. Keys can be sorted and intersected."""
    keys: Array = rows.astype(np.int64) << 32 | packed
    return keys


def links_from_keys(keys: Array, rows: int) -> Links:
    """The links that `link_keys` names. Keys may come in any order, and more than once."""
    keys = np.sort(keys)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Links(keys.astype(np.int32), np.searchsorted(keys, np.arange(rows + 1) << 32))
