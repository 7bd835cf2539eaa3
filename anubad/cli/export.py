"""`anubad export`."""

from pathlib import Path

import click

from anubad.cli import options


@click.command()
@click.option("--model", required=True, type=options.MODEL, help="A phrase-based model's folder.")
@click.option("--moses", type=options.FOLDER, help="Write moses.ini and its files to this folder.")
@click.option("--prepare", type=options.INPUT, help="Turn this text into input for Moses.")
@click.option("--finish", type=options.INPUT, help="Turn this output of Moses into text.")
@options.output
@click.option("--force", is_flag=True, help="Also replace files that were edited, or are not ours.")
@options.threads
def export(
    model: Path,
    moses: Path | None,
    prepare: Path | None,
    finish: Path | None,
    output: Path,
    force: bool,
    threads: int | None,
) -> None:
    """Write a model in Moses's formats, or convert text on its way to and from Moses."""
    if [moses, prepare, finish].count(None) != 2:
        raise click.UsageError("give one of --moses, --prepare and --finish")
    from anubad.model.outputs import check_outputs
    from anubad.moses.exporting import Exporter
    from anubad.streams.files import translate_text_files

    check_outputs([output], [prepare, finish], [model])
    exporter = Exporter(model, threads)
    if moses:
        exporter.write(moses, force)
    elif prepare:
        translate_text_files(exporter.prepare, [prepare], output)
    elif finish:
        translate_text_files(exporter.finish, [finish], output)
