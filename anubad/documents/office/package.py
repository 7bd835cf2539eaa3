"""The ZIP archive of an office document. Parts that get no translation are copied as they are.

A library that loads and saves a document drops what it does not model, such as charts, shapes
and revisions, so the parts are edited as XML.
"""

from __future__ import annotations

import io
import posixpath
import zipfile
from urllib.parse import unquote

from lxml import etree

from anubad_corpora.core.compression import MAX_EXPANSION, check_expansion
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.xml import parse_xml

MAX_XML_BYTES = 256 << 20  # a tree takes about ten times the memory of its text
_SMALL_PART_BYTES = 16 << 20  # up to this size, a part may be packed as tightly as it likes


class Package:
    """An archive of parts. `kind` is for messages: "a DOCX document"."""

    def __init__(self, data: bytes, name: str, kind: str) -> None:
        self.name, self._kind = name, kind
        self._roots: dict[str, etree._Element] = {}
        self._parsed_bytes = 0
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
            self._members = {member.filename: member for member in archive.infolist()}
            check_expansion(name, len(data), sum(m.file_size for m in self._members.values()))
            self._parts = {path: _unpack(archive, m) for path, m in self._members.items()}
        except AnubadError:
            raise
        except Exception as error:  # a damaged archive fails in many ways
            raise self.damaged() from error

    def __contains__(self, path: str) -> bool:
        return path in self._parts

    def damaged(self) -> AnubadError:
        """The error for a file that is not what its name says."""
        return AnubadError(f"{self.name} is not {self._kind}, is damaged, or has a password")

    def root(self, path: str) -> etree._Element:
        """A part's XML, which is parsed once."""
        if path not in self._roots:
            if path not in self._parts:
                raise self.damaged()
            member = self._members[path]
            self._parsed_bytes += member.file_size
            if member.file_size > max(_SMALL_PART_BYTES, MAX_EXPANSION * member.compress_size):
                raise AnubadError(f"{self.name} expands to over {MAX_EXPANSION} times its size")
            if self._parsed_bytes > MAX_XML_BYTES:
                raise AnubadError(f"{self.name} has over {MAX_XML_BYTES >> 20} MB of XML; split it")
            self._roots[path] = parse_xml(self._parts[path], f"{self.name}: {path}")
        return self._roots[path]

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        """The paths of the parts of these kinds that an Office Open XML part refers to, by id."""
        folder, file = posixpath.split(part)
        index = posixpath.join(folder, "_rels", f"{file}.rels")
        relations = self.root(index).findall("{*}Relationship") if index in self else []
        paths = {}
        for kind in kinds:
            for relation in relations:
                is_inside = relation.get("TargetMode") != "External"
                if is_inside and relation.get("Type", "").endswith("/" + kind):
                    target = posixpath.join("/", folder, relation.get("Target", ""))
                    path = posixpath.normpath(target)[1:]
                    paths[relation.get("Id", "")] = path if path in self else unquote(path)
        return paths

    def main_part(self, root_name: str) -> str:
        """The path of the part that an Office Open XML package starts from."""
        for path in self.related("", "officeDocument").values():
            if etree.QName(self.root(path)).localname == root_name:
                return path
        raise self.damaged()

    def save(self, path: str) -> None:
        """Put the changes to a part's `root` into the package."""
        tree = self._roots[path].getroottree()
        self._parts[path] = etree.tostring(tree, encoding="UTF-8", standalone=True)

    def packed(self) -> bytes:
        """The archive. Parts keep their order and method, which OpenDocument depends on."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for path, member in self._members.items():
                copy = zipfile.ZipInfo(path, member.date_time)
                archive.writestr(copy, self._parts[path], member.compress_type)
        return packed.getvalue()


def related_id(element: etree._Element) -> str:
    """The id of the relationship that an element names in its `r:id`."""
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the stated size, which only these two methods can be held to."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("office documents use no other compression")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
