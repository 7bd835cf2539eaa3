"""Beam search over a batch of sentences.

A translation's score is its log probability over length ** length_penalty. A sentence is done
when its best finished translation scores at least what its best open one does so far. Nothing in
the search of one sentence depends on the others in its batch.

Dividing by the length stops short translations from winning, but rewards any words at all. With a
`coverage` weight, a translation pays for the source words that it leaves out, and that takes the
place of one power of its length. A rewrite of a draft pays instead for each token by which it is
shorter than the draft (Huang et al., 2017).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anubad_nmt.data.context import Example
from anubad_nmt.data.corpus import sorted_batches
from anubad_nmt.data.subwords import BREAK, EMPTY, END, START, UNKNOWN, Ids
from anubad_nmt.network.packing import coarse_size
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.coverage import Coverage
from anubad_nmt.search.kv_cache import KVCache, select_parents
from anubad_nmt.search.output_layer import GROUPS, OutputLayer
from anubad_nmt.search.placeholders import PlaceholderConstraint
from anubad_nmt.search.repetition import RepetitionBlocker
from anubad_nmt.search.shortlist import Shortlist

_SPARE_TOKENS = 6
_SHORTFALL_COST = 0.5  # nats
_BATCH_TOKENS = 6000  # source subwords in a batch, times the beam


class FinishedHypothesis(NamedTuple):
    """A complete translation, with its score."""

    ids: Ids  # without END
    score: float
    truncated: bool  # it was ended by the length limit and not by the model


class BeamSearch:
    """Beam search with one network and one set of search settings.

    Given a shortlist, each sentence chooses among about `listed` subwords.
    """

    def __init__(
        self,
        model: Transformer,
        beam: int,
        length_penalty: float = 1.0,
        shortlist: Shortlist | None = None,
        listed: int = 0,
        coverage: float = 0.0,
    ) -> None:
        self._model, self.beam, self._coverage = model, beam, None
        if coverage and model.config.lexical_prior and not model.config.reads_draft:
            self._coverage = Coverage(model.lexical_prior, coverage)
        self._length_penalty = length_penalty - bool(self._coverage)
        self.batch_tokens = max(1, _BATCH_TOKENS // beam)
        self._output_layer = OutputLayer(model, shortlist, listed)

    def limit(self, example: Example) -> int:
        """The most tokens that a translation may have: twice the expected length, plus a few."""
        source_length = len(example.source) - 1 + example.first_position
        expected = math.ceil(2 * self._model.config.length_ratio * source_length)
        return max(expected, self._draft_length(example)) + _SPARE_TOKENS

    def __call__(
        self, examples: Sequence[Example], fixed_length: int | None = None
    ) -> list[FinishedHypothesis]:
        """The best translation of each example. `fixed_length` is for measuring speed."""
        return [found[0] for found in self.ranked(examples, 1, fixed_length)]

    def ranked(
        self, examples: Sequence[Example], count: int, fixed_length: int | None = None
    ) -> list[list[FinishedHypothesis]]:
        """The best so many translations of each example. An empty one fills any place left."""
        found: dict[int, list[FinishedHypothesis]] = {}
        for numbers in sorted_batches(examples, self.batch_tokens):
            batch = [examples[number] for number in numbers]
            found.update(zip(numbers, self._search(batch, count, fixed_length), strict=True))
        return [found[number] for number in range(len(examples))]

    @torch.inference_mode()
    def _search(
        self, examples: Sequence[Example], count: int, fixed_length: int | None
    ) -> list[list[FinishedHypothesis]]:
        wanted = len(examples)
        examples = [*examples, *[examples[0]] * (_batch_size(wanted) - wanted)]
        limits = [fixed_length or self.limit(example) for example in examples]
        beams = _Beams(self._model, examples, self.beam, limits, self._output_layer)
        best = [[FinishedHypothesis(EMPTY, -math.inf, True)] * count for _ in examples]
        drafted = list(map(self._draft_length, examples))
        for length in range(max(limits) + 1):
            costs = [_SHORTFALL_COST * max(0, tokens - length) for tokens in drafted]
            log_probabilities = self._predict(beams)
            if length < (fixed_length or 1):  # no translation is empty
                log_probabilities[:, :, END] = -math.inf
            elif any(costs):
                cost = torch.tensor([costs[i] for i in beams.sentences], device=self._model.device)
                log_probabilities[:, :, END] -= cost[:, None]
            beams.extend(log_probabilities, at_limit=beams.limits <= length)

            normalizer = (length + 1) ** self._length_penalty
            for sentence, ids, log_probability in beams.take_finished():
                penalty = self._coverage.penalty(examples[sentence], ids) if self._coverage else 0
                score = (log_probability - penalty) / normalizer
                if score > best[sentence][-1].score:
                    best[sentence][-1] = FinishedHypothesis(ids, score, length == limits[sentence])
                    best[sentence].sort(key=lambda hypothesis: -hypothesis.score)
            if not beams.drop_below([best[i][-1].score * normalizer for i in beams.sentences]):
                break
        return best[:wanted]

    def _draft_length(self, example: Example) -> int:
        if not self._model.config.reads_draft:
            return 0
        return len(example.context) - example.draft_start - 1

    def _predict(self, beams: "_Beams") -> Tensor:
        """(sentences, beam, padded outputs) log probabilities of the next token."""
        logits = beams.outputs.logits(*beams.cache.advance(beams.tokens[:, :, -1]))
        log_probabilities = torch.log_softmax(logits, -1, out=logits)
        log_probabilities[:, :, UNKNOWN : START + 1] = -math.inf
        if not self._model.config.translates_context:
            log_probabilities[:, :, BREAK] = -math.inf
        for constraint in beams.constraints:
            constraint.forbid(log_probabilities)
        return log_probabilities


class _Beams:
    """The open hypotheses of the sentences still being searched. A dead one scores -inf."""

    def __init__(
        self,
        model: Transformer,
        examples: Sequence[Example],
        beam: int,
        limits: list[int],
        outputs: OutputLayer,
    ) -> None:
        count, device = len(examples), model.device
        self.sentences = list(range(count))  # each one's place in `examples`
        self._beam = beam
        self.limits = torch.tensor(limits, device=device)
        self.cache = KVCache(model, model.encode(examples), count)
        reader = self.cache.reader
        self.outputs = outputs.of(examples, reader.encoded.guide if reader else None)
        sources = [example.source for example in examples]
        self.constraints = (
            RepetitionBlocker(sources, device),
            PlaceholderConstraint(sources, device),
        )
        self.tokens = torch.full((count, 1, 1), START, device=device)
        self.scores = torch.zeros((count, 1), device=device)

    def extend(self, log_probabilities: Tensor, at_limit: Tensor) -> None:
        """Keep the best continuations of each sentence. One `at_limit` can only end."""
        if at_limit.any():
            log_probabilities[at_limit, :, END + 1 :] = -math.inf
        self.scores, parents, columns = best_continuations(
            self.scores, log_probabilities, self._beam
        )
        tokens = self.outputs.ids(columns)[:, :, None]
        self.tokens = torch.cat([select_parents(self.tokens, parents), tokens], 2)
        self.cache.follow(parents)
        for constraint in self.constraints:
            constraint.follow(parents, columns)

    def take_finished(self) -> list[tuple[int, Ids, float]]:
        """(sentence, ids, score) of the hypotheses that have just ended, which then die."""
        ended = self.tokens[:, :, -1] == END
        if not ended.any():
            return []
        sentences = [self.sentences[place] for place in ended.nonzero()[:, 0].tolist()]
        ids = self.tokens[ended][:, 1:-1].cpu().numpy().astype(np.int32)
        scores = self.scores[ended].tolist()
        self.scores[ended] = -math.inf
        return list(zip(sentences, ids, scores, strict=True))

    def drop_below(self, to_beat: list[float]) -> bool:
        """End each sentence with no open hypothesis above `to_beat`; say whether any is left."""
        still_open = self.scores.amax(1) > torch.tensor(to_beat, device=self.scores.device)
        self.scores[~still_open] = -math.inf
        left = int(still_open.sum())
        # Closing the gaps copies the cache, so it waits until a smaller size of batch will do.
        if left and _batch_size(left) < len(self.sentences):
            kept = still_open.argsort(descending=True, stable=True)[: _batch_size(left)]
            self.sentences = [self.sentences[place] for place in kept.tolist()]
            self.limits, self.outputs = self.limits[kept], self.outputs.keep(kept)
            self.tokens, self.scores = self.tokens[kept], self.scores[kept]
            self.cache.keep(kept)
            for constraint in self.constraints:
                constraint.keep(kept)
        return left > 0


def best_continuations(
    scores: Tensor, log_probabilities: Tensor, beam: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The score, parent and token, each (sentences, beam), of the best `beam` continuations.

    The best k entries lie in the k groups with the best maxima, and a maximum is far cheaper
    than a top-k, so only those groups are ranked.
    """
    # (sentences, parents, member, group)
    by_group = log_probabilities.view(*scores.shape, -1, GROUPS)
    _, chosen = _top(by_group.amax(2) + scores[:, :, None], beam)
    parents, group = chosen // GROUPS, chosen % GROUPS
    sentences = torch.arange(len(scores), device=scores.device)[:, None]
    members = by_group[sentences, parents, :, group] + scores.gather(1, parents)[:, :, None]
    best, places = _top(members, beam)
    which, member = places // members.shape[2], places % members.shape[2]
    return best, parents.gather(1, which), member * GROUPS + group.gather(1, which)


def _batch_size(sentences: int) -> int:
    """The least of 1, 2, 3, 4, 6, 8, 12 and so on that holds them, so that shapes recur."""
    return coarse_size(sentences, bits=2)


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    flat = scores.flatten(1)
    return flat.topk(min(count, flat.shape[1]))
