"""The folder that the first stage of both engines writes: a tokenised, cleaned, split corpus."""

import json
from collections.abc import Collection
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple, Self

from anubad_corpora.core.files import read_aligned, read_lines, write_lines
from anubad_corpora.sets.corpus import ParallelText
from anubad_corpora.text.processor import TextProcessor

LONGEST_KEPT = 5000  # characters in the source of a raw pair

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class RawPair(NamedTuple):
    """A row of the training files as the user wrote it, for the translation memory."""

    source: str
    target: str
    origin: str
    context: str = ""  # a catalog's msgctxt
    set_aside: bool = False  # not trained on: it is in dev or test, a copy of such, or too long

    def to_line(self) -> str:
        """A JSON array, without the last fields if they say nothing."""
        return _JSON.encode(self if self.context or self.set_aside else self[:3])

    @classmethod
    def parse(cls, line: bytes) -> Self:
        """The inverse of `to_line`."""
        return cls(*json.loads(line.decode()))


class Prepared:
    """The folder that `anubad_corpora.prepare.stage.prepare` writes.

    Given the names of the `files` that it wrote, no other file in the folder is taken for a set.
    """

    # Patterns of file names, for a later stage to say which files it depends on.
    TRAINING_FILES = ("train.source*", "train.target*", "text.*.json")  # with the text processors
    DEV_AND_ORIGIN_FILES = ("dev.*", "train.origin")
    # The first few pairs dropped for each reason, as [file, line, reason, source, target].
    DROPPED_EXAMPLES = "dropped.json"
    PAIRS_FILE = "pairs.jsonl.zst"  # see core/frames.py

    def __init__(self, folder: Path, files: Collection[str] | None = None) -> None:
        self.folder, self._files = folder, files

    def has(self, name: str) -> bool:
        """Whether there is a set with this name, such as "dev"."""
        return self._paths(name)[0].name in self._names()

    def sentences(self, name: str) -> ParallelText:
        """A set as the engines see it: tokens, and no empty side. Empty if there is none."""
        if not self.has(name):
            return ParallelText([], [], [])
        return ParallelText(*read_aligned(*self._paths(name)))

    def training_paths(self) -> tuple[Path, Path]:
        """The files of the tokenised training text, source then target, perhaps compressed."""
        source, target, _ = self._paths("train")
        return source, target

    def pairs_path(self) -> Path:
        """The file with a `RawPair` on each line."""
        return self.folder / self.PAIRS_FILE

    def raw(self, name: str) -> ParallelText:
        """A held-out set as the user wrote it, for scoring."""
        return ParallelText(*read_aligned(*self._paths(f"raw.{name}")))

    def origins(self) -> list[str]:
        """For each training pair, its line of a `.origin` file, or else the name of its file."""
        return read_lines(self.folder / "train.origin")

    def held_out(self) -> list[str]:
        """The names of the dev and test sets."""
        names = (name for name in self._names() if fnmatch(name, "raw.*.source"))
        return sorted(name.removeprefix("raw.").removesuffix(".source") for name in names)

    def processors(self) -> tuple[TextProcessor, TextProcessor]:
        """The source's text processor and the target's."""
        source, target = (self.folder / f"text.{side}.json" for side in ("source", "target"))
        return TextProcessor.load(source), TextProcessor.load(target)

    def write_processors(self, source: TextProcessor, target: TextProcessor) -> None:
        """Save the text processors, which translating must share with training."""
        source.save(self.folder / "text.source.json")
        target.save(self.folder / "text.target.json")

    def write(self, name: str, parallel: ParallelText) -> None:
        """Save a set of tokenised pairs."""
        for path, lines in zip(self._paths(name), parallel, strict=True):
            write_lines(path, lines)

    def _names(self) -> Collection[str]:
        return [path.name for path in self.folder.iterdir()] if self._files is None else self._files

    def _paths(self, name: str) -> list[Path]:
        """The first stage compresses the training text, which format 2 did not."""
        suffix = ".zst" if f"{name}.source.zst" in self._names() else ""
        parts = f"source{suffix}", f"target{suffix}", "docs"
        return [self.folder / f"{name}.{part}" for part in parts]
