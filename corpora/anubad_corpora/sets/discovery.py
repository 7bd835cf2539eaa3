"""Finding a corpus: which files go together, and which set each belongs to."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches
from anubad_corpora.core.progress import say
from anubad_corpora.formats.keyed import keyed_format
from anubad_corpora.formats.keyed.pairing import pair_by_name, pair_folders, pair_named
from anubad_corpora.formats.readers import ReadOptions, format_of
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.languages import Pair, side_named

_ANNOTATIONS = ("docs", "origin")  # extensions of files that label each line of a corpus
_ROLES = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1}
# Where a name may state its language: train.as, dev.asm_Beng, as_train.
_LABELS = (
    re.compile(r"(?:(?P<stem>.*)[._ -])?(?P<label>[^._ -]+)"),
    re.compile(r"(?:(?P<stem>.*)[._ -])?(?P<label>[^._ -]+[_-](?:\w\w|[A-Z][a-z]{3}))"),
    re.compile(r"(?P<label>[^._ -]+)(?:[_ -]|\.(?=train|dev|test))(?P<stem>[^.]*)"),
)
_SET = re.compile(
    r"(?<![^._ -])(?:(?P<train>train(?:ing)?)|(?P<dev>(?:news)?dev|valid(?:ation)?|val)"
    r"|(?:news|dev)?test|tst)(?:set)?(?![a-z])(?P<rest>.*)"
)


def find_parts(
    corpus: Sequence[Path], pair: Pair, options: ReadOptions
) -> dict[str, list[SourceFiles]]:
    """Map "train", and any "dev" and "test*", to the files of that set."""
    paths = list(dict.fromkeys(corpus))
    for path in paths:
        if not path.exists():
            raise AnubadError(f"the corpus {path} does not exist")
    grouper = _FileGrouper(pair, options)
    parts = grouper.in_folders([path for path in paths if path.is_dir()])
    parts += grouper.among([path for path in paths if not path.is_dir()], None)
    sets: dict[str, list[SourceFiles]] = {}
    for part in {part.sides: part for part in parts}.values():
        sets.setdefault(_set_of(part, pair), []).append(part)
    if "train" not in sets:  # whatever they are called, they are all that there is to learn from
        if any(path.is_dir() for path in paths):
            raise AnubadError(f"{paths[0]} has no train.{pair.source}, only dev or test files")
        return {"train": parts}
    return {name: sets[name] for name in sorted(sets, key=lambda name: (name != "train", name))}


class _FileGrouper:
    """Groups paths into `SourceFiles`: a file of pairs alone, or two files of lines together."""

    def __init__(self, pair: Pair, options: ReadOptions) -> None:
        self.pair, self.options = pair, options

    def in_folders(self, folders: list[Path]) -> list[SourceFiles]:
        """Each folder's pairs. Two that have none by themselves may hold a language each."""
        found = {folder: self.in_folder(folder) for folder in folders}
        empty = [folder for folder, parts in found.items() if not parts]
        parts = [part for parts in found.values() for part in parts]
        if len(empty) == 2:
            sides = pair_folders(empty[0], empty[1], self.pair, self.options.encoding)
            if sides:
                return parts + [self._part(files, files[0].parent) for files in sides]
        if empty:
            source, target = self.pair
            raise AnubadError(
                f"{empty[0]} has no train.{source} and train.{target}, and no other file of pairs"
            )
        return parts

    def in_folder(self, folder: Path) -> list[SourceFiles]:
        """A folder's own files or, if it has none of use, those of the folders below it."""
        for pattern in ("*", "**/*"):
            paths = sorted(path for path in folder.glob(pattern) if is_visible(path, folder))
            if parts := self.among(paths, folder):
                return parts
        # Keyed files come last, since those beside a corpus are more likely to describe it.
        keyed = pair_by_name(paths, folder, self.pair, self.options.encoding)
        return [self._part(sides, folder) for sides in keyed]

    def among(self, paths: list[Path], folder: Path | None) -> list[SourceFiles]:
        """Group files that go together. Those found in a `folder` may have other purposes."""
        stems: dict[Path, dict[int, Path]] = {}
        two_sided, keyed, unlabelled = list[Path](), list[Path](), list[Path]()
        for path in paths:
            if folder and path.suffix.lower() == ".zip" and not _holds_one_file(path):
                continue
            if keyed_format(path):
                keyed.append(path)
            elif format_of(path):
                two_sided.append(path)
            elif labelled := self._label(path):
                stem, side = labelled
                _assign_once(stems.setdefault(path.parent / f"{stem.lower()}.", {}), side, path)
            elif _text_name(path).rpartition(".")[2].lower() not in _ANNOTATIONS:
                is_text = not folder or plain_name(path).lower().endswith(".txt")
                (two_sided if is_text and self._is_table(path) else unlabelled).append(path)
        compiled = {path.with_suffix(".mo") for path in two_sided if path.suffix == ".po"}
        parts = [self._part((path,), folder) for path in two_sided if path not in compiled]
        parts += self._paired(stems, folder)
        if not folder:
            named = pair_named(keyed, self.pair, self.options.encoding)
            parts += [self._part(sides, None) for sides in named]
        if unlabelled and not folder:
            if len(unlabelled) > 2:
                raise AnubadError(
                    f"cannot tell which of {', '.join(map(str, unlabelled))} go together; "
                    f"name them NAME.{self.pair.source} and NAME.{self.pair.target}"
                )
            parts.append(self._part(tuple(unlabelled), None))
        return parts

    def _paired(
        self, stems: dict[Path, dict[int, Path]], folder: Path | None
    ) -> Iterator[SourceFiles]:
        for stem, sides in stems.items():
            if len(sides) == 2:
                documents, origins = (_file_beside(stem, kind) for kind in _ANNOTATIONS)
                part = self._part((sides[0], sides[1]), folder)
                yield part._replace(documents=documents, origins=origins)
                continue
            ((side, path),) = sides.items()
            missing = f"{stem.name}{self.pair[1 - side]}"
            if folder and not _SET.fullmatch(stem.name):
                say(f"Skipped {path}: there is no {missing}")
            else:
                raise AnubadError(f"{path} needs its other side, and there is no {missing} with it")

    def _part(self, sides: tuple[Path, ...], folder: Path | None) -> SourceFiles:
        name = sides[0].relative_to(folder).as_posix() if folder else sides[0].name
        return SourceFiles(name, sides, self.pair, self.options, in_folder=folder is not None)

    def _label(self, path: Path) -> tuple[str, int] | None:
        """The file's name without its language, and which side that language is."""
        name = _text_name(path)
        if _without_pair(name, self.pair, "$") != name:
            return None
        for pattern in _LABELS:
            if match := pattern.fullmatch(name):
                side = _ROLES.get(match["label"].lower(), side_named(match["label"], self.pair))
                if side is not None:
                    return match["stem"] or "", side
        return None

    def _is_table(self, path: Path) -> bool:
        """Whether most of the first lines have two columns."""
        if path.suffix.lower() == ".txt" and path.stem.lower() in ("readme", "license"):
            return False
        lines = next(line_batches(path, self.options.encoding), [])
        marked = ["\t" in line or " ||| " in line for line in islice(filter(None, lines), 50)]
        return 2 * sum(marked) > len(marked)


def _set_of(part: SourceFiles, pair: Pair) -> str:
    """The set that a file's name puts it in: "train", "dev", "test" or such as "test-wiki"."""
    name = _without_pair(_text_name(part.sides[0]).lower(), pair, "(?![a-z])")
    if keyed_format(part.sides[0]):  # validation.json has a form's messages, and is no dev set
        return name.partition(".")[0] if name.startswith(("dev.", "test.")) else "train"
    if format_of(part.sides[0]):
        name = name.rpartition(".")[0]
    match = _SET.search(name)
    if not match or match["train"] or "train" in match["rest"]:
        return "train"
    words = re.findall(r"[._ -]?[a-z0-9]+", match["rest"])
    rest = "".join(w for w in words if side_named(w.strip("._ -"), pair) is None)
    return "dev" if match["dev"] else "test" + re.sub(r"[._ ]", "-", rest)


def _without_pair(name: str, pair: Pair, end: str) -> str:
    source, target = map(re.escape, pair)
    return re.sub(rf"(?i)(?:^|[._ -])(?:{source}[_-]{target}|{target}[_-]{source}){end}", "", name)


def _text_name(path: Path) -> str:
    return re.sub(r"(?i)\.txt$", "", plain_name(path))


def _file_beside(stem: Path, kind: str) -> Path | None:
    found: dict[int, Path] = {}
    for path in sorted(stem.parent.iterdir()):
        is_named = path.name.lower().startswith(stem.name + kind)
        if is_named and _text_name(path).lower().endswith(kind):
            _assign_once(found, 0, path)
    return found.get(0)


def _assign_once(places: dict[int, Path], place: int, path: Path) -> None:
    if places.setdefault(place, path) != path:
        raise AnubadError(f"both {places[place]} and {path} exist; keep one")


def is_visible(path: Path, folder: Path) -> bool:
    """Not hidden, and not the lock file of an open spreadsheet."""
    names = path.relative_to(folder).parts
    return path.is_file() and not any(name.startswith((".", "~$")) for name in names)


def _holds_one_file(archive: Path) -> bool:
    try:
        return bool(plain_name(archive))
    except AnubadError as error:
        say(f"Skipped: {error}")
        return False
