"""One source of a corpus: a file of pairs, two files of lines, or two keyed files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.progress import say
from anubad_corpora.formats.entries import OtherLanguagesError, orient_by_script
from anubad_corpora.formats.keyed import keyed_format
from anubad_corpora.formats.keyed.matching import read_keyed
from anubad_corpora.formats.keyed.resource import NotMessagesError
from anubad_corpora.formats.readers import ReadOptions, SentencePair, line_entries, stream_pairs
from anubad_corpora.text.languages import Pair


class SourceFiles(NamedTuple):
    """One part of a corpus: the files that are read together, and how to read them."""

    name: str  # its first file, without the folders above the corpus: this goes into the model
    sides: tuple[Path, ...]  # one file, or the source's and the target's
    pair: Pair
    options: ReadOptions
    documents: Path | None = None
    origins: Path | None = None
    in_folder: bool = False  # found by us, and not named by the user

    @property
    def files(self) -> list[Path]:
        """Every file that `entries` reads."""
        return [*self.sides, *filter(None, [self.documents, self.origins])]

    def entries(self) -> Iterator[SentencePair]:
        """The pairs. A file that was found in a folder is skipped if it is other languages'."""
        try:
            entries = self._read()
            if (first := next(entries, None)) is None:
                say(f"No pairs in {self.sides[0]}")
            else:
                yield first
                yield from entries
        except (OtherLanguagesError, NotMessagesError) as error:
            if not self.in_folder:
                raise
            say(f"Skipped: {error}")

    def describe(self) -> list[object]:
        """Everything but the files' contents that decides what `entries` yields."""
        names = [path.name for path in self.files]
        return [self.name, names, self.options.encoding, self.options.columns]

    def _read(self) -> Iterator[SentencePair]:
        if len(self.sides) == 1:
            return stream_pairs(self.sides, self.pair, self.options)
        source, target = self.sides
        if keyed_format(source):
            return read_keyed(source, target, self.pair, self.options.encoding)
        lines = line_entries(source, target, self.options.encoding, self.documents, self.origins)
        return orient_by_script(lines, self.pair)
