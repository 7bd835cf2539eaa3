"""Runs training stages, skipping those whose settings and inputs have not changed.

A stage's folder is named by a fingerprint of what it was built from. It counts as complete once
it holds `stage.json`, which is written last.
"""

import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from anubad.model import MANIFEST, Model, Stage, digest_file, record_file
from anubad_corpora.errors import AnubadError
from anubad_corpora.languages import Pair
from anubad_corpora.lines import write_lines
from anubad_corpora.progress import say

_RECORD = "stage.json"
_LOCK = ".training.lock"
_STAGE_FOLDER = re.compile(r"[a-z0-9-]+\.[0-9a-f]{16}")


class Pipeline:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stages: dict[str, Stage] = {}
        self.reused: set[str] = set()

    def run(
        self,
        name: str,
        build: Callable[[Path], dict[str, Any]],
        settings: Mapping[str, Any] | None = None,
        needs: Sequence[Stage] = (),
        files: Sequence[Path] = (),
    ) -> Stage:
        """Have `build` fill the stage's folder and return a summary, unless that is done.

        `needs` are the earlier stages and `files` the user's files that it reads. An interrupted
        stage gets its folder back as it left it, so that it can resume.
        """
        contents = [[record.digest for record in stage.files.values()] for stage in needs]
        inputs = [version("anubad"), settings, contents, [digest_file(path) for path in files]]
        fingerprint = xxhash.xxh3_64_hexdigest(json.dumps(inputs, sort_keys=True).encode())
        folder = self.folder / f"{name}.{fingerprint}"
        if stage := self._finished(folder):
            self.reused.add(name)
        else:
            stage = _build(folder, build)
            say(f"{name}: done in {stage.seconds:.1f} s")
        self.stages[name] = stage
        return stage

    def model(self, engine: str, pair: Pair, settings: dict[str, Any]) -> Model:
        """The model that the stages so far make up. It is not yet the folder's model."""
        return Model(self.folder, engine, pair, settings, dict(self.stages))

    def commit(self, model: Model) -> None:
        """Make `model` the folder's model, then remove the stages that it does not use."""
        model.save()
        used = {stage.folder.name for stage in model.stages.values()}
        for path in self.folder.iterdir():
            if _STAGE_FOLDER.fullmatch(path.name) and path.name not in used:
                # Windows refuses while a reader has the files mapped; the next commit retries.
                shutil.rmtree(path, ignore_errors=True)

    def _finished(self, folder: Path) -> Stage | None:
        if not (folder / _RECORD).exists():
            return None
        try:
            stage = Stage.from_json(self.folder, json.loads((folder / _RECORD).read_bytes()))
            if not stage.damage():
                return stage
        except (ValueError, KeyError, TypeError):
            pass  # a damaged record is rebuilt like a damaged file
        shutil.rmtree(folder)
        return None


@contextmanager
def open_pipeline(folder: Path) -> Iterator[Pipeline]:
    """Lock a model folder for one training run. A first run that fails early leaves nothing."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise AnubadError(f"another training run is writing to {folder}") from error
    pipeline = Pipeline(folder)
    try:
        yield pipeline
    finally:
        lock.release()
        if is_new and not pipeline.stages and not (folder / MANIFEST).exists():
            shutil.rmtree(folder, ignore_errors=True)


def _build(folder: Path, build: Callable[[Path], dict[str, Any]]) -> Stage:
    folder.mkdir(exist_ok=True)
    start = time.perf_counter()
    summary = build(folder)
    # A name that starts with a dot is what a killed write left behind.
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): record_file(path) for path in paths}
    stage = Stage(folder, files, round(time.perf_counter() - start, 2), summary)
    write_lines(folder / _RECORD, [json.dumps(stage.to_json())])
    return stage
