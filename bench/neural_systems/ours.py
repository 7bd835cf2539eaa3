"""Anubad."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from anubad.engines.nmt_stages import align_subwords
from anubad_corpora.core.files import read_lines
from anubad_corpora.core.ragged import from_rows
from anubad_nmt.auto_size import TINY
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import compose
from anubad_nmt.data.corpus import EncodedCorpus
from anubad_nmt.data.subwords import EMPTY
from anubad_nmt.network.hardware import choose_precision
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.shortlist import learn_shortlist
from anubad_nmt.settings import NeuralSettings
from anubad_nmt.training.step import Updater
from bench.neural_systems.workload import (
    BATCH,
    BATCH_TOKENS,
    BEAM,
    DROPOUT,
    LENGTH,
    SHORTLIST,
    TIMED_STEPS,
    VOCABULARY,
    WARM_STEPS,
    WORDS,
    median_rate,
    rate_after_warm_up,
    read_ids,
)


def _network(outputs: Any) -> Any:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return Transformer(NetworkConfig(VOCABULARY, *TINY), torch.tensor(outputs))


def train(work: Path, precision: str, optimizer: str, is_sampled: bool) -> float:
    """Target tokens a second in training.

    The output layer is as large as Sockeye's, but by default a step only samples it.
    """
    source, target = read_ids(work / "source"), read_ids(work / "target")
    none, weights = [EMPTY] * len(source), np.ones(len(source), np.float32)
    corpus = EncodedCorpus(source, target, none, none, np.zeros(len(source), bool), weights)
    settings = NeuralSettings(
        batch_tokens=BATCH_TOKENS,
        dropout=DROPOUT,
        dropout_ramp=0,
        word_dropout=0,
        device="cpu",
        precision=precision,
        optimizer=optimizer,
        sampled_outputs=NeuralSettings.sampled_outputs if is_sampled else 0,
    )
    updater, steps = Updater(_network(range(VOCABULARY)), corpus, settings), []
    for _ in range(WARM_STEPS + TIMED_STEPS):
        _, tokens = updater.update(1e-4)
        steps.append((time.process_time(), tokens))
    return rate_after_warm_up(steps)


def decode(work: Path, short: bool) -> float:
    """Sentences a second in beam search, with a shortlist if `short`."""
    texts = [from_rows(read_ids(work / side)) for side in ("source", "target")]
    model = _network(range(VOCABULARY))
    model = model.frozen(choose_precision("auto", model.device))
    links = align_subwords(1, *texts, list(map(str, range(VOCABULARY))))
    shortlist = learn_shortlist(*texts, links, VOCABULARY) if short else None
    search = BeamSearch(model, BEAM, shortlist=shortlist, listed=SHORTLIST)
    lines = read_lines(work / "input")

    def translate() -> list[list[str]]:
        sources = sorted((np.array(line.split(), np.int32) for line in lines), key=len)
        examples = [compose(model.config, ids, EMPTY) for ids in sources]
        batches = (examples[start : start + BATCH] for start in range(0, len(examples), BATCH))
        found = (one for batch in batches for one in search(batch, LENGTH))
        return [[WORDS[subword] for subword in one.ids.tolist()] for one in found]

    return median_rate(translate)
