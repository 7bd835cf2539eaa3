"""`anubad evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

import anubad
from anubad.cli import options


@click.command()
@click.option("--ref", type=options.INPUT, required=True, help="The reference translation.")
@click.option("--hyp", type=options.INPUT, multiple=True, required=True, help="A system's output.")
@options.tokenized
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def evaluate(ref: Path, hyp: tuple[Path, ...], tokenized: bool, as_json: bool) -> None:
    """Score translations. Each later --hyp is tested against the first by paired bootstrap."""
    systems = anubad.evaluate(ref, *hyp, tokenized=tokenized)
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
