"""The hidden files that keep corrections tokenised and aligned, so that a model starts quickly.

They repeat the user's text, so only their owner may read them, and they keep only the corrections
in force. Any part of one may be lost. Whoever writes one holds the corrections' lock.
"""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from anubad.model.digests import seal, unseal

Entries = Mapping[str, Any]  # by the digest of a correction

_PRIVATE = 0o600


class _Contents(NamedTuple):
    stamp: object
    entries: Entries
    is_whole: bool  # a damaged line may hold any correction's text


def digest_of(correction: tuple[str, str]) -> str:
    """The key of a correction in the cache."""
    return xxhash.xxh3_64_hexdigest("\t".join(correction).encode())


def stamp_of(path: Path) -> object:
    """A value that changes when the file does, or None if there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class AlignmentCache:
    """A model folder's caches. Each is for one training, which `stages` identifies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[Path, _Contents] = {}

    def read(self, stages: str) -> Entries:
        """The entries that were cached for this training."""
        return self._contents(self._path(stages)).entries

    def add(self, stages: str, entries: Entries) -> None:
        """Cache more entries, and delete the caches of other trainings."""
        path = self._path(stages)
        for other in set(self._files()) - {path}:
            other.unlink()
        self._append(path, entries)

    def holds_only(self, digests: Collection[str]) -> bool:
        """Whether no file has anything else. A file that others can read is also made private."""
        files = self._files()
        for path in files:
            with suppress(OSError):
                if path.stat().st_mode & 0o077:
                    path.chmod(_PRIVATE)
        contents = map(self._contents, files)
        return all(one.is_whole and all(d in digests for d in one.entries) for one in contents)

    def keep_only(self, digests: Collection[str]) -> None:
        """Erase every other entry, from every cache."""
        self._known.clear()
        for path in self._files():
            _, entries, is_whole = self._contents(path)
            kept = {digest: entry for digest, entry in entries.items() if digest in digests}
            if not is_whole or not kept or len(kept) < len(entries):
                path.unlink()  # not replaced, since a killed writer would leave a copy
                del self._known[path]
                self._append(path, kept)

    def _path(self, stages: str) -> Path:
        return self._folder / f".lessons.{xxhash.xxh3_64_hexdigest(stages.encode())}"

    def _files(self) -> list[Path]:
        return list(self._folder.glob(".lessons." + "[0-9a-f]" * 16))

    def _contents(self, path: Path) -> _Contents:
        stamp, known = stamp_of(path), self._known.get(path)
        if known is None or known.stamp != stamp:
            entries: dict[str, Any] = {}
            try:
                lines, is_whole = path.read_bytes().split(b"\n"), True
            except OSError:
                lines, is_whole = [], stamp is None
            for line in filter(None, lines):
                try:
                    entries |= unseal(json.loads(line))
                except ValueError:
                    is_whole = False
            self._known[path] = known = _Contents(stamp, entries, is_whole)
        return known

    def _append(self, path: Path, entries: Entries) -> None:
        if entries:
            _, earlier, is_whole = self._contents(path)
            with open(path, "ab", opener=partial(os.open, mode=_PRIVATE)) as file:
                # The first line feed closes whatever line a killed writer left open.
                file.write(f"\n{json.dumps(seal(dict(entries)), ensure_ascii=False)}\n".encode())
            self._known[path] = _Contents(stamp_of(path), {**earlier, **entries}, is_whole)
