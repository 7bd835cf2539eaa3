"""Finding a table's header: the row of headings, below any title and above the data."""

from collections.abc import Iterator, Sequence
from statistics import mode

from anubad_corpora.formats.cells import Cells, Rows, column_values, has_letters, text_columns
from anubad_corpora.formats.headings import (
    content_headed,
    headed_columns,
    heading_side,
    is_heading,
    languages_headed,
    side_of_language,
)
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.scripts import scripts_differ, side_by_script, side_of_most

TITLE_ROWS = 30  # at most, above the header


def find_header(rows: Rows, pair: Pair, labels: Sequence[str] = ()) -> int | None:
    """The header's index, if there is one. `labels` are columns that the user has named."""
    filled = {n: cells for n, row in enumerate(rows) if (cells := list(filter(None, row)))}
    return next(_candidates(rows, filled, pair, labels), None) if filled else None


def _candidates(
    rows: Rows, filled: dict[int, list[str]], pair: Pair, labels: Sequence[str]
) -> Iterator[int]:
    """Rows that could be the header, the strongest evidence first.

    Data may well hold "Title" or "English", so the weaker the evidence, the fewer rows it
    counts in.
    """
    top = list(filled)[: TITLE_ROWS + 1]
    wide = [n for n in top if len(filled[n]) > 1]
    yield from (n for n in wide if _has_labels(filled[n], labels))
    yield from (n for n in wide if all(headed_columns(rows[n], pair)))
    yield from (n for n in top if _has_labels(filled[n], labels))
    yield from (n for n in wide[:3] if _has_only_headings(filled[n], pair))
    yield from (n for n in reversed(wide[:3]) if _heads_the_target(rows[n], rows[n + 1 :], pair))

    # A title has fewer cells than the table, whose own rows may lack their translations.
    usual = min(mode(len(cells) for cells in reversed(filled.values())), 3)
    first = next((n for n in top if len(filled[n]) >= usual), top[0])
    openers = sorted({first, *wide[:1]} & set(wide), reverse=True)
    yield from (n for n in openers if _has_some_headings(rows[n], rows[n + 1 :], pair))
    # In one column, only an empty row sets a heading off from its title.
    near = top[: top.index(first) + (3 if usual == 1 else 1)]
    alone = [n for n in near if n not in wide and (n <= first or n - 1 not in filled)]
    yield from (n for n in alone if side_of_language(filled[n][0], pair) == 0)
    yield from (n for n in openers if _differs_from_data(rows[n], rows[n + 1 :], pair))
    yield from (n for n in alone if usual == 1 and is_heading(filled[n][0], pair))


def _has_labels(cells: Cells, labels: Sequence[str]) -> bool:
    """Whether the row has a heading that the user named. One letter alone is a column's letter."""
    wanted = {label.strip().casefold() for label in labels if not label.strip().isdecimal()}
    found = wanted & {text.casefold() for text in cells}
    return len(found) > 1 or any(len(label) > 1 for label in found)


def _has_only_headings(cells: Cells, pair: Pair) -> bool:
    """Whether we know every cell as a heading. "Text, Text" and "German, Deutsch" are pairs."""
    meanings = {(heading_side(text, pair), content_headed(text)) for text in cells}
    return (None, None) not in meanings and len(meanings) > 1


def _heads_the_target(row: Cells, below: Rows, pair: Pair) -> bool:
    """Whether the target's heading stands above empty cells or text in the target's script."""
    targets, texts = headed_columns(row, pair)[1], text_columns(below)
    if len(targets) != 1 or not texts or _is_translated(row, pair):
        return False
    words = texts.get(targets[0])
    return side_of_most(words, pair) == 1 if words else not column_values(below, targets[0])


def _has_some_headings(row: Cells, below: Rows, pair: Pair) -> bool:
    """Whether a row has a heading that we know, and is not a pair such as "Title, Titel"."""
    if any(map(str.isdecimal, row)) or _is_translated(row, pair):
        return False
    if languages_headed(row):
        return True
    if not scripts_differ(pair) and sum(map(bool, row)) == len(text_columns(below)) == 2:
        languages = sum(side_of_language(text, pair) is not None for text in row)
        return languages == 1 or (not languages and heading_side(row[-1], pair) == 1)
    return any(is_heading(text, pair) for text in row)


def _differs_from_data(row: Cells, below: Rows, pair: Pair) -> bool:
    """Whether a word stands above numbers, or above an empty column beside the only text."""
    texts = text_columns(below)
    columns = [column_values(below, n) for n, text in enumerate(row) if has_letters(text)]
    if texts and any(values and not any(map(has_letters, values)) for values in columns):
        return True
    return len(texts) == 1 and not all(columns) and not _is_translated(row, pair)


def _is_translated(row: Cells, pair: Pair) -> bool:
    """Whether a row has both languages' scripts, other than in a heading such as "অসমীয়া"."""
    sides = {
        side
        for text in row
        if (side := side_by_script(text, pair)) != side_of_language(text, pair) or text.isascii()
    }
    return sides >= {0, 1}
