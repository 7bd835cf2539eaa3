"""gettext's plural rules, which say what form of a message goes with each number.

A catalog states its rule in the header field Plural-Forms, as in `nplurals=2; plural=(n != 1);`.
"""

import gettext
import re
from contextlib import suppress
from typing import NamedTuple

from anubad_corpora.text.languages import base

_ENGLISH = "nplurals=2; plural=(n != 1);"
_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")


class PluralForms(NamedTuple):
    """What a rule implies. Forms count from 0, and the defaults are those of English."""

    total: int = 2
    one: int = 0  # the form for 1
    many: int = 1  # the form for 5
    is_one_shared: bool = False  # whether a larger number takes the form for 1, as 21 in Russian


def has_rule(field: str) -> bool:
    """Whether a Plural-Forms field is filled in. A template's is not."""
    return bool(_RULE.search(field))


def plural_forms(field: str) -> PluralForms | None:
    """The forms under a Plural-Forms field: English's if it has no rule, None if a bad one."""
    rule = _RULE.search(field)
    if not rule:
        return PluralForms()
    try:
        form = gettext.c2py(rule[2].strip())
        is_one_shared = any(form(number) == form(1) for number in range(2, 200))
        return PluralForms(int(rule[1]), form(1), form(5), is_one_shared)
    except (ValueError, ArithmeticError, SyntaxError):
        return None


def rule_for(language: str) -> str:
    """A language's Plural-Forms field, from Unicode's CLDR; English's for one that it lacks."""
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    for locale in (language, base(language)):
        with suppress(UnknownLocaleError, ValueError):
            return str(get_plural(locale))
    return _ENGLISH
