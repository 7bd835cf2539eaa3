"""Encoded sentence pairs in document order, and the batches of one epoch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anubad_corpora.core.ragged import offsets_of
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import Example, compose, reference_rate
from anubad_nmt.data.placeholder_pairs import with_placeholders
from anubad_nmt.data.subwords import EMPTY, Ids
from anubad_nmt.settings import TrainingSettings

# Each field that has an array for every sentence, and its name in a stored corpus.
_TEXTS = {"source": "source", "target": "target", "predicted": "predicted", "word_pairs": "twins"}


class Sentence(NamedTuple):
    """A sentence pair and its draft."""

    source: Ids
    target: Ids
    draft: Ids


@dataclass(frozen=True)
class EncodedCorpus:
    """A parallel corpus as subword ids. Each list has an array for each line."""

    source: list[Ids]
    target: list[Ids]
    predicted: list[Ids]  # an earlier network's translation, or the draft; empty if there is none
    word_pairs: list[Ids]  # words that a placeholder may replace, from `find_word_pairs`
    follows: NDArray[np.bool_]  # (sentences,) whether the line before is the previous sentence
    weights: NDArray[np.float32]  # (sentences,) the chance of being drawn in an epoch

    def __len__(self) -> int:
        return len(self.source)

    @property
    def target_tokens(self) -> int:
        """The number of target subwords in an epoch, counting each sentence's END."""
        return round(float(self.weights @ np.array([len(ids) + 1.0 for ids in self.target])))

    def select(self, lines: Sequence[int]) -> "EncodedCorpus":
        """These lines, in order. One whose previous sentence is left out loses its context."""
        texts = {name: [getattr(self, name)[i] for i in lines] for name in _TEXTS}
        adjacent = np.diff(lines, prepend=-2) == 1
        follows, weights = self.follows[list(lines)] & adjacent, self.weights[list(lines)]
        return EncodedCorpus(**texts, follows=follows, weights=weights)

    def examples(
        self,
        config: NetworkConfig,
        use_reference: NDArray[np.bool_],
        altered: Mapping[int, Sentence],
        lines: Iterable[int] | None = None,
    ) -> list[Example]:
        """Each line with its context, which is the reference where there is no prediction."""
        examples = []
        for line in range(len(self)) if lines is None else lines:
            source, target, draft = altered.get(line) or self.sentence(line, config)
            context = previous_target = EMPTY
            if self.follows[line]:
                context = previous_target = self.target[line - 1]
                if config.side == "source":
                    context = self.source[line - 1]
                elif not use_reference[line] and len(self.predicted[line - 1]):
                    context = self.predicted[line - 1]
            examples.append(compose(config, source, context, target, previous_target, draft))
        return examples

    def sentence(self, line: int, config: NetworkConfig) -> Sentence:
        """A line as such a network reads it, without its context."""
        draft = self.predicted[line] if config.reads_draft else EMPTY
        return Sentence(self.source[line], self.target[line], draft)

    def to_tensors(self) -> dict[str, Tensor]:
        """The corpus as a few flat tensors, for storing or sending."""
        arrays: dict[str, np.ndarray] = {"follows": self.follows.copy()}
        arrays["weights"] = self.weights.copy()
        for name, stored in _TEXTS.items():
            sentences = getattr(self, name)
            arrays[stored] = np.concatenate([EMPTY, *sentences])
            arrays[f"{stored}_offsets"] = offsets_of([len(ids) for ids in sentences])
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "EncodedCorpus":
        """The inverse of `to_tensors`."""

        def sentences(name: str) -> list[Ids]:
            values, offsets = tensors[name].numpy(), tensors[f"{name}_offsets"].tolist()
            return [values[start:end] for start, end in pairwise(offsets)]

        texts = {name: sentences(stored) for name, stored in _TEXTS.items()}
        return cls(**texts, follows=tensors["follows"].numpy(), weights=tensors["weights"].numpy())


def epoch_batches(
    corpus: EncodedCorpus,
    config: NetworkConfig,
    settings: TrainingSettings,
    epoch: int,
    seed: Sequence[int],
) -> list[list[Example]]:
    """One epoch's batches, shuffled, with each context drawn afresh. Epochs count from 1."""
    random = np.random.default_rng([*seed, epoch])
    rates = {"sampled": reference_rate(epoch, settings.k), "predicted": 0.0}
    use_reference = random.random(len(corpus)) < rates.get(settings.context, 1.0)
    lines = np.flatnonzero(random.random(len(corpus)) < corpus.weights)
    altered = _draw_placeholders(corpus, config, settings.slots, random)
    if config.reads_draft:
        # With a draft always at hand, a network learns to copy and too little of the language.
        for line in lines[random.random(len(lines)) < settings.draft_dropout].tolist():
            altered[line] = altered.get(line, corpus.sentence(line, config))._replace(draft=EMPTY)
    examples = corpus.examples(config, use_reference, altered, lines.tolist())
    # Attention pads to a multiple of 8 and to 16 at least, so finer sorting would save nothing,
    # and batches of mixed lengths are better samples of the corpus.
    band = np.maximum(2, (_lengths(examples) + 7) // 8)
    order = np.lexsort((random.random(len(examples)), band))
    batches = _fill(examples, order, settings.batch_tokens)
    return [[examples[i] for i in batches[number]] for number in random.permutation(len(batches))]


def _draw_placeholders(
    corpus: EncodedCorpus, config: NetworkConfig, share: float, random: np.random.Generator
) -> dict[int, Sentence]:
    """That share of the lines, with placeholders for some of their words.

    At most half of the lines that have word pairs are drawn, so the words are still learnt.
    """
    lines = np.flatnonzero([len(word_pairs) for word_pairs in corpus.word_pairs])
    count, drawn = min(round(share * len(corpus)), len(lines) // 2), {}
    for line in random.permutation(lines)[:count].tolist():
        source, target, draft = corpus.sentence(line, config)
        texts = with_placeholders(source, target, corpus.word_pairs[line], random, draft)
        drawn[line] = Sentence(*texts)
    return drawn


def sorted_batches(examples: Sequence[Example], tokens: int) -> list[list[int]]:
    """Indices of `examples`, shortest first, in batches of about so many tokens."""
    return _fill(examples, np.argsort(_lengths(examples), kind="stable"), tokens)


def _lengths(examples: Sequence[Example]) -> NDArray[np.int64]:
    return np.array([max(len(one.source), len(one.target)) for one in examples], np.int64)


def _fill(examples: Sequence[Example], order: NDArray[np.intp], tokens: int) -> list[list[int]]:
    """Cut `order` into batches that have nearly the same number of tokens."""
    if len(order) == 0:
        return []
    totals = np.cumsum(_lengths(examples)[order])
    batch_count = (totals[-1] + tokens - 1) // tokens
    batch = (totals - 1) * batch_count // totals[-1]
    return [part.tolist() for part in np.split(order, np.flatnonzero(np.diff(batch)) + 1)]
