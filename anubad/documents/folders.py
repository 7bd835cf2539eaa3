"""Translating many files into a folder. One that fails does not stop the others."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.checks.tally import Tally
from anubad.documents.files import Options, format_of, translate_file
from anubad.documents.formats import BY_EXTENSION, list_extensions
from anubad.documents.output_record import OutputRecord
from anubad.model.outputs import check_outside_models, file_identity
from anubad_corpora.core.compression import COMPRESSED
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import bar, say
from anubad_corpora.formats.keyed.resource import NotMessagesError

if TYPE_CHECKING:
    from anubad.translator import Translator


def plan_folder(
    inputs: Sequence[Path], output: Path, glossary: Path | None = None
) -> dict[Path, Path]:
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
        raise AnubadError(f"no file to translate in {inputs[0]}; we read {list_extensions()}")
    sources = {file_identity(source) for source in [*plan.values(), glossary] if source} - {None}
    for target in plan:
        if file_identity(target) in sources:
            raise AnubadError(f"{target} is also an input; write to another folder")
        check_outside_models(target)
    return plan


def translate_planned(
    translator: "Translator", plan: dict[Path, Path], output: Path, options: Options
) -> None:
    """Write the plan's files under `output`, keeping what people have written there."""
    record, kept, skipped, failed = OutputRecord(output), 0, 0, 0
    tally = Tally()
    with bar(len(plan), "Translating", "file") as progress:
        for target, source in plan.items():
            try:
                if not _write_output(translator, source, target, record, options, tally):
                    kept += 1
            except NotMessagesError as error:
                say(f"Skipped: {error}")
                skipped += 1
            except (AnubadError, OSError) as error:
                say(f"Failed: {error}")
                failed += 1
            progress.update()
    if tally.marked:
        say(tally.summary("passage"))
    if failed:
        raise AnubadError(f"{failed} of {len(plan)} files failed, and nothing was written for them")
    if skipped == len(plan):
        raise AnubadError("none of the files has text to translate")
    done = len(plan) - kept - skipped
    summary = f"Translated {done} {'file' if done == 1 else 'files'}"
    say(f"{summary}, and kept {kept}." if kept else f"{summary}.")


def _write_output(
    translator: "Translator",
    source: Path,
    target: Path,
    record: OutputRecord,
    options: Options,
    tally: Tally,
) -> bool:
    """Write one file and return True, unless it is the user's and cannot be merged."""
    is_users = record.is_users(target)
    format = format_of(source, options)
    merge = is_users and format is not None and format.merges(options.force)
    if is_users and not (merge or options.force):
        say(record.why_kept(target))
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    translate_file(translator, source, target, options=options, merge=merge, tally=tally)
    if merge:  # it holds people's work, so it must never pass for ours
        say(f"Merged into {target}, keeping its translations.")
    elif target.is_file():
        record.note(target)
    return True


def _files_in(folder: Path, output: Path) -> Iterator[Path]:
    """All but hidden files, Excel's lock files, and earlier output that lies inside the folder."""
    others, written = 0, output.resolve()
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != written
        )
        for path in (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$"))):
            plain = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
            if plain.suffix.lower() in BY_EXTENSION and path.is_file():
                yield path
            else:
                others += 1
    if others:
        say(f"Files of other formats in {folder}, neither translated nor copied: {others}")


def _raise(error: OSError) -> None:
    """`os.walk` would skip a folder that it cannot read, without a word."""
    raise error
