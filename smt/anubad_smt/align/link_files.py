"""Word links as text: a line for each sentence pair, of zero-based `source-target` positions.

GoldLinks files also have possible links, written `i?j` or `ipj`.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import check_aligned, replacing
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import MARKERS
from anubad_smt.align.links import (
    LAST_POSITION,
    Links,
    link_keys,
    links_from_keys,
    pack_links,
    unpack_links,
)
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import shards
from anubad_smt.kernels.read_bytes import LINE_FEED, encode_file
from anubad_smt.kernels.write_bytes import put_byte, put_integer

_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})")
_SPACE, _HYPHEN = b" -"
_LONGEST_LINK = len(f"{LAST_POSITION}-{LAST_POSITION} ")


class GoldLinks(NamedTuple):
    """A reference alignment (Och and Ney 2003): links that are sure, and that are possible."""

    sure: Links
    possible: Links  # the sure links too


def read_links(path: Path, bitext: Bitext | None = None) -> Links:
    """Links, sorted and without repeats. Given their text, check that they lie within it."""
    links = read_gold(path).possible
    if bitext:
        check_aligned("the text", bitext.source.rows, str(path), links.rows)
        check_positions(path, links, bitext.source.lengths, bitext.target.lengths)
    return links


def read_gold(path: Path) -> GoldLinks:
    # There are few different links, so they are read as words and each is parsed once.
    """Read a file of links, and tell the sure ones from the possible ones."""
    tokens, distinct = encode_file(path)
    source, target = np.zeros((2, distinct.size), np.int64)
    is_sure = np.zeros(distinct.size, np.bool_)
    for token in range(len(MARKERS), distinct.size):
        match = _LINK.fullmatch(distinct.words[token])
        if not match or max(int(match[1]), int(match[3])) > LAST_POSITION:
            line = tokens.row_of_items()[np.argmax(tokens.values == token)] + 1
            raise AnubadError(
                f"{path}, line {line}: {distinct.words[token][:40]!r} is not a link; "
                f"write two positions from 0 to {LAST_POSITION}, such as 0-2"
            )
        source[token], target[token], is_sure[token] = int(match[1]), int(match[3]), match[2] == "-"
    keys = link_keys(tokens.row_of_items(), pack_links(source, target)[tokens.values])
    possible, is_sure = links_from_keys(keys, tokens.rows), is_sure[tokens.values]
    sure = possible if is_sure.all() else links_from_keys(keys[is_sure], tokens.rows)
    return GoldLinks(sure, possible)


def check_positions(path: Path, links: Links, source_lengths: Array, target_lengths: Array) -> None:
    """Refuse a link that points past the end of its sentence. `path` is for the message."""
    rows, (source, target) = links.row_of_items(), unpack_links(links)
    is_outside = (source >= source_lengths[rows]) | (target >= target_lengths[rows])
    if is_outside.any():
        at = int(np.argmax(is_outside))
        raise AnubadError(
            f"{path}, line {rows[at] + 1}: the link {source[at]}-{target[at]} does not fit a pair "
            f"of {source_lengths[rows[at]]} and {target_lengths[rows[at]]} words; "
            "links are source-target, counted from 0"
        )


def write_links(path: Path, links: Links) -> None:
    """Write links in the text format of Moses and fast_align."""
    with replacing(path) as file:
        for start, stop in shards(links.offsets, 1 << 20):
            part = links.between(start, stop)
            text = np.empty(_LONGEST_LINK * len(part.values) + part.rows, np.uint8)
            file.write(text[: _format_links(*unpack_links(part), part.offsets, text)].data)


@kernel
def _format_links(source: Array, target: Array, offsets: Array, out: Array) -> int:
    """Write a line for each row into the bytes `out`, and return their number."""
    at = 0
    for line in range(len(offsets) - 1):
        for link in range(offsets[line], offsets[line + 1]):
            if link > offsets[line]:
                at = put_byte(out, at, _SPACE)
            at = put_byte(out, put_integer(out, at, source[link]), _HYPHEN)
            at = put_integer(out, at, target[link])
        at = put_byte(out, at, LINE_FEED)
    return at
