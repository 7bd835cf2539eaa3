"""Which files in a model folder we wrote. Nothing else there is ever replaced or deleted.

A name proves nothing. A finished stage's files are those that its record lists, and an unfinished
stage is a folder that we made empty, with a hidden mark beside it.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from anubad.model.digests import digest_note, unseal
from anubad.model.manifest import MALFORMED, MANIFEST, STAGE_RECORD, BuiltStage, list_files
from anubad_corpora.core.errors import AnubadError

_STAGE_FOLDER = re.compile(r"[a-z0-9-]+\.[0-9a-f]{16}")
# What a model of format 2 lacks, learns when it is first loaded, and keeps beside its text.
_LEARNED_ON_LOADING = (".checks.npz", ".memory.bin")
_MANIFEST_KEYS = {"format", "engine", "pair", "settings", "stages", "digest"}


def stage_folders(model: Path) -> Iterator[Path]:
    """The subfolders that are named like stages, whoever made them."""
    return (path for path in sorted(model.iterdir()) if _STAGE_FOLDER.fullmatch(path.name))


def read_stage(folder: Path, sealed: bool = True) -> BuiltStage | None:
    """The stage that a folder's record describes. An altered record still shows what is ours."""
    with suppress(OSError, *MALFORMED):
        saved = json.loads((folder / STAGE_RECORD).read_bytes())
        stage = BuiltStage.from_json(folder.parent, unseal(saved) if sealed else saved)
        if stage.folder == folder:  # not a copy that someone keeps under another name
            return stage
    return None


def unfinished_mark(folder: Path) -> Path:
    """The hidden file that stands beside a stage's folder while we build it."""
    return folder.with_name(f".{folder.name}.unfinished")


def remove_stage(folder: Path, stage: BuiltStage | None = None) -> None:
    """Delete our files in a stage's folder, and the folder too if that empties it.

    The proof that they are ours goes last: Windows refuses while a reader has a file mapped, and
    the next commit then tries again.
    """
    stage, mark = stage or read_stage(folder, sealed=False), unfinished_mark(folder)
    if folder.is_symlink():  # it may lead to another model's stage
        return
    with suppress(OSError):
        if stage:
            for name, path in list_files(folder).items():
                if name in stage.files:
                    path.unlink()
            for name in stage.files:
                digest_note(folder / Path(name).name).unlink(missing_ok=True)
            for name in _LEARNED_ON_LOADING:
                (folder / name).unlink(missing_ok=True)
            mark.unlink(missing_ok=True)
            (folder / STAGE_RECORD).unlink(missing_ok=True)
            folder.rmdir()
        elif mark.exists():
            if folder.exists():
                shutil.rmtree(folder)
            mark.unlink()


def check_manifest(model: Path) -> None:
    """Refuse a folder whose `model.json` is someone else's. A damaged one of ours passes."""
    path = model / MANIFEST
    if not path.exists():
        return
    keys: set[str] = set()
    with suppress(*MALFORMED):
        keys = set(json.loads(path.read_bytes()).keys())
    if len(_MANIFEST_KEYS - keys) <= 1:
        return
    if not (keys <= _MANIFEST_KEYS and any(map(read_stage, stage_folders(model)))):
        raise AnubadError(
            f"{path} is not Anubad's, so it will not be replaced; move it, or choose another folder"
        )


def is_free(path: Path, opening: bytes) -> bool:
    """Whether there is no such file, or it starts as ours do. `opening` is a regular expression."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return re.match(opening, file.read(1024)) is not None
