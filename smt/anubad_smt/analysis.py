"""From a sentence's tokens to what the decoder translates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anubad_corpora.terms import Term
from anubad_corpora.vocabulary import split_tokens
from anubad_smt.decode.candidates import Source, Suggestion

FORCED = "forced"


class Analysed(NamedTuple):
    source: Source
    tokens: Sequence[int]  # for each of the source's words, the token that it came from


@dataclass(frozen=True)
class Analyser:
    def analyse(
        self, sentences: Sequence[str], terms: Sequence[Sequence[Term]] | None, table_scores: int
    ) -> list[Analysed]:
        analysed = []
        for index, sentence in enumerate(sentences):
            words = split_tokens(sentence)
            forced = [
                Suggestion(
                    *term[:2], term.target.split(" "), [0.0] * table_scores, FORCED, is_forced=True
                )
                for term in (terms[index] if terms else ())
            ]
            analysed.append(Analysed(Source(words, forced), range(len(words))))
        return analysed
