"""What we know of particular languages. Any other language gets the general rules."""

import re
from typing import NamedTuple

from anubad_corpora.errors import AnubadError

_CODE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"
_ALIASES = {"asm": "as", "ben": "bn", "deu": "de", "eng": "en", "fra": "fr", "jpn": "ja"}

# Words whose full stop does not end a sentence.
_TITLES = "Dr Prof Mr Mrs Ms St Jr Sr vs etc"
_ABBREVIATIONS = {
    "as": "ড ডা ডাঃ মো নং",
    "de": "Abs Art Bd bzw ca evtl Fr ggf Hr inkl Mio Mrd Nr Str Tel usw vgl",
    "en": "Rs Smt Capt Col Gen Gov Govt Hon Lt Mt Rev Sen Sgt Co Corp Dept Inc Ltd Fig Vol "
    "approx cf pp Jan Feb Aug Sept Oct Nov Dec",
    "es": "Sra Srta Dra Ud Uds Vd pág núm",
    "fr": "MM Mme Mlle av cf env",
    "it": "Sig Dott Avv Ing ecc pag",
    "nl": "dhr mevr bijv blz enz nr",
    "pt": "Sra Dra pág",
    "ru": "г гг др им см стр тыс ул",
}

ORDINAL_WITH_STOP = frozenset({"cs", "da", "de", "et", "fi", "hr", "hu", "no", "pl", "sk", "sl"})
ELIDING = frozenset({"ca", "fr", "it"})
DANDA = frozenset({"as", "bn", "hi", "ne", "or", "pa", "sa"})
UNSPACED = frozenset({"ja", "zh"})


class Pair(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


def parse_pair(text: str) -> Pair:
    match = re.fullmatch(f"({_CODE})-({_CODE})", text, re.IGNORECASE)
    if not match or match[1].lower() == match[2].lower():
        raise AnubadError(f"'{text}' is not a language pair; give two codes, such as en-as")
    source, target = (code if "_" in code else code.lower() for code in match.groups())
    return Pair(source, target)


def base(language: str) -> str:
    """The code without its region or script: pt_BR is pt, asm_Beng is as."""
    code = language.partition("_")[0].lower()
    return _ALIASES.get(code, code)


def abbreviations(language: str) -> list[str]:
    return f"{_TITLES} {_ABBREVIATIONS.get(base(language), '')}".split()
