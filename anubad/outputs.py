"""Checking where a command will write, before it spends time on the work."""

from collections.abc import Sequence
from pathlib import Path

from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import STANDARD_STREAM


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    files = [path for path in outputs if path and path != STANDARD_STREAM]
    for index, path in enumerate(files):
        if not path.resolve().parent.is_dir():
            raise AnubadError(f"cannot write {path}: its folder does not exist")
        if path.is_file() and any(p and p.is_file() and p.samefile(path) for p in inputs):
            raise AnubadError(f"{path} is also an input; write to another file")
        if any(path.resolve() == other.resolve() for other in files[:index]):
            raise AnubadError(f"{path} is named for two outputs; give each a file of its own")
