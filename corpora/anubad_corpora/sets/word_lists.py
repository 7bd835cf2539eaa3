"""Reading bilingual word lists, of which a user may name several at once."""

from collections.abc import Sequence
from pathlib import Path

from anubad_corpora.formats.entries import ReadOptions, SentencePair
from anubad_corpora.formats.readers import format_of, read_pairs
from anubad_corpora.sets.discovery import find_parts
from anubad_corpora.text.languages import Pair


def read_word_lists(paths: Sequence[Path], pair: Pair, options: ReadOptions) -> list[SentencePair]:
    """The entries of all the lists. Several lists' files are grouped by name, as a corpus's are."""
    if len(paths) == 1 or (len(paths) == 2 and not all(map(format_of, paths))):
        return read_pairs(paths, pair, options)
    parts = (part for found in find_parts(paths, pair, options).values() for part in found)
    return [entry for part in parts for entry in read_pairs(part.sides, pair, options)]
