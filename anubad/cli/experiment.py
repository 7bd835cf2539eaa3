"""`anubad experiment`."""

from typing import Any

import click

from anubad.cli import options


@click.group()
def experiment() -> None:
    """Repeat a paper's experiment on your corpus."""


@experiment.command()
@click.option("--pair", default="en-as", show_default=True, help="SOURCE-TARGET codes.")
@click.option("--corpus", type=options.FOLDER, help="As for train; it needs .docs files.")
@click.option("-o", "--output", type=options.FOLDER, help="[default: experiments/PAIR]")
@click.option(
    "--seeds", type=click.IntRange(min=1), default=5, show_default=True, help="Runs of each system."
)
@click.option(
    "--system",
    "systems",
    multiple=True,
    metavar="NAME",
    help="Only this system, such as multi-sampled, and the baseline; repeatable.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(min=0, min_open=True),
    help="Training time for each system [default: equal epochs].",
)
@options.tokenized
@options.threads
@click.option("--preset", default="default", metavar="NAME", help="default or paper.")
@options.settings
@click.option("--force", is_flag=True, help="Replace the results for another corpus.")
def context(**arguments: Any) -> None:
    """Compare the ways of using context in Mino et al. (2020), Tables 2 to 4."""
    from anubad.training.experiment import run_experiment

    click.echo(run_experiment(**arguments))
