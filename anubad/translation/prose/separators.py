"""Decimal and thousands separators, written as the training text's translators write them.

Copied as typed, the English `4,000 IU` is four units to a French reader.
"""

import re

from anubad.translation.prose.concordance import Concordance
from anubad_corpora.text import languages
from anubad_corpora.text.languages import Pair

_NUMBER = re.compile(r"(?<![\d.,:])\d*+(?:[.,]\d++)++(?!:\d)")


class Separators:
    """Rewrites the numbers of one language for another whose decimal mark differs."""

    def __init__(self, pair: Pair, concordance: Concordance) -> None:
        self._mark, self._target_mark = map(languages.decimal_mark, pair)
        self._concordance = concordance
        self._group = group = "," if self._mark == "." else "."
        fraction = rf"[{self._mark}]\d+"
        self._grouped = re.compile(
            rf"[1-9]\d?\d?(?:[{group}]\d\d)*(?:[{group}]\d{{3}})+(?:{fraction})?"
        )
        self._decimal = re.compile(rf"\d*{fraction}")
        self.differ = self._mark != self._target_mark

    def is_grouped(self, number: str) -> bool:
        """Whether it has thousands separators, which the target would misread."""
        return self.differ and bool(self._grouped.fullmatch(number))

    def rewritten(self, text: str, is_measure: bool) -> str:
        """The text with the target's separators, if the corpus changes them.

        Unless it `is_measure`, 4.2 may be a section or a version, and keeps its point.
        """

        def rewrite(match: re.Match[str]) -> str:
            number = match[0]
            is_fraction = is_measure or self._mark == "," or number.startswith(("0.", "."))
            is_known = self.is_grouped(number) or (is_fraction and self._decimal.fullmatch(number))
            if not is_known or not (group := self._concordance.group_mark(self._mark)):
                return number
            number = "0" * (number[0] == self._mark) + number
            return number.translate({ord(self._mark): self._target_mark, ord(self._group): group})

        return _NUMBER.sub(rewrite, text) if self.differ else text
