"""From a sentence's tokens to what the decoder translates."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from anubad_corpora.core.engine import Term
from anubad_corpora.core.vocabulary import split_tokens
from anubad_smt.decode.options import Source, Suggestion
from anubad_smt.unknown.options import Guesser, Reading

FORCED = "forced"
_REMEMBERED_TOKENS = 1 << 16


class Analysed(NamedTuple):
    source: Source
    tokens: Sequence[int]  # for each of the source's words, the token that it came from


class Analyser:
    """Without a guesser, tokens go to the decoder as they are. Threads may share an analyser."""

    def __init__(self, guesser: Guesser | None = None) -> None:
        self._guesser = guesser
        self._readings: dict[str, Reading] = {}

    def analyse(
        self, sentences: Sequence[str], terms: Sequence[Sequence[Term]] | None = None
    ) -> list[Analysed]:
        split = list(map(split_tokens, sentences))
        readings = self._read(self._guesser, split) if self._guesser else None
        return [
            _assemble([readings[token] for token in tokens], own)
            if readings
            else Analysed(Source(tokens, _force(own, range(len(tokens) + 1))), range(len(tokens)))
            for tokens, own in zip(split, terms or [()] * len(split), strict=True)
        ]

    def _read(self, guesser: Guesser, sentences: list[list[str]]) -> dict[str, Reading]:
        # A full memory is replaced, never emptied: another thread may be reading it.
        if len(self._readings) > _REMEMBERED_TOKENS:
            self._readings = {}
        readings = self._readings
        if new := [token for token in dict.fromkeys(chain(*sentences)) if token not in readings]:
            readings.update(guesser.read(new))
        return readings


def _assemble(readings: list[Reading], terms: Sequence[Term]) -> Analysed:
    words: list[str] = []
    tokens, starts, guesses = [], [0], []
    for token, (pieces, own) in enumerate(readings):
        for guess in own:
            guesses.append(Suggestion(len(words), len(words) + 1, *guess[2:]))
        words += pieces
        tokens += [token] * len(pieces)
        starts.append(len(words))
    return Analysed(Source(words, guesses + _force(terms, starts)), tokens)


def _force(terms: Sequence[Term], starts: Sequence[int]) -> list[Suggestion]:
    return [
        Suggestion(starts[start], starts[stop], target.split(" "), (), FORCED, is_forced=True)
        for start, stop, target in terms
    ]
