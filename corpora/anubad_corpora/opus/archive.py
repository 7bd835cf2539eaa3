"""Unpacking one of OPUS's archives in the Moses format. Its own paths are never used."""

import hashlib
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from anubad_corpora.core.compression import check_expansion
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import aligned_rows
from anubad_corpora.text.languages import Pair, side_named

_GROUP = re.compile(rb"""\bfromDoc=["']([^"']*)""")
_FULL_LINK = re.compile(rb"""\bxtargets=["'][^"';]+;[^"';]""")  # the lines hold no others


def unpack(path: Path, codes: Pair, sides: list[Path], documents: Path) -> dict[str, Any]:
    """Write the two sides, and `documents` if the archive has several. Return what to record."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_expansion("it", path.stat().st_size, sum(member.file_size for member in members))
        by_suffix = {member.filename.rpartition(".")[2]: member for member in members}
        by_side = {side_named(suffix, codes): member for suffix, member in by_suffix.items()}
        if not by_side.keys() & {0, 1}:
            return {"pairs": 0}
        for side, file in enumerate(sides):
            if side not in by_side:
                raise AnubadError(f"it has no {codes[side]} side")
            with archive.open(by_side[side]) as packed, file.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        pairs = sum(1 for _ in aligned_rows(*sides))
        for suffix, read in (("ids", _listed_documents), ("xml", _linked_documents)):
            if suffix in by_suffix and not documents.exists():
                with archive.open(by_suffix[suffix]) as lines:
                    _write_documents(read(lines), pairs, documents)
        notes = {
            member.filename.lower(): archive.read(member).decode(errors="replace")
            for member in members
            if member.filename in ("README", "LICENSE")
        }
    with path.open("rb") as stored:
        digest = hashlib.file_digest(stored, "sha256").hexdigest()
    return {"pairs": pairs, "bytes": path.stat().st_size, "sha256": digest, **notes}


def _listed_documents(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Each pair's document in an `.ids` file: two documents, then their sentences, with tabs."""
    return (line.partition(b"\t")[0].strip() for line in lines)


def _linked_documents(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Each pair's document in an XCES file, which has a group of links for each document."""
    document = b""
    for line in lines:
        if group := _GROUP.search(line):
            document = group[1]
        elif _FULL_LINK.search(line):
            yield document


def _write_documents(names: Iterable[bytes], pairs: int, path: Path) -> None:
    """Keep the names only if each pair has one. One name for all is a bag of sentences."""
    count, distinct = 0, set[bytes]()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for name in names:
            file.write(name.decode(errors="replace") + "\n")
            count += 1
            if len(distinct) < 2:
                distinct.add(name)
    if count != pairs or len(distinct) < 2:
        path.unlink()
