"""Regular expressions for code within a sentence: options, paths, shortcuts and identifiers.

Each is told by a shape that prose lacks, so `and/or`, `e.g.` and a dash before a speaker's words
do not match. `CODE` is never anything else. A `NAME` is kept as typed too, but may be a word.

A match starts only where a run of such characters does, and repeats are possessive or bounded,
so scanning takes linear time.
"""

_LETTER = r"[^\W\u0e00-\u17ff\u2100-\uffff]"  # or digit, but not of a script that has no spaces
_PLAIN_WORD = r"[A-Za-z][a-z]*+(?:[,'’]| (?!\+))"  # ruled out first, as most words are
_START = rf"(?<!{_LETTER}|[ↀ/\\.*~+@#$%}}-])(?=[!-~⌘])(?!{_PLAIN_WORD})"
_END = rf"(?!{_LETTER})"
_VALUE = r"%(?:\d\$|\(\w{1,40}\))?l{0,2}[sdu]|\$?\{\w{0,40}\}|\$[A-Za-z_]\w*+"  # as in %s/lib
_WORD = rf"(?:{_LETTER}|{_VALUE}|[*~+-](?=[\w*/.%{{]))++"  # a name between slashes or stops
_BLANK = r"/(?:<[\w-]{1,40}>|\([\w|]{1,40}\))"  # for the reader to fill in: /home/<user>
_REST_OF_PATH = rf"(?:[/\\.]{{1,4}}{_WORD}|{_BLANK})*+(?:[/\\]\*?)?"

# What follows the sign in --sort=size,name or LANG=C. A stop at its end is the sentence's.
_BRACKETED = r"<[^<>]{1,40}>|\[[^\s\]]{0,40}\]{1,3}|\([^\s()]{1,80}\)"
_SETTING = (
    rf"""=(?:"[^"]{{0,80}}"(?!\w)|'[^\s']{{1,80}}'(?!\w))?"""
    rf"(?:{_LETTER}|{_BRACKETED}|[%${{}}/\\*+@~=#^-]|[.,:|](?=[\w%{{/<\[]))*+"
)
_OPTION_END = rf"(?:{_SETTING}|\[[=-][^\s\]]{{1,40}}\]{{1,3}})?"
_LONG_OPTION = rf"--(?:\[no-\])?(?=[a-zA-Z%{{]){_WORD}{_OPTION_END}"
# In dialogue a dash opens a turn: "-Yes." and "-I know." German leaves out a stem: "und -orte".
_TURN = r"(?<=^|[.?!…] )-(?:\p{Lu}\p{Ll}|[AIOY](?:['’]\w|[ ,]+\p{Ll}))"
_ELLIPSIS = r"(?<=\b(?:und|oder|bzw\.) )-[a-z]{4}"
_SHORT_OPTION = rf"(?<![,)\]>])(?!{_TURN}|{_ELLIPSIS})-(?:(?=[a-zA-Z%{{]){_WORD}|\?){_OPTION_END}"
_OPTIONS = rf"(?:{_LONG_OPTION}|{_SHORT_OPTION})(?:(?:/|\|(?=-))-{{0,2}}{_WORD})*+"  # -a/--all

_FOLDERS = "bin|debian|dev|etc|lib|origin|refs|src|tmp|usr|var"
_EXTENSIONS = "BAT|CSV|DLL|DOCX?|EXE|GIF|HTML?|INI|JPE?G|MP[34]|PDF|PNG|PPTX?|TXT|XLSX?|XML|ZIP"
_WINDOWS_FOLDER = rf"(?:{_WORD}(?:[ .]\(?{_WORD}\)?){{0,2}}\\)"  # Program Files (x86)\
_PATH_STARTS = (
    rf"[A-Za-z]:(?:\\{_WINDOWS_FOLDER}*+|/)(?:\.?{_WORD})?",  # C:\Users
    rf"(?:%\w{{1,40}}%|{_WORD})?\\{{1,2}}{_WORD}",  # \\server, HKLM\Software, \n
    rf"(?<![)\]<])(?:~|\.{{1,3}})?/\.?(?=[a-zA-Z_*%{{$]){_WORD}",  # /etc, ~/.ssh
    rf"(?:{_FOLDERS}|{_VALUE}|~\w++)/\.?{_WORD}",  # a bare a/b is prose, unless a says otherwise
    rf"(?=[a-z])(?:{_WORD}/)++(?![\w.-]| \w)",  # build/
    r"(?<![^\s(\[\"'`‘“„«»]|\b[ie] )\*?\.(?:[a-z]|[A-Z]{3})\w*+",  # .ssh, *.c; not "i .e"
    # notes.txt, bbc.in/news, docs/index.md. Abbreviations have shorter parts: p.ex., Ph.D.
    rf"(?!\w\w?\.\w\w?\b(?![/.]\w\w)|\d++\.[a-z]{{5}})(?:{_WORD}/)*+{_WORD}(?:\.{_WORD}(?=\.\w))*"
    rf"\.(?=[a-z%{{*]|7z|(?:{_EXTENSIONS})\b){_WORD}",
)
_PATH = rf"(?:{'|'.join(_PATH_STARTS)}){_REST_OF_PATH}"

_MODIFIER = "(?i:ctrl|control|strg|alt|altgr|shift|cmd|command|option|meta|super|win|fn|⌘)"
_KEY = rf"(?:F\d\d?|[A-Z0-9]|Del(?:ete)?|Tab|Enter|Esc){_END}"  # but not "Command-line"
_SHORTCUT = (
    rf"(?:{_MODIFIER}(?:\+| \+ |-))+(?:(?<=\+ ?)[A-Za-z0-9]++|(?<=\+)[^\w\s]|{_KEY})"
    rf"|(?i:ctrl)-[a-z]{_END}|\^[A-Z]{_END}|⌘\w{_END}"
)

_LITERAL = r"(?::[\w:.-]{1,40}:)?(?:``[^`]{1,200}``|`[^`'\s][^`']{0,200}`(?!\w*+')_{0,2})"
_HANDLE = r"(?<!&)[#@](?=\p{L})\w++(?:[.-][a-z0-9]\w*+)*+"  # #water, @teacher
_COLON_PLACEHOLDER = r"(?<![^\s(\[\"'‘“„«>]):(?:[a-z_]\w++|[A-Z_]{2,}+\b|(?<=^:)[A-Z]\w++)"
_WEBLATE_PLACEHOLDER = r"\[X\d++X\]"
_PROMPT = r"(?<=[(\[])[yY](?:/[A-Za-z?])++(?=[)\]])"  # the keys that a program reads: [y/N]
_CALL = r"[A-Za-z_][\w.:-]{0,63}(?:\(\)|(?<=[a-z]{2})\([1-8]\))|\w++(?:::\w++)++"  # open(), ls(1)
_ASSIGNMENT = rf"(?=[A-Za-z_]){_WORD}(?==[^\s=]){_SETTING}"
# %s:%d, %dx%d, and a value with its unit: %ds, %sMB/s
_UNIT = r"(?:[KMGT]iB|[A-Za-z]{1,2})(?:/s)?\b"
_JOINED_VALUES = rf"\$?(?:{_VALUE})(?:(?:[:=@x](?:{_VALUE}))++|{_UNIT})|\$%[sd]\b"

CODE = (
    rf"{_WEBLATE_PLACEHOLDER}|{_PROMPT}|{_START}(?:{_LITERAL}|(?=--|-[a-zA-Z]\b){_OPTIONS}|{_SHORTCUT}"
    rf"|{_HANDLE}|{_COLON_PLACEHOLDER}|{_CALL}|{_ASSIGNMENT}|{_PATH}|{_JOINED_VALUES})"
)
# -name, user_id, __init__, getValue, GtkTreeView, CACHE.TAG; not _emphasis_, iPhone or YouTube.
NAME = (
    rf"{_START}(?:{_OPTIONS}|(?:(?:\w++/)*+_*+[A-Za-z][A-Za-z0-9-]*+_++[A-Za-z0-9*]|__[A-Za-z]"
    rf"|[a-z]{{2,}}+[A-Z][a-z]|(?:[A-Z][a-z]++){{2}}[A-Z][a-z]"
    rf"|[A-Z]{{3,}}+\.[A-Z]{{2}}|[A-Z][a-z]++/[A-Z]{{3}})(?:{_WORD})?{_REST_OF_PATH})"
)
