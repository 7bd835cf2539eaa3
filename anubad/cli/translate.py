"""`anubad translate`."""

import gc
from pathlib import Path
from typing import Any

import click

from anubad.cli import options
from anubad.documents.formats import FORMATS, list_titles

_FORMAT_NAMES = click.Choice([format.name for format in FORMATS], case_sensitive=False)


@click.command(epilog=f"{list_titles()} are known by their extensions.")
@click.argument(
    "inputs",
    metavar="[FILES]...",
    nargs=-1,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--model",
    "models",
    required=True,
    multiple=True,
    type=options.MODEL,
    help="A model's folder or packed file; repeat it to pivot through a middle language.",
)
@click.option(
    "-o",
    "--output",
    "destination",
    type=click.Path(allow_dash=True),
    default="-",
    help="Write to this file or folder, not to standard output.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Replace a folder's edited outputs, and a catalog's unreviewed entries.",
)
@click.option("--glossary", type=options.INPUT, help="Terms, each with the translation to force.")
@click.option("--native-digits", is_flag=True, help="Write numbers in the target's own digits.")
@options.no_memory
@click.option("--format", type=_FORMAT_NAMES, help="The input's format [default: by extension].")
@options.encoding
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="A table's column to translate, by heading, number or letter; repeatable.",
)
@click.option("--into", metavar="NAME", help="Keep that column, and fill or add this one.")
@click.option("--paragraphs", is_flag=True, help="Join the wrapped lines of plain text.")
@click.option("--docs", type=options.INPUT, help="A document id for each input line.")
@click.option("--scores", is_flag=True, help="Put the model's score and a tab before each line.")
@click.option(
    "--nbest", type=click.IntRange(1, 10_000), metavar="N", help="Write Moses's n-best lists."
)
@options.settings
@click.option("--cluster", metavar="ADDRESS", help="Translate on this Dask scheduler's workers.")
@options.threads
def translate(inputs: tuple[Path, ...], **parsed: Any) -> None:
    """Translate FILES or folders into the same formats, or standard input line by line."""
    # Translating makes many objects and hardly a cycle, so most runs need no search for one.
    gc.set_threshold(500_000)
    from anubad.streams.routing import OptionConflictError, TranslateArguments, translate_inputs

    try:
        translate_inputs(TranslateArguments(inputs=inputs or [Path("-")], **parsed))
    except OptionConflictError as error:
        raise click.UsageError(str(error)) from error
