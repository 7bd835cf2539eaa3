"""`anubad evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import anubad
from anubad.cli import options

if TYPE_CHECKING:
    from anubad.evaluation.metrics import Scores


@click.command()
@click.option("--ref", type=options.INPUT, help="The reference translation.")
@click.option("--hyp", type=options.INPUT, multiple=True, help="A system's output.")
@options.tokenized
@options.encoding
@click.option("--contrastive", type=options.INPUT, help="Score --model on this contrastive set.")
@click.option("--model", type=options.MODEL, help="A ctx-nmt model, for --contrastive.")
@options.threads
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def evaluate(
    ref: Path | None,
    hyp: tuple[Path, ...],
    tokenized: bool,
    encoding: str | None,
    contrastive: Path | None,
    model: Path | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Score translations. Each later --hyp is tested against the first by paired bootstrap."""
    if ref and hyp and not (contrastive or model):
        _print_scores(anubad.evaluate(ref, *hyp, tokenized=tokenized, encoding=encoding), as_json)
    elif contrastive and model and not (ref or hyp):
        from anubad.evaluation.contrastive import score_contrastive

        score = score_contrastive(contrastive, model, threads)
        click.echo(json.dumps(asdict(score), indent=1) if as_json else score)
    else:
        raise click.UsageError("give --ref and --hyp, or else --contrastive and --model")


def _print_scores(systems: "list[Scores]", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps([asdict(system) for system in systems], indent=1))
        return
    for system in systems:
        bleu_p, chrf_p = (f" (p = {p:.3f})" if p else "" for p in (system.bleu_p, system.chrf_p))
        click.echo(
            f"{system.name}: BLEU {system.bleu:.2f}{bleu_p}  chrF++ {system.chrf:.2f}{chrf_p}  "
            f"RIBES {system.ribes:.4f}"
        )
    click.echo(f"BLEU signature: {systems[0].bleu_signature}")
    click.echo(f"chrF++ signature: {systems[0].chrf_signature}")
