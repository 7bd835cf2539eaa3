"""One language's way from raw text to tokens and back. It is saved with the model."""

import json
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import regex

from anubad_corpora import casing
from anubad_corpora.normalise import normalise, normalise_line
from anubad_corpora.sentences import boundary_pattern, split_sentences
from anubad_corpora.tokenise import Tokeniser
from anubad_corpora.vocabulary import split_tokens

_REMEMBERED_CHUNKS = 1 << 18


class TextProcessor:
    """Tokens travel as one string, joined by single spaces.

    With `tokenized`, text is split on spaces and otherwise left exactly as it is.
    """

    def __init__(self, language: str, tokenized: bool = False, lower_case: Iterable[str] = ()):
        self.language = language
        self.tokenized = tokenized
        self._lower_case = set(lower_case)
        # Tokenising looks no further than the nearest spaces, so each chunk is worked out once.
        self._chunk = lru_cache(_REMEMBERED_CHUNKS)(self._tokenise_chunk)

    def encode(self, line: str) -> str:
        return " ".join(self.sentences(line))

    def sentences(self, line: str) -> list[str]:
        """The line's sentences, tokenised and truecased; none for a blank line."""
        return [self._truecase(sentence) for sentence in self._split(line)]

    def learn(self, lines: Iterable[str]) -> list[str]:
        """Learn casing from the lines, and return them encoded."""
        split = [self._split(line) for line in lines]
        if not self.tokenized:
            self._lower_case = casing.learn_lower_case(s for line in split for s in line)
        return [" ".join(map(self._truecase, line)) for line in split]

    def decode(self, sentences: Iterable[str], source: str = "") -> str:
        """Join sentences into a line. It starts with a small letter only if `source` does."""
        if self.tokenized:
            return " ".join(sentences)
        cased = [
            sentence if index == 0 and casing.starts_small(source) else casing.capitalise(sentence)
            for index, sentence in enumerate(sentences)
        ]
        return self._tokeniser.detokenise(" ".join(cased).split())

    def save(self, path: Path) -> None:
        state = {
            "language": self.language,
            "tokenized": self.tokenized,
            "lower_case": sorted(self._lower_case),
        }
        path.write_text(json.dumps(state, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self.language)

    @cached_property
    def _boundary(self) -> regex.Pattern[str]:
        return boundary_pattern(self.language)

    def _split(self, line: str) -> list[str]:
        if self.tokenized:
            tokens = " ".join(split_tokens(line))
            return [tokens] if tokens else []
        chunks = map(self._chunk, normalise_line(line, self.language).split())
        tokens = " ".join(filter(None, chunks))
        return split_sentences(tokens, self._boundary) if tokens else []

    def _tokenise_chunk(self, chunk: str) -> str:
        return " ".join(self._tokeniser.tokenise(normalise(chunk, self.language)))

    def _truecase(self, sentence: str) -> str:
        return casing.truecase(sentence, self._lower_case) if self._lower_case else sentence
