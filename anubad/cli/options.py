"""Options and argument types that several commands share."""

from pathlib import Path

import click

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def _assignments(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"'{value}' is not KEY=VALUE")
    return dict(value.split("=", 1) for value in values)


threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads to use [default: all]."
)
output = click.option(
    "-o", "--output", type=OUTPUT, default="-", help="Write here, not to standard output."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_assignments,
    help="Change one setting; repeatable.",
)
tokenized = click.option(
    "--tokenized", is_flag=True, help="The text is tokenised: split it on spaces only."
)
