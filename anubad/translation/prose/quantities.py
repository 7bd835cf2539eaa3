"""Recognising quantities: a number with what gives it its value.

    [currency] number [link number] [scale word] [unit]        Rs. 5 to 10 crore, .25 ml, 7 am

Digits in groups, such as a telephone number, and ordinals are quantities too.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from anubad.translation.digits import to_ascii
from anubad.translation.prose import numerals
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.items import QUANTITY, Item, any_word, as_typed
from anubad.translation.prose.labels import LABELLED, neighbours
from anubad.translation.prose.separators import Separators
from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed
from anubad_corpora.text.languages import Pair

_DIGITS = r"\d++(?:[.,:]\d++)*+"
_PLAIN = re.compile(_DIGITS)
_SPACE = r"[ \u00a0\u202f\u2009]"
_FREE = r"(?<![^\s(\[<>=≤≥~$€£¥₹\"“])"  # here a point or a dash can only belong to the number
_NUMBER = (
    rf"(?:{_FREE}[-−+±])?(?:\d{{1,3}}(?:{_SPACE}\d{{3}}(?!\d)){{1,6}}+(?:[.,]\d++)?"  # 1 000 000
    rf"|\d++{_SPACE}?[¼-¾⅐-⅞]|\d++ \d/\d\d?(?![\d/])|[¼-¾⅐-⅞]|\d++ \.\d++"
    rf"|(?:{_DIGITS}|(?:{_FREE}|(?<=[-−]))\.\d++)(?:[-–/×](?:{_DIGITS}|\.\d++))*+)"
)
_GROUPS = re.compile(
    r"(?<![\w.,:/-])(?:\+?\d{1,6}|\(\+?\d{1,6}\))(?:[ \u00a0-](?:\d{1,10}|\(\d{1,6}\))){1,8}"
    r"(?![.,:/-]?\w)"
)
_SHORTEST_TELEPHONE = 7  # digits
_CURRENCY = r"(?:Rs|Re|Tk)\.?|INR|USD|EUR|GBP|(?:US ?)?\$|[€£¥₹]"
# Symbols are the same in every language. A unit that is spelled out is an ordinary word.
_UNIT = (
    r"(?:[kcmµμn]?m[²³23]?|[kmµμn]?g|mcg|[mdcµμ]?[lL]|[kMG]?(?:Wh?|Hz)|[kKMGT]i?B|[kMG]bps|[km]?V"
    r"|mAh?|k?(?:cal|Pa|J)|mmHg|m?mol|IU|ppm|dB|rpm|mph|kmph|k?gs|[kc]ms|gm|cc|ha|ft|lbs?|oz|tsp"
    r"|tbsp|min|ms|hrs?|h)(?:/(?:[a-zA-Z]{1,4}|day)){0,2}|[°º] ?[CF]|[°℃℉%‰€$£]"
)
_CLOCK = r"[ap]\.m\.(?= [a-z]|[,;)])|[ap]\.m|[AP]\.M|[ap]m|[AP]M"  # in German, "am" is a word
_TIME = re.compile(
    r"(?P<hour>0?[1-9]|1[0-2])(?:[:.](?P<minutes>[0-5]\d))?\s?(?P<half>[aApP])\.?[mM]\.?"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_MONTH_AFTER, _MONTH_BEFORE = re.compile(f" (?:of )?{_MONTH}"), re.compile(rf"{_MONTH}\S* $")
_BEFORE_LABEL = LABELLED | {"version", "and", "or"}  # sections 4.2 and 4.8
_LAST_SPOKEN_ORDINAL = 10  # up to here, a translation may well use a word


class Quantities:
    """Finds the quantities in lines of one language, and writes each for another."""

    def __init__(self, pair: Pair, concordance: Concordance) -> None:
        source = self._source = languages.base(pair.source)
        self._target = languages.base(pair.target)
        self._concordance, self._separators = concordance, Separators(pair, concordance)
        self._powers = {w: p for p, words in numerals.scale_words(source).items() for w in words}
        self._scale = as_typed(sorted(self._powers, key=len, reverse=True))
        self._hint = re.compile(rf"[\d¼-¾⅐-⅞]|{self._scale}")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        source, scale = self._source, self._scale
        # In these languages a case ending is joined to the scale word.
        ending = r"(?P<ending>[^\s\d,.।?!;:)\"'’”]*)" if source in languages.DANDA else r"\b"
        links = as_typed(numerals.RANGE_LINKS.get(source, []))
        unit = f"{_UNIT}|{_CLOCK}" if source == "en" else _UNIT
        unit = rf"{_SPACE}?(?:{unit})(?![\w'’])"
        ordinal = numerals.ORDINAL_ENDINGS.get(source, "(?!)")
        return re.compile(
            r"(?<!\w)(?:"
            rf"(?P<ordinal>\d{{1,9}})(?:{ordinal})(?![^\s,.।)-])"
            r"|(?P<lead>(?:[Ff]rom|(?P<between>[Bb]etween)) )?"
            rf"(?P<currency>(?:{_CURRENCY}) ?)?"
            rf"(?<!\d[.,:/-])(?P<first>{_NUMBER})"
            rf"(?:(?P<first_unit>{unit})?(?(between) and |(?:{links}))(?P=currency)?"
            rf"(?P<second>{_NUMBER})(?!st|nd|rd|th)(?(first_unit)(?={unit})))?"
            rf"(?: ?(?P<scale>{scale}){ending})?(?P<unit>{unit}|/-)?"
            rf"|(?<!\S)(?P<bare>{scale})(?![^\s,.।?!]))"
        )

    def find(self, line: str) -> Iterator[Item]:
        """The line's quantities, which may overlap. Plain numbers are checked apart from these."""
        if not self._hint.search(line):
            return
        line = to_ascii(line)
        for match in _GROUPS.finditer(line):
            if sum(map(str.isdigit, match[0])) >= _SHORTEST_TELEPHONE:
                yield Item(*match.span(), match[0], QUANTITY)
        for match in self._pattern.finditer(line):
            if match["ordinal"]:
                item = self._ordinal(match)
            elif match["bare"]:
                item = self._bare_scale(match)
            else:
                item = self._quantity(match)
            if item:
                yield item

    def _quantity(self, match: re.Match[str]) -> Item | None:
        first, second, unit = match["first"], match["second"], match["unit"] or ""
        currency, start = match["currency"] or "", max(match.start(), match.end("lead"))
        numbers = [first + (match["first_unit"] or ""), second] if second else [first]
        is_plain = all(map(_PLAIN.fullmatch, numbers))
        is_marked = bool(unit or currency or match["scale"])
        if unit and not (second or currency) and (time := self._time(match)):
            return time
        written, changed = numbers, tuple[tuple[str, str], ...]()
        if self._separators.differ and not "".join(numbers).isdecimal():
            is_measure = is_marked or self._is_measure(match)
            written = [self._separators.rewritten(number, is_measure) for number in numbers]
            changed = tuple(pair for pair in zip(written, numbers, strict=True) if len({*pair}) > 1)
        if is_plain and not (second or is_marked or changed):
            return None
        is_plain &= not any(self._separators.is_grouped(typed) for _, typed in changed)
        link, accepts = "", re.escape(written[0])
        if second:
            link, between = self._link(match)
            accepts += between + re.escape(written[1])
            if link != "–" and self._target in languages.DANDA:  # its link says "from" as well
                start = match.start()
        text = link.join(written)
        if match["scale"]:
            power = self._power(match["scale"])
            if word := numerals.scale_word(power, self._target, text == "1"):
                text, accepts = f"{text} {word}", f"{accepts} {self._scale_pattern(power, word)}"
            else:
                scaled = [numerals.rescale(n, power, self._source, self._target) for n in numbers]
                unscaled = f"{text} {match['scale']}"
                text = link.join(filter(None, scaled)) if all(scaled) else unscaled
                is_plain = False
        if unit:
            names = self._concordance.names(unit.strip(), is_unit=True)
            accepts += " " + any_word([unit.strip()], names)
            is_plain &= bool(names) and (unit[0] == " " or unit == "%")
        if currency:
            names = self._concordance.names(symbol := currency.strip(". "))
            name = any_word([symbol, f"{symbol}."], names)
            accepts = rf"(?:{name} (?:\. )?{accepts}|{accepts} {name})"
            is_plain &= bool(names)
        # The engine sees only what it has a chance of getting right.
        accepts = rf"(?<!\S){accepts}(?!\d)" if is_plain else ""
        return Item(start, match.end(), currency + text + unit, QUANTITY, accepts, changed)

    def _is_measure(self, match: re.Match[str]) -> bool:
        """Whether a bare number counts the word after it, and is no section or version."""
        before, after = neighbours(match.string, match.start("first"), match.end())
        is_label = before.removesuffix("s") in _BEFORE_LABEL or not before.islower()
        return not is_label and after.islower() and not self._concordance.is_common(after)

    def _time(self, match: re.Match[str]) -> Item | None:
        """A time of day, for a language that counts 24 hours: 3:30pm is "15:30 Uhr"."""
        word = numerals.CLOCK_WORDS.get(self._target)
        if not word or not (time := _TIME.fullmatch(match["first"] + match["unit"])):
            return None
        hour = int(time["hour"]) % 12 + 12 * (time["half"] in "pP")
        number = f"{hour}:{time['minutes']}" if time["minutes"] else str(hour)
        text, changed = f"{number} {word}", ((number, match["first"]),)
        # The stop of "p.m." may also end the sentence, and then the item is not whole tokens.
        is_whole = "." not in match["unit"] or match["unit"].endswith(".")
        accepts = rf"(?<!\S){re.escape(text.lower())}" if is_whole else ""
        return Item(match.start("first"), match.end(), text, QUANTITY, accepts, changed)

    def _link(self, match: re.Match[str]) -> tuple[str, str]:
        """What to write between the ends of a range, and a pattern for what else will do."""
        links = [] if match["between"] else numerals.RANGE_LINKS.get(self._target, [])
        words = "|".join(link.split()[-1] for link in links) or r"[^\W\d]\S*"
        return links[0] if links else "–", rf"(?!\d)\D{{0,24}}(?:{words}|[-–]) (?:\D{{1,6}} )?"

    def _bare_scale(self, match: re.Match[str]) -> Item | None:
        """A scale word after a number in words. Doubled or plural, it only means "many"."""
        word = match["bare"]
        if match.string.count(word) > 1 or word.endswith(("s", "en")):
            return None
        name = numerals.scale_word(power := self._power(word), self._target)
        accepts = self._scale_pattern(power, name) if name else ""
        return Item(*match.span(), name or word, QUANTITY, accepts)

    def _ordinal(self, match: re.Match[str]) -> Item | None:
        line, (start, stop), digits = match.string, match.span(), match["ordinal"]
        if _MONTH_AFTER.match(line, stop) or _MONTH_BEFORE.search(line, max(start - 12, 0), start):
            return None  # many languages write a date with a plain number
        text = numerals.ordinal(digits, self._target)
        if text is None or (int(digits) <= _LAST_SPOKEN_ORDINAL and text.startswith(digits)):
            return None  # the engine may know a word for it, and we could not tell
        inflected = rf"(?<!\S)(?!{match[0]})(?:{digits}[^\d\s]|{re.escape(text)})"
        return Item(start, stop, text, QUANTITY, inflected)

    def _power(self, word: str) -> int:
        word = composed(word)
        return self._powers.get(word) or self._powers[word.replace("র", "ৰ")]

    def _scale_pattern(self, power: int, word: str) -> str:
        words = numerals.scale_words(self._target).get(power, [word])
        return any_word([], [one.lower() for one in words])
