"""Phrase table entries in a third of the room: scalar quantisation (Federico and Bertoldi 2006).

A score is one byte, a point on an even grid that spans its column. Counts and links are exact,
and are stored as indices into their distinct values. Reading gives ordinary entries again.
"""

from dataclasses import dataclass, fields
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

    @property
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

    def _decode(self, codes: Array) -> Array:
        entries = np.empty(len(codes), self.dtype)
        entries["scores"] = codes["scores"] * self.scores[1] + self.scores[0]
        entries["reordering"] = codes["reordering"] * self.reordering[1] + self.reordering[0]
        entries["counts"] = self.counts.take(codes["counts"])
        entries["links"] = self.links.take(codes["links"])
        entries["target"] = codes["target"] - np.int32(1)
        return entries


def quantise_entries(
    entries: Array, score_step: float = FINE_STEP, reordering_step: float = FINE_STEP
) -> QuantisedEntries:
    """The steps are the least that a grid may have. A wide column gets a larger one."""
    codes, values = {}, {}
    for name, step in (("scores", score_step), ("reordering", reordering_step)):
        codes[name], values[name] = _on_grid(np.array(entries[name].T, order="C"), step)
    for name in ("counts", "links"):
        values[name] = np.unique(entries[name])
        codes[name] = narrow(values[name].searchsorted(entries[name]))
    codes["target"] = narrow(entries["target"] + 1)  # so that the padding is 0
    return QuantisedEntries(as_records(codes), **values)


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


def _on_grid(columns: Array, least_step: float) -> tuple[Array, Array]:
    """Steps are powers of 2 and every grid holds 0, so whole numbers stay exact."""
    low, high = columns.min(axis=1, initial=0), columns.max(axis=1, initial=0)
    step = np.exp2(np.ceil(np.log2(np.maximum((high - low) / _STEPS, least_step))))
    first = np.rint(low / step)
    columns /= step[:, None]
    codes = np.rint(columns, out=columns) - first[:, None]
    return codes.astype(np.uint8).T, np.array([first * step, step], np.float32)
