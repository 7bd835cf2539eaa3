"""Finding and reading a corpus: a folder of `{train,dev,test*}.<language>` files."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.errors import AnubadError
from anubad_corpora.languages import Pair
from anubad_corpora.lines import COMPRESSED, read_aligned
from anubad_corpora.progress import say

STARTER = Path(__file__).parent / "starter"


class Parallel(NamedTuple):
    """Sentence pairs. Line i follows line i - 1 exactly when their document ids are equal."""

    source: list[str]
    target: list[str]
    documents: list[str]

    def select(self, lines: Iterable[int]) -> "Parallel":
        """Keep the given lines, in rising order. A gap starts a new document."""
        kept = Parallel([], [], [])
        previous, document = -2, -1
        for line in lines:
            if line != previous + 1 or self.documents[line] != self.documents[previous]:
                document += 1
            kept.source.append(self.source[line])
            kept.target.append(self.target[line])
            kept.documents.append(str(document))
            previous = line
        return kept


def default_corpus(pair: Pair) -> Path:
    """`corpora/<pair>` in either direction, else the starter corpus. Says which it took."""
    names = [str(pair), f"{pair.target}-{pair.source}"]
    for name in names:
        if (folder := Path("corpora") / name).is_dir():
            say(f"Using the corpus in {folder}")
            return folder
    for name in names:
        if (folder := STARTER / name).is_dir():
            say(
                f"No corpora/{pair} here, so using the starter corpus: small, model-written and "
                "unchecked by a native speaker. Its scores say nothing about real text."
            )
            return folder
    raise AnubadError(
        f"no corpus for {pair}: put train.{pair.source} and train.{pair.target} in "
        f"corpora/{pair}/, or name a folder with --corpus"
    )


def find_sets(folder: Path, pair: Pair) -> dict[str, list[Path]]:
    """Map each set's name to its source file, its target file and any file of document ids."""
    if not folder.is_dir():
        raise AnubadError(f"the corpus folder {folder} does not exist")
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        name = path.stem if path.suffix in COMPRESSED else path.name
        files.setdefault(name.lower().removesuffix(".txt"), []).append(path)
    sides = [language.lower() for language in pair]
    present = {name.rpartition(".")[0] for name in files if name.rpartition(".")[2] in sides}
    names = ["train", *sorted(name for name in present if name == "dev" or name[:4] == "test")]
    sets = {}
    for name in names:
        wanted = [f"{name}.{side}" for side in sides]
        wanted += [f"{name}.docs"] * (f"{name}.docs" in files)
        for file in wanted:
            if file not in files:
                raise AnubadError(f"{folder} has no {file}")
            if len(files[file]) > 1:
                raise AnubadError(f"both {files[file][0]} and {files[file][1]} exist; keep one")
        sets[name] = [files[file][0] for file in wanted]
    return sets


def read_set(paths: list[Path]) -> Parallel:
    source, target, *documents = read_aligned(*paths)
    ids = documents[0] if documents else [str(line) for line in range(len(source))]
    return Parallel(source, target, ids)
