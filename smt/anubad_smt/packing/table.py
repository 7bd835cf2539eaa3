"""A phrase table in packed form: its trie as gaps, and its quantised entries column by column."""

from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.storage import pack_words
from anubad_smt.moses.ini import MAX_SCORES
from anubad_smt.moses.table_lines import MAX_WORDS
from anubad_smt.packing.checks import (
    ANY,
    Arrays,
    indices,
    reals,
    require,
    run_offsets,
    shaped,
    vocabulary,
)
from anubad_smt.packing.gaps import from_gaps, to_gaps
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH
from anubad_smt.phrases.pruning import prune_table
from anubad_smt.phrases.quantised import QuantisedEntries, as_records, narrow, quantise_entries
from anubad_smt.phrases.reordering import REORDERING_COLUMNS
from anubad_smt.phrases.table import ROOT, load_table, phrase_lengths, save_table, trie_keys

_SCORE_STEP, _REORDERING_STEP = 1 / 16, 1 / 4  # natural logs, mostly
_LARGEST_GRID = 1e3
_LARGEST_COUNT = 1e12


def pack_table(path: Path, share: float = 1) -> Arrays:
    """The packed form of a saved table. A large one keeps this share of its entries."""
    table = prune_table(load_table(path), share)
    entries = quantise_entries(table.entries[:], _SCORE_STEP, _REORDERING_STEP)
    sizes, gaps = to_gaps(table.keys >> 32, table.keys & 0xFFFFFFFF, len(table.keys) + 1)
    arrays = {
        "source_words": pack_words(table.source_words),
        "target_words": pack_words(table.target_words),
        "children": sizes,
        "gaps": gaps,
        "entries": narrow(np.diff(table.offsets)),
    } | entries.arrays()
    codes = arrays.pop("codes")
    return arrays | {f"codes.{name}": codes[name].T for name in codes.dtype.names or ()}


def unpack_table(arrays: Arrays, path: Path) -> None:
    """Check a packed table and save it."""
    source_words, target_words = (vocabulary(arrays[f"{s}_words"]) for s in ("source", "target"))
    nodes = len(shaped(arrays["gaps"], "u", ANY))
    parents, words = from_gaps(arrays["children"], arrays["gaps"], nodes + 1, source_words.size)
    parents += ROOT
    require((parents < np.arange(nodes)).all(), "the source phrases are no tree")
    keys = trie_keys(parents, words)
    lengths = phrase_lengths(keys, MAX_WORDS)
    require(lengths.all(), "a source phrase is too long")
    entries = _read_entries(arrays, target_words.size)
    offsets = run_offsets(arrays["entries"], nodes, len(entries))
    _check_links(entries, np.repeat(lengths, np.diff(offsets)))
    save_table(path, keys, offsets, entries, source_words, target_words)


def _read_entries(arrays: Arrays, target_words: int) -> QuantisedEntries:
    counts = reals(arrays["counts"], ANY, least=0, most=_LARGEST_COUNT)
    links = shaped(arrays["links"], "u", ANY).astype(np.uint64)
    link_codes = indices(arrays["codes.links"], len(links), ANY)
    size = len(link_codes)
    codes = {
        "scores": indices(arrays["codes.scores"], 256, ANY, size),
        "reordering": indices(arrays["codes.reordering"], 256, REORDERING_COLUMNS, size),
        "counts": indices(arrays["codes.counts"], len(counts), 3, size),
        "links": link_codes,
        "target": indices(arrays["codes.target"], target_words + 1, ANY, size),
    }
    require(1 <= len(codes["scores"]) <= MAX_SCORES, "a table has too many scores, or none")
    require(len(codes["target"]) <= MAX_WORDS, "a target phrase is too long")
    scores, reordering = (
        reals(arrays[name], 2, len(codes[name]), least=-_LARGEST_GRID, most=_LARGEST_GRID)
        for name in ("scores", "reordering")
    )
    records = as_records({name: narrow(columns).T for name, columns in codes.items()})
    return QuantisedEntries(records, scores, reordering, counts, links)


def _check_links(entries: QuantisedEntries, source_lengths: Array) -> None:
    """Links lie within their pair, and a pair too long for the 8 by 8 bits has none."""
    target_lengths = np.count_nonzero(entries.codes["target"], axis=1)
    allowed = np.zeros((MAX_WORDS + 1, MAX_WORDS + 1), np.uint64)
    for source, target in np.ndindex(MAX_LENGTH + 1, MAX_LENGTH + 1):
        allowed[source, target] = sum((1 << source) - 1 << MAX_LENGTH * at for at in range(target))
    stray = entries.links[entries.codes["links"]] & ~allowed[source_lengths, target_lengths]
    require(not stray.any(), "a link lies outside its phrase pair")
