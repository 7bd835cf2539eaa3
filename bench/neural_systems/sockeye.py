"""Sockeye 3, with the options that trained fastest on a CPU."""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sockeye import beam_search, constants, inference, lexicon, model, training
from sockeye.train import main as sockeye_train

from anubad_corpora.core.files import read_lines
from anubad_nmt.auto_size import TINY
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
)


def train(work: Path) -> float:
    """Target tokens a second in training."""
    torch.set_num_threads(1)
    steps, take_step = [], training.EarlyStoppingTrainer._step

    def timed_step(trainer: Any, batch: Any) -> Any:
        result = take_step(trainer, batch)
        steps.append((time.process_time(), int(batch.target_length.sum())))
        return result

    training.EarlyStoppingTrainer._step = timed_step
    (work / "vocabulary").write_text(json.dumps({word: n for n, word in enumerate(WORDS)}))
    files = {"-s": "source", "-t": "target", "-vs": "input", "-vt": "input", "-o": "sockeye"}
    files |= {"--source-vocab": "vocabulary", "--target-vocab": "vocabulary"}
    sys.argv = [
        "sockeye-train",
        *(x for flag, file in files.items() for x in (flag, str(work / file))),
    ]
    sys.argv += f"""
        --num-layers {TINY.encoder_layers}:{TINY.decoder_layers} --num-embed {TINY.width}
        --transformer-model-size {TINY.width} --transformer-attention-heads {TINY.heads}
        --transformer-feed-forward-num-hidden {TINY.feed_forward} --shared-vocab
        --transformer-dropout-prepost {DROPOUT} --transformer-dropout-attention 0
        --transformer-dropout-act 0 --batch-type max-word --batch-size {BATCH_TOKENS}
        --batch-sentences-multiple-of 1 --bucket-width 2 --label-smoothing-impl fairseq
        --max-updates {WARM_STEPS + TIMED_STEPS} --decode-and-evaluate 0 --use-cpu --quiet
        --overwrite-output
    """.split()
    sockeye_train()
    return rate_after_warm_up(steps)


def decode(work: Path, kind: str, short: bool) -> float:
    """Sentences a second in beam search, with a shortlist if `short`."""
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    network, sources, targets = model.load_model(
        str(work / "sockeye"), dtype=kind, inference_only=True
    )
    network.eval()
    network.output_layer.bias.data[[constants.PAD_ID, constants.EOS_ID]] = -1e4
    translator = inference.Translator(
        torch.device("cpu"),
        "linear",
        beam_search.CandidateScorer(1.0, 0.0, 0.0).to(network.dtype),
        BATCH,
        "all",
        [network],
        sources,
        targets,
        beam_size=BEAM,
        max_output_length=LENGTH + 1,
        restrict_lexicon=lexicon.StaticBlockLexicon(np.arange(SHORTLIST, VOCABULARY))
        if short
        else None,
    )
    lines = enumerate(read_lines(work / "input"))
    inputs = [inference.make_input_from_plain_string(number, line) for number, line in lines]
    with torch.inference_mode():
        return median_rate(lambda: [one.tokens for one in translator.translate(inputs)])
