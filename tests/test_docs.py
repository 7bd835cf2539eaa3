import re
from pathlib import Path

import click
import pytest

from anubad.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "bench/README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command, name):
    if not isinstance(command, click.Group):
        return {name: command}
    context, found = click.Context(command), {}
    for word in command.list_commands(context):
        found |= commands(command.get_command(context, word), f"{name} {word}")
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub("`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_reference_has_exactly_the_commands_and_their_options():
    sections = re.findall(r"(?ms)^### (anubad .*?)$(.*?)^(?=#)", prose(ROOT / "docs/commands.md"))
    listed = {name: set(re.findall(r"--[a-z][a-z-]*", text)) for name, text in sections}
    assert listed == {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in commands(main, "anubad").items()
    }
