"""The user's corrections: a text file with a source, a tab and its translation on each line.

The last line for a source is the one in force, so undoing it brings back the one before. Writers
take turns and replace the whole file in one step; readers need no lock.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import encode_lines, read_lines, replacing
from anubad_corpora.normalise import normalise

_PATIENCE = 60  # seconds to wait for another writer


class Correction(NamedTuple):
    source: str
    target: str


class Corrections:
    def __init__(self, path: Path, language: str) -> None:
        self.path, self.language = path, language
        self._seen: tuple[object, dict[str, Correction]] = (None, {})

    def key(self, source: str) -> str:
        """Sources with the same key are the same sentence."""
        return _key(source, self.language)

    def read(self) -> list[Correction]:
        """Every correction, oldest first."""
        return [correction for _, correction in self._lines() if correction]

    def in_force(self) -> dict[str, Correction]:
        """The latest correction for each key. It is the same object until the file changes."""
        stamp = self._stamp()
        seen = self._seen
        if stamp != seen[0]:
            latest: dict[str, Correction] = {}
            for correction in self.read():
                key = self.key(correction.source)
                latest.pop(key, None)  # the order is that of age
                latest[key] = correction
            self._seen = seen = stamp, latest
        return seen[1]

    def finder(self, known: Mapping[str, Correction]) -> Callable[[str], str | None]:
        """A function from a source to its translation in `known`, if it has one."""
        return lambda source: (found := known.get(self.key(source))) and found.target

    def add(self, pairs: Iterable[tuple[str, str]]) -> int:
        """Record the pairs, or none of them if one is bad. Return how many were news."""
        corrections = [line for pair in pairs for line in _as_lines(*pair)]
        latest = {self.key(correction.source): correction for correction in corrections}
        if "" in latest:
            raise AnubadError(f"the source of '{latest[''].target}' has no visible text")
        with self._locked():
            known = self.in_force()
            news = [c for key, c in latest.items() if known.get(key, ("", ""))[1] != c.target]
            if news:
                old = read_lines(self.path) if self.path.exists() else []
                self._write([*old, *map("\t".join, news)])
        return len(news)

    def undo(self, source: str | None = None) -> list[Correction]:
        """Remove the latest correction, or the latest for each line of `source`."""
        removed = []
        with self._locked():
            lines = self._lines()
            for key in [None] if source is None else self._keys(source):
                for at, (_, correction) in reversed(list(enumerate(lines))):
                    if correction and key in (None, self.key(correction.source)):
                        removed.append(correction)
                        del lines[at]
                        break
            if not removed:
                which = "" if source is None else f" of '{source}'"
                raise AnubadError(f"there is no correction{which} to undo in {self.path}")
            self._write([line for line, _ in lines])
        return removed

    def _keys(self, source: str) -> list[str]:
        whole = self.key(source)
        return [whole] if whole in self.in_force() else list(map(self.key, source.split("\n")))

    def _lines(self) -> list[tuple[str, Correction | None]]:
        lines: list[tuple[str, Correction | None]] = []
        for number, line in enumerate(read_lines(self.path) if self.path.exists() else [], 1):
            sides = [side for side in map(str.strip, line.split("\t")) if side]
            if len(sides) not in (0, 2):
                raise AnubadError(
                    f"{self.path}, line {number}: expected a source, one tab and its translation"
                )
            lines.append((line, Correction(*sides) if sides else None))
        return lines

    def _stamp(self) -> object:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino

    def _write(self, lines: list[str]) -> None:
        with replacing(self.path) as file:
            file.write(encode_lines(lines))
            file.flush()
            os.fsync(file.fileno())
        self._seen = (object(), {})  # a coarse clock could give the new file the old stamp

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.path.with_name(".corrections.lock"), timeout=_PATIENCE):
                yield
        except Timeout as error:
            raise AnubadError(f"another program is still writing {self.path}") from error
        except OSError as error:
            raise AnubadError(f"cannot write {self.path}: {error.strerror}") from error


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
