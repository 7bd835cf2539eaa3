"""`anubad info`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.option("--model", required=True, type=options.MODEL, help="A model's folder or packed file.")
@click.option("--html", is_flag=True, help="Write its whole report, as a page.")
@options.output
def info(model: Path, html: bool, output: Path) -> None:
    """Show what a model was trained on, how it scored, and what to do next."""
    from anubad.inspection.advice import next_steps
    from anubad.inspection.info import describe, list_settings
    from anubad.inspection.terminal import as_text
    from anubad.model.outputs import check_outputs
    from anubad.packing.opening import open_model
    from anubad.training.report import report_page
    from anubad_corpora.core.files import replacing

    check_outputs([output], [], [model])
    opened = open_model(model)
    if html:
        content = report_page(opened)
    else:
        text = as_text(describe(opened) + list_settings(opened) + next_steps(opened))
        content = f"{text}\n".encode(errors="replace")
    with replacing(output) as file:
        file.write(content)
