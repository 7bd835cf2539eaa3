"""`anubad info`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.option("--model", required=True, type=options.FOLDER, help="A trained model's folder.")
def info(model: Path) -> None:
    """Show what a model was trained on and how it scored."""
    from anubad.inspection.info import describe, list_settings
    from anubad.inspection.terminal import as_text
    from anubad.model.manifest import Model

    opened = Model.open(model)
    click.echo(as_text(describe(opened) + list_settings(opened)))
