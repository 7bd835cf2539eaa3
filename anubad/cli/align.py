"""`anubad align`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.argument("source", type=options.INPUT)
@click.argument("target", type=options.INPUT, required=False)
@options.output
@click.option("--save", type=options.OUTPUT, help="Save the trained aligner here.")
@click.option("--model", type=options.INPUT, help="Use this saved aligner, and train none.")
@click.option("--gold", type=options.INPUT, help="Score the text's last lines against these links.")
@click.option(
    "--links",
    type=click.Choice(["posterior", "grow-diag-final-and"]),
    default="posterior",
    show_default=True,
    help="How to combine the two directions.",
)
@click.option("--threshold", type=float, help="The posterior that a link needs, from 0 to 1.")
@options.encoding
@options.threads
def align(
    source: Path,
    target: Path | None,
    output: Path,
    save: Path | None,
    model: Path | None,
    gold: Path | None,
    links: str,
    threshold: float | None,
    encoding: str | None,
    threads: int | None,
) -> None:
    """Link the words of tokenised text: two files, or one of `source ||| target` lines.

    Prints a line of zero-based source-target links for each line of input.
    """
    from anubad.alignment import align_files
    from anubad_smt.align.aligner import AlignerSettings

    if threshold is not None and links != "posterior":
        raise click.UsageError("--threshold applies to posterior links only")
    threshold = AlignerSettings.threshold if threshold is None else threshold
    chosen = AlignerSettings(links=links, threshold=threshold)
    files = {"output": output, "model": model, "save": save, "gold": gold}
    _, scores = align_files(
        source, target, **files, settings=chosen, threads=threads, encoding=encoding
    )
    if scores:
        click.echo(
            f"Alignment error rate {scores.error_rate:.2f} "
            f"(precision {scores.precision:.2f}, recall {scores.recall:.2f})",
            err=True,
        )
