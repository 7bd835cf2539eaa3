"""Translating on a Dask cluster, with the output of a local run.

The input is cut into tasks, and only a few for each worker thread are under way at once, so
memory does not grow with the input. A task has no side effect: when a worker dies, Dask just runs
its tasks again elsewhere. Workers read the model themselves, from the same path.
"""

import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from anubad.checks.tally import counted
from anubad.engines import reads_context
from anubad.model.digests import digest_file
from anubad.model.manifest import Model
from anubad.tracing import Assessment
from anubad.translation.glossary import read_glossary
from anubad.translator import Line, ModelSource, Translator, corrections_of, open_models, pair_of
from anubad_corpora.core.errors import AnubadError, require
from anubad_corpora.core.progress import say

TASK_CHARACTERS = 100_000
MAX_DOCUMENT_CHARACTERS = 20_000_000
_TASKS_PER_THREAD = 3
_CONNECT_SECONDS = 10

_loading = threading.Lock()
_loaded: dict[str, Translator] = {}  # on a worker, by run; the latest last
_RUNS_KEPT = 2


@dataclass(frozen=True)
class _ClusterRun:
    """What a worker needs. Each run loads the model afresh, so it sees the latest corrections."""

    models: list[Model]
    threads: int
    options: dict[str, Any]
    corrections: list[str]  # digests, by which a worker knows that its copy is the same
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


def cluster_stream(
    address: str,
    model: ModelSource | Sequence[ModelSource],
    threads: int | None,
    batches: Iterable[Sequence[Line]],
    **options: Any,
) -> Iterator[list[str]]:
    """Like `Translator(model, threads, **options).stream`. `threads` is for each task."""
    return counted(_assess_on_cluster(address, model, threads, batches, options))


def _assess_on_cluster(
    address: str,
    model: ModelSource | Sequence[ModelSource],
    threads: int | None,
    batches: Iterable[Sequence[Line]],
    options: dict[str, Any],
) -> Iterator[list[Assessment]]:
    distributed = require("distributed", "cluster")
    models = list(map(_by_absolute_path, open_models(model)))
    if glossary := options.get("glossary"):  # the workers need not have its file
        options["glossary"] = read_glossary(glossary, pair_of(models))
    run = _ClusterRun(models, threads or 1, options, _digest_corrections(models))
    tasks = cut_into_tasks(chain.from_iterable(batches), any(map(reads_context, models)))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnubadError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}")
        running: deque[Any] = deque()
        try:
            for number, lines in enumerate(tasks):
                key = f"anubad-{run.name}-{number}"
                running.append(client.submit(_translate, run, _TaskInput(lines), key=key))
                while len(running) > _TASKS_PER_THREAD * sum(client.nthreads().values()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except (distributed.KilledWorker, CancelledError, ImportError) as error:
            raise AnubadError(f"the cluster at {address} failed: {error}") from error


def cut_into_tasks(lines: Iterable[Line], whole_documents: bool) -> Iterator[list[Line]]:
    """Group lines into tasks of about `TASK_CHARACTERS`.

    With `whole_documents`, no document is split, so that every sentence keeps its context.
    """
    task: list[Line] = []
    size = 0
    last_document = None
    for text, document in lines:
        if size >= TASK_CHARACTERS and not (whole_documents and document == last_document):
            yield task
            task, size = [], 0
        if size > MAX_DOCUMENT_CHARACTERS:
            raise AnubadError(
                f"a document is longer than {MAX_DOCUMENT_CHARACTERS:,} characters, and this "
                "model translates each on one worker; mark the documents with --docs"
            )
        task.append((text, document))
        size, last_document = size + len(text) + 1, document
    if task:
        yield task


@dataclass(frozen=True)
class _TaskInput:
    """A task's lines. Dask would search a bare list for the keys of other tasks."""

    lines: list[Line]


def _digest_corrections(models: list[Model]) -> list[str]:
    """The digest of the chain's file of corrections, and of each model's."""
    paths = [corrections_of(group).path for group in (models, *([model] for model in models))]
    return [digest_file(path) if path.exists() else "" for path in paths]


def _by_absolute_path(model: Model) -> Model:
    folder = model.folder.absolute()
    stages = {name: replace(s, folder=folder / s.folder.name) for name, s in model.stages.items()}
    return replace(model, folder=folder, stages=stages)


def _translate(run: _ClusterRun, text: _TaskInput) -> list[Assessment]:
    return list(chain.from_iterable(_translator(run).assess_stream([text.lines])))


def _translator(run: _ClusterRun) -> Translator:
    """A worker's translator for this run, loaded and checked on first use."""
    with _loading:
        if run.name not in _loaded:
            for model in run.models:
                if any(stage.damage() for stage in model.stages.values()):
                    raise AnubadError(f"a worker lacks the model {model.folder}; copy it there")
            if _digest_corrections(run.models) != run.corrections:
                raise AnubadError("a worker's model has other corrections; copy it again")
            _loaded[run.name] = Translator(run.models, run.threads, **run.options)
            if len(_loaded) > _RUNS_KEPT:
                del _loaded[next(iter(_loaded))]
        return _loaded[run.name]
