"""Training and decoding speed of the neural engine against Sockeye and CTranslate2.

Each peer is found by a program of its own on PATH. Install both, without their dependencies, by
`pip install --no-deps --target DIR sockeye ctranslate2 pyyaml`, and put DIR/bin there.
"""

import multiprocessing
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from bench.harness import Bench, Missing, Row, benchmark

_PROGRAMS = {"sockeye": "sockeye-train", "ctranslate2": "ct2-marian-converter"}


@benchmark
def training(bench: Bench) -> Iterator[Row]:
    """Neural training.

    Multi30k with 8,000 subwords; 4 + 2 layers of width 128; batches of 2,000 tokens. Each system
    runs on one thread, and seconds are CPU time. Sockeye trains only in float32 on a CPU.
    Muon, Anubad's default optimiser, costs more a step than Adam. By default Anubad samples its
    output layer; the row with all outputs does the same work as Sockeye.
    """
    work = _prepare(bench)
    kinds = [("bfloat16", "muon", True)] if _has_bfloat16() else []
    kinds += [("float32", "muon", True), ("float32", "adam", False)]
    rates = {
        f"Anubad, {precision}, {optimizer}, {'sampled' if is_sampled else 'all'} outputs": _measure(
            "ours", "train", work, precision, optimizer, is_sampled
        )
        for precision, optimizer, is_sampled in kinds
    }
    if peer := _found(bench, "sockeye") and _measure("sockeye", "train", work):
        rates["Sockeye, float32, adam, all outputs"] = peer
    for system, rate in rates.items():
        ratio = {"Times Sockeye": rate / peer} if peer else {}
        yield {"System": system, "Target tokens a second": rate, **ratio}


@benchmark
def decoding(bench: Bench) -> Iterator[Row]:
    """Neural decoding.

    The network of the training table, as good as untrained, with beam 5, batches of 32 and every
    translation forced to 15 subwords. One thread; seconds are CPU time. A shortlist has 1,024
    subwords. Anubad's time includes choosing one for each sentence, and the peers get a fixed one.
    """
    work = _prepare(bench)
    for short, outputs in ((False, "all"), (True, "shortlist")):
        rates = {"Anubad": _measure("ours", "decode", work, short)}
        if _found(bench, "sockeye"):
            if not (work / "sockeye" / "params.best").exists():
                _measure("sockeye", "train", work)
            for kind in ("bfloat16" if _has_bfloat16() else "float32", "int8"):
                rates[f"Sockeye, {kind}"] = _measure("sockeye", "decode", work, kind, short)
        if _found(bench, "ctranslate2"):
            rates["CTranslate2, int8"] = _measure("ctranslate2", "decode", work, short)
        for system, rate in rates.items():
            row = {"System": system, "Outputs": outputs, "Sentences a second": rate}
            yield row | {"Anubad's speed over this": rates["Anubad"] / rate}


def _prepare(bench: Bench) -> Path:
    if not find_spec("torch"):
        raise Missing("the torch extra is not installed")
    from bench.neural_systems.workload import write_data

    texts = [bench.read(f"multi30k-en-de/{name}") for name in ("train.en", "train.de", "dev.en")]
    return bench.cached("neural", partial(write_data, *texts))


def _has_bfloat16() -> bool:
    import torch

    from anubad_nmt.network.hardware import choose_precision

    return choose_precision("auto", torch.device("cpu")) == torch.bfloat16


def _found(bench: Bench, peer: str) -> bool:
    if program := shutil.which(_PROGRAMS[peer]):
        # `pip install --target` puts a package beside the folder of its programs.
        sys.path.append(str(Path(program).parents[1]))
    return bench.has(_PROGRAMS[peer])


def _measure(system: str, task: str, *arguments: object) -> float:
    """In a process of its own, so that no system inherits another's caches or settings."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_call, system, task, *arguments).result()


def _call(system: str, task: str, *arguments: object) -> float:
    return getattr(import_module(f"bench.neural_systems.{system}"), task)(*arguments)
