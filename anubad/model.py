"""The model folder: `model.json` and one subfolder for each training stage.

A stage's folder never changes once it is complete, and `model.json` is replaced in one step, so
a reader sees the old model or the new one and never a mixture.
"""

import json
import os
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple, Self

import xxhash

from anubad_corpora.errors import AnubadError
from anubad_corpora.languages import Pair, parse_pair
from anubad_corpora.lines import replacing

FORMAT = 1
MANIFEST = "model.json"


class FileRecord(NamedTuple):
    size: int
    modified: int  # nanoseconds
    digest: str


def digest_file(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def record_file(path: Path) -> FileRecord:
    status = path.stat()
    return FileRecord(status.st_size, status.st_mtime_ns, digest_file(path))


@dataclass(frozen=True)
class Stage:
    folder: Path
    files: dict[str, FileRecord]
    seconds: float
    summary: dict[str, Any]

    def only(self, *patterns: str) -> Self:
        """The stage narrowed to some files, for a later stage that reads no others."""
        files = {n: f for n, f in self.files.items() if any(fnmatch(n, p) for p in patterns)}
        return replace(self, files=files)

    def damage(self) -> Path | None:
        """The first file that is not as it was written. Untouched files are not read."""
        for name, record in self.files.items():
            path = self.folder / name
            if not path.is_file() or (status := path.stat()).st_size != record.size:
                return path
            if status.st_mtime_ns != record.modified and digest_file(path) != record.digest:
                return path
        return None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"folder": self.folder.name}

    @classmethod
    def from_json(cls, model: Path, saved: dict[str, Any]) -> Self:
        files = {name: FileRecord(*record) for name, record in saved["files"].items()}
        folder = model / Path(saved["folder"]).name
        return cls(folder, files, saved["seconds"], saved["summary"])


@dataclass(frozen=True)
class Model:
    folder: Path
    engine: str
    pair: Pair
    settings: dict[str, Any]
    stages: dict[str, Stage]

    def save(self) -> None:
        manifest = {
            "format": FORMAT,
            "engine": self.engine,
            "pair": str(self.pair),
            "settings": self.settings,
            "stages": {name: stage.to_json() for name, stage in self.stages.items()},
        }
        with replacing(self.folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1, ensure_ascii=False).encode())

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a model's manifest and check that its files are whole."""
        folder = Path(folder)
        path = folder / MANIFEST
        if not path.is_file():
            raise AnubadError(f"{folder} is not a model: it has no {MANIFEST}; train one first")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] > FORMAT:
                raise AnubadError(
                    f"{folder} has model format {manifest['format']}, and this Anubad reads up "
                    f"to {FORMAT}; upgrade Anubad"
                )
            stages = {n: Stage.from_json(folder, s) for n, s in manifest["stages"].items()}
            pair = parse_pair(manifest["pair"])
            model = cls(folder, manifest["engine"], pair, manifest["settings"], stages)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise AnubadError(f"{path} is damaged; copy or train the model again") from error
        for stage in stages.values():
            if damaged := stage.damage():
                raise AnubadError(f"{damaged} is missing or altered; copy or train the model again")
        return model
