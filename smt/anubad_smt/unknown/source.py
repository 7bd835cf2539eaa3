"""From a sentence's tokens to what the decoder translates."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from anubad_corpora.core.engine import Term
from anubad_corpora.core.vocabulary import split_tokens
from anubad_smt.decode.options import ExtraOption, Source
from anubad_smt.unknown.options import Segmentation, UnknownWordHandler

FORCED = "forced"
_REMEMBERED_TOKENS = 1 << 16


class Preprocessed(NamedTuple):
    source: Source
    tokens: Sequence[int]  # for each of the source's words, the token that it came from


class SourcePreprocessor:
    """Without a guesser, tokens go to the decoder as they are. Threads may share an analyser."""

    def __init__(self, guesser: UnknownWordHandler | None = None) -> None:
        self._guesser = guesser
        self._readings: dict[str, Segmentation] = {}

    def analyse(
        self, sentences: Sequence[str], terms: Sequence[Sequence[Term]] | None = None
    ) -> list[Preprocessed]:
        split = list(map(split_tokens, sentences))
        readings = self._read(self._guesser, split) if self._guesser else None
        return [
            _assemble([readings[token] for token in tokens], own)
            if readings
            else Preprocessed(
                Source(tokens, _force(own, range(len(tokens) + 1))), range(len(tokens))
            )
            for tokens, own in zip(split, terms or [()] * len(split), strict=True)
        ]

    def _read(
        self, guesser: UnknownWordHandler, sentences: list[list[str]]
    ) -> dict[str, Segmentation]:
        # A full memory is replaced, never emptied: another thread may be reading it.
        if len(self._readings) > _REMEMBERED_TOKENS:
            self._readings = {}
        readings = self._readings
        if new := [token for token in dict.fromkeys(chain(*sentences)) if token not in readings]:
            readings.update(guesser.read(new))
        return readings


def _assemble(readings: list[Segmentation], terms: Sequence[Term]) -> Preprocessed:
    words: list[str] = []
    tokens, starts, guesses = [], [0], []
    for token, (pieces, own) in enumerate(readings):
        for guess in own:
            guesses.append(ExtraOption(len(words), len(words) + 1, *guess[2:]))
        words += pieces
        tokens += [token] * len(pieces)
        starts.append(len(words))
    return Preprocessed(Source(words, guesses + _force(terms, starts)), tokens)


def _force(terms: Sequence[Term], starts: Sequence[int]) -> list[ExtraOption]:
    return [
        ExtraOption(starts[start], starts[stop], target.split(" "), (), FORCED, is_forced=True)
        for start, stop, target in terms
    ]
