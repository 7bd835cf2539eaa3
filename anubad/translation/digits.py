"""Numbers in any script's digits."""

import re
import unicodedata

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text import languages, patterns

ASCII = "0123456789"
NUMBER = re.compile(patterns.NUMBER)

_ZEROS = {
    **dict.fromkeys(["as", "bn", "bpy", "mni"], "০"),
    **dict.fromkeys(["brx", "doi", "hi", "kok", "mai", "mr", "ne", "sa"], "०"),
    **dict.fromkeys(["fa", "ps", "ur"], "۰"),
    **dict(zip(["ar", "bo", "dz", "gu", "km", "kn", "lo"], "٠༠༠૦០೦໐", strict=True)),
    **dict(zip(["ml", "my", "or", "pa", "sat", "ta", "te", "th"], "൦၀୦੦᱐௦౦๐", strict=True)),
}
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
# Codes, versions and IP addresses, such as MP3 and 1.2.3, are names and keep their digits.
_NAME_OR_NUMBER = re.compile(rf"([A-Za-z][A-Za-z0-9._-]*)|{patterns.NUMBER}(?:[A-Z]\w*)?")


def native_digits(language: str) -> str:
    """The language's own digits, from zero to nine."""
    zero = _ZEROS.get(languages.base(language))
    if zero is None:
        raise AnubadError(f"no native digits are known for the language '{language}'")
    return "".join(chr(ord(zero) + value) for value in range(10))


def to_ascii(text: str) -> str:
    """The text with the digits of every script written as 0 to 9."""
    return _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def convert_digits(text: str, digits: str) -> str:
    """Write every number in the given ten digits. Each character keeps its position."""
    text = to_ascii(text)
    if digits == ASCII:
        return text
    table = str.maketrans(ASCII, digits)

    def convert(match: re.Match[str]) -> str:
        is_name = match[1] or match[0].count(".") > 1 or not NUMBER.fullmatch(match[0])
        return match[0] if is_name else match[0].translate(table)

    return _NAME_OR_NUMBER.sub(convert, text)
