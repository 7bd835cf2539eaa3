"""Which files of an output folder are still as Anubad wrote them, and so safe to replace.

The record is a hidden file with a line for each write: a digest of the file's name, and one of
its content. Lines are only appended, so a run that is killed keeps what it had noted. A lost or
damaged line makes a file count as the user's, which loses nothing.
"""

import os
from pathlib import Path

import xxhash

from anubad.model.digests import digest_file

RECORD = ".anubad-outputs"


class OutputRecord:
    """The digests of the files that Anubad wrote in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / RECORD
        text = self._path.read_text("ascii", "replace") if self._path.is_file() else ""
        entries = (line.partition(" ") for line in text.splitlines())
        self._digests = {key: digest for key, _, digest in entries}

    def wrote(self, path: Path) -> bool:
        """Whether Anubad wrote a file of this name, though it may have been edited since."""
        return self._key(path) in self._digests

    def is_users(self, path: Path) -> bool:
        """Whether something is there that we did not write, or that was edited since."""
        if not path.is_file():
            return path.exists()
        return not self.wrote(path) or self._digests[self._key(path)] != digest_file(path)

    def note(self, path: Path) -> None:
        """Record that all of the file is our work."""
        key, digest = self._key(path), digest_file(path)
        if self._digests.get(key) != digest:
            self._digests[key] = digest
            with self._path.open("a", encoding="ascii") as file:
                file.write(f"{key} {digest}\n")

    def why_kept(self, path: Path) -> str:
        """The message for a file of the user's that was not replaced."""
        reason = "it was edited" if self.wrote(path) else "there is no record that Anubad wrote it"
        return f"Kept {path}: {reason}. --force replaces it."

    def _key(self, path: Path) -> str:
        return xxhash.xxh3_128_hexdigest(os.fsencode(path.relative_to(self.folder).as_posix()))
