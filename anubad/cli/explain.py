"""`anubad explain`."""

from pathlib import Path
from typing import Any

import click

from anubad.cli import options


@click.command()
@click.argument("words", metavar="SENTENCE", nargs=-1, required=True)
@click.option("--model", required=True, type=options.MODEL, help="A model's folder or packed file.")
@click.option("--html", is_flag=True, help="Write a page, which adds the alignment grid.")
@options.output
@click.option("--glossary", type=options.INPUT, help="Force these terms.")
@options.no_memory
@options.settings
def explain(words: tuple[str, ...], html: bool, output: Path, **translating: Any) -> None:
    """Show why SENTENCE is translated as it is: phrases, probabilities and runners-up."""
    from anubad.inspection import explanation, page, terminal
    from anubad.model.outputs import check_outputs
    from anubad.translator import Translator
    from anubad_corpora.core.files import replacing

    check_outputs([output], [translating["glossary"]], [translating["model"]])
    blocks = explanation.explain(Translator(**translating), " ".join(words))
    with replacing(output) as file:
        if html:
            file.write(page.as_page("Why it translated that way", blocks))
        else:
            file.write(f"{terminal.as_text(blocks)}\n".encode(errors="replace"))
