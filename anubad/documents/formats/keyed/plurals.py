"""The variants that a plural needs in the target language."""

import re

from anubad.translation import icu
from anubad_corpora.formats.keyed.resource import Selection, Variant, values_of

_PLACEHOLDER_START = re.compile(r"[%{]+")


def variants_for(selection: Selection, language: str) -> dict[str, Variant]:
    """Each variant's name in the translation, with the source's variant to draft it from.

    The choice is the one that is made for an ICU message, so each variant is described as a branch
    of one: by its index, and by whether it shows the number.
    """
    variants = selection.variants
    own = {variant.name: variant for variant in variants}
    if "other" not in own:
        return own
    selector = icu.Selector("n", selection.kind, 0, "")
    branches: dict[str, icu.Message] = {}
    for index, variant in enumerate(variants):
        shows_number = _count_placeholders(variant) >= _count_placeholders(own["other"])
        part = (
            icu.Value(index, index, "#", selector) if shows_number else icu.Text(index, index, "")
        )
        branches[variant.name] = [part]
    needed = {name: own[name] for name in selection.reserved if name in own}
    for key, branch in icu.branches_for(icu.Choice(0, 0, selector, branches), language).items():
        if key not in selection.reserved and (selection.has_exact or not key.startswith("=")):
            needed.setdefault(key.removeprefix("="), variants[branch[0].start])
    return {name: needed[name] for name in own} if needed.keys() == own.keys() else needed


def _count_placeholders(variant: Variant) -> int:
    return len(_PLACEHOLDER_START.findall(next(values_of(variant.body)).text))
