"""Translated files waiting to be fetched. They stay in memory, so none outlives the server."""

import secrets
import time
from typing import NamedTuple

from anubad.server import limits


class Download(NamedTuple):
    """A translated file. `expires` is a time by `time.monotonic`."""

    name: str
    content: bytes
    expires: float


class Downloads:
    """The files that are waiting, within a limit on their age and their total size."""

    def __init__(self) -> None:
        self._files: dict[str, Download] = {}  # oldest first

    def add(self, name: str, content: bytes) -> str:
        """Keep a file, and return a secret token: whoever has it may read the file."""
        self._evict(len(content))
        token = secrets.token_hex(16)
        self._files[token] = Download(name, content, time.monotonic() + limits.DOWNLOAD_SECONDS)
        return token

    def get(self, token: str) -> Download | None:
        """The file with this token, unless it has expired."""
        found = self._files.get(token)
        return found if found and found.expires > time.monotonic() else None

    def _evict(self, needed: int) -> None:
        """Drop the expired files, and then the oldest until there is room for `needed` bytes."""
        size = needed + sum(len(file.content) for file in self._files.values())
        for token, file in list(self._files.items()):
            if size <= limits.DOWNLOAD_BYTES and self.get(token):
                return
            size -= len(file.content)
            del self._files[token]
