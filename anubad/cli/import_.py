"""`anubad import`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command("import")
@click.argument("ini", type=options.INPUT)
@click.option("--model", required=True, type=options.FOLDER, help="The folder to write.")
@click.option("--pair", default="src-tgt", help="SOURCE-TARGET codes, for the server and files.")
@options.settings
@options.threads
@click.option("--force", is_flag=True, help="Replace a trained model.")
def import_(
    ini: Path, model: Path, pair: str, settings: dict[str, str], threads: int | None, force: bool
) -> None:
    """Make a model from a moses.ini and its text tables. It takes tokenised text."""
    from anubad.moses.importing import import_moses

    import_moses(ini, model, pair, settings, threads, force)
