"""Automatic hyperparameters: those left at 0 are chosen to suit the corpus and the machine."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_nmt.settings import NeuralSettings


class NetworkSize(NamedTuple):
    """A Transformer's dimensions."""

    width: int  # of embeddings and states, often called d_model
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int


# Search runs the decoder once for each hypothesis, so the depth is in the encoder (Kasai et al.,
# 2021).
TINY = NetworkSize(128, 4, 384, 4, 2)
SMALL = NetworkSize(256, 4, 1024, 8, 2)
BASE = NetworkSize(512, 8, 2048, 6, 6)

_MOST_EPOCHS = 80
_MOST_TIMED_EPOCHS = 200  # a generous --minutes is not spent on a small corpus
_CONTEXT_SHARE = 0.3


class Machine(NamedTuple):
    """The computing budget of a training run."""

    gpu: bool
    cores: int  # over all processes
    minutes: float | None


def count_merges(settings: NeuralSettings, words: int, gpu: bool) -> int:
    """The number of BPE merges for a corpus of so many words.

    Rare subwords are learnt badly, so a small corpus gets few (Sennrich and Zhang, 2019).
    """
    return settings.subwords or min(round(8 * math.sqrt(words)), 32_000 if gpu else 8000)


def complete(settings: NeuralSettings, tokens: int, machine: Machine) -> NeuralSettings:
    """Fill in every 0, for a corpus of so many target subwords."""
    size = _size(tokens, machine)
    if settings.width and not settings.heads and settings.width % size.heads:
        raise AnubadError(f"width={settings.width} does not divide into {size.heads} heads.")
    affordable = (1e9 if machine.gpu else 4e7) / tokens
    epochs = _MOST_TIMED_EPOCHS if machine.minutes else min(_MOST_EPOCHS, max(4, affordable))
    chosen: dict[str, Any] = size._asdict() | {
        "epochs": epochs,
        "context_share": _CONTEXT_SHARE,
        "batch_tokens": min(max(500, tokens // 40), 8000 if machine.gpu else 2000),
    }
    unset = {name: value for name, value in chosen.items() if not getattr(settings, name)}
    return replace(settings, **unset)


def _size(tokens: int, machine: Machine) -> NetworkSize:
    """The network's dimensions.

    A larger network wins only with both the text and the time to train it.
    """
    if machine.gpu:
        return TINY if tokens < 1e6 else SMALL if tokens < 2e7 else BASE
    core_minutes = machine.cores * (machine.minutes or 0)
    return SMALL if tokens >= 3e6 and core_minutes >= 600 else TINY
