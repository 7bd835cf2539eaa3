"""Word links, read off the decoder's attention to the source.

It is summed over all heads and layers, at the step that writes the word. In networks this small
that beat each single layer or came close, and the step that reads the word did far worse.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from anubad_nmt.data.context import Example
from anubad_nmt.data.corpus import sorted_batches
from anubad_nmt.data.subwords import Subwords
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.placeholders import OutputWord, SourceWords, encode_words

WordLink = tuple[int, int]  # a source token and a target token
AttentionMatrix = NDArray[np.float32]  # (target subwords, source subwords), neither with END

_BATCH_TOKENS = 2000


@torch.inference_mode()
def read_attention(model: Transformer, examples: Sequence[Example]) -> list[AttentionMatrix]:
    """The cross-attention of each example under teacher forcing, summed over heads and layers."""
    found = {}
    for numbers in sorted_batches(examples, _BATCH_TOKENS):
        batch = [examples[number] for number in numbers]
        target, (encoded, guide) = model.shifted_targets(batch), model.encode(batch)
        features = guide.guide.features_of(target) if guide else None
        history = model.history(target.causal_mask(), target.columns)
        encoded = model.seen_from(target.columns, encoded)
        states = model.embed(target.tokens, target.positions)
        weights = []
        for layer, memories in zip(model.decoder_layers(), encoded, strict=True):
            normed = layer.source_norm(layer.attend_to_target(states, target, history))
            weights.append(layer.source_attention.weights(normed, target, memories.source).sum(1))
            states = layer(states, target, history, memories, features)
        grids = torch.stack(weights).sum(0).cpu().numpy()
        for number, example, grid in zip(numbers, batch, grids, strict=False):
            found[number] = grid[: len(example.target) - 1, : len(example.source) - 1]
    return [found[number] for number in range(len(examples))]


def link_words(
    words: SourceWords, output: Sequence[OutputWord], attention: AttentionMatrix, subwords: Subwords
) -> Iterator[WordLink]:
    """The word alignment of one translation.

    A forced token links to all of its term, and any other to the word most attended to.
    """
    lengths = [len(ids) for ids in encode_words(words, subwords)]
    free = [number for number, word in enumerate(words) if word.forced is None]
    # Context that is concatenated comes first, on either side.
    by_word = np.add.reduceat(attention[:, -sum(lengths) :], np.cumsum([0, *lengths[:-1]]), axis=1)
    for place, token in enumerate(output):
        if token.term:
            yield from ((source, place) for source in token.term.tokens)
        elif free:
            best = by_word[np.array(token.from_end)][:, free].sum(0).argmax()
            yield words[free[best]].tokens[0], place
