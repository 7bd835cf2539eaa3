"""`anubad translate`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from anubad.cli import options

if TYPE_CHECKING:
    from anubad.documents import Options
    from anubad.streams.files import Stream

_STANDARD = Path("-")
_FORMATS = click.Choice(["txt", "md", "html", "srt", "po", "xliff", "csv", "tsv", "xlsx"], False)
_TABLES = {".csv", ".tsv", ".xlsx"}
_LINES_ONLY = ("docs", "scores", "nbest", "cluster")
_CLASHES = {"scores": ("nbest", "cluster", "docs"), "nbest": ("cluster", "docs")}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option(
    "--model",
    required=True,
    multiple=True,
    type=options.FOLDER,
    help="A trained model's folder; repeat it to pivot through a middle language.",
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
@click.option("--format", type=_FORMATS, help="The input's format [default: by extension].")
@options.encoding
@click.option(
    "--column",
    multiple=True,
    metavar="NAME",
    help="A table's column to translate, by heading, number or letter; repeatable.",
)
@click.option("--into", metavar="NAME", help="Keep that column, and fill or add this one.")
@click.option("--docs", type=options.INPUT, help="A document id for each input line.")
@click.option("--scores", is_flag=True, help="Put the model's score and a tab before each line.")
@click.option(
    "--nbest", type=click.IntRange(1, 10_000), metavar="N", help="Write Moses's n-best lists."
)
@options.settings
@click.option("--cluster", metavar="ADDRESS", help="Translate on this Dask scheduler's workers.")
@options.threads
def translate(files: tuple[Path, ...], destination: str, **given: Any) -> None:
    """Translate FILES or folders into the same formats, or standard input line by line.

    Text, Markdown, HTML, SRT, PO, XLIFF, CSV, TSV and XLSX are known by their extensions.
    """
    from anubad import documents
    from anubad.model.outputs import check_outputs
    from anubad.streams.files import translate_text_files

    files, output = files or (_STANDARD,), Path(destination)
    to_folder = output.is_dir() or destination.endswith(("/", os.sep))
    chosen = documents.Options(
        given["encoding"], given["column"], given["into"], given["format"], given["force"]
    )
    _check_options(files, chosen, given)
    is_text = all(not path.is_dir() and documents.is_lines(path, chosen) for path in files)
    line_option = next((name for name in _LINES_ONLY if given[name]), None)
    to_folder = to_folder or (not is_text and (len(files) > 1 or files[0].is_dir()))
    if not to_folder:
        check_outputs([output], [*files, given["glossary"], given["docs"]], given["model"])
    if is_text and not to_folder and (line_option or not _keeps_layout(files, output)):
        if not (given["scores"] and output.suffix.lower() in _TABLES):
            documents.check_same_format(".txt", output)
        translate_text_files(_stream(given), files, output, given["docs"], chosen.encoding)
    elif line_option:
        raise click.UsageError(f"--{line_option} takes plain text, and writes one file of lines")
    else:
        _translate_documents(files, output, to_folder, chosen, given)


def _check_options(files: tuple[Path, ...], chosen: "Options", given: dict[str, Any]) -> None:
    from anubad.documents import suffix_of

    for name, others in _CLASHES.items():
        for other in others:
            if given[name] and given[other]:
                raise click.UsageError(f"--{name} cannot go with --{other}")
        if given[name] and len(given["model"]) > 1:
            raise click.UsageError(f"--{name} takes one --model")
    if [*files, given["docs"], given["glossary"]].count(_STANDARD) > 1:
        raise click.UsageError("standard input can be read only once")
    if chosen.format and any(path.is_dir() for path in files):
        raise click.UsageError("--format is for files; a folder's go by their extensions")
    if chosen.into and len(chosen.columns) > 1:
        raise click.UsageError("--into takes the translations of one --column")
    has_table = any(path.is_dir() or suffix_of(path, chosen) in _TABLES for path in files)
    if (chosen.columns or chosen.into) and not has_table:
        raise click.UsageError("--column and --into are for CSV, TSV and XLSX files")


def _keeps_layout(files: tuple[Path, ...], output: Path) -> bool:
    """One .txt file into another is a document. Other text is a stream of lines, of any size."""
    from anubad.documents import MAX_BYTES

    is_one = len(files) == 1 and files[0].suffix.lower() == ".txt" and files[0].is_file()
    return is_one and output != _STANDARD and files[0].stat().st_size <= MAX_BYTES


def _translator_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in ("glossary", "native_digits", "settings")}


def _stream(given: dict[str, Any]) -> "Stream":
    from anubad.translator import Translator, open_models

    models, shared = open_models(given["model"]), _translator_options(given)
    if given["cluster"]:
        from anubad.streams.cluster import cluster_stream

        return partial(cluster_stream, given["cluster"], models, given["threads"], **shared)
    translator = Translator(models, given["threads"], **shared)
    if given["scores"] or given["nbest"]:
        from anubad.moses.nbest import nbest_stream, scored_stream

        if given["nbest"]:
            return partial(nbest_stream, translator, given["nbest"])
        return partial(scored_stream, translator)
    return translator.stream


def _translate_documents(
    files: tuple[Path, ...], output: Path, to_folder: bool, chosen: "Options", given: dict[str, Any]
) -> None:
    from anubad.documents import suffix_of, translate_file
    from anubad.documents.folders import plan_folder, translate_planned
    from anubad.translator import Translator

    load = partial(Translator, given["model"], given["threads"], **_translator_options(given))
    if to_folder:
        if _STANDARD in (output, *files):
            raise click.UsageError("give files or folders by name, and -o FOLDER to write into")
        plan = plan_folder(files, output, given["glossary"])
        translate_planned(load(), plan, output, chosen)
    elif output == _STANDARD and suffix_of(files[0], chosen) == ".xlsx" and sys.stdout.isatty():
        raise click.UsageError("a workbook cannot be shown; give -o FILE")
    elif not translate_file(load(), files[0], output, options=chosen):
        click.echo("Found no text that lacks a translation.", err=True)
