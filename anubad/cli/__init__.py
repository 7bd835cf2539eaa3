"""The command line. Each command parses its options, calls one function and prints.

A module here holds the command of the same name, and `options` what they share.
Commands import what they need when they run, so that `--help` is instant.
"""

import atexit
import gc
import io
import keyword
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from anubad_corpora.core.errors import AnubadError


class _Commands(click.Group):
    """The group of commands. It imports only the one that runs, and prints expected errors."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return [name.removesuffix("_") for name in names if name != "options"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"anubad.cli.{name}"), name)
        return command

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
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="anubad")
def main() -> None:
    """Anubad: machine translation that trains on a laptop."""
    # Searching the libraries' objects for cycles would take a third of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
