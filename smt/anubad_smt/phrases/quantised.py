"""Phrase table entries in a third of the room: scalar quantisation (Federico and Bertoldi 2006).

A score is one byte, a point on an even grid that spans its column. Counts and links are exact,
and are stored as indices into their distinct values. Reading gives ordinary entries again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from anubad_corpora.core.ragged import Array

FINE_STEP = 1 / 128
_WIDE = {"links": "u8", "scores": "f4", "reordering": "f4", "counts": "f4", "target": "i4"}
_STEPS = 254  # of a byte's 255; aligning the grid with 0 may take the last


@dataclass(frozen=True)
class QuantisedEntries:
    """Reads like an array of table.py's `entry_type`, by `take` or a slice."""

    codes: Array  # [entry], with the fields of `entry_type` as unsigned integers
    scores: Array  # float32 [2, column]: each grid's first point, and its step
    reordering: Array  # the same
    counts: Array  # float32 [code]
    links: Array  # uint64 [code]

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The type of the entries that it gives."""
        return np.dtype(
            [(name, kind, self.codes.dtype[name].shape) for name, kind in _WIDE.items()]
        )

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, run: slice) -> Array:
        return self._decode(self.codes[run])

    def take(self, indices: Array) -> Array:
        """The entries at these indices."""
        return self._decode(self.codes.take(indices))

    def arrays(self) -> dict[str, Array]:
        """Its fields by name, for storing."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def encode(self, entries: Array) -> Array:
        """The codes of entries that `fit_codes` has seen."""
        codes = np.empty(len(entries), self.codes.dtype)
        for name, (first, step) in (("scores", self.scores), ("reordering", self.reordering)):
            codes[name] = np.rint(entries[name] / step) - first / step
        codes["counts"] = self.counts.searchsorted(entries["counts"])
        codes["links"] = self.links.searchsorted(entries["links"])
        codes["target"] = entries["target"] + 1  # so that the padding is 0
        return codes

    def _decode(self, codes: Array) -> Array:
        entries = np.empty(len(codes), self.dtype)
        if not len(codes):  # as most phrases that are looked up alone have
            return entries
        entries["scores"] = codes["scores"] * self.scores[1] + self.scores[0]
        entries["reordering"] = codes["reordering"] * self.reordering[1] + self.reordering[0]
        entries["counts"] = self.counts.take(codes["counts"])
        entries["links"] = self.links.take(codes["links"])
        entries["target"] = codes["target"] - np.int32(1)
        return entries


def fit_codes(
    pieces: Iterable[Array], score_step: float = FINE_STEP, reordering_step: float = FINE_STEP
) -> QuantisedEntries:
    """No entries yet, but the grids and values to `encode` those of one or more pieces.

    The steps are the least that a grid may have. A wide column gets a larger one.
    """
    seen: dict[str, list[Array]] = {name: [] for name in _WIDE}
    for piece in pieces:
        for name in ("scores", "reordering", "target"):  # each column's extremes are enough
            columns = piece[name].T.copy()
            seen[name] += [columns.min(axis=1, initial=0), columns.max(axis=1, initial=0)]
        for name in ("counts", "links"):
            seen[name].append(_distinct(piece[name]))
    scores, reordering, target = (np.array(seen[n]) for n in ("scores", "reordering", "target"))
    counts, links = (_distinct(np.concatenate(seen[name])) for name in ("counts", "links"))
    codes = [
        ("scores", np.uint8, scores.shape[1:]),
        ("reordering", np.uint8, reordering.shape[1:]),
        ("counts", np.min_scalar_type(len(counts)), (3,)),
        ("links", np.min_scalar_type(len(links)), ()),
        ("target", np.min_scalar_type(int(target.max(initial=0)) + 1), target.shape[1:]),
    ]
    grids = _grids(scores, score_step), _grids(reordering, reordering_step)
    return QuantisedEntries(np.empty(0, codes), *grids, counts, links)


def quantise_entries(entries: Array, score_step: float, reordering_step: float) -> QuantisedEntries:
    """`fit_codes` and `encode`, for entries that are all in memory."""
    empty = fit_codes([entries], score_step, reordering_step)
    return replace(empty, codes=empty.encode(entries))


def narrow(values: Array) -> Array:
    """Whole numbers from 0 up, in the smallest unsigned type that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def as_records(columns: dict[str, Array]) -> Array:
    """One structured array, with a field for each of these arrays."""
    dtype = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    records = np.empty(len(next(iter(columns.values()))), dtype)
    for name, column in columns.items():
        records[name] = column
    return records


def _distinct(values: Array) -> Array:
    """`np.unique`, whose hashing is slower than this."""
    values = np.sort(values, axis=None)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def _grids(values: Array, least_step: float) -> Array:
    """Steps are powers of 2 and every grid holds 0, so whole numbers stay exact."""
    low, high = values.min(axis=0), values.max(axis=0)
    step = np.exp2(np.ceil(np.log2(np.maximum((high - low) / _STEPS, least_step))))
    return np.array([np.rint(low / step) * step, step], np.float32)
