"""Java's `.properties` files."""

import re

import javaproperties

from anubad_corpora.core.encoding import decode
from anubad_corpora.formats.keyed.resource import Resource, Value, error_at

_SPACE = r"(?:[ \t\f]|\\(?:\r\n?|\n))*+"  # a backslash joins the next line
_KEY = re.compile(
    rf"(?s){_SPACE}(?:\\(?:\r\n?|\n)[ \t\f]*+|\\.|[^\\=: \t\f])*+{_SPACE}[=:]?{_SPACE}"
)


def parse(data: bytes, name: str, encoding: str | None) -> Resource:
    """The values of a properties file."""
    resource = Resource(text := decode(data, name, encoding))
    at = 0
    try:
        for line in javaproperties.parse(text):
            if isinstance(line, javaproperties.KeyValue):
                source = line.source.rstrip("\r\n")
                before = _KEY.match(source)
                start, stop = at + (before.end() if before else 0), at + len(source)
                resource.members[line.key,] = at, stop
                resource.parts.append(Value((line.key,), start, stop, [line.value]))
            at += len(line.source)
    except javaproperties.InvalidUEscapeError as error:
        raise error_at(text, at, name, f"{error.escape} is not a valid escape") from error
    if resource.is_mostly_settings():
        resource.refusal = "it holds settings; put the texts to translate in a file of their own"
    return resource
