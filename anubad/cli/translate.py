"""`anubad translate`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.argument("files", nargs=-1, type=options.INPUT)
@click.option("--model", required=True, type=options.FOLDER, help="A trained model's folder.")
@click.option("--docs", type=options.INPUT, help="A document id for each input line.")
@options.output
@options.threads
def translate(
    files: tuple[Path, ...], model: Path, docs: Path | None, output: Path, threads: int | None
) -> None:
    """Translate FILES, or standard input: one line out for each line in."""
    from anubad.text_files import translate_text_files
    from anubad.translator import Translator

    translate_text_files(Translator(model, threads).stream, files, output, docs)
