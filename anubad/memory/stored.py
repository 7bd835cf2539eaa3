"""Where the memory's pairs are kept: those of a model's corpus, and those of its corrections.

The stage "memory" indexes the raw pairs that `prepare` kept. Both files are mapped, and a pair is
read only when it is found. A model of format 2 has neither, so its tokenised training text is
indexed when it is first needed, and the index is kept in a hidden file for the next time.
"""

import mmap
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad.memory.index import SkeletonIndex
from anubad.memory.words import Skeletons, hash_text
from anubad.model.manifest import Model
from anubad_corpora.core import frames
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, offsets_of
from anubad_corpora.prepare.prepared import Prepared, RawPair
from anubad_corpora.text.normalise import GLUE
from anubad_smt.kernels.storage import load_arrays, save_arrays

STAGE, FILE = "memory", "memory.bin"
CORRECTION, CORPUS = "correction", "corpus"  # origins; the second where the file is not known

_KIND = "translation memory"
# A distinct pair: the hash of its source, how often it occurs, and where its last copy is.
_ENTRY = np.dtype([("source", "u8"), ("count", "u4"), ("place", "i8", 2)])
_MOST_RIVALS = 50
_CACHED_BYTES = 1 << 18  # a smaller text is indexed in a few hundredths of a second
_GLUED = re.compile(f" ?{GLUE} ?")
_SENTENCE_END = re.compile(r"(?<= [.!?।]) (?=\w)")

_Place = tuple[int, int]  # what a store needs to read a pair, such as its offset in two files
_Row = tuple[str, object, _Place]  # a source, what tells its pair from its rivals, and its place


class Entry(NamedTuple):
    """A pair in the memory."""

    pair: RawPair
    votes: int  # how often it occurs


class Store(NamedTuple):
    """Pairs, grouped by the skeletons of their sources."""

    index: SkeletonIndex  # type: ignore[assignment]
    groups: Array  # uint32 [skeleton + 1], into `entries`
    entries: Array  # _ENTRY: in each group the commonest first, and of those the latest
    read: Callable[[int, int], RawPair]

    def group(self, number: int, source: str = "") -> list[Entry]:
        """The pairs with one skeleton. Of very many: those with this source, and the commonest."""
        entries = self.entries[self.groups[number] : self.groups[number + 1]]
        if len(entries) > _MOST_RIVALS:
            is_other = entries["source"] != np.uint64(_hash_source(source))
            entries = entries[np.argsort(is_other, kind="stable")[:_MOST_RIVALS]]
        found = zip(entries["place"].tolist(), entries["count"].tolist(), strict=True)
        return [Entry(self.read(*place), count) for place, count in found]


def write_index(prepared: Prepared, language: str, folder: Path) -> int:
    """Index a corpus's raw pairs in `folder`, and return how many are distinct."""
    lines = frames.placed_lines(_mapped(prepared.pairs_path()))
    pairs = ((RawPair.parse(line), place) for line, place in lines)
    rows = ((one.source, (one.target, one.context, one.set_aside), place) for one, place in pairs)
    arrays = _index_rows(rows, Skeletons(language).of)
    save_arrays(folder / FILE, _KIND, arrays)
    return len(arrays["entries"])


def corpus_store(model: Model) -> Store | None:
    """The pairs of a model's corpus, if it has any."""
    if STAGE in model.stages:
        if not model.stages[STAGE].summary.get("pairs", True):
            return None
        text = _mapped(model.corpus.pairs_path())
        arrays = load_arrays(model.stages[STAGE].folder / FILE, _KIND)
        return _store(arrays, lambda *place: RawPair.parse(frames.line_at(text, *place)))
    record = model.stages["prepare"].files.get("train.source")
    if not (record and record.size):
        return None
    texts, processors = list(map(_mapped, model.corpus.training_paths())), model.corpus.processors()

    def read(*offsets: int) -> RawPair:
        source, target = (
            processor.decode(_SENTENCE_END.split(_line_at(text, offset).decode()))
            for processor, text, offset in zip(processors, texts, offsets, strict=True)
        )
        return RawPair(source, target, CORPUS)

    return _store(_index_once(model.corpus.folder, model.pair.source, record.size), read)


def corrections_store(pairs: Sequence[tuple[str, str]], skeleton: Callable[[str], str]) -> Store:
    """Corrections, given oldest first."""
    rows = ((source, target, (at, 0)) for at, (source, target) in enumerate(pairs))
    return _store(_index_rows(rows, skeleton), lambda at, _: RawPair(*pairs[at], CORRECTION))


@lru_cache(4)  # a stage's folder is named by a fingerprint, and never changes
def _index_once(prepared: Path, language: str, size: int) -> dict[str, Array]:
    cache = prepared / f".{FILE}"
    with suppress(OSError, AnubadError):
        return load_arrays(cache, _KIND, standalone=True)
    lines = zip(*map(_lines, Prepared(prepared).training_paths()), strict=True)
    rows = ((_GLUED.sub("", s.decode()), t, (at, to)) for (s, at), (t, to) in lines)
    arrays = _index_rows(rows, Skeletons(language).of)
    if size >= _CACHED_BYTES:
        with suppress(OSError, AnubadError):  # it may be read-only
            save_arrays(cache, _KIND, arrays)
    return arrays


def _index_rows(rows: Iterable[_Row], skeleton: Callable[[str], str]) -> dict[str, Array]:
    """The arrays of a `Store`."""
    skeletons = []

    def describe(row: _Row) -> tuple[int, int, _Place]:
        source, rival, place = row
        skeletons.append(skeleton(source))
        return _hash_source(source), hash((source, rival)), place

    found = np.fromiter(map(describe, rows), [("source", "u8"), ("pair", "i8"), ("place", "i8", 2)])
    _, from_end, counts = np.unique(found["pair"][::-1], return_index=True, return_counts=True)
    lasts = len(found) - 1 - from_end
    index, numbers = SkeletonIndex.build([skeletons[at] for at in lasts.tolist()])
    order = np.lexsort([-lasts, -counts, numbers])
    entries, found = np.zeros(len(order), _ENTRY), found[lasts[order]]
    entries["source"], entries["place"] = found["source"], found["place"]
    entries["count"] = counts[order]
    groups = offsets_of(np.bincount(numbers)).astype(np.uint32)
    return {**index._asdict(), "groups": groups, "entries": entries}


def _store(arrays: dict[str, Array], read: Callable[[int, int], RawPair]) -> Store:
    index = SkeletonIndex(*(arrays[name] for name in SkeletonIndex._fields))
    return Store(index, arrays["groups"], arrays["entries"], read)


def _hash_source(source: str) -> int:
    return hash_text("".join(source.split()))


def _lines(path: Path) -> Iterator[tuple[bytes, int]]:
    """Each line of a file, and its offset."""
    offset = 0
    with path.open("rb") as file:
        for line in file:
            yield line, offset
            offset += len(line)


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _line_at(text: mmap.mmap, offset: int) -> bytes:
    return text[offset : text.find(b"\n", offset)]
