"""Downloading a file, with progress and retries."""

import json
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import bar, say

Result = TypeVar("Result")

PAUSES = (1, 3, 9)  # seconds before each further attempt
TIMEOUT = 30  # seconds without a reply
_BUSY = (408, 425, 429)
_BLOCK_BYTES = 1 << 16
# What a dropped connection gives, or a damaged reply once it is read.
_TRANSIENT_ERRORS = (
    requests.RequestException,
    EOFError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
_REASONS = {
    requests.exceptions.ChunkedEncodingError: "the reply was cut short",
    requests.exceptions.SSLError: "the server's certificate or its encryption failed",
    requests.Timeout: "the server does not answer",
    requests.ConnectionError: "the connection failed",
    json.JSONDecodeError: "the reply is not JSON",
    zipfile.BadZipFile: "the archive is damaged",
}


def download(url: str, name: str, read: Callable[[Path], Result], most_bytes: int) -> Result:
    """Return what `read` makes of the file at `url`.

    There is no checksum to compare, so a reply that `read` finds damaged is fetched again, like
    one that was cut short. An `AnubadError` from it means that the file is whole, but of no use.
    """
    if not url.startswith(("http://", "https://")):
        raise AnubadError(f"{url} is not an http or https address")
    pauses = iter(PAUSES)
    while True:
        try:
            with tempfile.TemporaryDirectory() as folder:
                _save(url, name, Path(folder, "reply"), most_bytes)
                return read(Path(folder, "reply"))
        except (AnubadError, OSError, RuntimeError, *_TRANSIENT_ERRORS) as error:
            pause = next(pauses, None)
            if pause is None or not _is_transient(error):
                raise AnubadError(f"cannot get {name} from {url}: {_reason(error)}") from error
            say(f"{name}: {_reason(error)}; trying again in {pause} s")
            time.sleep(pause)


def _save(url: str, name: str, path: Path, most_bytes: int) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUT) as reply, path.open("wb") as file:
        reply.raise_for_status()
        promised = reply.headers.get("Content-Length", "")
        total = int(promised) if promised.isdecimal() else None
        _check_size(total or 0, most_bytes)
        with bar(total, name, "B") as progress:
            progress.unit_scale = True
            for block in reply.iter_content(_BLOCK_BYTES):
                progress.update(file.write(block))
                _check_size(file.tell(), most_bytes)
        if not file.tell():
            raise EOFError("the reply is empty")


def _check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise AnubadError(f"the reply is over the {most_bytes / (1 << 20):,.1f} MB allowed for it")


def _is_transient(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in _BUSY
    return isinstance(error, _TRANSIENT_ERRORS)


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    return next((text for kind, text in _REASONS.items() if isinstance(error, kind)), str(error))
