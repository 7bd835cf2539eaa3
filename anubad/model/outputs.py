"""Checking where a command will write, before it spends time on the work."""

import os
import re
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TextIO

from anubad.model.manifest import MANIFEST, STAGE_RECORD
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM

PACK_SUFFIX, PACK_MAGIC = ".anubad", b"anubad pack "

_BESIDE_STAGES = (MANIFEST, "corrections.tsv", "corrections.*.tsv", "report.html")
_BESIDE_PACK = re.compile(r"(.+)\.[^.]+\.corrections(\.[^.]+)?\.tsv")  # see `Model.user_file`
_STAGE_FOLDER = "*." + "[0-9a-f]" * 16


def check_outputs(
    outputs: Sequence[Path | None],
    inputs: Sequence[Path | None],
    models: Sequence[Path] = (),
    is_packing: bool = False,
) -> None:
    """Refuse to write over an input, a read-only file or a model. `models` are those in use."""
    for output in filter(None, outputs):
        _check_not_input(list(filter(None, inputs)), output)
        if not (is_packing and is_packed(output)):
            check_outside_models(output, models)
    files = [path for path in outputs if path and path != STANDARD_STREAM]
    for index, path in enumerate(files):
        if not path.resolve().parent.is_dir():
            raise AnubadError(f"cannot write {path}: its folder does not exist")
        if any(path.resolve() == other.resolve() for other in files[:index]):
            raise AnubadError(f"{path} is named for two outputs; give each a file of its own")
        # Renaming over a file needs no permission on it, and `access` allows root everything.
        if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise AnubadError(f"{path} is read-only; write to another file, or make it writable")


def check_outside_models(output: Path, models: Sequence[Path] = ()) -> None:
    """Refuse a model's file: any by its place, and those of `models` under other names too."""
    places = [output.parent.resolve() / output.name, output.resolve()]  # a link, and its target
    is_in_model = output != STANDARD_STREAM and any(map(_is_in_model, places))
    written = file_identity(output, sys.stdout)
    if is_in_model or (written and written in _model_files(models)):
        raise AnubadError(f"{_name(output)} belongs to a model; write somewhere else")


def is_packed(path: Path) -> bool:
    """Whether the path is a file that `anubad pack` wrote, under any name."""
    with suppress(OSError):
        if path.is_file():  # a look at a pipe would consume it
            with path.open("rb") as file:
                return file.read(len(PACK_MAGIC)) == PACK_MAGIC
    return False


def file_identity(path: Path, standard: TextIO | None = None) -> tuple[int, int] | None:
    """What all names of an ordinary file share. `standard` is the stream that `-` means."""
    try:
        status = (
            os.fstat(standard.fileno()) if standard and path == STANDARD_STREAM else path.stat()
        )
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _check_not_input(inputs: Sequence[Path], output: Path) -> None:
    """Also through a link, and where the shell has opened the file as a standard stream."""
    written = file_identity(output, sys.stdout)
    if written and any(file_identity(path, sys.stdin) == written for path in inputs):
        raise AnubadError(f"{_name(output)} is also an input; write to another file")


def _is_in_model(path: Path) -> bool:
    """Also if the file is yet to be made: a new corrections.tsv would be learned by the model."""
    if any(fnmatch(path.name.lower(), name) for name in _BESIDE_STAGES) and _stages(path.parent):
        return True
    if (match := _BESIDE_PACK.fullmatch(path.name)) and is_packed(
        path.with_name(match[1] + PACK_SUFFIX)
    ):
        return True
    return is_packed(path) or any(map(_is_stage, path.parents))


def _is_stage(folder: Path) -> bool:
    return folder.match(_STAGE_FOLDER) and (folder / STAGE_RECORD).is_file()


def _stages(model: Path) -> list[Path]:
    return list(filter(_is_stage, model.glob(_STAGE_FOLDER)))


def _model_files(models: Sequence[Path]) -> set[tuple[int, int] | None]:
    paths = [path for model in models for name in _BESIDE_STAGES for path in model.glob(name)]
    paths += [path for model in models for stage in _stages(model) for path in stage.rglob("*")]
    return set(map(file_identity, [*paths, *models]))  # a packed model is itself a file


def _name(output: Path) -> str:
    return "standard output" if output == STANDARD_STREAM else str(output)
