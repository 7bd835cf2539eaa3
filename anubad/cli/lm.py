"""`anubad lm train` and `anubad lm score`."""

import math
from pathlib import Path

import click

from anubad.cli import options


@click.group()
def lm() -> None:
    """Train n-gram language models, and score text with them."""


@lm.command()
@click.argument("text", type=options.INPUT)
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    required=True,
    help="ARPA if the name ends in .arpa or .arpa.gz, else our own format, which loads at once.",
)
@click.option("--order", type=int, metavar="N", help="The longest n-gram, 1 to 6 [default: 5].")
@click.option(
    "--smoothing",
    type=click.Choice(["kneser-ney", "add-one"]),
    default="kneser-ney",
    show_default=True,
    help="An add-one model is a bigram.",
)
@options.encoding
@options.threads
def train(
    text: Path,
    output: Path,
    order: int | None,
    smoothing: str,
    encoding: str | None,
    threads: int | None,
) -> None:
    """Train a model on tokenised text, a sentence a line."""
    from anubad.language_model import train_language_model
    from anubad_smt.lm.estimate import LanguageModelSettings

    if smoothing == "add-one" and order not in (None, 2):
        raise click.UsageError("an add-one model is a bigram; leave out --order")
    settings = LanguageModelSettings(
        smoothing, LanguageModelSettings.order if order is None else order
    )
    counts = train_language_model(text, output, settings, threads, encoding)
    listed = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(counts, 1))
    click.echo(f"Wrote {listed}", err=True)


@lm.command()
@click.argument("model", type=options.INPUT)
@click.argument("text", type=options.INPUT, default="-")
@options.output
@options.encoding
@options.threads
def score(model: Path, text: Path, output: Path, encoding: str | None, threads: int | None) -> None:
    """Print each tokenised line's log10 probability, and then the perplexity.

    MODEL is an ARPA file, a model in our own format, or a KenLM binary.
    """
    from anubad.language_model import Scorer, Totals
    from anubad.model.outputs import check_outputs
    from anubad_corpora.core.files import STANDARD_STREAM, encode_lines, replacing

    if model == text == STANDARD_STREAM:
        raise click.UsageError("only one of MODEL and TEXT can be standard input")
    check_outputs([output], [model, text])
    scorer, totals = Scorer(model, threads), Totals()
    with replacing(output) as file:
        for scores, more in scorer.score_file(text, encoding):
            file.write(encode_lines(map("{:.4f}".format, (scores / math.log(10)).tolist())))
            file.flush()
            totals += more
    if totals.sentences:
        click.echo(
            f"Perplexity {totals.perplexity:.2f} over {totals.sentences:,} sentences and "
            f"{totals.words:,} words, {totals.unknown_words:,} of them unknown",
            err=True,
        )
