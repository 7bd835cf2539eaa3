"""Character encodings: turning bytes into text, and back.

A byte order mark decides the encoding. Without one it is the label that the user or the file
gives, and without a label it is UTF-8. Nothing is inferred from the content: a file in an older
encoding cannot be told from UTF-8 with a damaged byte, and a wrong choice garbles text silently.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from anubad_corpora.core.errors import AnubadError

_MARK = "\ufeff"
# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKED_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_MARKS = {_MARK.encode(codec): codec for codec in _MARKED_CODECS}
_LABEL_WITHIN = 1 << 16  # bytes from the start of a file


def decode(data: bytes, name: str, label: str | None = None) -> str:
    """The text of a file, without its byte order mark. `name` is for the error message."""
    return "".join(decode_blocks([data], name, label))


def decode_blocks(blocks: Iterable[bytes], name: str, label: str | None = None) -> Iterator[str]:
    """`decode` for a stream, whose blocks may end inside a character."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    codec, line = marked_codec(first) or _labelled_codec(label, name), 1
    # English in unmarked UTF-16 is valid UTF-8 too, with a zero after each letter.
    if codec == "utf-8" and label is None and b"\0" in first[:2]:
        raise _not_in(codec, name, line)
    try:
        for index, text in enumerate(codecs.iterdecode(chain([first], blocks), codec)):
            line += text.count("\n")
            yield text if index else text.lstrip(_MARK)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(codec, "replace").count("\n")
        raise _not_in(codec, name, line) from error


def encode_like(original: bytes, text: str) -> bytes:
    """Encode a file's new text: with the original's mark and its encoding, or else as UTF-8.

    An older encoding is not kept, since it may lack the letters of a translation.
    """
    codec = marked_codec(original)
    return (_MARK + text).encode(codec) if codec else text.encode()


def marked_codec(data: bytes) -> str | None:
    """The codec that the byte order mark names, if the data starts with one."""
    return next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), None)


def declared_label(data: bytes, declaration: re.Pattern[str]) -> str | None:
    """The older encoding that a file declares, in the group `label` of its format's pattern.

    A label such as UTF-16 is passed over: the declaration could be read as ASCII, so an editor
    has changed the encoding and left the label.
    """
    found = declaration.search(data[:_LABEL_WITHIN].decode("latin-1"))
    return found["label"] if found and not found["label"].lower().startswith("utf") else None


def _labelled_codec(label: str | None, name: str) -> str:
    if label is None:
        return "utf-8"
    try:
        "text".encode(label)  # `lookup` alone accepts codecs that are not for text, such as hex
    except (LookupError, ValueError) as error:
        raise AnubadError(
            f"{name}: no encoding '{label}'; --encoding takes a name such as cp1252"
        ) from error
    return codecs.lookup(label).name


def _not_in(codec: str, name: str, line: int) -> AnubadError:
    return AnubadError(
        f"{name}, line {line}: not {codec.removesuffix('-sig').upper()}; "
        "save it as UTF-8, or name its encoding with --encoding"
    )
