"""The user's corrections: a text file with a source, a tab and its translation on each line.

The last line for a source is the one in force, so undoing it brings back the one before. Writers
take turns and replace the whole file in one step; readers need no lock. The text of a removed
correction stays in no other file: undoing sees to that, and after an edit by hand, the next reader.
"""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from anubad.translation.alignment_cache import AlignmentCache, Entries, digest_of, stamp_of
from anubad.translation.corrections_file import parse, render
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes, replacing
from anubad_corpora.core.progress import say
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.normalise import normalise

FILE_NAME = "corrections.tsv"  # a single model's; only its corrections are aligned and cached
_WRITERS_TIMEOUT = 60  # seconds to wait for another writer
_READERS_TIMEOUT = 0.2


class Correction(NamedTuple):
    """A sentence, and the translation that the user wants for it."""

    source: str
    target: str


class _Snapshot(NamedTuple):
    """The file as it was at one moment."""

    stamp: object
    data: bytes
    rows: list[Correction | None]  # None is an empty line
    in_force: dict[str, Correction]


class Corrections:
    """One file of corrections, reread whenever it changes."""

    def __init__(
        self, path: Path, language: str, target_language: str = "und", cache: Path | None = None
    ) -> None:
        """`cache` is the folder for their alignments, if that is not the file's own."""
        self.path, self.language = path, language
        self.cache = AlignmentCache(cache or path.parent)
        self._pair = Pair(language, target_language)
        self._seen = _Snapshot(object(), b"", [], {})
        self._keeps_last_good, self._reported = False, ""

    def key(self, source: str) -> str:
        """Sources with the same key are the same sentence."""
        return _key(source, self.language)

    def read(self) -> list[Correction]:
        """Every correction, oldest first."""
        return list(filter(None, self._current().rows))

    def in_force(self) -> dict[str, Correction]:
        """The latest correction for each key. It is the same object until the file changes."""
        return self._current().in_force

    def keep_last_good(self, earlier: "Corrections") -> None:
        """From now on, read a damaged file as `earlier` last saw it. Writing is still refused."""
        self._seen = earlier._seen._replace(stamp=object())
        self._keeps_last_good = True

    def cache_alignments(self, stages: str, aligned: Entries) -> None:
        """Cache the aligned corrections, but for any that was undone in the meantime."""
        with suppress(AnubadError), self._locked(_READERS_TIMEOUT):  # the disk may be read-only
            digests = _digests(self._load(self._seen))
            self.cache.add(stages, {d: one for d, one in aligned.items() if d in digests})

    def finder(self, known: Mapping[str, Correction]) -> Callable[[str], str | None]:
        """A function from a source to its translation in `known`, if it has one."""
        return lambda source: (found := known.get(self.key(source))) and found.target

    def add(self, pairs: Iterable[tuple[str, str]]) -> int:
        """Record the pairs, or none of them if one is bad. Return how many were new."""
        corrections = [line for pair in pairs for line in _as_lines(*pair)]
        latest = {self.key(correction.source): correction for correction in corrections}
        if "" in latest:
            raise AnubadError(f"the source of '{latest[''].target}' has no visible text")
        with self._locked():
            _, _, rows, known = self._load()
            added = [c for key, c in latest.items() if known.get(key, ("", ""))[1] != c.target]
            if added:
                self._write([*rows, *added])
        return len(added)

    def undo(self, source: str | None = None) -> list[Correction]:
        """Remove the latest correction, or the latest for each line of `source`."""
        removed = []
        with self._locked():
            snapshot = self._load()
            rows = snapshot.rows.copy()
            self._erase_removed(snapshot)
            for key in [None] if source is None else self._keys(source, snapshot.in_force):
                for at, correction in reversed(list(enumerate(rows))):
                    if correction and key in (None, self.key(correction.source)):
                        removed.append(correction)
                        del rows[at]
                        break
            if not removed:
                which = "" if source is None else f" of '{source}'"
                raise AnubadError(f"there is no correction{which} to undo in {self.path}")
            self._erase_removed(self._write(rows))
        return removed

    def remove(self, correction: Correction) -> int | None:
        """Remove this very correction, though a later one may have replaced it.

        Return its place for `restore`, or None if it was not on file.
        """
        with self._locked():
            rows = self._load().rows
            if correction not in rows:
                return None
            place = len(rows) - 1 - rows[::-1].index(correction)
            self._erase_removed(self._write([*rows[:place], *rows[place + 1 :]]))
        return place

    def restore(self, correction: Correction, place: int) -> None:
        """Put a removed correction back where it was, so that any later one stays in force."""
        lines = _as_lines(*correction)
        with self._locked():
            rows = self._load().rows
            if rows[place : place + len(lines)] != lines:
                self._write([*rows[:place], *lines, *rows[place:]])

    def _keys(self, source: str, known: Mapping[str, Correction]) -> list[str]:
        whole = self.key(source)
        return [whole] if whole in known else list(map(self.key, source.split("\n")))

    def _current(self) -> _Snapshot:
        seen = self._seen
        try:
            snapshot = self._load(seen)
        except AnubadError as error:
            if not self._keeps_last_good:
                raise
            if str(error) != self._reported:
                self._reported = str(error)
                say(f"Still using the earlier corrections: {error}")
            return seen
        if snapshot is not seen:
            self._seen, self._reported = snapshot, ""
            if self._copies() or (
                self._is_cached and not self.cache.holds_only(_digests(snapshot))
            ):
                with suppress(AnubadError), self._locked(_READERS_TIMEOUT):
                    self._erase_removed(self._load(snapshot))
        return snapshot

    def _load(self, earlier: _Snapshot | None = None) -> _Snapshot:
        """What is on file, which is `earlier` if the file has not changed since."""
        stamp = stamp_of(self.path)
        if earlier and earlier.stamp == stamp:
            return earlier
        data, seen = read_bytes(self.path) if stamp else b"", self._seen
        if data == seen.data:
            return seen._replace(stamp=stamp)
        rows: list[Correction | None] = []
        for sides in parse(data, str(self.path), self._pair):
            if sides and "\n" in sides[0] + sides[1]:  # a spreadsheet's cell of several lines
                rows += _as_lines(*sides)
            else:
                rows.append(Correction(*sides) if sides else None)
        return self._index(stamp, data, rows)

    def _index(self, stamp: object, data: bytes, rows: list[Correction | None]) -> _Snapshot:
        latest: dict[str, Correction] = {}
        for correction in filter(None, rows):
            key = self.key(correction.source)
            latest.pop(key, None)  # the order is that of age
            latest[key] = correction
        return _Snapshot(stamp, data, rows, latest)

    @property
    def _is_cached(self) -> bool:
        return self.path.name.endswith(FILE_NAME)  # and so not a pivot's

    def _erase_removed(self, snapshot: _Snapshot) -> None:
        if self._is_cached:
            self.cache.keep_only(_digests(snapshot))

    def _copies(self) -> set[Path]:
        """The temporary files of this folder's writers. Under the lock, those writers are dead."""
        real = self.path.resolve()
        found = [
            *self.path.parent.glob(".[0-9]*.corrections*.tsv"),
            *real.parent.glob(f".[0-9]*.{glob.escape(real.name)}"),
        ]
        return {path for path in found if path.name.split(".")[1].isdigit()}

    def _write(self, rows: list[Correction | None]) -> _Snapshot:
        data = render(rows)
        with replacing(self.path) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        # A coarse clock could give the new file the old stamp.
        self._seen = written = self._index(object(), data, rows)
        return written

    @contextmanager
    def _locked(self, timeout: float = _WRITERS_TIMEOUT) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.path.with_name(".corrections.lock"), timeout=timeout):
                for copy in self._copies():
                    copy.unlink(missing_ok=True)
                yield
        except Timeout as error:
            raise AnubadError(f"another program is still writing {self.path}") from error
        except OSError as error:
            raise AnubadError(f"cannot write {self.path}: {error.strerror}") from error


def _digests(snapshot: _Snapshot) -> set[str]:
    return set(map(digest_of, snapshot.in_force.values()))


@lru_cache(1 << 17)
def _key(source: str, language: str) -> str:
    is_plain = source.isascii() and source.isprintable()
    return " ".join((source if is_plain else normalise(source, language)).split())


def _as_lines(source: str, target: str) -> list[Correction]:
    """Text is translated a line at a time, so it is corrected so too if the lines pair up."""
    sides = [
        [line for line in map(str.strip, side.replace("\t", " ").split("\n")) if line]
        for side in (source, target)
    ]
    if not all(sides):
        raise AnubadError(f"a correction needs both a source and a translation: '{source}{target}'")
    try:
        (source + target).encode()
    except UnicodeEncodeError as error:
        raise AnubadError(f"{error.object!a} is not valid Unicode text") from error
    if len(sides[0]) != len(sides[1]):
        sides = [[" ".join(side)] for side in sides]
    return list(map(Correction, *sides))
