"""Translated files waiting to be fetched. They stay in memory, so none outlives the server."""

import secrets
import time
from typing import NamedTuple

from anubad.server import limits


class Download(NamedTuple):
    name: str
    content: bytes
    expires: float


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, Download] = {}  # oldest first

    def add(self, name: str, content: bytes) -> str:
        """Return a token that cannot be guessed: whoever has it may read the file."""
        self._forget(len(content))
        token = secrets.token_hex(16)
        self._files[token] = Download(name, content, time.monotonic() + limits.DOWNLOAD_SECONDS)
        return token

    def get(self, token: str) -> Download | None:
        found = self._files.get(token)
        return found if found and found.expires > time.monotonic() else None

    def _forget(self, needed: int) -> None:
        size = needed + sum(len(file.content) for file in self._files.values())
        for token, file in list(self._files.items()):
            if size <= limits.DOWNLOAD_BYTES and self.get(token):
                return
            size -= len(file.content)
            del self._files[token]
