"""`anubad learn`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from anubad.cli import options

if TYPE_CHECKING:
    from anubad_corpora.text.languages import Pair


@click.command()
@click.argument("texts", nargs=-1, metavar="[SOURCE TARGET | FILE [FILE]]")
@click.option(
    "--model",
    "models",
    required=True,
    multiple=True,
    type=options.MODEL,
    help="A model's folder or packed file; repeat it to correct a pivot.",
)
@click.option("--list", "listing", is_flag=True, help="Print the corrections, oldest first.")
@click.option("--undo", is_flag=True, help="Remove the last correction, or the last of SOURCE.")
@options.columns
@options.encoding
def learn(
    texts: tuple[str, ...],
    models: tuple[Path, ...],
    listing: bool,
    undo: bool,
    columns: tuple[str, str] | None,
    encoding: str | None,
) -> None:
    """Have a model learn that SOURCE translates as TARGET.

    A FILE holds pairs: a table, a translation memory, or a reviewed PO or XLIFF catalog.
    Two files hold the two sides, line by line. Two message files or USFM books, or two folders
    of them, are matched by key or verse.
    """
    from anubad.engines import recipe_for
    from anubad.translator import Translator, corrections_of, open_models, pair_of
    from anubad_corpora.core.files import STANDARD_STREAM, write_lines
    from anubad_corpora.core.progress import say

    if listing + undo > 1 or len(texts) not in ([0] if listing else [0, 1] if undo else [1, 2]):
        raise click.UsageError(
            "give SOURCE and TARGET (each in quotes), a file of pairs, --list or --undo [SOURCE]"
        )
    opened = open_models(models)
    corrections = corrections_of(opened)
    if listing:
        write_lines(STANDARD_STREAM, map("\t".join, corrections.read()))
    elif undo:
        for source, target in corrections.undo(*texts):
            say(f"Removed: {source} -> {target}")
        if len(opened) == 1 and opened[0].stages["prepare"].summary.get("corrections"):
            say(
                "This model was trained on its corrections. If that was one of them, its text "
                "stays in the model's files until you train again."
            )
    else:
        added = corrections.add(_pairs(texts, pair_of(opened), columns, encoding))
        if added and len(opened) == 1 and recipe_for(opened[0].engine).is_adaptable:
            Translator(opened).adapt()  # align them now, so that translating does not wait
        say(f"Learned {added:,} new correction{'s' * (added != 1)}, saved in {corrections.path}")


def _pairs(
    texts: tuple[str, ...], pair: "Pair", columns: tuple[str, str] | None, encoding: str | None
) -> list[tuple[str, str]]:
    are_files = list(map(os.path.isfile, texts))
    # A word may happen to name a folder, but two different ones hardly do.
    are_folders = len(set(texts)) == 2 and all(map(os.path.isdir, texts))
    if len(texts) == 2 and not any(are_files) and not are_folders:
        return [(texts[0], texts[1])]
    if not all(are_files) and not are_folders:
        missing = texts[are_files.index(False)]
        raise click.UsageError(f"'{missing}' is not a file; give two texts, or only files")
    from anubad.translation import corrections_file
    from anubad_corpora.formats.readers import ReadOptions, read_pairs

    path = Path(texts[0])
    if len(texts) == 1:
        with path.open("rb") as file:
            first_line = file.readline(200)
        if corrections_file.has_notice(first_line):
            rows = corrections_file.parse(path.read_bytes(), str(path), pair)
            return list(filter(None, rows))
    entries = read_pairs(list(map(Path, texts)), pair, ReadOptions(encoding, columns))
    return [(entry.source, entry.target) for entry in entries]
