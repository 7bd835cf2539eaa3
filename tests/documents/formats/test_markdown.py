import random
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from anubad import AnubadError
from tests.documents.fakes import Reverser, Saying


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("# a *b* #\r\n\r\nc\r\nd\r\n===\r\n", "# *B* A #\r\n\r\nD C\r\n===\r\n"),
        ('a [b **c**](u_v "t") `x y`.', '`x y` [**C** B](u_v "t") A.'),
        ("a [b] [c][]\n\n[b]: u\n[c]: v\n", "[C][c] [B][b] A\n\n[b]: u\n[c]: v\n"),
        ("> 1. a b  \n>    c d\n", "> 1. B A  \n>    D C\n"),
        ("- [x] a b\n-\tc d\n", "- [x] B A\n-\tD C\n"),
        ("```\na b\n```\n\n    c d\n",) * 2,
        ("---\ntitle: a b\n---\na b\n", "---\ntitle: a b\n---\nB A\n"),
        ("|a b|a b|\n|-|-|\n| `x\\|y` c | 1 |\n", "|B A|B A|\n|-|-|\n| C `x\\|y` | 1 |\n"),
        ("a ![b c](d.png) e", "E ![C B](d.png) A"),
        (
            "a <b@c.org> http://x.org/_y_/z $x_1 * y_1$",
            "$x_1 * y_1$ http://x.org/_y_/z <b@c.org> A",
        ),
        ("a <kbd>Ctrl x</kbd> <u>b</u>", "<u>B</u> <kbd>Ctrl x</kbd> A"),
        ("<div>\n  a <b>b</b>\n</div>\n", "<div>\n  <b>B</b> A\n</div>\n"),
        ("a[^1] b\n\n[^1]: c d\n[^2]: e f\n", "B A[^1]\n\n[^1]: D C\n[^2]: F E\n"),
        ("!!! note\n    a b\n", "!!! note\n    B A\n"),
        ("a \\* b snake_case", "SNAKE_CASE B \\* A"),
        ("[a](#b-c)\n# b c\n# d\n", '[A](#b-c)\n# <a id="b-c"></a>C B\n# D\n'),
    ],
)
def test_only_the_text_changes(run, source, target):
    assert run("md", source) == target


def test_emphasis_that_its_new_neighbours_would_undo_becomes_html(run):
    class Suffixing(Reverser):
        def _trace(self, line):
            trace = super()._trace(line)
            trace.text = trace.text.replace(" ", "R")
            return trace

    assert run("md", "a _b_", Suffixing()) == "<em>B</em>RA"


def test_nesting_past_the_limit_is_refused(run):
    assert run("md", "- " * 19 + "a\n\nb") == "- " * 19 + "A\n\nB"
    with pytest.raises(AnubadError, match="too deeply"):
        run("md", "- " * 20 + "a\n\nb")


def skeleton(text):
    """The blocks in order, each with its inline markup in any order."""
    blocks = []
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        inline = Counter()
        for child in token.children or ():
            if emphasis := re.fullmatch(
                r"</?(em|strong|s)>", child.content * (child.type == "html_inline")
            ):
                inline[emphasis[1]] += 1
            elif child.type not in ("text", "softbreak"):
                literal = child.content * (child.type != "image")
                inline[child.tag + literal + str(child.attrs or "")] += 1
        blocks.append((token.type, token.content * (token.tag == "code"), inline))
    return blocks


PARTS = [
    *["a ", "bc ", "d", "\n", "\n\n"] * 3,
    "# ",
    "> ",
    "- ",
    "1. ",
    "    ",
    "\t",
    "  \n",
    "```",
]
PARTS += ["*e f*", "**g**", "_h_", "~~i~~", "`j`", "[k l](m)", "![n](o)", "<u>p</u>", "[r]", "&lt;"]
PARTS += ["\n\n[r]: s\n\n", "\n\n|t|u|\n|-|-|\n", "\n===\n", *"*_[]()!|\\#.:"]
HOSTILE = ["*x*", "[x](y)", "<b>", "`", "#", "1.", "-", ">", "|", "_x_", "~~", "&lt;", "!", "(x)"]
HOSTILE += ["\\", "===", "[r]", ":", "x", "+", "---", "2)"]


def test_markup_survives_and_translations_stay_text(run):
    rng = random.Random(2)
    for _ in range(400):
        source = "".join(rng.choices(PARTS, k=rng.randrange(1, 14)))
        translator = rng.choice([Reverser(), Saying(*rng.sample(HOSTILE, 5))])
        assert skeleton(run("md", source, translator)) == skeleton(source), source
