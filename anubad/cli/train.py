"""`anubad train`."""

from collections.abc import Callable
from typing import Any

import click

import anubad
from anubad.cli import options


@click.group()
def train() -> None:
    """Train a model. A rerun redoes only the stages that are out of date."""


train.command_class = options.ListingCommand


_lm_option = click.option(
    "--lm", type=options.INPUT, help="Also use this language model: ARPA or our own."
)


def _training_options(command: Callable[..., None]) -> Callable[..., None]:
    shared = [
        options.pair,
        options.corpus,
        options.columns,
        options.encoding,
        click.option("--model", type=options.FOLDER, help="[default: models/PAIR/ENGINE]"),
        options.tokenized,
        options.threads,
        click.option("--preset", default="default", metavar="NAME", help="default or paper."),
        options.settings,
        click.option("--force", is_flag=True, help="Replace a model of another corpus or engine."),
    ]
    for option in reversed(shared):
        command = option(command)
    return command


def _resource_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--lexicon",
        cls=options.ListOption,
        multiple=True,
        type=options.INPUT,
        metavar="FILE...",
        help="Bilingual word lists: files of pairs, or a source and a target file for each.",
    )(command)
    return click.option(
        "--mono", type=options.INPUT, multiple=True, help="More target-language text."
    )(command)


@train.command()
@_training_options
@_resource_options
@_lm_option
@click.option("--rescore", type=options.INPUT, help="Rescore n-best lists with this KenLM binary.")
def smt(**arguments: Any) -> None:
    """Train, tune and score a phrase-based model."""
    anubad.train("smt", **arguments)


@train.command("ctx-nmt")
@_training_options
@_resource_options
@click.option(
    "--minutes", type=click.FloatRange(min=0, min_open=True), help="Time for the whole run."
)
@click.option("--from", "start_from", type=options.MODEL, help="Fine-tune this model.")
def ctx_nmt(**arguments: Any) -> None:
    """Train and score a context-aware neural model."""
    anubad.train("ctx-nmt", **arguments)


@train.command()
@_training_options
@_resource_options
@_lm_option
@click.option(
    "--minutes", type=click.FloatRange(min=0, min_open=True), help="Time for training the network."
)
@click.option("--from", "start_from", type=options.MODEL, help="Start from this neural model.")
def hybrid(**arguments: Any) -> None:
    """Train a phrase-based model, and a network that rewrites its drafts."""
    anubad.train("hybrid", **arguments)


@train.command()
@_training_options
@click.option(
    "--minutes",
    type=click.FloatRange(min=0),
    help="Time for the run, without the download. 0 uses the model as it comes.",
)
@click.option(
    "--from",
    "start_from",
    metavar="NAME_OR_FOLDER",
    help="A model on the Hugging Face hub, or its folder. [default: NLLB-200, 600M]",
)
def pretrained(**arguments: Any) -> None:
    """Fine-tune and score a public pretrained translator."""
    anubad.train("pretrained", **arguments)
