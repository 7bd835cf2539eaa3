"""`anubad phrases`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.argument("source", type=options.INPUT)
@click.argument("target", type=options.INPUT)
@click.argument("links", type=options.INPUT)
@options.output
@click.option("--reordering", type=options.OUTPUT, help="Also write a reordering table here.")
@click.option("--binary", is_flag=True, help="Write both tables as one file in Anubad's format.")
@click.option("--max-length", default=7, show_default=True, help="Words in a phrase, up to 8.")
@click.option(
    "--smoothing", type=click.Choice(["none", "kneser-ney"]), default="none", show_default=True
)
@click.option("--keep", default=0, metavar="N", help="Translations of each phrase [default: all].")
@options.threads
def phrases(
    source: Path,
    target: Path,
    links: Path,
    output: Path,
    reordering: Path | None,
    binary: bool,
    max_length: int,
    smoothing: str,
    keep: int,
    threads: int | None,
) -> None:
    """Extract and score phrase pairs from tokenised text and its links, in Moses's format."""
    from anubad.moses.tables import make_tables
    from anubad_smt.phrases.building import PhraseSettings

    settings = PhraseSettings(max_length, smoothing, keep)
    make_tables((source, target, links), output, reordering, binary, settings, threads)
