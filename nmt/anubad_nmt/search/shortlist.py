"""The lexical shortlist: the subwords that a sentence's translation is likely to need
(Jean et al., 2015).

The output layer is the costliest part of a search step, and nearly all of it is about words that
have nothing to do with the sentence. A list is the commonest subwords, which all sentences share,
and then the likeliest translations of its source subwords. It is not the union over a batch, so a
translation does not depend on its neighbours.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Ragged, ranges
from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import SYMBOLS, Ids
from anubad_nmt.network.files import TensorFile
from anubad_nmt.network.lexical_prior import expected_counts
from anubad_nmt.network.packing import flatten

_FILE = "shortlist.safetensors"
_KEPT = 100  # translations of each subword
_SMOOTHING = 2  # added to each source subword's count


class Shortlist(NamedTuple):
    """A lexical translation table for subwords. Its fields name the stored tensors."""

    targets: Tensor  # int32 [subword, place]: its likeliest translations
    chances: Tensor  # float32 [subword, place]: their probabilities; 0 past the last
    shares: Tensor  # float32 [subword]: its relative frequency in the target text

    def commonest(self, outputs: Tensor, size: int) -> Tensor:
        """The positions in `outputs` of the special symbols and the most frequent subwords."""
        shares = self.shares[outputs]
        shares[:SYMBOLS] = torch.inf
        return shares.argsort(descending=True, stable=True)[:size]

    def likeliest(self, examples: Sequence[Example], among: Tensor, size: int) -> Tensor:
        """(sentences, size): the subwords in `among` that each translation most likely needs."""
        sources = [example.source for example in examples]
        scores = expected_counts(sources, self.targets, self.chances).add_(self.shares)
        # A name is copied from the source, and a choice of word from the context.
        scores[flatten(sources)] += 1
        scores[flatten([example.context for example in examples])] += 1
        return among[np.argpartition(-scores[:, among].numpy(), size - 1)[:, :size]]

    def joined(self, other: "Shortlist") -> "Shortlist":
        """The union of two tables, for a network that has been trained on both corpora."""
        return Shortlist(
            targets=torch.hstack([self.targets, other.targets]),
            chances=torch.hstack([self.chances, other.chances]),
            shares=(self.shares + other.shares) / 2,
        )

    def save(self, folder: Path) -> None:
        """Write the table to `folder`."""
        TensorFile({}, self._asdict()).write(folder / _FILE)


def learn_shortlist(
    source: Ragged, target: Ragged, links: tuple[Ids, Ids], vocabulary: int
) -> Shortlist:
    """Estimate the table from a word-aligned corpus, by relative frequency.

    `links` holds the source and the target position of each link, counted through the text.

    The pieces of a rare word are seldom all linked, so a link stands for its neighbours too.
    """
    source_ends, target_ends = links
    starts = np.maximum(target_ends - 1, 0)
    lengths = np.minimum(target_ends + 2, len(target.values)) - starts
    near = target.values[ranges(starts, lengths)]
    words = source.values[source_ends].astype(np.int64) * vocabulary
    linked = np.concatenate([words + target.values[target_ends], np.repeat(words, lengths) + near])
    keys, counts = np.unique(linked, return_counts=True)
    order = np.lexsort((-counts, keys // vocabulary))
    (sources, targets), counts = np.divmod(keys[order], vocabulary), counts[order]
    places = np.arange(len(keys)) - np.searchsorted(sources, sources)
    seen = np.bincount(source.values, minlength=vocabulary) + _SMOOTHING
    kept = places < _KEPT

    def table(values: NDArray[np.generic], dtype: type) -> Tensor:
        dense: NDArray[np.generic] = np.zeros((vocabulary, _KEPT), dtype)
        dense[sources[kept], places[kept]] = values[kept]
        return torch.from_numpy(dense)

    shares = np.bincount(target.values, minlength=vocabulary) / len(target.values)
    chances = table(counts / seen[sources], np.float32)
    return Shortlist(table(targets, np.int32), chances, torch.from_numpy(shares).float())


def load_shortlist(folder: Path, vocabulary: int) -> Shortlist:
    """The table in `folder`, checked against the size of the vocabulary."""
    shortlist = Shortlist(**TensorFile.read(folder / _FILE).tensors)
    targets, chances, shares = shortlist
    is_right_size = targets.shape == chances.shape and len(targets) == len(shares) == vocabulary
    if not (is_right_size and 0 <= targets.min() <= targets.max() < vocabulary):
        raise AnubadError(f"{folder / _FILE} does not match the network; train again.")
    return shortlist
