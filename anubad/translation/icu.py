"""ICU MessageFormat: parsing a message, and the plural categories that a language needs.

In `You have {n, plural, one {# file} other {# files}}.` a choice selects one of its branches by
the value of `n`, and `#` is that value. An apostrophe before a brace starts quoted text.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from anubad.offsets import Edit
from anubad_corpora.text.languages import base

CHOICE = r"\{\s*+(?P<argument>[\w.]++)\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,"
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
MAX_DEPTH = 16  # of choices within choices

_CHOICE = re.compile(rf"{CHOICE}(?:\s*+offset:\s*+(?P<offset>\d{{1,9}}))?")
_KEY = re.compile(r"\s*+(=?[\w.-]++)\s*+\{")
_CHOICE_END = re.compile(r"\s*+\}")
_VALUE = re.compile(r"\{\{[^{}]*+\}\}|\{\s*+[\w.$]++\s*+(?:,[^{}]*+)?\}")
_QUOTED = r"'(?P<quoted>[{}%s](?:[^']|'')*+)'"
_TEXT = re.compile(_QUOTED % "" + r"|''?|[^{}']++")
_TEXT_IN_PLURAL = re.compile(_QUOTED % "#" + r"|''?|[^{}'#]++")


class Text(NamedTuple):
    """Literal text, without its quoting, and the span that it was read from."""

    start: int
    stop: int
    text: str


class Value(NamedTuple):
    """An argument, such as `{name}` or `{price, number}`, or the `#` of the choice `owner`."""

    start: int
    stop: int
    text: str
    owner: "Selector | None" = None


class Selector(NamedTuple):
    """What a choice depends on."""

    argument: str
    type: str  # plural, selectordinal or select
    offset: int  # `#` and the categories are of the argument less this
    text: str  # as it was written, from the opening brace


class Choice(NamedTuple):
    """A selector with its branches, by key."""

    start: int
    stop: int
    selector: Selector
    branches: dict[str, "Message"]


Message = list[Text | Value | Choice]


def parse_choices(text: str) -> Message | None:
    """The parts of a message that has a choice. None for any other text, or a broken message."""
    if "{" not in text or not _CHOICE.search(text):
        return None
    with suppress(ValueError):
        message, stop = _parse_message(text, 0, None, 0)
        if stop == len(text) and any(isinstance(part, Choice) for part in message):
            return message
    return None


def branches_for(choice: Choice, language: str) -> dict[str, Message]:
    """The keys that a translation needs, each with the branch to translate for it."""
    branches, selector = choice.branches, choice.selector
    rule = None if selector.type == "select" else _plural_rule(language, selector.type)
    if rule is None or "other" not in branches:
        return branches
    categories, category_of_one, is_one_alone = rule
    exact = {key: branch for key, branch in branches.items() if key not in CATEGORIES}
    general = dict.fromkeys(categories, branches["other"])
    if selector.type == "plural" and (one := branches.get("one")) is not None:
        shows_number = any(
            isinstance(part, Value) and (part.owner or selector.argument == part.text.strip("{ }"))
            for part in one
        )
        if category_of_one != "other" and (shows_number or is_one_alone):
            general[category_of_one] = one
        elif not shows_number:  # "a file" will not do for a category that also serves 0 or 21
            exact.setdefault(f"={1 + selector.offset}", one)
    return exact | general


def quote(text: str, in_plural: bool, doubles_apostrophes: bool) -> Iterator[Edit]:
    """The edits that make text literal. An apostrophe is doubled where it could start a quote."""
    for run in re.finditer("[{}'#]+" if in_plural else "[{}']+", text):
        if run[0] != "'" or run.end() == len(text) or doubles_apostrophes:
            doubled = run[0].replace("'", "''")
            special = doubled.lstrip("'")
            yield Edit(*run.span(), doubled.removesuffix(special) + (special and f"'{special}'"))


def _parse_message(text: str, at: int, plural: Selector | None, depth: int) -> tuple[Message, int]:
    """The parts from `at` to a closing brace, and where that is. `plural` is what `#` counts."""
    parts: Message = []
    while at < len(text) and text[at] != "}":
        if match := (_TEXT_IN_PLURAL if plural else _TEXT).match(text, at):
            parts.append(Text(*match.span(), (match["quoted"] or match[0]).replace("''", "'")))
        elif text[at] == "#":
            parts.append(Value(at, at + 1, "#", plural))
        elif match := _CHOICE.match(text, at):
            parts.append(_parse_choice(match, plural, depth))
        elif match := _VALUE.match(text, at):
            parts.append(Value(*match.span(), match[0]))
        else:
            raise ValueError("a brace that opens no argument")
        at = parts[-1].stop
    return parts, at


def _parse_choice(head: re.Match[str], plural: Selector | None, depth: int) -> Choice:
    selector = Selector(head["argument"], head["type"], int(head["offset"] or 0), head[0])
    counted = plural if selector.type == "select" else selector
    text, at, branches = head.string, head.end(), dict[str, Message]()
    while depth < MAX_DEPTH and (key := _KEY.match(text, at)):
        branches[key[1]], at = _parse_message(text, key.end(), counted, depth + 1)
        at += 1
    if not branches or not (end := _CHOICE_END.match(text, at)):
        raise ValueError("a choice that is not closed")
    return Choice(head.start(), end.end(), selector, branches)


@cache
def _plural_rule(language: str, selector_type: str) -> tuple[list[str], str, bool] | None:
    """From Unicode's CLDR: the categories, that of 1, and whether no other number shares it."""
    from babel import Locale, UnknownLocaleError

    for name in (language, base(language)):
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(name)
            rule = locale.plural_form if selector_type == "plural" else locale.ordinal_form
            categories = [key for key in CATEGORIES if key in rule.tags or key == "other"]
            return categories, rule(1), sum(rule(n) == rule(1) for n in range(200)) == 1
    return None
