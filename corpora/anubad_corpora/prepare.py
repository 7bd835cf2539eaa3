"""The folder that the first stage of both engines writes: a tokenised, cleaned, split corpus."""

from pathlib import Path

from anubad_corpora.corpus import Parallel
from anubad_corpora.lines import read_aligned, read_lines, write_lines
from anubad_corpora.text import TextProcessor


class Prepared:
    """The folder that `anubad_corpora.preparing.prepare` writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.source").exists()

    def sentences(self, name: str) -> Parallel:
        """A set as the engines see it: tokens, and no empty side. Empty if there is none."""
        if not self.has(name):
            return Parallel([], [], [])
        return Parallel(*read_aligned(*self._paths(name)))

    def raw(self, name: str) -> Parallel:
        """A held-out set as the user wrote it, for scoring."""
        return Parallel(*read_aligned(*self._paths(f"raw.{name}")))

    def origins(self) -> list[str]:
        """For each training pair, its line of a `.origin` file, or else the name of its file."""
        return read_lines(self.folder / "train.origin")

    def held_out(self) -> list[str]:
        paths = self.folder.glob("raw.*.source")
        return sorted(path.stem.removeprefix("raw.") for path in paths)

    def processors(self) -> tuple[TextProcessor, TextProcessor]:
        source, target = (self.folder / f"text.{side}.json" for side in ("source", "target"))
        return TextProcessor.load(source), TextProcessor.load(target)

    def write_processors(self, source: TextProcessor, target: TextProcessor) -> None:
        source.save(self.folder / "text.source.json")
        target.save(self.folder / "text.target.json")

    def write(self, name: str, parallel: Parallel) -> None:
        for path, lines in zip(self._paths(name), parallel, strict=True):
            write_lines(path, lines)

    def _paths(self, name: str) -> list[Path]:
        return [self.folder / f"{name}.{part}" for part in ("source", "target", "docs")]
