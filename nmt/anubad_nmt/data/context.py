"""How the previous sentence reaches the network (Mino et al., 2020, sections 2 and 3).

    architecture     encoder reads              context encoder reads   decoder writes
    (no context)     source                                             target
    concat           context BREAK source                               target
    concat-2to2      context BREAK source                               previous BREAK target
    multi-encoder    source                     context BREAK           target
    pointer          source                     context BREAK draft     target

The first sentence of a document has an empty context. The pointer architecture is ours. Its draft
is the phrase-based translation in a hybrid, and otherwise empty.
"""

import math
from typing import NamedTuple

import numpy as np

from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.subwords import BREAK, EMPTY, END, Ids

_BREAK = np.array([BREAK], np.int32)
_END = np.array([END], np.int32)
_LARGEST_EXPONENT = 700  # math.exp overflows soon after


class Example(NamedTuple):
    """One sentence as the network sees it."""

    source: Ids  # ends with END
    first_position: int  # of the source
    context: Ids  # for the context encoder, if there is one
    target: Ids  # ends with END
    draft_start: int = 0  # in `context`


def reference_rate(epoch: int, k: float) -> float:
    """Controlled sampling: the chance that a context is the reference and not a prediction.

    Epochs count from 1. Equation 3 is printed as k / (k + exp(e - 2/k)); this reads it as
    exp((e - 2) / k), the inverse sigmoid decay of Bengio et al. (2015) that the paper cites.
    """
    if epoch == 1:
        return 1.0
    return k / (k + math.exp(min((epoch - 2) / k, _LARGEST_EXPONENT)))


def prediction_rate(epochs: float, k: float) -> float:
    """The share of contexts that are predictions, over the first so many epochs."""
    later = range(1, math.ceil(epochs))
    return sum(min(1, epochs - done) * (1 - reference_rate(done + 1, k)) / epochs for done in later)


def compose(
    config: NetworkConfig,
    source: Ids,
    context: Ids,
    target: Ids = EMPTY,
    previous_target: Ids = EMPTY,
    draft: Ids = EMPTY,
) -> Example:
    """Arrange a sentence and its context as the table above says."""
    source, target = np.concatenate([source, _END]), np.concatenate([target, _END])
    if config.has_pointer:
        context = EMPTY if config.side == "none" else context[-config.context_length :]
        guide = np.concatenate([context, _BREAK, draft, _END])
        return Example(source, 0, guide, target, draft_start=len(context) + 1)
    if config.has_context_encoder:
        return Example(source, 0, _join(context[-config.context_length :], EMPTY), target)
    if config.side == "none" or len(context) == 0:
        return Example(source, 0, EMPTY, target)
    if config.translates_context:
        return Example(_join(context, source), 0, EMPTY, _join(previous_target, target))
    # The context takes negative positions, so the source stands where the sentence model had it.
    context = context[-config.context_length :]
    return Example(_join(context, source), -len(context) - 1, EMPTY, target)


def after_break(output: Ids) -> Ids:
    """The current sentence in a 2-to-2 output; empty if the network wrote no break."""
    breaks = np.flatnonzero(output == BREAK)
    return output[breaks[-1] + 1 :] if len(breaks) else EMPTY


def _join(previous: Ids, current: Ids) -> Ids:
    return np.concatenate([previous, _BREAK, current])
