"""Digests that show whether a model's files are still as they were written.

They catch accidents. They are no signature: whoever can edit a model can also recompute them.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

ALWAYS_READ_BYTES = 4 << 20  # about a millisecond's work


def digest_file(path: Path) -> str:
    """XXH3-128 of the file's bytes."""
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def current_digest(path: Path) -> str:
    """`digest_file`, which for a large file is noted beside it until the file is next touched.

    A program can put a modification time back, but not the time of the inode's last change.
    """
    status = path.stat()
    if status.st_size <= ALWAYS_READ_BYTES:
        return digest_file(path)
    note = digest_note(path)
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    with suppress(OSError, ValueError):
        noted = unseal(json.loads(note.read_bytes()))
        if noted["stamp"] == stamp:
            return str(noted["content"])
    digest = digest_file(path)
    with suppress(OSError):  # a model on a read-only disk only opens more slowly
        note.write_bytes(json.dumps(seal({"stamp": stamp, "content": digest})).encode())
    return digest


def digest_note(path: Path) -> Path:
    """The hidden file in which `current_digest` notes a large file's digest."""
    return path.with_name(f".{path.name}.digest")


def seal(record: dict[str, Any]) -> dict[str, Any]:
    """The record with a digest of its values, so that spacing and line ends are free to change."""
    return record | {"digest": xxhash.xxh3_64_hexdigest(json.dumps(record).encode())}


def unseal(sealed: Any) -> dict[str, Any]:
    """The record that `seal` was given. Raises ValueError for anything else."""
    if isinstance(sealed, dict):
        record = {key: value for key, value in sealed.items() if key != "digest"}
        if seal(record)["digest"] == sealed.get("digest"):
            return record
    raise ValueError("the digest differs")
