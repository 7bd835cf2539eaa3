"""Finding a language among a model's labels, such as `as`, `asm`, `asm_Beng` or `pt_BR`.

Models use ISO 639-1 or 639-3, and often name one member of a macrolanguage: `arb` for Arabic,
`npi` for Nepali. The Unicode CLDR knows these aliases, and each language's usual script.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from babel import Locale
from babel.core import get_global

_MORE_ALIASES = {"no": "nb", "pbt": "ps", "quy": "qu", "ns": "nso"}  # which the CLDR lacks


class _Tag(NamedTuple):
    language: str
    script: str
    region: str


def find_label(language: str, labels: Iterable[str]) -> str | None:
    """The label that best names the language. A script that the user spelled out must match."""
    wanted, likely = _parse(language), get_global("likely_subtags")
    usual = likely.get(wanted.language, "")
    script = wanted.script or _parse(likely.get(f"{wanted.language}_{wanted.region}", usual)).script

    def fit(label: str) -> tuple[bool, ...]:
        tag = _parse(label)
        is_usual = (tag.script or _parse(usual).script) == script
        return is_usual, tag.region == wanted.region, not tag.region, label[:3] == language[:3]

    def is_possible(label: str) -> bool:
        tag = _parse(label)
        if tag.language != wanted.language:
            return False
        return not wanted.script or wanted.script == (tag.script or _parse(usual).script)

    return max(sorted(filter(is_possible, labels)), key=fit, default=None)


def is_one_language(label: str) -> bool:
    """Whether a label names a language, and not a group of them such as `mul` or `ROMANCE`."""
    code = _parse(label).language
    return code != "mul" and code in Locale("en").languages


def _parse(label: str) -> _Tag:
    code, *rest = re.split("[-_]", label)
    code, *implied = get_global("language_aliases").get(code.lower(), code.lower()).split("_")
    script = next((part.title() for part in [*rest, *implied] if len(part) == 4), "")
    region = next((part.upper() for part in [*rest, *implied] if len(part) == 2), "")
    return _Tag(_MORE_ALIASES.get(code, code), script, region)
