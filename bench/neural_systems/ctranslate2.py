"""CTranslate2, which only decodes."""

from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec

from anubad_corpora.core.files import read_lines, write_lines
from anubad_nmt.auto_size import TINY
from bench.neural_systems.workload import (
    BATCH,
    BEAM,
    LENGTH,
    SHORTLIST,
    VOCABULARY,
    WORDS,
    median_rate,
)


def decode(work: Path, short: bool) -> float:
    """Sentences a second in beam search, with a shortlist if `short`."""
    folder = work / f"ctranslate2-{short}"
    _write_model(folder)
    write_lines(folder / "vmap.txt", ["\t" + " ".join(WORDS[4:SHORTLIST])])
    translator = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
    inputs = [line.split() for line in read_lines(work / "input")]
    lengths = {"min_decoding_length": LENGTH + 1, "max_decoding_length": LENGTH + 1}
    options = {"beam_size": BEAM, "max_batch_size": BATCH, "use_vmap": short, **lengths}
    return median_rate(
        lambda: [one.hypotheses[0] for one in translator.translate_batch(inputs, **options)]
    )


def _write_model(folder: Path) -> None:
    random, width = np.random.default_rng(0), TINY.width

    def fill(linear: Any, outputs: int, inputs: int = width) -> None:
        linear.weight = random.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)

    def fill_block(block: Any, *outputs: int) -> None:
        block.layer_norm.gamma, block.layer_norm.beta = np.float32([[1] * width, [0] * width])
        for linear, multiple in zip(getattr(block, "linear", []), outputs, strict=True):
            fill(linear, multiple * width)

    spec = TransformerSpec.from_config((TINY.encoder_layers, TINY.decoder_layers), TINY.heads)
    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        fill(table, VOCABULARY)
    for stack in (spec.encoder, spec.decoder):
        fill_block(stack)
        for layer in stack.layer:
            fill_block(layer.self_attention, 3, 1)
            if stack is spec.decoder:
                fill_block(layer.attention, 1, 2, 1)
            fill_block(layer.ffn)
            fill(layer.ffn.linear_0, TINY.feed_forward)
            fill(layer.ffn.linear_1, width, TINY.feed_forward)
    spec.register_source_vocabulary(WORDS)
    spec.register_target_vocabulary(WORDS)
    spec.validate()
    spec.optimize("int8")
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))
