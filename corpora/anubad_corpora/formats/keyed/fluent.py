"""Fluent: messages and terms, their attributes, and selectors.

The sentence around a selector moves into each of its variants, so that each is a whole text.
"""

import re
from collections.abc import Sequence
from math import prod

from fluent.syntax import FluentParser, ast

from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.keyed.resource import (
    CATEGORIES,
    Key,
    Markup,
    Resource,
    Selection,
    Span,
    Value,
    Variant,
    error_at,
)

MAX_VARIANTS = 256  # of one text, over all its selectors

_Elements = Sequence[ast.TextElement | ast.Placeable]
_NOT_TEXT = re.compile(r"(?i).*(?:access|command)-?key.*|key|keycode|modifiers|style")  # attributes
_WRAP = re.compile(r"(?<![.:!?\n])\n(?=[^\s*•-])")  # a line end within a sentence


def parse(data: bytes, name: str, encoding: str | None) -> Resource:
    """The texts of a Fluent file. A term's attributes are grammar for selectors, and no text."""
    text = decode(data, name, encoding)
    try:
        entries = FluentParser().parse(text).body
    except RecursionError as error:
        raise AnubadError(f"{name} has braces that are nested too deeply") from error
    resource = Resource(text)
    for entry in entries:
        if isinstance(entry, ast.Junk):
            problem = entry.annotations[0]
            raise error_at(text, _span(problem)[0], name, f"not valid Fluent ({problem.message})")
        if not isinstance(entry, ast.Message | ast.Term):
            continue
        key = ("-" * isinstance(entry, ast.Term) + entry.id.name,)
        resource.members[key] = _trimmed(text, entry)
        patterns = [("", entry.value)] if entry.value else []
        if isinstance(entry, ast.Message):
            patterns += [(attribute.id.name, attribute.value) for attribute in entry.attributes]
        for attribute, pattern in patterns:
            if _count_variants(pattern) > MAX_VARIANTS:
                problem_text = f"{key[0]} has over {MAX_VARIANTS} variants; split it"
                raise error_at(text, _span(pattern)[0], name, problem_text)
            if not _NOT_TEXT.fullmatch(attribute):
                resource.parts.append(_part(text, (*key, attribute), pattern, pattern.elements))
    return resource


def _part(text: str, key: Key, place: ast.Pattern, elements: _Elements) -> Value | Selection:
    """What is to be written at `place`: these elements, with their first selector outermost."""
    start, stop = _trimmed(text, place)
    for index, element in enumerate(elements):
        if select := _select(element):
            variants = []
            head = text[_span(element)[0] : _span(select.variants[0])[0]].rstrip()
            at = _span(element)[0] + len(head)
            for variant in select.variants:
                name_start, name_stop = _span(variant.key)
                name, opening = text[name_start:name_stop], text[at:name_start]
                whole = [*elements[:index], *variant.value.elements, *elements[index + 1 :]]
                body = _part(text, (*key, name), variant.value, whole)
                middle, at = text[name_stop : body.start], body.stop
                variants.append(Variant(opening, name, middle, body, "", opening.replace("*", " ")))
            return _selection(select, variants, head)._replace(
                start=start, stop=stop, tail=text[at : _span(element)[1]]
            )
    pieces = [_piece(text, element) for element in elements]
    return Value(key, start, stop, pieces, is_assembled=len(elements) > len(place.elements))


def _selection(select: ast.SelectExpression, variants: list[Variant], head: str) -> Selection:
    names = {variant.name for variant in variants}
    pairs = zip(variants, select.variants, strict=True)
    default = next(ours.name for ours, theirs in pairs if theirs.default)
    is_counted = all(name in CATEGORIES or name.isdigit() for name in names)
    selection = Selection(0, 0, variants, "select", head=head, has_exact=True)
    if not is_counted or default != "other" or len(names) == 1:
        return selection
    return selection._replace(kind="selectordinal" if '"ordinal"' in head else "plural")


def _piece(text: str, element: ast.TextElement | ast.Placeable) -> str | Markup:
    if isinstance(element, ast.TextElement):
        return _WRAP.sub(" ", element.value)
    raw = text[slice(*_span(element))]
    return Markup("word", raw, raw)


def _select(element: ast.TextElement | ast.Placeable) -> ast.SelectExpression | None:
    expression = element.expression if isinstance(element, ast.Placeable) else None
    return expression if isinstance(expression, ast.SelectExpression) else None


def _count_variants(pattern: ast.Pattern) -> int:
    selects = filter(None, map(_select, pattern.elements))
    # One more for each selector, so that a long chain with a single variant in each counts too.
    return prod(1 + sum(_count_variants(v.value) for v in select.variants) for select in selects)


def _span(node: ast.SyntaxNode) -> Span:
    assert node.span, "the parser is asked for spans"
    return node.span.start, node.span.end


def _trimmed(text: str, node: ast.SyntaxNode) -> Span:
    start, stop = _span(node)
    raw = text[start:stop]
    return stop - len(raw.lstrip(" \r\n")), start + len(raw.rstrip(" \r\n"))
