"""`anubad pack`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.option("--model", required=True, type=options.MODEL, help="A trained model's folder.")
@click.option("-o", "--output", required=True, type=options.OUTPUT, help="Write NAME.anubad.")
@click.option("--with-corpus", is_flag=True, help="Add the corpus and its translation memory.")
@click.option("--with-corrections", is_flag=True, help="Add what `anubad learn` has saved.")
def pack(model: Path, output: Path, with_corpus: bool, with_corrections: bool) -> None:
    """Write a model as one small file to send to others, which --model accepts."""
    from anubad.packing import packer

    packed = packer.pack(model, output, with_corpus=with_corpus, with_corrections=with_corrections)
    click.echo(packed)
