"""Respelling text as the training corpus has it: out of capitals, and with contractions in full."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import regex

from anubad.offsets import Edit
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.items import BLANK
from anubad.translation.prose.labels import LABELLED, neighbours
from anubad_corpora.text import languages, truecase
from anubad_corpora.text.processor import TextProcessor

_TWO_CAPITALS = regex.compile(r"\p{Lu}['’]?\p{Lu}")
_WORD = r"(?<![\w/]|\w\.)\p{Lu}[\p{Lu}\p{M}]*+(?:['’]\p{Lu}++)*+(?![\w/]|\.\w)"
_RUN = rf"{_WORD}(?:[^\p{{L}}]{{1,12}}?{_WORD})*+"
_compiled = cache(regex.compile)  # on first use, since these two would slow every start
_SENTENCE_START = re.compile(r"(?:^|[.!?] )[\s\"“‘'(\[¿¡]*$")
# Stressed with capitals more than any others, and the worst to mistake for an acronym.
_NEGATOR = re.compile("no|not|never|kein|nicht|nie|ne|non|pas|jamais|nunca|не|нет")
_STRESSED_AT_MOST = (
    5  # times; a short word that the corpus has more often in capitals is an acronym
)
_LONGEST_ACRONYM = 4  # that is taken for one merely because it is short

_CONTRACTION = re.compile(
    r"\b(?:[A-Za-z]+n['’]t|[A-Za-z]+['’](?:m|re|ve|ll|d)"
    r"|(?i:he|she|it|that|there|here|what|who|where|how|let)['’]s)\b"
)
_PLURAL_POSSESSIVE = re.compile(r"(?<=[a-z]s)['’](?= \w)")
_OPENING_QUOTE = re.compile(r"(?<!\w)['‘]\w")
_FULL = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": "is", "t": "not"}
_PERFECT = {"d": "had", "s": "has"}
_IRREGULAR = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
_PARTICIPLE = {
    "s": re.compile(r" (?:(?:not|never|just|already|always) )?(?:been|got|had)\b"),
    "d": re.compile(
        r" (?:(?:not|never|just|already|always) )?"
        r"(?:been|got|had|better|done|gone|seen|known|taken|given|made|left|told|\w+[^e\W]ed)\b"
    ),
}
_KEPT_IF_COMMONER = 4  # times; a corpus of speech knows the contraction better than the full form


class Speller:
    """Respells lines of one language."""

    def __init__(self, source: TextProcessor, target: str, concordance: Concordance) -> None:
        self._processor, self._concordance = source, concordance
        self._language = languages.base(source.language)
        self._has_capitals = not languages.is_caseless(target)

    def ordinary_case(self, line: str) -> str:
        """The line with only its acronyms and labels in capitals. No character moves.

        What the model has learned in capitals, such as a leaflet's headings, is blanked instead.
        """
        return _compiled(_RUN).sub(self._recase_run, line) if _TWO_CAPITALS.search(line) else line

    def full_forms(self, line: str) -> Iterator[Edit]:
        """Edits that write out English contractions, and the silent s of "the boys' school"."""
        if self._language != "en" or not ("'" in line or "’" in line):
            return
        count, encode = self._concordance.count, self._processor.encode
        for match in _CONTRACTION.finditer(line):
            short = match[0].replace("’", "'")
            full = _full_form(short, line, match.end())
            if full and count(encode(short)) <= _KEPT_IF_COMMONER * count(encode(full)):
                yield Edit(*match.span(), full)
        if not _OPENING_QUOTE.search(line):
            yield from (Edit(*match.span(), "'s") for match in _PLURAL_POSSESSIVE.finditer(line))

    def _recase_run(self, run: regex.Match[str]) -> str:
        line, words = run.string, list(_compiled(_WORD).finditer(run.string, *run.span()))
        long = [word[0] for word in words if len(word[0]) > 1]
        known = [word for word in long if self._is_word(word)]
        is_prose = len(words) > 1 and (
            (2 * len(known) >= len(long) and sum(map(len, known)) > _LONGEST_ACRONYM)
            or (len(long) > 2 and len(run[0]) > 6 * len(long) and "," not in run[0])
        )
        if is_prose and self._is_known_in_capitals([word[0] for word in words]):
            return BLANK * len(run[0])
        text = list(run[0])
        for word in words:
            start, stop = word.span()
            small = self._lower(word[0])
            around = map(self._lower, neighbours(line, start, stop))
            opens = bool(_SENTENCE_START.search(line, max(start - 8, 0), start))
            if len(small) == len(word[0]) and not self._stays(word[0], is_prose, opens, *around):
                is_small = not opens and self._is_word(word[0]) and not small.startswith("i'")
                spelled = small if is_small else word[0][0] + small[1:]
                text[start - run.start() : stop - run.start()] = spelled
        return "".join(text)

    def _is_known_in_capitals(self, words: list[str]) -> bool:
        pairs = list(pairwise(words))
        return 3 * sum(self._concordance.count(" ".join(pair)) > 1 for pair in pairs) > 2 * len(
            pairs
        )

    def _stays(self, word: str, in_prose: bool, opens: bool, before: str, after: str) -> bool:
        """Whether a word in capitals is an acronym or a label, and not a word of prose."""
        small, corpus = self._lower(word), self._concordance
        if len(word) == 1:
            is_word = after and before not in LABELLED and corpus.is_common(small)
            return not (in_prose and is_word)
        if _NEGATOR.fullmatch(small) or "'" in small:
            return False
        if not self._is_word(word):
            is_long = len(word) > _LONGEST_ACRONYM
            # Where the target has capitals, a brand in them is best kept so.
            may_be_name = in_prose or (is_long and not self._has_capitals)
            if may_be_name and corpus.count(word[0] + small[1:]) > corpus.count(word):
                return False  # a name
            return not (in_prose and is_long) or bool(corpus.names(word))
        # It is spelled like a word: does the corpus have that word between these neighbours?
        if in_prose:
            is_both = len(word) <= _LONGEST_ACRONYM and corpus.names(word)
            return (
                bool(is_both and before)
                and corpus.is_common(before)
                and not corpus.count(f"{before} {small}")
            )
        if opens and len(word) >= _LONGEST_ACRONYM:
            return bool(corpus.names(word))
        fits = [corpus.count(f"{before} {small}")] if before else []
        fits += [corpus.count(f"{small} {after}")] if after else []
        if len(word) > _LONGEST_ACRONYM:
            return bool(fits) and not any(fits)
        return len(fits) < 2 or not all(fits) or corpus.count(word) > _STRESSED_AT_MOST

    def _is_word(self, word: str) -> bool:
        small = self._lower(word)
        return self._processor.is_word(small.partition("'")[0]) or small.endswith("n't")

    def _lower(self, word: str) -> str:
        return truecase.lower(word, self._language).replace("’", "'")


def _full_form(short: str, line: str, stop: int) -> str | None:
    """What a contraction that ends at `stop` stands for."""
    if irregular := _IRREGULAR.get(short.lower()):
        return short[0] + irregular[1:]
    host, _, clitic = short.partition("'")
    if host.lower() in ("ain", "ma", "o"):
        return None
    is_perfect = clitic in _PERFECT and _PARTICIPLE[clitic].match(line, stop)
    return f"{host[:-1] if clitic == 't' else host} {(_PERFECT if is_perfect else _FULL)[clitic]}"
