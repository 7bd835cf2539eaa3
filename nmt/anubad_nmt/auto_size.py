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


TINY = NetworkSize(128, 4, 256, 4, 4)
SMALL = NetworkSize(256, 4, 1024, 6, 4)
BASE = NetworkSize(512, 8, 2048, 6, 6)

_MOST_EPOCHS = 80
_MOST_TIMED_EPOCHS = 200  # a generous --minutes is not spent on a small corpus
_FEW_EPOCHS = 20
_TOKENS_A_CORE_MINUTE = 400_000  # roughly, for the tiny network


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
        "context_share": _context_share(settings.epochs or epochs, tokens, machine),
        "batch_tokens": min(max(500, tokens // 40), 8000 if machine.gpu else 2000),
    }
    unset = {name: value for name, value in chosen.items() if not getattr(settings, name)}
    return replace(settings, **unset)


def _context_share(epochs: float, tokens: int, machine: Machine) -> float:
    """The context model's share of the schedule.

    Context makes a step a fifth slower. In a run of few epochs, the steps that this costs are
    worth more than the context, so it comes in only at the end.
    """
    if machine.minutes and not machine.gpu:
        epochs = min(epochs, machine.cores * machine.minutes * _TOKENS_A_CORE_MINUTE / tokens)
    return 0.1 if epochs < _FEW_EPOCHS else 0.3


def _size(tokens: int, machine: Machine) -> NetworkSize:
    """The network's dimensions.

    A larger network wins only with both the text and the time to train it.
    """
    if machine.gpu:
        return TINY if tokens < 1e6 else SMALL if tokens < 2e7 else BASE
    core_minutes = machine.cores * (machine.minutes or 0)
    return SMALL if tokens >= 3e6 and core_minutes >= 600 else TINY
