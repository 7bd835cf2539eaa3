"""Markdown: CommonMark with tables. The parser says where the text is, and the rest is copied."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from markdown_it.token import Token

from anubad.documents.formats.html import read_html
from anubad.documents.formats.markdown_inline import MAX_NESTING, Environment, parser, read_inline
from anubad.documents.job import DocumentJob
from anubad.documents.markup.tags import Role, Tag, has_words
from anubad.documents.markup.template import Template, TextUnit
from anubad_corpora.core.encoding import encode_like
from anubad_corpora.core.errors import AnubadError

# Three hyphens are also a rule, so there a key, a list or JSON must follow.
_FRONT_MATTER = re.compile(
    r"(\+\+\+|---(?=\n{1,2}-|[ \t]*\n(?:\s*+#.*+)*+\s*+(?:[^\n:=]++(?::\s|=)|[\w.-]++:|\{)))"
    r"[ \t]*(?=\n)(?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_MDX = re.compile(
    r"""import\s(?:[^"';]*\sfrom\s*)?["']|export\s(?:const|default|function|let|\{)"""
)


class _Indented(Template):
    """Text inside a list or a quotation, where each new line repeats what the blocks demand."""

    def __init__(self, part: TextUnit | Template, line_break: str, in_table: bool = False) -> None:
        super().__init__([part])
        self._line_break, self._in_table = line_break, in_table

    def __str__(self) -> str:
        text = super().__str__().replace("\n", self._line_break)
        if self._in_table:  # where a backslash at the end would escape the cell's own bar
            return text.replace("|", "\\|") + (" " if text.endswith("\\") else "")
        return text


class _HeadingAnchors:
    """The anchors that the file's links need. Translating a heading would change its anchor."""

    def __init__(self, text: str) -> None:
        stated = re.findall(r"""(?:\b(?:id|name)=["']|\{:? ?#)([\w-]++)""", text)
        linked = re.findall(r"""(?:\]\(|\]: *+|href=["'])#([\w-]++)""", text)
        self._wanted, self._seen = set(linked) - set(stated), Counter[str]()

    def keep(self, heading: str) -> str:
        """An element with the anchor that GitHub gave this heading, if the file links to it."""
        words = re.sub(r"\]\([^()]*+\)|<[^<>]*+>", "", heading)
        slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
        earlier = self._seen[slug]
        self._seen[slug] += 1
        slug += f"-{earlier}" if earlier else ""
        return f'<a id="{slug}"></a>' if slug in self._wanted else ""


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a Markdown file, apart from its front matter."""
    text = job.decode(data)
    front = text[: match.end()] if (match := _FRONT_MATTER.match(text.replace("\r", "\n"))) else ""
    body, env = text[len(front) :], {"pair": job.pair}
    tokens = parser().parse(body, env)
    # Past its limit, the parser passes over the rest of the file without an error.
    if any(token.level + token.nesting >= MAX_NESTING for token in tokens):
        raise AnubadError(f"{job.name}: lists or quotations are nested too deeply to read")
    template = Template([front, *_parts(body, tokens, env)])
    return encode_like(data, str(template.translate(job.translate)))


def _parts(text: str, tokens: list[Token], env: Environment) -> Iterator[str | Template]:
    """The file as fixed text, with a template for each block that has words."""
    lines = io.StringIO(text, newline="").readlines()
    starts = [0, *accumulate(map(len, lines))]
    anchors = _HeadingAnchors(text)
    written = searched = 0
    for before, token in pairwise([Token("", "", 0), *tokens]):
        if token.type not in ("inline", "html_block") or not (token.map and token.content.strip()):
            continue
        content, first = token.content.strip(" \t\n"), token.map[0]
        in_table = before.type in ("th_open", "td_open")
        if in_table:
            cell = content.replace("|", "\\|")
            start = text.index(cell, max(searched, starts[first]))
            end, line_break = start + len(cell), ""
        else:
            start, end, line_break = _locate(content.split("\n"), lines, starts, first)
        searched = end
        if token.level == 1 and _MDX.match(content):
            continue
        is_heading = before.type == "heading_open"
        part: TextUnit | Template
        if token.type == "html_block":
            part = _html_block(content, env)
        else:
            part = read_inline(content, env, is_heading)
        block = _Indented(part, line_break, in_table)
        if any(has_words(unit.segment) for unit in block.units()):
            yield text[written:start] + (anchors.keep(content) if is_heading else "")
            yield block
            written = end
    yield text[written:]


def _html_block(content: str, env: Environment) -> Template:
    """A block of raw HTML. Its first tag is what makes it one, so that tag may not move."""
    template = read_html(content, env["pair"])
    if isinstance(first := template.parts[0], TextUnit) and isinstance(
        tag := first.segment[0], Tag
    ):
        tag.role = Role.BREAK
    return template


def _locate(
    content: list[str], lines: list[str], starts: list[int], first: int
) -> tuple[int, int, str]:
    """Where a block's content starts and ends, and what parts one of its lines from the next."""
    last = first + len(content) - 1
    head, tail = content[0], content[-1].lstrip(" \t")
    start = starts[first] + lines[first].rindex(head)
    end = starts[last] + lines[last].rindex(tail) + len(tail)
    if first == last:
        return start, end, ""
    line_end = lines[first][len(lines[first].rstrip("\r\n")) :]
    indent = lines[last][: max(end - starts[last] - len(content[-1]), 0)]
    return start, end, line_end + indent
