"""Runs training stages, skipping those whose code, settings and inputs have not changed.

A stage's folder is named by a fingerprint of what it was built from. It counts as complete once
it holds `stage.json`, which is written last. An incomplete folder is emptied before the stage runs
again, unless the stage saved a file named `state.*` to resume from. A stage is never built
among a user's files: if its folder holds any, it takes the next fingerprint.
"""

import errno
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from anubad.model.digests import seal
from anubad.model.manifest import (
    STAGE_RECORD,
    BuiltStage,
    FileRecord,
    Model,
    NewerFormatError,
    list_files,
)
from anubad.model.ownership import (
    check_manifest,
    read_stage,
    remove_stage,
    stage_folders,
    unfinished_mark,
)
from anubad.model.stage import Settings, Stage
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.core.source_code import pin_sources
from anubad_corpora.text.languages import Pair

_LOCK = ".training.lock"
_HALF_WRITTEN = re.compile(r"\.\d+\.(model\.json|report\.html|\.corpus\.json)")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Pipeline:
    """The stages of one training run in a model folder, in the order in which they were built."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stages: dict[str, BuiltStage] = {}
        self.reused: set[str] = set()
        self._hidden = 0  # the permissions that no stage's folder may give
        self.earlier = _earlier_model(folder)
        stages = self.earlier.stages.values() if self.earlier else ()
        self._committed = {stage.folder: stage for stage in stages}

    def hide_like(self, path: Path) -> None:
        """Close the stages to those who may not read a file that they are made from."""
        mode = path.stat().st_mode
        self._hidden = (0 if mode & 0o040 else 0o070) | (0 if mode & 0o004 else 0o007)

    def build(self, stage: Stage[Settings]) -> BuiltStage:
        """Build the stage, unless a finished folder has its fingerprint."""
        self.stages[stage.name] = self._find_or_build(stage, stage.inputs())
        return self.stages[stage.name]

    def build_together(self, stages: Sequence[Stage[Any]], at_once: int) -> None:
        """Build stages that do not read each other, on so many threads."""
        if at_once == 1:
            for stage in stages:
                self.build(stage)
            return
        inputs = [stage.inputs() for stage in stages]
        with ThreadPoolExecutor(at_once) as pool:  # after an error, no further stage starts
            built = list(pool.map(self._find_or_build, stages, inputs))
        self.stages.update(zip((stage.name for stage in stages), built, strict=True))

    def _find_or_build(self, stage: Stage[Settings], inputs: bytes) -> BuiltStage:
        for seed in count():
            folder = self.folder / f"{stage.name}.{xxhash.xxh3_64_hexdigest(inputs, seed)}"
            if built := self._finished(folder):
                self.reused.add(stage.name)
                break
            if self._clear(folder):
                built = _build(folder, stage, 0o777 & ~self._hidden)
                say(f"{stage.name}: done in {built.seconds:.1f} s")
                break
        assert built
        if built.folder.stat().st_mode & self._hidden:  # it was built before the file was closed
            built.folder.chmod(built.folder.stat().st_mode & ~self._hidden)
        return built

    def model(self, engine: str, pair: Pair, settings: dict[str, Any]) -> Model:
        """The model that the stages so far make up. It is not yet the folder's model."""
        return Model(self.folder, engine, pair, settings, dict(self.stages))

    def commit(self, model: Model) -> None:
        """Make `model` the folder's model, then remove the stages that it does not use."""
        if self.earlier:  # a power cut must not find the old model gone and the new one unwritten
            for stage in model.stages.values():
                if stage is not self._committed.get(stage.folder):
                    _flush(stage)
        model.save()
        used = {stage.folder for stage in model.stages.values()}
        for folder in stage_folders(self.folder):
            if folder in used:
                unfinished_mark(folder).unlink(missing_ok=True)
            else:
                remove_stage(folder, self._committed.get(folder))
        for path in self.folder.iterdir():
            if _HALF_WRITTEN.fullmatch(path.name):
                path.unlink()

    def _finished(self, folder: Path) -> BuiltStage | None:
        stage = self._committed.get(folder)
        if stage and not stage.damage():
            return stage
        stage = read_stage(folder)
        return stage if stage and not stage.damage() else None

    def _clear(self, folder: Path) -> bool:
        """Remove what is left of a stage in `folder`, and say if one can now be built there."""
        if unfinished_mark(folder).exists() and not (folder / STAGE_RECORD).exists():
            _discard(folder)
            if any(folder.glob("state.*")):
                return True
        remove_stage(folder, self._committed.get(folder))
        return not os.path.lexists(folder)


@contextmanager
def open_pipeline(folder: Path) -> Iterator[Pipeline]:
    """Lock a model folder for one training run. A first run that fails early leaves nothing."""
    if folder.is_file():
        raise AnubadError(f"{folder} is a file; train into a folder, and then `anubad pack` that")
    is_new = not folder.exists()
    try:
        if not _earlier_model(folder):  # before the lock, which would be litter there
            check_manifest(folder)
        pin_sources()
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            yield Pipeline(folder)
    except Timeout as error:
        is_new = False
        raise AnubadError(f"another training run is writing to {folder}") from error
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise AnubadError(
            f"cannot finish writing {folder}: {error.strerror}; make room, then run this again"
        ) from error
    finally:
        with suppress(OSError):
            if is_new and {path.name for path in folder.iterdir()} <= {_LOCK}:
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _earlier_model(folder: Path) -> Model | None:
    try:
        return Model.read(folder)
    except NewerFormatError:
        raise
    except AnubadError:  # there is none, or it is damaged and training is the cure
        return None


def _build(folder: Path, stage: Stage[Settings], mode: int) -> BuiltStage:
    unfinished_mark(folder).touch()
    folder.mkdir(mode, exist_ok=True)
    start = time.perf_counter()
    try:
        summary = stage.build(stage.settings, folder)
    except BaseException:
        with suppress(OSError):
            _discard(folder)
        raise
    files = {name: FileRecord.of(path) for name, path in list_files(folder).items()}
    built = BuiltStage(folder, files, round(time.perf_counter() - start, 2), summary)
    write_lines(folder / STAGE_RECORD, [json.dumps(seal(built.to_json()))])
    unfinished_mark(folder).unlink()
    return built


def _discard(folder: Path) -> None:
    """Remove what an unfinished stage wrote, or only its half-written files if it can resume."""
    if any(folder.glob("state.*")):
        for path in folder.glob(".*"):
            path.unlink()
    else:
        remove_stage(folder)


def _flush(stage: BuiltStage) -> None:
    for name in stage.files:
        with (stage.folder / name).open("r+b") as file:  # Windows syncs only a writable file
            os.fsync(file.fileno())
