"""Translating many files into a folder. One that fails does not stop the others."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.documents import FORMATS, Options, translate_file
from anubad.outputs import file_identity
from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import COMPRESSED
from anubad_corpora.progress import bar, say

if TYPE_CHECKING:
    from anubad.translator import Translator


def plan_folder(inputs: Sequence[Path], output: Path) -> dict[Path, Path]:
    """Each file to write, with its source. A folder's files keep their places within it."""
    if output.exists() and not output.is_dir():
        raise AnubadError(f"{output} is a file, but the translations need a folder")
    plan: dict[Path, Path] = {}
    for given in inputs:
        for source in _files_in(given, output) if given.is_dir() else [given]:
            name = source.relative_to(given) if given.is_dir() else Path(source.name)
            target = output / (name.with_suffix(".po") if name.suffix.lower() == ".pot" else name)
            if plan.setdefault(target, source) != source:
                raise AnubadError(f"{plan[target]} and {source} would both be written to {target}")
    if not plan:
        raise AnubadError(f"no file to translate in {inputs[0]}; we read {', '.join(FORMATS)}")
    sources = {file_identity(source) for source in plan.values()} - {None}
    for target in plan:
        if file_identity(target) in sources:
            raise AnubadError(f"{target} is also an input; write to another folder")
    return plan


def translate_planned(translator: "Translator", plan: dict[Path, Path], options: Options) -> None:
    failed = 0
    with bar(len(plan), "Translating", "file") as progress:
        for target, source in plan.items():
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                translate_file(translator, source, target, options=options)
            except (AnubadError, OSError) as error:
                say(f"Failed: {error}")
                failed += 1
            progress.update()
    if failed:
        raise AnubadError(f"{failed} of {len(plan)} files failed, and nothing was written for them")
    say(f"Translated {len(plan)} {'file' if len(plan) == 1 else 'files'}.")


def _files_in(folder: Path, output: Path) -> Iterator[Path]:
    """All but hidden files, Excel's lock files, and earlier output that lies inside the folder."""
    others, written = 0, output.resolve()
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != written
        )
        for path in (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$"))):
            plain = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
            if plain.suffix.lower() in FORMATS and path.is_file():
                yield path
            else:
                others += 1
    if others:
        say(f"Files of other formats in {folder}, neither translated nor copied: {others}")


def _refuse(error: OSError) -> None:
    raise error
