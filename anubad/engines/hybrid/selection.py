"""Choosing between a draft and the network's rewrites of it.

A small network writes more fluently than the decoder, but drops words. So a rewrite is first
checked against the draft, and those that pass compete with it in a linear model that dev has tuned.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Self

import numpy as np

from anubad.checks.stored import polarity_of
from anubad.model.manifest import Model
from anubad_corpora.core.engine import Hypothesis
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, split_tokens
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.polarity import Polarity, Sign
from anubad_smt.decode.decoder import Decoder
from anubad_smt.lm.automaton import score_sentences
from anubad_smt.tune.metrics import ORDERS, code_points, match_statistics

if TYPE_CHECKING:
    from anubad_nmt.search.revisions import Revision

Candidates = Sequence["Revision"]  # of one sentence; the first is its draft

# The decoder's language models follow these, with a feature each.
FEATURES = (
    "network",  # its log probability
    "subwords",
    "letters",
    "is draft",
    "like the draft",
    "like the rewrites",  # minimum Bayes risk (Kumar and Byrne, 2004)
    "unknown words",  # which the network made up from subwords
)
_PROMISED = ("forced", "learned")  # the origins of words that a user has asked for


@dataclass(frozen=True)
class Selector:
    """What a hybrid has learnt about choosing."""

    polarity: Polarity
    common_words: Collection[str]  # the target's function words, which a rewrite may leave out
    weights: Sequence[float] = ()

    @classmethod
    def of(cls, model: Model) -> Self:
        """The selector of a trained hybrid."""
        summary = model.stages["selection"].summary
        polarity = polarity_of(model.stages, model.pair)
        return cls(polarity, frozenset(summary["common_words"]), summary["weights"])

    def is_faithful(self, source: str, draft: Hypothesis, rewrite: str) -> bool:
        """Whether a rewrite keeps what the draft says, as far as its words show.

        It may replace a content word but not just leave one out, nor say a phrase twice. Numbers,
        terms and what was learned from corrections must stay as they are. So must a negation, or
        the lack of one, unless the source shows the draft to be wrong in that.
        """
        if _repeats(rewrite) and not (_repeats(draft.text) or _repeats(source)):
            return False
        negated = [Sign.NEGATIVE in self.polarity.target.signs(t) for t in (draft.text, rewrite)]
        if negated[0] != negated[1] and not self.polarity.mismatch(source, draft.text):
            return False
        before, after = set(words_of(draft.text)), set(words_of(rewrite))
        fixed = (
            word.text
            for word in draft.words
            if word.segment.origin in _PROMISED or any(map(str.isdigit, word.text))
        )
        if not after.issuperset(words_of(" ".join(fixed))):
            return False
        lost = [word for word in before - after if self._is_content(word)]
        added = [word for word in after - before if self._is_content(word)]
        # One long word, such as a compound, may stand for several.
        return len(added) >= len(lost) or len("".join(added)) >= len("".join(lost))

    def ranked(self, decoder: Decoder, lists: Sequence[Candidates]) -> list[list[int]]:
        """The places of each sentence's candidates, best first."""
        scores = features_of(decoder, lists) @ np.array(self.weights)
        parts = np.split(scores, offsets_of(list(map(len, lists)))[1:-1])
        return [np.argsort(-part, kind="stable").tolist() for part in parts]

    def _is_content(self, word: str) -> bool:
        return word not in self.common_words and any(map(str.isalpha, word))


def words_of(text: str) -> list[str]:
    """A tokenised text's words, without case and the marks that join tokens."""
    return text.replace(GLUE, "").lower().split()


def _repeats(text: str) -> bool:
    """Whether some three words in a row come twice, as when a network loses its place."""
    words = words_of(text)
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    return len(set(trigrams)) < len(trigrams)


def features_of(decoder: Decoder, lists: Sequence[Candidates]) -> Array:
    """float64 [candidate, feature]: `FEATURES`, and then the decoder's language models."""
    texts, scores, subwords = zip(*chain.from_iterable(lists), strict=True)
    first, spelled = offsets_of(list(map(len, lists))), code_points(texts)
    words = decoder.target_words.encode(list(map(split_tokens, texts)))
    is_draft = np.isin(np.arange(len(texts)), first)
    unknown = np.bincount(words.row_of_items(), words.values == UNKNOWN, len(texts))
    fluency = [
        score_sentences(model, words if ids is None else Ragged(ids[words.values], words.offsets))
        for model, ids in zip(decoder.models, decoder.word_maps, strict=True)
    ]
    columns = scores, subwords, spelled.lengths, is_draft, *_agreement(spelled, first), unknown
    return np.column_stack([*columns, *fluency])


def _agreement(spelled: Ragged, first: Array) -> tuple[Array, Array]:
    """Each candidate's n-gram agreement with its draft, and on average with its rewrites.

    It is the number of n-grams that two texts do not share, negated, so that it grows with their
    length as log probabilities do.
    """
    sizes = np.diff(first)
    others, starts = np.repeat(sizes, sizes), np.repeat(first[:-1], sizes)  # for each candidate
    pairs = offsets_of(others)
    compared = np.arange(pairs[-1]) + np.repeat(starts - pairs[:-1], others)
    statistics = match_statistics(spelled.take(compared), pairs, spelled).astype(np.float64)
    matches, totals = statistics[:, :ORDERS].mean(1), statistics[:, ORDERS:].mean(1)
    own = totals[pairs[:-1] + np.arange(len(others)) - starts]
    agreement = 2 * matches - totals - np.repeat(own, others)
    with_draft = agreement[pairs[:-1]]
    with_rewrites = np.add.reduceat(agreement, pairs[:-1]) - with_draft
    return with_draft, with_rewrites / np.maximum(others - 1, 1)
