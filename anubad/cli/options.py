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


def _two_columns(
    _: click.Context, __: click.Parameter, value: str | None
) -> tuple[str, ...] | None:
    if value is not None and value.count(",") != 1:
        raise click.BadParameter(f"'{value}' is not SOURCE,TARGET")
    return None if value is None else tuple(value.split(","))


pair = click.option("--pair", default="en-as", show_default=True, help="SOURCE-TARGET codes.")
encoding = click.option(
    "--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8 or UTF-16."
)
columns = click.option(
    "--columns",
    metavar="SOURCE,TARGET",
    callback=_two_columns,
    help="A table's two columns, by heading, number or letter [default: found].",
)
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
