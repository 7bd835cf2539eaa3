import re
from pathlib import Path

import click

from anubad.cli import main

ROOT = Path(__file__).parent.parent


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def commands(command, name):
    if not isinstance(command, click.Group):
        return {name: command}
    context, found = click.Context(command), {}
    for word in command.list_commands(context):
        found |= commands(command.get_command(context, word), f"{name} {word}")
    return found


def test_the_reference_has_exactly_the_commands_and_their_options():
    sections = re.findall(r"(?ms)^### (anubad .*?)$(.*?)^(?=#)", prose(ROOT / "docs/commands.md"))
    listed = {name: set(re.findall(r"--[a-z][a-z-]*", text)) for name, text in sections}
    assert listed == {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in commands(main, "anubad").items()
    }
