"""The families of published models, and how each is told which languages to translate.

family     the source starts with            the translation starts with
NLLB       eng_Latn                          asm_Beng
M2M-100    __en__                            __de__
Marian     >>asm<<, if it has many targets
MADLAD     <2as>
T5         translate English to German:
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from anubad_corpora.core.progress import say
from anubad_corpora.text.languages import Pair, language_name
from anubad_nmt.pretrained.base.languages import find_label, is_one_language
from anubad_nmt.pretrained.subwords import WORD_START, Pieces

_NLLB = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})")
_M2M = re.compile(r"__([a-z]{2,3})__")
_MARIAN = re.compile(r">>(\w+)<<")
_MADLAD = re.compile(r"<2([\w-]+)>")
_T5_TASK = re.compile(r"translation_([a-z]+)_to_([a-z]+)")


class MissingPairError(Exception):
    """The model does not translate this pair. The message says what it lacks."""


class Described(NamedTuple):
    """What a model's small files say of it."""

    config: Any  # of transformers
    tokenizer: Any
    vocabulary: list[str]
    card: Mapping[str, Any]  # the front matter of its README


class Family(NamedTuple):
    """A kind of model. The classes are named, so that none is ever taken from a model's files."""

    name: str
    network_class: str  # in transformers
    tokenizer_class: str
    converter_class: str  # in CTranslate2
    subword_files: tuple[str, str]  # SentencePiece's, for the source and the target
    prefixes: Callable[[Described, Pair], tuple[Pieces, Pieces]]


def find_family(config: Mapping[str, Any], files: Iterable[str]) -> Family | None:
    """The family of a model with this `config.json` and these files."""
    if config.get("model_type") == "m2m_100":  # NLLB has the same network
        return M2M if "vocab.json" in files else NLLB
    return {"marian": MARIAN, "t5": T5}.get(str(config.get("model_type")))


def language_symbols(vocabulary: Iterable[str]) -> list[str]:
    """The symbols by which any family names a language."""
    pattern = re.compile("|".join(kind.pattern for kind in (_NLLB, _M2M, _MARIAN, _MADLAD)))
    return list(filter(pattern.fullmatch, vocabulary))


def _nllb(model: Described, pair: Pair) -> tuple[Pieces, Pieces]:
    return [_symbol(model, _NLLB, pair.source)], [_symbol(model, _NLLB, pair.target)]


def _m2m(model: Described, pair: Pair) -> tuple[Pieces, Pieces]:
    return [_symbol(model, _M2M, pair.source)], [_symbol(model, _M2M, pair.target)]


def _marian(model: Described, pair: Pair) -> tuple[Pieces, Pieces]:
    _check_marian_side(model, model.tokenizer.source_lang, pair.source, "from")
    if _symbols(model, _MARIAN):
        return [_symbol(model, _MARIAN, pair.target)], []
    _check_marian_side(model, model.tokenizer.target_lang, pair.target, "into")
    return [], []


def _check_marian_side(model: Described, label: str | None, language: str, side: str) -> None:
    """The tokenizer names one language or a group. Only the model card lists a group's members."""
    if label and find_label(language, [label]):
        return
    if label and is_one_language(label):
        raise MissingPairError(f"it translates only {side} {language_name(label)}")
    listed = model.card.get("language") or []
    if not listed:
        say(f"The model does not say whether it translates {side} {language_name(language)}.")
        return
    # YAML reads Norwegian's code as a truth value.
    codes = [str(code or "no") for code in (listed if isinstance(listed, list) else [listed])]
    if not find_label(language, codes):
        raise MissingPairError(f"it has no {language_name(language)}")


def _t5(model: Described, pair: Pair) -> tuple[Pieces, Pieces]:
    if _symbols(model, _MADLAD):
        _symbol(model, _MADLAD, pair.source)  # it is not told the source, but must know it
        # Its SentencePiece model starts every text with a word boundary.
        return [WORD_START, _symbol(model, _MADLAD, pair.target)], []
    tasks = getattr(model.config, "task_specific_params", None) or {}
    pairs = {task: Pair(*m.groups()) for task in tasks if (m := _T5_TASK.fullmatch(task))}
    for task, known in pairs.items():
        if find_label(pair.source, [known.source]) and find_label(pair.target, [known.target]):
            return model.tokenizer.tokenize(tasks[task].get("prefix", "").strip()), []
    offered = ", ".join(map(str, pairs.values()))
    raise MissingPairError(f"it has only {offered}" if pairs else "it names no translation task")


def _symbols(model: Described, pattern: re.Pattern[str]) -> dict[str, str]:
    """The model's language symbols, by the label in each."""
    return {m[1]: m[0] for m in map(pattern.fullmatch, model.vocabulary) if m}


def _symbol(model: Described, pattern: re.Pattern[str], language: str) -> str:
    symbols = _symbols(model, pattern)
    if label := find_label(language, symbols):
        return symbols[label]
    raise MissingPairError(f"it has no {language_name(language)}")


_BPE = ("sentencepiece.bpe.model",) * 2
NLLB = Family(
    "NLLB", "M2M100ForConditionalGeneration", "NllbTokenizer", "M2M100Loader", _BPE, _nllb
)
M2M = NLLB._replace(name="M2M-100", tokenizer_class="M2M100Tokenizer", prefixes=_m2m)
MARIAN = Family(
    "Marian",
    "MarianMTModel",
    "MarianTokenizer",
    "MarianMTLoader",
    ("source.spm", "target.spm"),
    _marian,
)
T5 = Family(
    "T5", "T5ForConditionalGeneration", "T5Tokenizer", "T5Loader", ("spiece.model",) * 2, _t5
)
