"""A corpus: sets named train, dev and test*, each read from one or more files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.formats.readers import ReadOptions, SentencePair
from anubad_corpora.sets.discovery import find_parts
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.languages import Pair

STARTER = Path(__file__).parents[1] / "starter"

Location = str | os.PathLike[str]
Sets = dict[str, list[SourceFiles]]


class ParallelText(NamedTuple):
    """Sentence pairs. Line i follows line i - 1 exactly when their document ids are equal."""

    source: list[str]
    target: list[str]
    documents: list[str]

    def select(self, lines: Iterable[int]) -> "ParallelText":
        """Keep the given lines, in rising order. A gap starts a new document."""
        kept = ParallelText([], [], [])
        previous, document = -2, -1
        for line in lines:
            if line != previous + 1 or self.documents[line] != self.documents[previous]:
                document += 1
            kept.source.append(self.source[line])
            kept.target.append(self.target[line])
            kept.documents.append(str(document))
            previous = line
        return kept


def find_sets(
    corpus: Location | Sequence[Location] | None,
    pair: Pair,
    encoding: str | None = None,
    columns: tuple[str, str] | None = None,
) -> Sets:
    """The sets in a folder, in some files, or else in the default corpus."""
    paths = list_paths(corpus) or [default_corpus(pair)]
    # A whole model trained backwards is too costly a mistake, so columns are never taken in order.
    return find_parts(paths, pair, ReadOptions(encoding, columns, in_order=False))


def list_paths(given: Location | Sequence[Location] | None) -> list[Path]:
    """One path, several or none, as a list."""
    return list(map(Path, [given] if isinstance(given, str | os.PathLike) else given or ()))


def user_corpus(pair: Pair) -> Path:
    """`corpora/<pair>`, or the folder of the other direction if only that exists."""
    folders = [Path("corpora", name) for name in (str(pair), str(pair.reversed()))]
    return next(filter(Path.is_dir, folders), folders[0])


def starter_corpus(pair: Pair) -> Path | None:
    """The small corpus that comes with Anubad, if there is one for the pair."""
    return next(filter(Path.is_dir, (STARTER / str(n) for n in (pair, pair.reversed()))), None)


def default_corpus(pair: Pair) -> Path:
    """The user's corpus if there is one, else the starter corpus. Says which it took."""
    if (folder := user_corpus(pair)).is_dir():
        say(f"Using the corpus in {folder}")
        return folder
    download = f"make corpus LANG={pair} (or anubad corpus fetch --pair {pair})"
    if starter := starter_corpus(pair):
        say(
            f"No corpora/{pair} here, so using the starter corpus: small, model-written and "
            "unchecked by a native speaker. Its scores say nothing about real text. "
            f"For real text, run {download}"
        )
        return starter
    raise AnubadError(
        f"no corpus for {pair}: download one with {download}, put your files in "
        f"corpora/{pair}/, or name them with --corpus"
    )


def numbered_entries(
    parts: Sequence[SourceFiles],
) -> Iterator[tuple[SourceFiles, SentencePair, int]]:
    """Each entry with the number of its document. One that names none is a document by itself."""
    document = -1
    for part in parts:
        previous = None
        for entry in part.entries():
            if entry.document is None or entry.document != previous:
                document += 1
            previous = entry.document
            yield part, entry, document


def one_line(text: str) -> str:
    """The text with spaces for its line breaks."""
    return text.replace("\r", " ").replace("\n", " ")
