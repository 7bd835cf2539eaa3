"""Pairing documents with their translations by name.

Two files go together if their paths are the same but for the languages that they name, their
letter case and their separators: `en/Report_EN.docx` and `as/report.as.docx`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from anubad.documents.formats import BY_EXTENSION, list_extensions
from anubad_corpora.core.compression import COMPRESSED
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.sets.discovery import is_visible
from anubad_corpora.text.composing import composed
from anubad_corpora.text.languages import Pair, side_named

_WORD = regex.compile(r"\d+|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{L}")
_REGION = regex.compile(r"[A-Za-z]{2}|[A-Z][a-z]{3}")  # as in pt-BR and asm_Beng
_SHOWN = 5  # names in a message


class FilePair(NamedTuple):
    """A document and its translation."""

    name: str  # the source's path within its folder
    source: Path
    target: Path


def pair_files(source: Path, target: Path, pair: Pair) -> list[FilePair]:
    """Two files, or the files of two folders that go together. The folders may be one."""
    for path in (source, target):
        if not path.exists():
            raise AnubadError(f"{path} does not exist")
    if source.is_dir() != target.is_dir():
        raise AnubadError("give two files or two folders")
    if not source.is_dir():
        if source.samefile(target):
            raise AnubadError(f"{source} is given twice; give a document and its translation")
        return [FilePair(source.name, source, target)]
    names = [_names(source, target, pair, 0), _names(target, source, pair, 1)]
    partners: dict[Path, Path] = {}
    used: set[Path] = set()
    # The surest matches go first: both files state their language, and they have one format.
    for labels in (2, 1, 0):
        for same_format in (True, False):
            for first, second in _matches(names, used, labels, same_format):
                if not used & {first.resolve(), second.resolve()}:
                    partners[first] = second
                    used |= {first.resolve(), second.resolve()}
    if not partners:
        raise AnubadError(
            f"no file in {source} has a partner in {target}; give them the same name, or names "
            f"such as report.{pair.source}.txt and report.{pair.target}.txt "
            f"(the formats are {list_extensions()})"
        )
    if alone := sorted(
        {str(path) for side in names for path in side if path.resolve() not in used}
    ):
        more = f" and {len(alone) - _SHOWN} more" if len(alone) > _SHOWN else ""
        say(f"Skipped, with no partner or with several: {', '.join(alone[:_SHOWN])}{more}")
    return [
        FilePair(path.relative_to(source).as_posix(), path, partners[path])
        for path in sorted(partners)
    ]


class _Name(NamedTuple):
    """One reading of a file's path."""

    words: tuple[str, ...]  # without the language
    is_labelled: bool  # whether a language was taken out
    suffix: str


def _names(folder: Path, other: Path, pair: Pair, side: int) -> dict[Path, set[_Name]]:
    """The readings of each document in the folder, except in the other side's folder within it."""
    inner = other.resolve() if folder.resolve() in other.resolve().parents else None
    is_shared, names = folder.samefile(other), {}
    for path in sorted(folder.rglob("*")):
        if not is_visible(path, folder) or inner in path.resolve().parents:
            continue
        name = path.relative_to(folder)
        name = name.with_suffix("") if name.suffix.lower() in COMPRESSED else name
        suffix = name.suffix.lower()
        if suffix in BY_EXTENSION:
            name = name.with_suffix("")
        elif side_named(suffix[1:], pair) == side:  # plain text, as in report.en
            suffix = ".txt"
        else:
            continue
        words = _WORD.findall(composed(name.as_posix()))
        if not (is_shared and words and side_named(words[-1], pair) == 1 - side):
            names[path] = set(_readings(words, suffix, pair, side))
    return names


def _readings(words: list[str], suffix: str, pair: Pair, side: int) -> Iterator[_Name]:
    """A label may also be a word of the title, as "as" is, so each is tried both ways."""
    labels = []
    for start, word in enumerate(words):
        following = "".join(words[start + 1 : start + 2])
        if side_named(word, pair) == side:
            labels.append(range(start, start + 1))
        if _REGION.fullmatch(following) and side_named(f"{word}_{following}", pair) == side:
            labels.append(range(start, start + 2))
    # A path may state its language twice, as en/report_en does.
    removals = [{*first, *second} for first in labels for second in labels]
    for removed in [set(), *removals]:
        kept = (word.casefold() for n, word in enumerate(words) if n not in removed)
        yield _Name(tuple(kept), bool(removed), suffix)


def _matches(
    names: list[dict[Path, set[_Name]]], used: set[Path], labels: int, same_format: bool
) -> Iterator[tuple[Path, Path]]:
    """Unused files that agree with each other alone, when so many of the two are labelled."""
    index: list[dict[object, list[tuple[Path, bool]]]] = [defaultdict(list), defaultdict(list)]
    for side, files in zip(index, names, strict=True):
        for path, readings in files.items():
            for name in readings if path.resolve() not in used else ():
                side[name.words, same_format and name.suffix].append((path, name.is_labelled))
    for key, sources in index[0].items():
        found = [
            (source, target)
            for source, source_is_labelled in sources
            for target, target_is_labelled in index[1].get(key, ())
            if source_is_labelled + target_is_labelled == labels and not source.samefile(target)
        ]
        if len(found) == 1:
            yield found[0]
