"""What we know of particular languages. Any other language gets the general rules."""

import re
from functools import lru_cache
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.composing import composed

_CODE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"

# For each Unicode script, its languages: the short code, the ISO 639-3 code, then names,
# the English one first. Headings and file names are matched against all of them.
_LANGUAGES = {
    "Arabic": "ar ara arabic العربية; fa fas persian فارسی; ur urd urdu اردو",
    "Bengali": "as asm assamese অসমীয়া asamiya oxomiya; bn ben bengali bangla বাংলা",
    "Cyrillic": "be bel belarusian; bg bul bulgarian; ru rus russian русский; uk ukr ukrainian",
    "Devanagari": "brx brx bodo; hi hin hindi हिन्दी हिंदी; mr mar marathi मराठी; "
    "ne nep nepali नेपाली; sa san sanskrit",
    "Greek": "el ell greek ελληνικά",
    "Gujarati": "gu guj gujarati ગુજરાતી",
    "Gurmukhi": "pa pan punjabi ਪੰਜਾਬੀ",
    "Han": "zh zho chinese 中文",
    "Han Hiragana Katakana": "ja jpn japanese 日本語",
    "Hangul": "ko kor korean 한국어",
    "Hebrew": "he heb hebrew עברית",
    "Kannada": "kn kan kannada ಕನ್ನಡ",
    "Khmer": "km khm khmer ខ្មែរ",
    "Lao": "lo lao lao ລາວ",
    "Latin": "ca cat catalan català; cs ces czech čeština; da dan danish dansk; "
    "de deu german deutsch; en eng english ইংৰাজী englisch anglais inglés 英語; "
    "es spa spanish español; et est estonian eesti; fi fin finnish suomi; "
    "fr fra french français; hr hrv croatian hrvatski; hu hun hungarian magyar; "
    "id ind indonesian; it ita italian italiano; kha kha khasi; lus lus mizo; "
    "nl nld dutch nederlands; no nor norwegian norsk; pl pol polish polski; "
    "pt por portuguese português; ro ron romanian română; sk slk slovak; sl slv slovenian; "
    "sv swe swedish svenska; sw swa swahili; tr tur turkish türkçe; vi vie vietnamese",
    "Malayalam": "ml mal malayalam മലയാളം",
    "Myanmar": "my mya burmese မြန်မာ",
    "Oriya": "or ori odia oriya ଓଡ଼ିଆ",
    "Sinhala": "si sin sinhala",
    "Tamil": "ta tam tamil தமிழ்",
    "Telugu": "te tel telugu తెలుగు",
    "Thai": "th tha thai ไทย",
}
_ROWS = [
    (script, composed(row).split())
    for script, rows in _LANGUAGES.items()
    for row in rows.split(";")
]
_ALIASES = {label: labels[0] for _, labels in _ROWS for label in labels}
_SCRIPTS = {labels[0]: script.split() for script, labels in _ROWS}
_ENGLISH_NAMES = {code: name.capitalize() for _, (code, _, name, *_) in _ROWS}
_SCRIPT_TAGS = {"arab": "Arabic", "beng": "Bengali", "cyrl": "Cyrillic", "latn": "Latin"}

# Words whose full stop does not end a sentence.
_TITLES = "Dr Prof Mr Mrs Ms St Jr Sr vs etc"
_ABBREVIATIONS = {
    "as": "ড ডা ডাঃ মো নং",
    "de": "Abs Art Bd bzw ca evtl Fr ggf Hr inkl Mio Mrd Nr Str Tel usw vgl a d h o s u z",
    "en": "Rs Smt Capt Col Gen Gov Govt Hon Lt Mt Rev Sen Sgt Co Corp Dept Inc Ltd Fig Vol "
    "approx cf pp Jan Feb Aug Sept Oct Nov Dec",
    "es": "Sra Srta Dra Ud Uds Vd pág núm",
    "fr": "MM Mme Mlle av cf env",
    "it": "Sig Dott Avv Ing ecc pag",
    "nl": "dhr mevr bijv blz enz nr",
    "pt": "Sra Dra pág",
    "ru": "г гг др им см стр тыс ул",
}

# Languages that write "3." for "third".
ORDINAL_WITH_STOP = frozenset({"cs", "da", "de", "et", "fi", "hr", "hu", "no", "pl", "sk", "sl"})
ELIDING = frozenset({"ca", "fr", "it"})  # they join a short word to the next: l'eau
DANDA = frozenset({"as", "bn", "hi", "ne", "or", "pa", "sa"})  # they end a sentence with ।
UNSPACED = frozenset({"ja", "zh"})  # they put no spaces between words
SPACED_BY_PHRASE = frozenset({"km", "lo", "my", "th"})  # they put spaces only between phrases
DOTLESS_I = frozenset({"az", "crh", "tr"})  # they pair i with İ, and ı with I
_DECIMAL_COMMA = frozenset(
    "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk nb nl nn no "  # noqa: SIM905
    "pl pt ro ru sk sl sq sr sv tr uk uz vi".split()
)


class Pair(NamedTuple):
    """A language pair: the codes of the language translated from, and of that translated into."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    def reversed(self) -> "Pair":
        """The other direction."""
        return Pair(self.target, self.source)


def parse_pair(text: str) -> Pair:
    """The pair that text such as "en-as" or "en-pt_BR" names."""
    match = re.fullmatch(f"({_CODE})-({_CODE})", text, re.IGNORECASE)
    if not match or match[1].lower() == match[2].lower():
        raise AnubadError(f"'{text}' is not a language pair; give two codes, such as en-as")
    source, target = (code if "_" in code else code.lower() for code in match.groups())
    return Pair(source, target)


def base(language: str) -> str:
    """The code without its region or script: pt_BR is pt, asm_Beng is as."""
    code = _tags(language)[0]
    return _ALIASES.get(code, code)


def names_language(label: str, language: str) -> bool:
    """Whether a label such as as-IN, asm_Beng or Assamese means the language."""
    return base(label) == base(language)


def closeness(label: str, language: str) -> int:
    """0 for another language, then rising: another region of it, no region, the same region."""
    if not names_language(label, language):
        return 0
    region = _tags(label)[1:]
    return 3 if region == _tags(language)[1:] else 1 if region else 2


def side_named(label: str, pair: Pair) -> int | None:
    """0 if the label means the pair's source, 1 if its target."""
    source, target = (closeness(label, language) for language in pair)
    return None if source == target else int(target > source)


def language_name(language: str) -> str:
    """The English name, such as "Assamese" or "Portuguese (BR)"; the code if it has none."""
    name = _ENGLISH_NAMES.get(base(language))
    if name is None:
        from babel import Locale  # only here, since its data takes long to load

        name = Locale("en").languages.get(base(language))
    region = language.partition("_")[2]
    return language if name is None else f"{name} ({region})" if region else name


def is_known(label: str) -> bool:
    """Whether a label names a language whose script we know."""
    return base(label) in _SCRIPTS


def scripts(language: str) -> list[str]:
    """The Unicode scripts that the language is written in; none if we do not know."""
    tagged = _SCRIPT_TAGS.get(_tags(language)[-1])
    return [tagged] if tagged else _SCRIPTS.get(base(language), [])


def decimal_mark(language: str) -> str:
    """The point or comma that usually stands before a fraction."""
    return "," if base(language) in _DECIMAL_COMMA else "."


def is_caseless(language: str) -> bool:
    """Whether the language is known to have no capital letters."""
    written = set(scripts(language))
    return bool(written) and not written & {"Cyrillic", "Greek", "Latin"}


def abbreviations(language: str) -> list[str]:
    """The words whose full stop does not end a sentence."""
    return f"{_TITLES} {_ABBREVIATIONS.get(base(language), '')}".split()


@lru_cache(1024)
def _tags(label: str) -> tuple[str, ...]:
    """The parts of a label: "pt-BR" gives ("pt", "br")."""
    return tuple(re.split("[-_@]", composed(label.strip().lower())))
