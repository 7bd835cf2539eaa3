"""The model folder: `model.json` and one subfolder for each training stage.

A stage's folder never changes once it is complete, and `model.json` is replaced in one step, so
a reader sees the old model or the new one and never a mixture.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple, Self

from anubad.model.digests import current_digest, seal, unseal
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import replacing
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import Pair, parse_pair

FORMAT = 3
MANIFEST, STAGE_RECORD, CORRECTIONS = "model.json", "stage.json", "corrections.tsv"
# What reading JSON of the wrong shape raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class NewerFormatError(AnubadError):
    """A later version of Anubad wrote the model."""


class FileRecord(NamedTuple):
    """What shows that a file is still as it was written."""

    size: int
    digest: str

    @classmethod
    def of(cls, path: Path) -> Self:
        """The record of the file as it is now."""
        return cls(path.stat().st_size, current_digest(path))


def list_files(folder: Path) -> dict[str, Path]:
    """A stage's files by name. Hidden ones are notes, or what a killed write left behind."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*")}
    return {n: paths[n] for n in sorted(paths) if paths[n].is_file() and n != STAGE_RECORD}


@dataclass(frozen=True)
class BuiltStage:
    """A finished stage: its folder, the files that we wrote there, and what it reported."""

    folder: Path
    files: dict[str, FileRecord]
    seconds: float
    summary: dict[str, Any]

    def only(self, *patterns: str) -> Self:
        """The stage narrowed to some files, for a later stage that reads no others."""
        files = {n: f for n, f in self.files.items() if any(fnmatch(n, p) for p in patterns)}
        return replace(self, files=files)

    def damage(self) -> Path | None:
        """The first file that is missing or not as it was written. A user's files are ignored."""
        found = list_files(self.folder)
        for name, record in self.files.items():
            if name not in found or FileRecord.of(found[name]) != record:
                return self.folder / name
        return None

    def to_json(self) -> dict[str, Any]:
        """The stage's entry in the manifest. It holds no path, so the model can be moved."""
        return asdict(self) | {"folder": self.folder.name}

    @classmethod
    def from_json(cls, model: Path, saved: dict[str, Any]) -> Self:
        """The inverse of `to_json`, for the model in the folder `model`."""
        files = {name: FileRecord(*record) for name, record in saved["files"].items()}
        folder = model / Path(saved["folder"]).name
        return cls(folder, files, saved["seconds"], saved["summary"])


@dataclass(frozen=True)
class Model:
    """A trained model as its manifest describes it. `Translator` loads one."""

    folder: Path
    engine: str
    pair: Pair
    settings: dict[str, Any]
    stages: dict[str, BuiltStage]
    packed: Path | None = None  # the file that it came from, if `folder` is only a cache of that

    def user_file(self, name: str) -> Path:
        """Where to keep a file of the user's, such as corrections: never in a cache."""
        if self.packed:  # the pair is in the name, as a model of another may take the file's place
            return self.packed.with_name(f"{self.packed.stem}.{self.pair}.{name}")
        return self.folder / name

    @property
    def corpus(self) -> Prepared:
        """The text that the model was trained and scored on, and how each side is tokenised."""
        return Prepared(self.stages["prepare"].folder, self.stages["prepare"].files)

    def save(self) -> None:
        """Replace the folder's manifest with this model's, in one step."""
        manifest = {
            "format": FORMAT,
            "engine": self.engine,
            "pair": str(self.pair),
            "settings": self.settings,
            "stages": {name: stage.to_json() for name, stage in self.stages.items()},
        }
        with replacing(self.folder / MANIFEST) as file:
            file.write(json.dumps(seal(manifest), indent=1, ensure_ascii=False).encode())
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Report a failure to load as one clear error: a manifest with a sound digest may still
        name settings or stages that we lack."""
        try:
            yield
        except (*MALFORMED, FileNotFoundError) as error:
            raise AnubadError(
                f"{self.folder / MANIFEST} is not a model that this Anubad can load ({error!r})"
            ) from error

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a model's manifest and check that its files are whole."""
        model = cls.read(Path(folder))
        for stage in model.stages.values():
            if damaged := stage.damage():
                raise AnubadError(f"{damaged} is missing or altered; copy or train the model again")
        return model

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the manifest alone."""
        path = folder / MANIFEST
        if not path.is_file():
            raise AnubadError(f"{folder} is not a model: it has no {MANIFEST}; train one first")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] > FORMAT:  # first, as a later format may be sealed otherwise
                raise NewerFormatError(
                    f"{path} has model format {manifest['format']}, and this Anubad reads up "
                    f"to {FORMAT}; upgrade Anubad"
                )
            manifest = unseal(manifest)
            stages = {n: BuiltStage.from_json(folder, s) for n, s in manifest["stages"].items()}
            pair = parse_pair(manifest["pair"])
            return cls(folder, manifest["engine"], pair, manifest["settings"], stages)
        except MALFORMED as error:
            raise AnubadError(
                f"{path} is damaged or was edited; copy or train the model again"
            ) from error
