"""Source preprocessing: from a sentence's tokens to the decoder's words and extra options."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from anubad_corpora.core.engine import Term, Terms
from anubad_corpora.core.vocabulary import split_tokens
from anubad_smt.decode.options import ExtraOption, Source
from anubad_smt.negation.options import NegationHandler
from anubad_smt.unknown.options import Segmentation, UnknownWordHandler

FORCED = "forced"
_CACHED_TOKENS = 1 << 16


class Preprocessed(NamedTuple):
    """A sentence that is ready for the decoder."""

    source: Source
    tokens: Sequence[int]  # for each of the source's words, the token that it came from


class SourcePreprocessor:
    """Lower-cases and segments tokens, and adds options for unknown words, terms and negations.

    Without a handler, tokens go to the decoder as they are. Threads may share a preprocessor.
    """

    def __init__(
        self, handler: UnknownWordHandler | None = None, negation: NegationHandler | None = None
    ) -> None:
        self._handler, self._negation = handler, negation
        self._cache: dict[str, Segmentation] = {}

    def preprocess(self, sentences: Sequence[str], terms: Terms = None) -> list[Preprocessed]:
        """`terms` has a row for each sentence, in the positions of its tokens."""
        split = list(map(split_tokens, sentences))
        rows = zip(split, terms or [()] * len(split), strict=True)
        if self._handler is None:
            done = [_unsegmented(tokens, forced) for tokens, forced in rows]
        else:
            found = self._segment(self._handler, split)
            done = [_joined([found[token] for token in tokens], forced) for tokens, forced in rows]
        if self._negation is None:
            return done
        return [
            Preprocessed(self._negation.annotate(source, tokens, token_of), token_of)
            for (source, token_of), tokens in zip(done, split, strict=True)
        ]

    def _segment(
        self, handler: UnknownWordHandler, sentences: list[list[str]]
    ) -> dict[str, Segmentation]:
        # A full cache is replaced, never emptied: another thread may be reading it.
        if len(self._cache) > _CACHED_TOKENS:
            self._cache = {}
        cache = self._cache
        if new := [token for token in dict.fromkeys(chain(*sentences)) if token not in cache]:
            cache.update(handler.segment(new))
        return cache


def _unsegmented(tokens: list[str], terms: Sequence[Term]) -> Preprocessed:
    forced = _forced_options(terms, range(len(tokens) + 1))
    return Preprocessed(Source(tokens, forced), range(len(tokens)))


def _joined(segmentations: list[Segmentation], terms: Sequence[Term]) -> Preprocessed:
    pieces = [one.pieces for one in segmentations]
    words, starts = list(chain.from_iterable(pieces)), [0, *accumulate(map(len, pieces))]
    extras = [
        option.at(starts[token], starts[token + 1])
        for token, one in enumerate(segmentations)
        for option in one.options
    ]
    tokens = [token for token, some in enumerate(pieces) for _ in some]
    return Preprocessed(Source(words, extras + _forced_options(terms, starts)), tokens)


def _forced_options(terms: Sequence[Term], starts: Sequence[int]) -> list[ExtraOption]:
    """`starts` gives the first word of each token, and then the number of words."""
    return [
        ExtraOption(starts[start], starts[stop], target.split(" "), (), FORCED, is_forced=True)
        for start, stop, target in terms
    ]
