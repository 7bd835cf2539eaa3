"""Files that other libraries read, in native code that trusts the indices in them.

Our own SentencePiece models leave out the one such part of that format, which is easy to verify.
KenLM's and CTranslate2's files, and a published model's tokeniser, cannot be verified. A packed
model with any of those opens only for a user who vouches for that very file.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.errors import AnubadError
from anubad_smt.packing.checks import require

TRUST = "ANUBAD_TRUST"

# From sentencepiece_model.proto: ModelProto's two NormalizerSpecs, and their precompiled_charsmap.
_NORMALISERS, _CHARACTER_MAP = (3, 5), 2
_VARINT, _DELIMITED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}  # protobuf's wire types
_LONGEST_VARINT = 10


def fingerprint(path: Path) -> str:
    """SHA-256, for which nobody can make a second file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_trusted(path: Path, unchecked: str) -> None:
    """Refuse the packed model, which has the file `unchecked`, unless the user vouches for it."""
    if (digest := fingerprint(path)) not in re.findall(r"\w+", os.environ.get(TRUST, "").lower()):
        raise AnubadError(
            f"{path} holds {unchecked}, which Anubad cannot check; a forged one could take over "
            f"this program. If you trust its sender, open it once with {TRUST}={digest}"
        )


def check_subwords(model: bytes) -> None:
    """Refuse a SentencePiece model with a character map: the library trusts that trie."""
    normalisers = [value for number, value in _fields(model) if number in _NORMALISERS]
    maps = (value for one in normalisers for n, value in _fields(one) if n == _CHARACTER_MAP)
    require(not any(maps), "its subwords have a character map")


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the bytes of each length-delimited field of a protobuf message."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        require(tag < 1 << 32, "its subwords are malformed")
        if tag & 7 == _VARINT:
            _, at = _varint(message, at)
        elif tag & 7 == _DELIMITED:
            size, at = _varint(message, at)
            yield tag >> 3, message[at : at + size]
            at += size
        else:
            require(tag & 7 in _FIXED_SIZES, "its subwords are malformed")
            at += _FIXED_SIZES[tag & 7]
    require(at == len(message), "its subwords are cut short")


def _varint(message: bytes, at: int) -> tuple[int, int]:
    """A number, and the place after it."""
    value = 0
    for size, byte in enumerate(message[at : at + _LONGEST_VARINT]):
        value |= (byte & 0x7F) << 7 * size
        if byte < 0x80:
            return value, at + size + 1
    raise ValueError("its subwords are malformed")
