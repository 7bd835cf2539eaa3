"""How languages write scale words, ranges and ordinals. The lists are seeds: see each fallback."""

from decimal import Decimal

from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed

# By power of ten. The first word is the one to write; after the number 1, the last is.
_SCALES = {
    "as": {5: "লাখ", 6: "মিলিয়ন নিযুত", 7: "কোটি", 9: "বিলিয়ন", 12: "ট্ৰিলিয়ন"},
    "bn": {5: "লাখ", 6: "মিলিয়ন", 7: "কোটি", 9: "বিলিয়ন", 12: "ট্রিলিয়ন"},
    "de": {6: "Millionen Mio Million", 9: "Milliarden Mrd Milliarde", 12: "Billionen Billion"},
    "en": {
        5: "lakh lakhs lakh",
        6: "million",
        7: "crore crores crore",
        9: "billion",
        12: "trillion",
    },
    "es": {6: "millones millón", 12: "billones billón"},
    "fr": {6: "millions million", 9: "milliards milliard", 12: "billions billion"},
    "hi": {5: "लाख", 6: "मिलियन", 7: "करोड़", 9: "अरब बिलियन अरब"},
}
# What stands between the ends of a range. The first is the one to write.
RANGE_LINKS = {
    "as": ["ৰ পৰা ", " পৰা ", " ৰ পৰা ", "ৰপৰা "],
    "bn": [" থেকে "],
    "de": [" bis ", " auf "],
    "en": [" to ", " through ", " till ", " until "],
    "es": [" a ", " hasta "],
    "fr": [" à ", " au "],
    "hi": [" से "],
}
CLOCK_WORDS = {"de": "Uhr", "es": "h", "nl": "uur"}  # after a time on the 24-hour clock
NUMBER_SIGNS = {"as": "নং", "bn": "নং", "de": "Nr.", "es": "n.º", "fr": "n°", "ru": "№"}

ORDINAL_ENDINGS = {"en": "st|nd|rd|th", "as": "তম|ম|ৰ্থ|ষ্ঠ", "bn": "তম|ম|র্থ|ষ্ঠ"}
_ORDINAL_ENDING = {"as": "তম", "bn": "তম", "es": "º", "fr": "e", "hi": "वां", "it": "º", "pt": "º"}
_SPECIAL_ORDINALS = {
    "as": "প্ৰথম দ্বিতীয় তৃতীয় চতুৰ্থ পঞ্চম ষষ্ঠ সপ্তম অষ্টম নৱম দশম",
    "en": "first second third fourth fifth sixth seventh eighth ninth tenth",
    "fr": "1er",
}


def scale_words(language: str) -> dict[int, list[str]]:
    """The language's words for each power of ten from a lakh up."""
    return {power: composed(words).split() for power, words in _SCALES.get(language, {}).items()}


def scale_word(power: int, language: str, is_one: bool = False) -> str | None:
    """The word for a power of ten, if the language has one. Unicode's CLDR knows most."""
    if language in _SCALES:
        words = scale_words(language).get(power)
        return words[-is_one] if words else None
    count = "1" if is_one else "5"
    number, _, word = (rescale(count, power, "en", language) or "").partition(" ")
    return word if number == count else None


def rescale(number: str, power: int, source: str, target: str) -> str | None:
    """A number times a power of ten, in the target's own scale: 5 crore is "50 Millionen"."""
    from babel import UnknownLocaleError, numbers  # only here, since its data takes long to load

    try:
        value = numbers.parse_decimal(number, source, strict=True) * Decimal(10) ** power
    except (numbers.NumberFormatError, ArithmeticError):
        return None
    if value.adjusted() > 15 or len(number) > 15:  # past CLDR's words, and Decimal's precision
        return None
    try:
        return numbers.format_compact_decimal(
            value, format_type="long", locale=target, fraction_digits=15
        )
    except (UnknownLocaleError, ValueError):
        return f"{value.normalize():f}"


def ordinal(digits: str, language: str) -> str | None:
    """The ordinal of a whole number, if we know how the language writes it."""
    special = composed(_SPECIAL_ORDINALS.get(language, "")).split()
    if 0 < int(digits) <= len(special):
        return special[int(digits) - 1]
    if language == "en":
        endings = {} if digits[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}
        return digits + endings.get(digits[-1], "th")
    ending = "." if language in languages.ORDINAL_WITH_STOP else _ORDINAL_ENDING.get(language)
    return digits + ending if ending else None
