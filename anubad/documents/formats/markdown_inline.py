"""The inside of a Markdown paragraph, heading or cell: to a segment, and back.

markdown-it keeps no positions within a line, so its rules are wrapped to record what they read.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from anubad.documents.formats.html_tags import MARKUP, TEMPLATING, read_tag
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import Template, TextUnit, joined

InlineRule = Callable[[StateInline, bool], bool]
Environment = dict[str, Any]  # markdown-it's `env`: the link references, and our language "pair"

MAX_NESTING = 40  # a list within a list takes two
_URL_START = r"\b(?:https?://|ftp://|www\.)"
_ATTRIBUTE_LIST = re.compile(r"\{:? ?(?:[#.]|[\w-]++=)[^{}\n]*+\}")
# MkDocs's notes and tabs, up to the quotation mark that opens a title.
_TITLED = re.compile(r'(?:!!!|\?\?\?|===)[^\n"]*+"(?=[^\n]*" *+(?:\n|\Z))')
_LAST_QUOTE = re.compile(r'" *+(?=\n|\Z)')
_HAS_BODY = re.compile(r'!!!|\?\?\?|===[+!]* +"|\[\^[^\s\[\]]++\]:')
# What GitHub and site generators add to CommonMark. A group's name is its role.
_EXTENSIONS = re.compile(
    r"(?P<BREAK>(?<![^\n])(?:\[\^[^\s\[\]]++\]:|\[[ xX]\](?= )|\[!\w++\][+-]?|\[TOC\]|:(?= )"
    rf"|{_TITLED.pattern}|(?::::|!!!|\?\?\?)[^\n]*+)|{_ATTRIBUTE_LIST.pattern})"
    r"|(?P<POINT>\[\^[^\s\[\]]++\])"
    rf"|(?P<WORD>{TEMPLATING}|\$\$[^$]++\$\$|\$(?![\s\d])[^$\n`]++(?<!\s)\$(?!\w)"
    r"|\[(?:[^\[\]@\n]{0,80}[ -])?@\w[^\[\]]*+\](?![(\[])"  # Pandoc's citations
    r"|\[\[[^\[\]\n]++\]\](?![(\[])|(?<!\w):[a-z][a-z0-9_+-]*+:(?!\w)"
    rf"|{_URL_START}[^\s<>\[\]`]{{0,2000}}[^\s<>\[\]`.,:;!?*_~'\")\\])"
)
_PLAIN = re.compile(rf"(?:(?!{_URL_START})[^\n\"!$&*:<?\[\\\]_`{{~])++")
_SPECIAL = re.compile(r"[\\`*\[\]]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|~")
_BLOCK_START = re.compile(r"^(\s*+(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|:-])))")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}


@cache
def parser() -> MarkdownIt:
    """markdown-it, set up to record the characters of each inline token."""
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.disable(["inline", "text_join"])  # blocks are parsed first, and inlines on demand
    markdown.options["maxNesting"] = MAX_NESTING
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]
    markdown.inline.ruler.at("text", _text)
    markdown.inline.ruler.at("backticks", _recording(rules_inline.backtick))
    for name in ("newline", "escape", "link", "image", "autolink", "html_inline"):
        markdown.inline.ruler.at(name, _recording(getattr(rules_inline, name)))
    markdown.block.ruler.before("code", "indented_body", _indented_body)
    return markdown


def read_inline(text: str, env: Environment, is_heading: bool) -> TextUnit:
    """The text unit of a paragraph, a heading or a cell."""
    tokens = _tokens(text, env)
    return TextUnit(list(_pieces(tokens, env)), partial(_write, env, is_heading))


def _tokens(text: str, env: Environment) -> list[Token]:
    return parser().inline.parse(text, parser(), env, [])


def _indented_body(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read what is indented under a note, a tab or a footnote, which CommonMark takes for code."""
    is_indented = state.sCount[start] - state.blkIndent >= 4
    if not (is_indented and state.tokens and state.tokens[-1].type == "paragraph_close"):
        return False
    if not _HAS_BODY.match(state.tokens[-2].content):
        return False
    state.push("body_open", "div", 1)
    state.blkIndent += 4
    state.md.block.tokenize(state, start, end)
    state.blkIndent -= 4
    state.push("body_close", "div", -1)
    return True


def _ends_title(state: StateInline) -> bool:
    if not _LAST_QUOTE.match(state.src, state.pos):
        return False
    return bool(_TITLED.match(state.src, state.src.rfind("\n", 0, state.pos) + 1))


def _text(state: StateInline, silent: bool) -> bool:
    """Replaces markdown-it's rule for plain text, so that it also finds `_EXTENSIONS`."""
    kept = _LAST_QUOTE if _ends_title(state) else _EXTENSIONS
    if match := kept.match(state.src, state.pos, state.posMax):
        role = Role.BREAK if match[0].startswith("{%") else Role[match.lastgroup or "BREAK"]
        if not silent:
            state.push("kept", "", 0).meta["tag"] = Tag(role, match[0])
    elif match := _PLAIN.match(state.src, state.pos, state.posMax):
        if not silent:
            state.pending += match[0]
    else:
        return False
    state.pos = match.end()
    return True


def _recording(rule: InlineRule) -> InlineRule:
    """The rule, made to note in its last token's `meta` the characters that it read."""

    def record(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        tag = _html_tag(state, start) if rule is rules_inline.html_inline else None
        if len(state.tokens) > count:
            raw = state.src[start : state.pos]
            if rule is rules_inline.autolink:
                state.tokens[-3:] = [Token("autolink", "", 0)]
                del state.tokens_meta[-2:]
            state.tokens[-1].meta.update(raw=raw, tag=tag)
            if rule in (rules_inline.link, rules_inline.image):
                state.tokens[-1].meta["tail"] = _link_tail(state, start + raw.index("["))
                if listed := _ATTRIBUTE_LIST.match(state.src, state.pos, state.posMax):
                    state.tokens[-1].meta["tail"] += listed[0]  # which must move with the link
                    state.pos = listed.end()
        return True

    return record


def _html_tag(state: StateInline, start: int) -> Tag:
    """Take an element such as <kbd> whole. After one with no end, tags just stay where they are."""
    match = MARKUP.match(state.src, start)
    if match and state.env.get("unclosed") is not state:
        tag, end = read_tag(match, state.env["pair"])
        is_closed = state.src[start:end].lower().endswith(f"</{match['name']}>".lower())
        if end == state.pos or (state.pos < end <= state.posMax and is_closed):
            state.pos = end
            return tag
        state.env["unclosed"] = state
    return Tag(Role.BREAK, state.src[start : state.pos])


def _link_tail(state: StateInline, start: int) -> str:
    """What follows a link's text. A text that was also its reference is now written out."""
    end = state.md.helpers.parseLinkLabel(state, start)
    tail = state.src[end : state.pos]
    return f"][{state.src[start + 1 : end]}]" if tail in ("]", "][]") else tail


def _pieces(tokens: list[Token], env: Environment) -> Iterator[str | Tag]:
    tags = [token.meta.get("tag") for token in tokens]
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        if tag:
            yield tag
        elif token.type in ("text", "text_special"):
            yield token.content
        elif token.type == "softbreak":
            beside = tags[max(index - 1, 0) : index + 2]
            is_needed = any(tag and tag.role is Role.BREAK for tag in beside)
            yield Tag(Role.BREAK, token.meta["raw"]) if is_needed else " "
        elif token.type == "hardbreak":
            raw = token.meta["raw"]
            yield Tag(Role.BREAK, raw if raw[0] == "\\" else "  " + raw)
        elif token.nesting:
            markup = token.markup or token.meta.get("tail", "[")
            yield Tag(Role.OPEN if token.nesting > 0 else Role.CLOSE, markup, token.markup or "[")
        elif token.type == "image":
            alt = TextUnit(list(_pieces(token.children or [], env)), partial(_as_markdown, False))
            yield Tag(Role.PICTURE, Template(["![", alt, token.meta["tail"]]))
        else:
            yield Tag(Role.WORD, token.meta["raw"])


def _write(env: Environment, is_heading: bool, segment: TaggedSegment) -> str:
    """The translation as Markdown.

    Whether `*` is emphasis depends on its neighbours. Where it no longer is, `<em>` takes its
    place.
    """
    text = _as_markdown(is_heading, segment)
    marks = [p.name for p in segment if isinstance(p, Tag) and p.name in _AS_HTML]
    if marks and marks != [t.markup for t in _tokens(text, env) if t.tag in _AS_HTML.values()]:
        return _as_markdown(is_heading, list(map(_as_html, segment)))
    return text


def _as_html(piece: str | Tag) -> str | Tag:
    if isinstance(piece, str) or piece.name not in _AS_HTML:
        return piece
    slash = "/" if piece.role is Role.CLOSE else ""
    return Tag(piece.role, f"<{slash}{_AS_HTML[piece.name]}>")


def _as_markdown(is_heading: bool, segment: TaggedSegment) -> str:
    """The segment with its text escaped, so that only its tags are read as markup."""
    parts = [""]
    for piece in joined(segment):
        text = str(piece)
        if isinstance(piece, str):
            text = _SPECIAL.sub(r"\\\g<0>", text).replace("\n", "&#10;").replace("\r", "&#13;")
            if parts[-1].endswith("\n") or not parts[-1]:
                text = _BLOCK_START.sub(r"\1\\", text)
            elif parts[-1].endswith("]") and text.startswith(("(", ":")):
                text = "\\" + text
            if is_heading and text.endswith("#") and not text.endswith("\\#"):
                text = text[:-1] + "\\#"
        elif text.startswith("[") and parts[-1].endswith("!"):
            parts[-1] = parts[-1][:-1] + "\\!"
        elif text.startswith("`") and parts[-1].endswith("`"):
            text = " " + text
        parts.append(text)
    return "".join(parts)
