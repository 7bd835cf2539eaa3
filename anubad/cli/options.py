"""Options and argument types that several commands share."""

from pathlib import Path

import click

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
MODEL = click.Path(path_type=Path)  # a folder, or a packed model


class ListOption(click.Option):
    """An option of a `ListingCommand` that takes each word up to the next option."""


class ListingCommand(click.Command):
    """Reads `--corpus a b`, which is what a shell makes of a wildcard, as the option twice."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {name for p in self.params if isinstance(p, ListOption) for name in p.opts}
        expanded: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in lists and expanded[-1] != option:
                expanded.append(option)
            expanded.append(word)
        return super().parse_args(ctx, expanded)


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
corpus = click.option(
    "--corpus",
    cls=ListOption,
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH...",
    help="A folder, or files of sentence pairs [default: corpora/PAIR, else the starter corpus].",
)
encoding = click.option(
    "--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8 and has no BOM."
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
no_memory = click.option(
    "--no-memory",
    "memory",
    flag_value="none",
    default="all",
    help="Leave every sentence but a correction to the engine.",
)
