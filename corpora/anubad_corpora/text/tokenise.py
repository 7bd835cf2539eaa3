"""Tokenising, and its inverse.

Most punctuation has a usual side: a comma leans left, an opening bracket right. Where the text
is tighter than that, the token carries a glue mark on the touching side: `well-known` becomes
`well ￭-￭ known`. The engines translate the marks as part of the token, so detokenising needs
no heuristics for quotes or hyphens.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import regex

from anubad_corpora.core.errors import require
from anubad_corpora.core.memo import Memo
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.patterns import ADDRESS, COMPOUND_NUMBER, ENTITY, PLACEHOLDER, URL
from anubad_corpora.text.segment import join_words, segment

_MARKUP = rf"{ENTITY}|</?\w{{1,32}}/?>"
_INITIALS = r"(?:[A-Za-z]\.){2,}|(?!I\.)\p{Lu}\.(?!\w)"
_DOTTED_NAME = r"[A-Za-z][A-Za-z0-9_]*(?:\.[a-z0-9_]+)+(?!\w)"
# `\X` matches a flag too, but only after counting all the flags before it.
_FLAG = r"\p{Regional_Indicator}{1,2}+[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]*+"
_SYMBOL_RUN = rf"(?P<symbol>{_FLAG}|\X)(?P=symbol)*"
_WORDLIKE = regex.compile(r"[\p{L}\p{N}]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\u30fb\u30fc\uff00-\uff65]"
_SPACE_IN_UNSPACED = regex.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")


class Tokeniser:
    """A reversible tokeniser for one language. It works on chunks: runs of non-spaces."""

    def __init__(self, language: str, segmented: bool = False) -> None:
        self._segmented = segmented
        self._language = code = languages.base(language)
        abbreviation = "|".join(languages.abbreviations(language))
        word = r"\w+(?:['’‘ʼ]\w+)*"
        self._closers = ",.।॥…)]}" + ("" if code == "fr" else ";:!?")
        if code == "en":
            word = r"(?<=\w)'s\b|\w+(?:'(?!s\b)\w+)*"
        elif code in languages.ELIDING:
            word = rf"(?i:\w{{1,2}}|\w+qu|\w+ll)'(?=\w)|{word}"
        elif code == "zh":
            word = r"\p{Han}|[^\W\p{Han}]+"
        kinds = [URL, ADDRESS, PLACEHOLDER, _MARKUP, COMPOUND_NUMBER, _INITIALS]
        kinds += [rf"(?:{abbreviation})\.", _DOTTED_NAME, word, _SYMBOL_RUN]
        self._token = regex.compile("|".join(kinds))  # the first kind that matches wins
        # Most chunks are one word, perhaps with a comma, and need none of the above.
        has_spaces = code not in languages.UNSPACED and not segmented
        self._plain = regex.compile(r"(\w+)([,।]?)" if has_spaces else "(?!)")
        self._tagger = require("fugashi", "ja").Tagger() if code == "ja" else None
        self._spacings = [Memo(partial(self._spacing, is_spaced)) for is_spaced in (False, True)]

    def tokenise(self, text: str) -> list[str]:
        """The tokens of normalised text."""
        tokens = [token for chunk in text.split() for token in self._tokenise_chunk(chunk)]
        if self._segmented:
            return [word for token in tokens for word in segment(token, self._language)]
        return tokens

    def detokenise(self, tokens: Iterable[str], is_spaced: bool = False) -> str:
        """Join tokens into text. If `is_spaced`, commas and stops keep a space before them."""
        tokens = join_words(tokens) if self._segmented else tokens
        parts = []
        tight = True
        for spaced, bare, joins_next in map(self._spacings[is_spaced].__getitem__, tokens):
            parts.append(bare if tight else spaced)
            tight = joins_next
        text = "".join(parts)
        return _SPACE_IN_UNSPACED.sub("", text) if self._language in languages.UNSPACED else text

    def _spacing(self, is_spaced: bool, token: str) -> tuple[str, str, bool]:
        """How the token is written after a free word and after glue, and if it joins the next."""
        bare = token.strip(GLUE)
        leans = self._leans_left(token) and not (is_spaced and token in ",.।?!")
        joins_last = token[0] == GLUE or leans
        joins_next = token[-1] == GLUE or self._leans_right(token)
        return bare if joins_last else " " + bare, bare, joins_next

    def _tokenise_chunk(self, chunk: str) -> list[str]:
        if plain := self._plain.fullmatch(chunk):
            return list(plain.groups()) if plain[2] else [chunk]
        pieces = [match[0] for match in self._token.finditer(chunk)]
        if self._language in languages.UNSPACED and regex.search(_UNSPACED, chunk):
            return [word for piece in pieces for word in self._words(piece)]
        tokens = pieces[:1]
        for left, right in pairwise(pieces):
            unspaced_danda = left == "।" and _WORDLIKE.search(right)  # a typing error: no glue
            if self._leans_left(right) or self._leans_right(tokens[-1]) or unspaced_danda:
                tokens.append(right)
            elif not _WORDLIKE.search(right):
                tokens.append(GLUE + right)
            elif _WORDLIKE.search(left):
                tokens += [GLUE, right]
            else:
                # A glued token has no usual side, so it must now state both.
                leaned = len(tokens) > 1 and self._leans_left(tokens[-1])
                tokens[-1] = (GLUE if leaned else "") + tokens[-1] + GLUE
                tokens.append(right)
        return tokens

    def _words(self, piece: str) -> list[str]:
        if self._tagger is None or piece.isascii():
            return [piece]
        return [word.surface for word in self._tagger(piece)]

    def _leans_left(self, token: str) -> bool:
        return not token.strip(self._closers) or (token == "'s" and self._language == "en")

    def _leans_right(self, token: str) -> bool:
        elided = token[-1] == "'" and token[:-1].isalpha() and self._language in languages.ELIDING
        return elided or not token.strip("([{¿¡")
