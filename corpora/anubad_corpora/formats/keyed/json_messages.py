"""JSON messages: i18next and other trees of strings, Flutter's ARB, and WebExtensions' files.

`json` checks the file and reads its strings, but it gives no positions, so the checked text is
walked once more for those.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.keyed.resource import (
    CATEGORIES,
    Key,
    Markup,
    Resource,
    Selection,
    Value,
    Variant,
    error_at,
    space_before,
)

_MAX_DEPTH = 64
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//.*+|/\*(?s:.*?)(?:\*/|\Z)")  # browsers allow them
_TOKEN = re.compile(rf"{_STRING}|[][{{}}]|[^][{{}}\s,:]++")
_PLURAL = re.compile(rf"(?s)(?P<stem>.+_)(?P<category>{'|'.join(CATEGORIES)})")
_METADATA = re.compile(r"@|//|\$schema$|_+(?i:comment|meta)")  # at the start of a key
_MANIFEST_KEYS = {"compilerOptions", "devDependencies", "manifest_version", "openapi"}
_MESSAGE_FIELDS = {"message", "defaultMessage"}
_NOTE_FIELDS = {"description", "placeholders", "example", "comment", "context", "hash"}
_CODE = re.compile(
    r"\$t\((?:[^()]|\([^()]*+\))*+\)|\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}"  # i18next
    r"|\$[A-Za-z0-9_@]++\$|\$\$++"  # WebExtensions
    r"|@(?:\.[a-z]++)?:\w++(?:[.-]\w++)*+|(?P<bar> \| )"  # Vue's links and plurals
)
_ICU_CHOICE = re.compile(r",\s*+(?:plural|select|selectordinal)\s*+,")
_ADVICE = (
    "put the texts to translate in a JSON object of their own, with a string for each key, "
    "or in a column of a CSV file"
)


class _Node(NamedTuple):
    """A JSON value with its place."""

    name: str  # its key, or its index in an array
    member_start: int  # of its key
    start: int
    stop: int
    children: list["_Node"]


def parse(data: bytes, name: str, encoding: str | None) -> Resource:
    """The messages of a JSON file."""
    text = decode(data, name, encoding)
    bare = _COMMENT.sub(lambda match: match[1] or " " * len(match[0]), text)
    try:
        content = json.loads(bare, parse_int=str.isdigit)  # no number is too long for this
    except json.JSONDecodeError as error:
        raise error_at(text, error.pos, name, f"not valid JSON ({error.msg})") from error
    except RecursionError as error:
        raise _too_deep(name) from error
    resource = Resource(text, separator=",")
    if not isinstance(content, dict):
        resource.refusal = f"it is not an object of keys and texts; {_ADVICE}"
        return resource
    tokens = _TOKEN.finditer(bare)
    reader = _Reader(resource, _has_message_fields(content))
    reader.read_object(_node("", None, next(tokens), tokens, name, 0), ())
    is_data = reader.has_records or resource.is_mostly_settings(reader.other_leaves)
    if is_data or _is_manifest(content):
        resource.refusal = f"it holds data or settings; {_ADVICE}"
    return resource


def _node(
    name: str,
    member_start: int | None,
    first: re.Match[str],
    tokens: Iterator[re.Match[str]],
    file_name: str,
    depth: int,
) -> _Node:
    """The value that starts with the token `first`."""
    if depth > _MAX_DEPTH:
        raise _too_deep(file_name)
    children: list[_Node] = []
    last = first
    while first[0] in "[{" and (last := next(tokens))[0] not in "]}":
        if first[0] == "{":
            child = json.loads(last[0]), last.start(), next(tokens)
            children.append(_node(*child, tokens, file_name, depth + 1))
        else:
            children.append(_node(str(len(children)), None, last, tokens, file_name, depth + 1))
    return _Node(name, member_start or first.start(), first.start(), last.end(), children)


class _Reader:
    """Fills a resource from a tree of nodes."""

    def __init__(self, resource: Resource, has_message_fields: bool) -> None:
        self.resource, self.text = resource, resource.text
        self.has_message_fields = has_message_fields
        self.other_leaves = 0  # numbers, booleans and nulls
        self.has_records = False  # whether an array has any of those, as a table's rows do

    def read_object(self, node: _Node, key: Key, is_member: bool = True) -> None:
        """Read an object. Those within arrays are no members, since they have no key to match."""
        names = {child.name for child in node.children}
        for stem, group in groupby(node.children, lambda child: self._plural_stem(child, names)):
            run = list(group)
            if stem and any(child.name == f"{stem}other" for child in run):
                self.resource.parts.append(self._plural(stem, run, key, names))
            else:
                for child in run:
                    self._read(child, (*key, child.name), is_member)
            if is_member:
                spans = {(*key, child.name): (child.member_start, child.stop) for child in run}
                self.resource.members |= spans

    def _read(self, node: _Node, key: Key, is_member: bool) -> None:
        first = self.text[node.start]
        if _METADATA.match(node.name):
            if key == ("@@locale",) and first == '"':
                self.resource.language = self._value(node, key)
        elif first == '"':
            self.resource.parts.append(self._value(node, key))
        elif first not in "[{":
            self.other_leaves += 1
            self.has_records |= not is_member
        elif not node.children:
            self.resource.parts.append(Value(key, node.start, node.start, []))
        elif self.has_message_fields and len(key) == 1:
            for child in node.children:
                if child.name in _MESSAGE_FIELDS:
                    self._read(child, (*key, child.name), False)
        else:
            self.read_object(node, key, is_member and first == "{")

    def _value(self, node: _Node, key: Key) -> Value:
        text = json.loads(self.text[node.start : node.stop])
        pieces: list[str | Markup] = []
        at = 0
        # In an ICU message, `{{name}}` is a variant that holds an argument.
        for code in () if _ICU_CHOICE.search(text) else _CODE.finditer(text):
            markup = Markup("break" if code["bar"] else "word", escape(code[0]), code[0])
            pieces += [text[at : code.start()], markup]
            at = code.end()
        return Value(key, node.start + 1, node.stop - 1, [*pieces, text[at:]])

    def _plural_stem(self, node: _Node, names: set[str]) -> str | None:
        """`file_` for i18next's `file_one`. A lone `reason_other` is no plural."""
        match = _PLURAL.fullmatch(node.name)
        if not match or self.text[node.start] != '"' or _METADATA.match(node.name):
            return None
        is_counted = re.search(r"\{\{\s*count\b", self.text[node.start : node.stop])
        is_plural = is_counted or f"{match['stem']}one" in names
        return match["stem"] if is_plural else None

    def _plural(self, stem: str, run: list[_Node], key: Key, names: set[str]) -> Selection:
        text, variants = self.text, []
        for node in run:
            colon = text[text.rindex('"', 0, node.start) : node.start + 1]
            value = self._value(node, (*key, node.name))
            variants.append(Variant(f'"{escape(stem)}', node.name[len(stem) :], colon, value, '"'))
        first = run[0].member_start
        apart = names - {node.name for node in run}
        # i18next takes `_zero` for 0 in every language.
        zero = ["zero"] if f"{stem}zero" in names else []
        return Selection(
            first,
            run[-1].stop,
            variants,
            "selectordinal" if stem.endswith("_ordinal_") else "plural",
            separator="," + space_before(text, first),
            reserved=zero + [category for category in CATEGORIES if stem + category in apart],
        )


def escape(text: str) -> str:
    """Text as it is written between JSON's quotation marks."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _has_message_fields(content: dict[str, Any]) -> bool:
    """Whether each message is an object with the text in one field, and notes in the others."""
    messages = [message for key, message in content.items() if not _METADATA.match(key)]
    if not all(isinstance(m, dict) and _MESSAGE_FIELDS & m.keys() for m in messages):
        return False
    return 2 * sum(m.keys() <= _MESSAGE_FIELDS | _NOTE_FIELDS for m in messages) > len(messages)


def _is_manifest(content: dict[str, Any]) -> bool:
    """Whether it is such as package.json, which may hold nothing but strings."""
    has_version = re.match(r"\d+\.\d", str(content.get("version")))
    return bool(_MANIFEST_KEYS & content.keys() or ("name" in content and has_version))


def _too_deep(name: str) -> AnubadError:
    return AnubadError(f"{name} is nested over {_MAX_DEPTH} deep")
