"""`anubad lookup`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.argument("words", metavar="PHRASE", nargs=-1, required=True)
@click.option("--model", required=True, type=options.MODEL, help="A model's folder or packed file.")
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, help="Rows in a table."
)
def lookup(words: tuple[str, ...], model: Path, limit: int) -> None:
    """Show what a model knows of PHRASE: translations, corrections and training sentences."""
    from anubad.inspection.lookup import look_up
    from anubad.inspection.terminal import as_text
    from anubad.translator import Translator

    click.echo(as_text(look_up(Translator(model), " ".join(words), limit)))
