"""Checking where a command will write, before it spends time on the work."""

import os
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import STANDARD_STREAM


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    for output in filter(None, outputs):
        check_not_input(list(filter(None, inputs)), output)
    files = [path for path in outputs if path and path != STANDARD_STREAM]
    for index, path in enumerate(files):
        if not path.resolve().parent.is_dir():
            raise AnubadError(f"cannot write {path}: its folder does not exist")
        if any(path.resolve() == other.resolve() for other in files[:index]):
            raise AnubadError(f"{path} is named for two outputs; give each a file of its own")


def check_not_input(inputs: Sequence[Path], output: Path) -> None:
    """Also through a link, and where the shell has opened the file as a standard stream."""
    written = file_identity(output, sys.stdout)
    if written and any(file_identity(path, sys.stdin) == written for path in inputs):
        name = "standard output" if output == STANDARD_STREAM else output
        raise AnubadError(f"{name} is also an input; write to another file")


def file_identity(path: Path, standard: TextIO | None = None) -> tuple[int, int] | None:
    """What all names of an ordinary file share. `standard` is the stream that `-` means."""
    try:
        status = (
            os.fstat(standard.fileno()) if standard and path == STANDARD_STREAM else path.stat()
        )
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
