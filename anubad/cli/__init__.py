"""The command line. Each command parses its options, calls one function and prints.

Commands import what they need when they run, so that `--help` is instant.
"""

import io
import sys
from typing import Any

import click

from anubad.cli.evaluate import evaluate
from anubad.cli.experiment import experiment
from anubad.cli.train import train
from anubad.cli.translate import translate
from anubad_corpora.errors import AnubadError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except (AnubadError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory") from error


@click.group(
    cls=_Commands,
    commands=[train, translate, evaluate, experiment],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="anubad")
def main() -> None:
    """Anubad: machine translation that trains on a laptop."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
