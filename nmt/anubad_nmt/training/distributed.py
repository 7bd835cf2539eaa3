"""Data-parallel training on several processes under `torchrun`.

The first process leads: it runs the whole pipeline and owns every file and decision. The others
only compute gradients. The leader sends them the corpus and the updater's state, then a learning
rate for each step, so machines need no shared disk and cannot disagree about when to stop.
"""

import gc
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta

import torch
import torch.distributed as distributed

from anubad_nmt.data.corpus import EncodedCorpus
from anubad_nmt.network.files import TensorFile, sections, unpack_network
from anubad_nmt.network.hardware import choose_device
from anubad_nmt.settings import HardwareSettings, TrainingSettings
from anubad_nmt.training.step import Updater

_STOP = -1.0
# The others wait while the leader prepares a corpus or translates it.
_LONGEST_WAIT = timedelta(days=7)


def processes() -> int:
    """The number of training processes, over all machines."""
    return int(os.environ.get("WORLD_SIZE", "1"))


@contextmanager
def leading(settings: HardwareSettings) -> Iterator[None]:
    """Hold the other processes, if there are any, for as many trainings as the block runs."""
    if processes() == 1:
        yield
        return
    _connect(settings)
    yield  # After an error the others are mid-step; torchrun ends them when this process exits.
    _broadcast(_STOP)
    _disconnect()


def assist(settings: HardwareSettings) -> None:
    """What every process but the first does, until the leader is done."""
    _connect(settings)
    while (size := _broadcast()) != _STOP:
        message = torch.empty(int(size), dtype=torch.uint8)
        distributed.broadcast(message, 0)
        _follow(TensorFile.from_bytes(message.numpy().tobytes()))
    _disconnect()


def _follow(job: TensorFile) -> None:
    corpus = EncodedCorpus.from_tensors(job.section("corpus"))
    updater = Updater(unpack_network(job), corpus, TrainingSettings(**job.header["settings"]))
    updater.restore(job)
    updater.share_with(distributed.get_rank(), processes())
    while (rate := _broadcast()) != _STOP:
        updater.update(rate)


def begin(updater: Updater) -> None:
    """Give the others a copy of the leader's updater."""
    if not distributed.is_initialized():
        return
    header, tensors = updater.state()
    header["settings"] = asdict(updater.settings)
    message = TensorFile(header, tensors | sections(corpus=updater.corpus.to_tensors())).to_bytes()
    _broadcast(len(message))
    distributed.broadcast(torch.frombuffer(bytearray(message), dtype=torch.uint8), 0)
    updater.share_with(0, processes())


def announce(rate: float) -> None:
    """Have the others take the step that the leader is about to take."""
    if distributed.is_initialized():
        _broadcast(rate)


def end() -> None:
    """Tell the others that this network's training is over."""
    announce(_STOP)


def _connect(settings: HardwareSettings) -> None:
    device = choose_device(settings.device)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # Messages are CPU tensors even when gradients are not.
    with_nccl = device.type == "cuda" and distributed.is_nccl_available()
    backend = "cpu:gloo,cuda:nccl" if with_nccl else "gloo"
    # torch imports this later by itself, and its default arguments would hold the group for ever.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group(backend, timeout=_LONGEST_WAIT)


def _disconnect() -> None:
    """The group's threads end only once nothing refers to it. One that is still releasing a tensor
    when Python exits aborts the process, and torchrun then kills the leader before it has saved."""
    gc.collect()
    distributed.destroy_process_group()


def _broadcast(number: float = 0.0) -> float:
    message = torch.tensor([number], dtype=torch.float64)
    distributed.broadcast(message, 0)
    return message.item()
