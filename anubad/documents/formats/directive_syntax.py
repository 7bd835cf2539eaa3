"""The syntax of format directives in each language that gettext flags, as in `c-format`."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple


class Syntax(NamedTuple):
    """How one language writes directives, and the text between them.

    In `pattern`, the group `free` matches in a directive that names its value or takes none, so
    that it may move. The group `fixed` matches in one that no word may cross, such as a line break.
    """

    pattern: str
    escape: Callable[[str], str] = str
    number: Callable[[str, int], str] | None = None  # makes a directive name its value, from 0
    unescape: Callable[[str], str] = str


def _doubling(signs: str) -> Callable[[str], str]:
    return partial(re.sub, f"[{signs}]", r"\g<0>\g<0>")


def _number_printf(directive: str, index: int) -> str:
    return f"%{index + 1}${directive[1:]}"


def _number_braces(directive: str, index: int) -> str:
    return f"{{{index}{directive[1:]}"


def _quote_java(text: str) -> str:
    return re.sub("[{}]+", r"'\g<0>'", re.sub("'+", "''", text))


def _printf(flags: str = "", kind: str = "[a-zA-Z@]", key: str = r"\d++\$", free: str = "") -> str:
    """A dialect of printf, with its own flags, conversions and directives that may move."""
    width = r"(?:\*(?:\d++\$)?|\d*+)"
    return rf"%(?P<free>%{free})|%(?P<free>{key})?(?:{flags}[-+ #0'])*+{width}(?:\.{width})?{kind}"


_PERCENT = _doubling("%")
_SIZED = "(?:hh|ll|[hlLqjzZt])?"
_C = Syntax(_printf("I|", rf"(?:<PRI\w++>|{_SIZED}[a-zA-Z@])", free="|m"), _PERCENT, _number_printf)
_PLAIN = Syntax(_printf(kind="[hl]?[a-zA-Z]"), _PERCENT, _number_printf)
_UNNUMBERED = _PLAIN._replace(number=None)
_BRACES = Syntax(
    r"(?P<free>\{\{|\}\})|\{(?P<free>[\w.\[\]]++)?(?:[^{}]|\{[^{}]*+\})*+\}",
    _doubling("{}"),
    _number_braces,
)
_NUMBERED = Syntax(r"%(?P<free>[%1-9])", _PERCENT)
_QT = Syntax(r"%(?P<free>L?(?:\d\d?|n))")
# `~[`, `~{` and their like enclose text, which must stay between them.
_LISP = Syntax(
    r"~(?P<free>~)|~(?:[-+\d,vV#:@]|'.)*+(?:(?P<fixed>[][{}()<>;^%&|_\n])|/[^/\s]*+/|.)",
    _doubling("~"),
)
_GCC_QUOTE = r"%<(?:[^%]|%[^<>]){0,200}+%>"  # around code
_WITHOUT_DIRECTIVES = ("icu", "icu-message")  # Weblate's flags for what is read in any message
_SYNTAXES = {
    **dict.fromkeys(["c", "objc"], _C),
    **dict.fromkeys(["awk", "javascript", "tcl", "sh-printf"], _PLAIN),
    **dict.fromkeys(["lua", "elisp", "librep", "modula2"], _UNNUMBERED),
    **dict.fromkeys(["python-brace", "csharp", "rust", "c++"], _BRACES),
    **dict.fromkeys(["smalltalk", "ycp"], _NUMBERED),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit"], _QT),
    **dict.fromkeys(["lisp", "scheme"], _LISP),
    "python": Syntax(_printf(kind="[hlL]?[a-zA-Z]", key=r"\([^()]*+\)"), _PERCENT),
    "php": Syntax(_printf("'.|", "l?[a-zA-Z]"), _PERCENT, _number_printf),
    "perl": Syntax(_printf(r"\*?v|", f"{_SIZED}[a-zA-Z]"), _PERCENT, _number_printf),
    "perl-brace": Syntax(r"\{(?P<free>[A-Za-z_]\w*+)\}"),
    "ruby": Syntax(
        r"%[-+ #\d.]*+(?P<free>\{\w++\}|<\w++>[-+ #\d.]*+[a-zA-Z])|" + _printf(),
        _PERCENT,
        _number_printf,
    ),
    "java-printf": Syntax(
        _printf("[,(<]|", "[tT]?[a-zA-Z]", free="|(?P<fixed>n)"), _PERCENT, _number_printf
    ),
    "java": Syntax(
        r"(?P<free>''(?=[{}]))|(?P<free>'[{}][^']*+')|\{(?P<free>\d++)(?:[^{}]|\{[^{}]*+\})*+\}",
        _quote_java,
        unescape=lambda text: text.replace("''", "'"),
    ),
    "go": Syntax(r"%(?P<free>%)|%(?:[-+ #\d.*]|\[\d++\])*+[a-zA-Z]", _PERCENT),
    "boost": Syntax(
        r"%\|(?P<free>\d++\$)?[^|]*+\||" + _printf("[_=]|", f"{_SIZED}[a-zA-Z]", free=r"|\d++%"),
        _PERCENT,
    ),
    "object-pascal": Syntax(r"%(?P<free>%)|%[-\d*:.]*+[a-zA-Z]", _PERCENT),
    "gcc-internal": Syntax(
        rf"{_GCC_QUOTE}|%(?P<fixed>[<>{{}}])|"
        + _printf("q|", "(?:ll|[lwzt])?[a-zA-Z@]", free="|['m]"),
        _PERCENT,
    ),
    "gfc-internal": Syntax(rf"{_GCC_QUOTE}|" + _printf("q|", "l?[a-zA-Z]"), _PERCENT),
    # The shell's has no way to write a plain dollar sign, so one in a translation is invented.
    "sh": Syntax(r"\$(?P<free>[A-Za-z_][A-Za-z0-9_]*+|\{\w++\})", partial(re.sub, r"\$", "")),
}


def syntaxes_of(flags: Iterable[str]) -> list[Syntax] | None:
    """The syntax of each format among an entry's flags, or None if one is unknown."""
    names = [
        flag.removesuffix("-format").removeprefix("possible-")
        for flag in sorted(flags)
        if flag.endswith("-format") and not flag.startswith(("no-", "impossible-"))
    ]
    names = [name for name in names if name not in _WITHOUT_DIRECTIVES]
    if not all(name in _SYNTAXES for name in names):
        return None
    return [_SYNTAXES[name] for name in names]
