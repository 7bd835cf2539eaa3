import shutil
import subprocess

import polib
import pytest

from anubad import Translator
from anubad.translation.icu import parse_choices
from anubad_corpora.formats.po_entries import read_entries
from tests.documents.fakes import Saying

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
REVERSED = [
    ("c", "a %<PRIu64> b %s", "%2$s B %1$<PRIu64> A"),
    ("ruby", "%{x} a %<y>d", "%<y>d A %{x}"),
    ("java-printf", "%,d a %tY%nb c", "%2$tY A %1$,d%nC B"),
    ("java", "{0} can''t {1,number}", "{1,number} CAN''T {0}"),
    ("csharp", "{0,5:N} a {1}", "{1} A {0,5:N}"),
    ("qt", "%L1 a %2", "%2 A %L1"),
    ("kde", "%1 a %2", "%2 A %1"),
    ("boost", "%1% a %|2$5|", "%|2$5| A %1%"),
    ("php", "%'x9s a %d", "%2$d A %1$'x9s"),
    ("perl", "%vd a %s", "%2$s A %1$vd"),
    ("perl-brace", "{x} a {y}", "{y} A {x}"),
    ("sh", "$x a ${y}", "${y} A $x"),
    ("smalltalk", "%1 b %2", "%2 B %1"),
    ("gcc-internal", "%qD a b %<c d%> e %+qT", "%qD E %<c d%> B A %+qT"),
    ("lisp", "~A a b ~:D~%c d", "~A B A ~:D~%D C"),
    ("scheme", "~a a b ~s", "~a B A ~s"),
    ("object-pascal", "%0:s a b %-8.2f", "%0:s B A %-8.2f"),
    ("go", "%+v a b %[1]q", "%+v B A %[1]q"),
]


def catalog(*entries):
    return HEADER + "\n".join(f'#, {f}-format\nmsgid "{s}"\nmsgstr ""\n' for f, s, *_ in entries)


def targets(text):
    return [entry.msgstr for entry in polib.pofile(text)]


@pytest.mark.parametrize("entry", REVERSED, ids=lambda entry: entry[0])
def test_directives_keep_their_values(run, entry):
    [target] = targets(run("po", catalog(entry)))
    if entry[0] == "gcc-internal":  # the quotation may go anywhere
        assert target.startswith("%qD") and target.endswith("%+qT") and "%<c d%>" in target
    else:
        assert target == entry[2]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("word", ["w", "5%", "~x", "$x", "l'", "}"])
def test_msgfmt_accepts_whatever_the_model_says(run, tmp_path, word):
    run("po", catalog(*REVERSED), Saying(word))
    command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", "out.mo", "out.po"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_unknown_format_is_left_empty(run):
    plural = '\n#, new-format\nmsgid "b"\nmsgid_plural "c"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    output = run("po", catalog(("new", "a ^1"), ("no-new", "d e")) + plural)
    assert targets(output) == ["", "E D", ""] and output.endswith(plural)


@pytest.mark.parametrize(("charset", "escape"), [("UTF-8", r"\303\251"), ("ISO-8859-1", r"\351")])
def test_escaped_bytes_are_characters(run, charset, escape):
    text = catalog(("no-c", rf"\033[1mcaf{escape}")).replace("UTF-8", charset)
    assert r'msgstr "\033[1mCAFÉ"' in run("po", text)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("a **b c** d", "D **C B** A"),
        ("a :ref:`b c <x-y>`", ":ref:`C B <x-y>` A"),
        ("a [b c](x.html)", "[C B](x.html) A"),
        ("  -x, --all=N  a b", "  -x, --all=N  B A"),
    ],
)
def test_markup_stays_valid(run, source, target):
    assert targets(run("po", catalog(("no-c", source)))) == [target]


def test_a_catalog_gets_whole_icu_messages(run, trained_starter):
    source = r"We eat {n, plural,\n one {# <b>egg</b>}\n other {# <b>eggs</b>}}.\n"
    [target] = targets(run("po", catalog(("no-c", source)), Translator(trained_starter, 1)))
    assert list(parse_choices(target)[0].branches) == ["one", "other"]
    assert target.count("<b>") == target.count("#") == 2 and target.endswith("}}\n")


def test_our_notes_are_replaced_and_others_stay():
    text = '# Mine\n# anubad: old\n#: a.c:1\nmsgid "a"\nmsgstr ""\n'
    [entry] = read_entries(text, "a.po")
    entry.set_notes(["two\nlines"], "\n")
    assert str(entry) == text.replace("old", "two lines")
