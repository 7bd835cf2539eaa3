"""Recognising dates with a month's name, between English and the languages of India.

These put day, month and year in different orders, so an engine that moves them one by one leaves
a day beside some other number.
"""

import re
from collections.abc import Iterator

from anubad.translation.digits import to_ascii
from anubad.translation.prose.items import QUANTITY, Item, any_word, as_typed
from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed
from anubad_corpora.text.languages import Pair

# Each month's spellings. The first is the one to write.
_MONTHS = {
    "as": "জানুৱাৰী ফেব্ৰুৱাৰী মাৰ্চ এপ্ৰিল মে|মে’|মে' জুন জুলাই আগষ্ট "
    "ছেপ্টেম্বৰ|চেপ্টেম্বৰ|ছেপ্তেম্বৰ|চেপ্তেম্বৰ অক্টোবৰ নৱেম্বৰ|নবেম্বৰ ডিচেম্বৰ|ডিছেম্বৰ",
    "bn": "জানুয়ারি ফেব্রুয়ারি মার্চ এপ্রিল মে জুন জুলাই আগস্ট সেপ্টেম্বর অক্টোবর নভেম্বর ডিসেম্বর",
    "en": "January February March April May June July August September October November December",
    "hi": "जनवरी फ़रवरी|फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर|सितम्बर अक्टूबर नवंबर|नवम्बर दिसंबर|दिसम्बर",
}
_OF_THE_YEAR = {"as": ["চনৰ"], "bn": ["সালের"]}  # after a year that comes first
_UNTIL = ["লৈকে", "লৈ"]
_ENDINGS = {"as": ["তে", "ত", "ৰ", *_UNTIL], "bn": ["ে"]}  # the others mean only "on" or "of"
_DIGIT = re.compile(r"\d")
_GAP = r" (?:\D{1,5} )?"  # a comma, or a word such as "of"


class Dates:
    """Finds the dates in lines of one language, and writes each for another."""

    def __init__(self, pair: Pair) -> None:
        self._source, target = sides = list(map(languages.base, pair))
        self._pattern: re.Pattern[str] | None = None
        if "en" in sides and all(side in _MONTHS for side in sides):
            self._sources, self._targets = _months(self._source), _months(target)
            self._pattern = self._compile()

    def _compile(self) -> re.Pattern[str]:
        months = "|".join(f"({as_typed(names)})" for names in self._sources)  # groups 4 to 15
        of_year, ending = (as_typed(t.get(self._source, [])) for t in (_OF_THE_YEAR, _ENDINGS))
        day, year = r"0?[1-9]|[12]\d|3[01]", r"[12]\d{3}"
        return re.compile(
            rf"(?<![^\s(])(?:(?P<early_year>{year}) (?:{of_year}) )?"
            rf"((?P<day>{day})(?:st|nd|rd|th)?(?: of)? )?(?:{months})"
            rf"(?(day)(?:{ending})?| (?P<late_day>{day})(?:st|nd|rd|th)?)"
            rf"(?(early_year)|(?:(?: ?, ?| )(?P<year>{year}))?)(?=[\s)।]|$|[,.;:?!](?!\d))"
        )

    def find(self, line: str) -> Iterator[Item]:
        """The line's dates. An engine may write their parts in any order, but side by side."""
        if self._pattern is None or not _DIGIT.search(line):
            return
        for match in self._pattern.finditer(to_ascii(line)):
            day, year = match["day"] or match["late_day"], match["early_year"] or match["year"]
            names = next(n for group, n in enumerate(self._targets, 4) if match[group])
            accepts = _side_by_side(rf"{day}(?!\d)\S*", any_word([], map(str.lower, names)))
            if year:
                accepts = _side_by_side(accepts, rf"{year}(?!\d)\S*")
            until = "until" * composed(match[0]).endswith(tuple(_UNTIL))
            text = " ".join(filter(None, [until, day, names[0], year]))
            yield Item(*match.span(), text, QUANTITY, rf"(?<!\S){accepts}")


def _months(language: str) -> list[list[str]]:
    return [month.split("|") for month in composed(_MONTHS[language]).split()]


def _side_by_side(first: str, second: str) -> str:
    return f"(?:{first}{_GAP}{second}|{second}{_GAP}{first})"
