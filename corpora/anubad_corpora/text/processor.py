"""Pre- and post-processing for one language: from raw text to tokens, and back."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

import regex

from anubad_corpora.core.memo import Memo
from anubad_corpora.core.vocabulary import split_tokens
from anubad_corpora.text import languages, truecase
from anubad_corpora.text.normalise import normalise, normalise_line
from anubad_corpora.text.segment import join_phrases
from anubad_corpora.text.sentences import boundary_pattern, split_sentences
from anubad_corpora.text.tokenise import Tokeniser

_SPACED_STOPS = (" .", " ।", " ৷")
_REMEMBERED_CHUNKS = 1 << 18


class TextProcessor:
    """A language's normaliser, tokeniser, sentence splitter and truecaser. A model saves it.

    Tokens travel as one string, joined by single spaces. With `tokenized`, text is split on spaces
    and otherwise left exactly as it is. With `segmented`, Thai and its like are cut into words.
    """

    def __init__(
        self,
        language: str,
        tokenized: bool = False,
        lower_case: Iterable[str] = (),
        segmented: bool = True,
    ) -> None:
        self.language = language
        self._code = languages.base(language)
        self._segmented = segmented and not tokenized and self._code in languages.SPACED_BY_PHRASE
        self.tokenized = tokenized
        self._lower_case = set(lower_case)
        self._word_counts: Counter[str] = Counter()
        # Tokenising looks no further than the nearest spaces, so each chunk is worked out once.
        self._chunk = Memo(self._tokenise_chunk, _REMEMBERED_CHUNKS).__getitem__

    def encode(self, line: str) -> str:
        """The line, tokenised and truecased."""
        return " ".join(self.sentences(line))

    def sentences(self, line: str) -> list[str]:
        """The line's sentences, tokenised and truecased; none for a blank line."""
        return [self.truecase(sentence) for sentence in self.split(line)]

    def split(self, line: str) -> list[str]:
        """The line's sentences, tokenised, with their capitals as they were."""
        if self.tokenized:
            tokens = " ".join(split_tokens(line))
            return [tokens] if tokens else []
        chunks = map(self._chunk, normalise_line(line, self.language).split())
        tokens = (join_phrases if self._segmented else " ".join)(filter(None, chunks))
        return split_sentences(tokens, self._boundary) if tokens else []

    def truecase(self, sentence: str) -> str:
        """A tokenised sentence whose first word has its usual case."""
        if not self._lower_case:
            return sentence
        return truecase.truecase(sentence, self._lower_case, self._code)

    def is_word(self, word: str) -> bool:
        """Whether the training text has this word, and usually in small letters."""
        return word in self._lower_case

    def observe(self, sentences: Iterable[str]) -> None:
        """Gather evidence about casing from sentences that `split` gave."""
        if not (self.tokenized or languages.is_caseless(self.language)):
            truecase.count_inner_words(sentences, self._word_counts)

    def learn_casing(self) -> None:
        """Decide each word's usual case from what has been observed."""
        self._lower_case = truecase.lower_case_words(self._word_counts, self._code)

    def decode(self, sentences: Iterable[str], source: str = "") -> str:
        """Join sentences into a line, in the manner of `source`.

        It starts with a small letter only if `source` does, and it sets off its punctuation with
        spaces if `source` sets off its full stop, which no spelling rule asks for.
        """
        if self.tokenized:
            return " ".join(sentences)
        cased = [
            sentence
            if index == 0 and truecase.starts_small(source)
            else truecase.capitalise(sentence, self._code)
            for index, sentence in enumerate(sentences)
        ]
        is_spaced = source.rstrip().endswith(_SPACED_STOPS)
        tokens = (join_phrases if self._segmented else " ".join)(cased)
        return self._tokeniser.detokenise(tokens.split(), is_spaced)

    def save(self, path: Path) -> None:
        """Write the language and the truecasing model as JSON."""
        state = {
            "language": self.language,
            "tokenized": self.tokenized,
            "lower_case": sorted(self._lower_case),
            **({"segmented": True} if self._segmented else {}),
        }
        path.write_text(json.dumps(state, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote. Tables learned from unsegmented text need it unsegmented."""
        return cls(**{"segmented": False, **json.loads(path.read_bytes())})

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self.language, self._segmented)

    @cached_property
    def _boundary(self) -> regex.Pattern[str]:
        return boundary_pattern(self.language)

    def _tokenise_chunk(self, chunk: str) -> str:
        if chunk.isascii() and chunk.isalnum():
            return chunk
        tokens = " ".join(self._tokeniser.tokenise(normalise(chunk, self.language)))
        return chunk if tokens == chunk else tokens  # so that the memo holds one string, not two
