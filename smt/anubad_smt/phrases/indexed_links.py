"""A text's word alignment, indexed so that any word's links can be listed."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.align.links import Links, link_ends
from anubad_smt.kernels.jit import inline


class IndexedLinks(NamedTuple):
    """The links of every word of some sentences. Positions count from the start of the first."""

    targets_of: Ragged  # row = source position, values = target positions, rising
    sources_of: Ragged  # row = target position, values = source positions, rising
    source_offsets: Array  # int64 [sentence + 1]
    target_offsets: Array  # int64 [sentence + 1]


def index_links(bitext: Bitext, links: Links) -> IndexedLinks:
    """Index the links by source position and by target position."""
    source, target = link_ends(bitext, links)
    by_target = np.argsort(target, kind="stable")
    return IndexedLinks(
        Ragged(target, offsets_of(np.bincount(source, minlength=len(bitext.source.values)))),
        Ragged(
            source[by_target], offsets_of(np.bincount(target, minlength=len(bitext.target.values)))
        ),
        bitext.source.offsets,
        bitext.target.offsets,
    )


@inline
def is_linked(links_of: Ragged, position: int) -> bool:
    """Whether a word has a link. `links_of` is `targets_of` or `sources_of`."""
    return links_of.offsets[position + 1] > links_of.offsets[position]  # type: ignore[no-any-return]
