"""The first stage of both engines: read, tokenise, clean and split a corpus."""

from collections import Counter
from pathlib import Path
from typing import Any

from anubad_corpora.cleaning import find_faults
from anubad_corpora.corpus import Parallel, read_set
from anubad_corpora.errors import AnubadError
from anubad_corpora.languages import Pair
from anubad_corpora.lines import read_aligned, write_lines
from anubad_corpora.progress import say
from anubad_corpora.splitting import split_off
from anubad_corpora.text import TextProcessor

_LINES_NAMED = 5


class Prepared:
    """The folder that `prepare` writes."""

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


def prepare(
    sets: dict[str, list[Path]], pair: Pair, tokenized: bool, folder: Path
) -> dict[str, Any]:
    """Write a `Prepared` folder and return what the corpus holds and what was dropped."""
    held_out = {name: read_set(paths) for name, paths in sets.items()}
    raw = held_out.pop("train")
    held_out = {name: found for name, found in held_out.items() if any(found.source)}
    source, target = (TextProcessor(language, tokenized) for language in pair)
    tokens = Parallel(source.learn(raw.source), target.learn(raw.target), raw.documents)
    encoded = {name: _encode(found, source, target) for name, found in held_out.items()}

    reserved = {p for found in encoded.values() for p in zip(*found[:2], strict=True)}
    faults = find_faults(tokens, reserved)
    dropped = _report_faults(faults, folder / "dropped.tsv")
    usable = [line for line in range(len(raw.source)) if line not in faults]
    if not usable:
        raise AnubadError(f"{sets['train'][0]} and {sets['train'][1]} hold no usable pair")

    missing = [kind for kind in ("dev", "test") if not any(n.startswith(kind) for n in held_out)]
    for name, lines in split_off(tokens, usable, missing).items():
        encoded[name] = tokens.select(lines)
        if name != "train":
            held_out[name] = raw.select(lines)
            say(f"Set aside {len(lines):,} pairs as {name}")

    prepared = Prepared(folder)
    prepared.write_processors(source, target)
    for name, found in encoded.items():
        prepared.write(name, found)
    for name, found in held_out.items():
        prepared.write(f"raw.{name}", found)
    return {
        "read": len(raw.source),
        "dropped": dropped,
        "pairs": {name: len(found.source) for name, found in encoded.items()},
        "words": [sum(line.count(" ") + 1 for line in side) for side in encoded["train"][:2]],
        "in_training": _report_overlap(encoded),
    }


def _encode(raw: Parallel, source: TextProcessor, target: TextProcessor) -> Parallel:
    sides = list(map(source.encode, raw.source)), list(map(target.encode, raw.target))
    whole = [line for line, pair in enumerate(zip(*sides, strict=True)) if all(pair)]
    return Parallel(*sides, raw.documents).select(whole)


def _report_faults(faults: dict[int, str], path: Path) -> dict[str, int]:
    write_lines(path, ["line\treason", *(f"{at + 1}\t{why}" for at, why in faults.items())])
    counts = Counter(faults.values())
    for reason, count in counts.items():
        lines = [str(at + 1) for at, why in faults.items() if why == reason][:_LINES_NAMED]
        more = ", ..." if count > _LINES_NAMED else ""
        say(f"Dropped {count:,} for {reason}: line {', '.join(lines)}{more}")
    return dict(counts)


def _report_overlap(sets: dict[str, Parallel]) -> dict[str, int]:
    known = set(sets["train"].source)
    overlap = {}
    for name in sorted(sets.keys() - {"train"}):
        overlap[name] = sum(line in known for line in sets[name].source)
        if overlap[name]:
            say(f"{overlap[name]:,} source lines of {name} are also in the training data")
    return overlap
