"""Which keyed files translate one another, from the languages in their paths.

`locales/en/app.json` goes with `locales/as/app.json`, and `app_en.arb` with `app_as.arb`. A path
with no language, such as `values/strings.xml`, is English. USFM books go by their `\\id`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.keyed import keyed_format
from anubad_corpora.formats.keyed.usfm import book_of
from anubad_corpora.text.languages import Pair, closeness, side_named

Sides = tuple[Path, Path]

# The end of a name: as, as_IN, Android's as-rIN, asm_Beng.
_LABELS = (
    re.compile(r"(?:^|[._-])(?P<code>[a-z]{2,3})[_-]r?(?P<region>[A-Z]{2}|[A-Z][a-z]{3})$"),
    re.compile(r"(?:^|[._-])(?P<code>[A-Za-z]+)(?P<region>)$"),
)


def pair_by_name(
    paths: Iterable[Path], folder: Path, pair: Pair, encoding: str | None
) -> list[Sides]:
    """The files under `folder` that differ only in the language that their paths name."""
    groups: dict[tuple[str, ...], list[tuple[Path, str]]] = defaultdict(list)
    for path in filter(keyed_format, paths):
        names, label = _identity(path, folder, pair, encoding)
        groups[names].append((path, label))
    found = []
    for group in groups.values():
        source, target = (_closest(group, language) for language in pair)
        if source and target and source != target:
            found.append((source, target))
    return found


def pair_named(paths: Sequence[Path], pair: Pair, encoding: str | None) -> list[Sides]:
    """The pairs among files that the user named. Two go together whatever they are called."""
    if len(paths) == 2:
        if keyed_format(paths[0]) != keyed_format(paths[1]):
            raise AnubadError(f"{paths[0]} and {paths[1]} are matched by key, so need one format")
        return [_in_order(paths[0], paths[1], pair)]
    found = pair_by_name(paths, Path(), pair, encoding)
    for path in set(paths).difference(*found):
        raise AnubadError(
            f"cannot read pairs from {path} alone. If it holds one language's messages, give the "
            f"other's too, as in {pair.source}{path.suffix} {pair.target}{path.suffix}; "
            "if it holds pairs, save it as CSV, JSON Lines (.jsonl) or TMX"
        )
    return found


def pair_folders(first: Path, second: Path, pair: Pair, encoding: str | None) -> list[Sides]:
    """The files that have the same place, or are the same book, in each language's folder."""
    sources, targets = (
        {
            _identity(path, folder, pair, encoding)[0]: path
            for path in sorted(folder.rglob("[!.]*"))
            if keyed_format(path) and path.is_file()
        }
        for folder in _in_order(first, second, pair)
    )
    return [(path, targets[names]) for names, path in sources.items() if names in targets]


def _in_order(first: Path, second: Path, pair: Pair) -> Sides:
    """Source, then target: as their paths say, or else as they were given."""
    ours, theirs = (path.absolute().parts for path in (first, second))
    sides = []
    for path, names, others in ((first, ours, theirs), (second, theirs, ours)):
        own = [
            n if n != path.name or path.is_dir() else path.stem for n in names if n not in others
        ]
        sides.append(side_named(_without_language(own, pair)[1], pair))
    is_backwards = sides[0] != sides[1] and (sides[0] == 1 or sides[1] == 0)
    return (second, first) if is_backwards else (first, second)


def _identity(
    path: Path, folder: Path, pair: Pair, encoding: str | None
) -> tuple[tuple[str, ...], str]:
    """What a file shares with its translations, and the language that its path names, if any."""
    inner = path.relative_to(folder) if path.is_relative_to(folder) else path
    names, label = _without_language([*inner.parent.parts, inner.stem], pair)
    if (format := keyed_format(path)) == "usfm":
        names[-1] = book_of(decode(read_bytes(path), str(path), encoding)) or names[-1]
    return (*filter(None, names), str(format)), label


def _without_language(names: list[str], pair: Pair) -> tuple[list[str], str]:
    """The names with the innermost mention of either language taken out, and that mention."""
    for index in reversed(range(len(names))):
        for match in filter(None, (pattern.search(names[index]) for pattern in _LABELS)):
            label = "_".join(filter(None, match.groups()))
            if side_named(label, pair) is not None:
                return [*names[:index], names[index][: match.start()], *names[index + 1 :]], label
    return names, ""


def _closest(group: list[tuple[Path, str]], language: str) -> Path | None:
    """The file that suits a language best. One with no label outranks a regional English."""
    ranks = {path: closeness(label or "en", language) for path, label in group}
    return max(ranks, key=ranks.__getitem__) if any(ranks.values()) else None
