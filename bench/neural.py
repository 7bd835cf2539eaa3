"""Training and decoding speed of the neural engine against Sockeye and CTranslate2.

    python bench/neural.py CORPUS PAIR

CORPUS is tokenised, such as Multi30k. Every system has the same subwords and the same network,
and runs in a process of its own on one thread; times are CPU seconds. Decoding uses weights that
are as good as untrained, and forces every translation to one length.
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from anubad_corpora.corpus import find_sets, read_set
from anubad_corpora.languages import parse_pair
from anubad_corpora.lines import read_lines, write_lines
from anubad_nmt.plan import TINY
from anubad_nmt.subwords import EMPTY, SYMBOLS, Subwords

VOCABULARY, SHORTLIST = 8000, 1024
BATCH_TOKENS, DROPOUT = 2000, 0.25
WARM_STEPS, TIMED_STEPS = 8, 24
BEAM, BATCH, LENGTH, SENTENCES = 5, 32, 15, 320


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pair")
    arguments = parser.parse_args()
    peers = {"sockeye": "sockeye-train", "ctranslate2": "ct2-marian-converter"}
    found = {name: shutil.which(program) for name, program in peers.items()}
    for name in (name for name in peers if not found[name]):
        print(f"{name} is missing: {peers[name]} is not on PATH")
    # `pip install --target DIR` puts a package beside the folder of its programs.
    sys.path += [str(Path(program).parents[1]) for program in found.values() if program]

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_data(arguments.corpus, arguments.pair, work)
        print("Training, target tokens a second")
        report("anubad bfloat16", train_anubad, work, "bfloat16")
        report("anubad float32", train_anubad, work, "float32")
        if found["sockeye"]:
            report("sockeye float32", train_sockeye, work)
        print(f"Decoding with beam {BEAM} and batch {BATCH}, sentences a second")
        report("anubad, all outputs", decode_anubad, work, False)
        report("anubad, target outputs", decode_anubad, work, True)
        for short, label in ((False, ""), (True, f", {SHORTLIST} outputs")):
            for kind in ("float32", "bfloat16", "int8") if found["sockeye"] else ():
                report(f"sockeye {kind}{label}", decode_sockeye, work, kind, short)
            if found["ctranslate2"]:
                report(f"ctranslate2 int8{label}", decode_ctranslate2, work, short)


def report(name: str, measure: Callable[..., float], *arguments: Any) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            figure = f"{process.submit(measure, *arguments).result():8,.0f}"
        except Exception as error:  # one system's failure should not hide the others' figures
            figure = f"failed: {error!r}"
    print(f"  {name:<36}{figure}", flush=True)


def write_data(corpus: Path, pair: str, work: Path) -> None:
    """Files of subword numbers, which every system reads as words."""
    sets = find_sets(corpus, parse_pair(pair))
    train, dev = read_set(sets["train"]), read_set(sets["dev"])
    text = train.source + train.target
    subwords = Subwords.learn(text, VOCABULARY - len(Subwords.learn(text, 0)))
    files = {"source": train.source, "target": train.target, "input": dev.source[:SENTENCES]}
    for name, lines in files.items():
        write_lines(work / name, (" ".join(map(str, ids)) for ids in subwords.encode(lines)))


def read_ids(path: Path) -> list[Any]:
    import numpy as np

    return [np.array(line.split(), np.int32) for line in read_lines(path)]


def rate_after_warm_up(steps: list[tuple[float, int]]) -> float:
    """Tokens a second, from the clock at the end of each step and the step's tokens."""
    return sum(tokens for _, tokens in steps[WARM_STEPS:]) / (
        steps[-1][0] - steps[WARM_STEPS - 1][0]
    )


def best_rate(translate: Callable[[], Any]) -> float:
    """Sentences a second in the better of two passes; the first also warms up."""
    seconds = []
    for _ in range(2):
        start = time.process_time()
        lengths = {len(output) for output in translate()}
        seconds.append(time.process_time() - start)
        if not lengths <= {LENGTH, LENGTH + 1}:  # some count the end of the sentence
            raise ValueError(f"translations of {sorted(lengths)} tokens")
    return SENTENCES / min(seconds)


def anubad_network(outputs: Any) -> Any:
    import torch

    from anubad_nmt.config import Config
    from anubad_nmt.model import Transformer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    return Transformer(Config(VOCABULARY, *TINY), torch.tensor(outputs))


def train_anubad(work: Path, precision: str) -> float:
    """With the output layer over the whole vocabulary, as Sockeye's is."""
    import numpy as np

    from anubad_nmt.corpus import Corpus
    from anubad_nmt.learner import Learner
    from anubad_nmt.settings import Settings

    source, target = read_ids(work / "source"), read_ids(work / "target")
    corpus = Corpus(
        source, target, [EMPTY] * len(source), [EMPTY] * len(source), np.zeros(len(source), bool)
    )
    settings = Settings(
        batch_tokens=BATCH_TOKENS,
        dropout=DROPOUT,
        dropout_ramp=0,
        device="cpu",
        precision=precision,
    )
    learner, steps = Learner(anubad_network(range(VOCABULARY)), corpus, settings), []
    for _ in range(WARM_STEPS + TIMED_STEPS):
        _, tokens = learner.update(1e-4)
        steps.append((time.process_time(), tokens))
    return rate_after_warm_up(steps)


def decode_anubad(work: Path, target_outputs: bool) -> float:
    """A trained model's output layer covers only the subwords of the corpus's target side."""
    import numpy as np

    from anubad_nmt.context import compose
    from anubad_nmt.hardware import choose_precision
    from anubad_nmt.search import Search

    used = np.union1d(range(SYMBOLS), np.concatenate(read_ids(work / "target")))
    model = anubad_network(used if target_outputs else range(VOCABULARY))
    model = model.frozen(choose_precision("auto", model.device))
    sources = sorted(read_ids(work / "input"), key=len)
    examples, search = [compose(model.config, ids, EMPTY) for ids in sources], Search(model, BEAM)
    starts = range(0, SENTENCES, BATCH)
    return best_rate(
        lambda: [one.ids for n in starts for one in search(examples[n : n + BATCH], LENGTH)]
    )


def train_sockeye(work: Path) -> float:
    import json

    import torch
    from sockeye import train, training

    torch.set_num_threads(1)
    steps, take_step = [], training.EarlyStoppingTrainer._step

    def timed_step(trainer: Any, batch: Any) -> Any:
        result = take_step(trainer, batch)
        steps.append((time.process_time(), int(batch.target_length.sum())))
        return result

    training.EarlyStoppingTrainer._step = timed_step
    words = ["<pad>", "<unk>", "<s>", "</s>", *map(str, range(SYMBOLS, VOCABULARY))]
    (work / "vocabulary").write_text(json.dumps({word: n for n, word in enumerate(words)}))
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
    """.split()
    train.main()
    return rate_after_warm_up(steps)


def decode_sockeye(work: Path, kind: str, short: bool) -> float:
    import numpy as np
    import torch
    from sockeye import beam_search, constants, inference, lexicon, model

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
        return best_rate(lambda: [one.tokens for one in translator.translate(inputs)])


def decode_ctranslate2(work: Path, short: bool) -> float:
    import ctranslate2

    folder = work / f"ctranslate2-{short}"
    write_ctranslate2_model(folder)
    write_lines(folder / "vmap.txt", ["\t" + " ".join(map(str, range(SYMBOLS, SHORTLIST)))])
    translator = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
    inputs = [line.split() for line in read_lines(work / "input")]
    lengths = {"min_decoding_length": LENGTH + 1, "max_decoding_length": LENGTH + 1}
    options = {"beam_size": BEAM, "max_batch_size": BATCH, "use_vmap": short, **lengths}
    return best_rate(
        lambda: [one.hypotheses[0] for one in translator.translate_batch(inputs, **options)]
    )


def write_ctranslate2_model(folder: Path) -> None:
    import numpy as np
    from ctranslate2.specs import TransformerSpec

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
    words = ["<blank>", "<unk>", "<s>", "</s>", *map(str, range(SYMBOLS, VOCABULARY))]
    spec.register_source_vocabulary(words)
    spec.register_target_vocabulary(words)
    spec.validate()
    spec.optimize("int8")
    folder.mkdir()
    spec.save(str(folder))


if __name__ == "__main__":
    main()
