import shutil
import subprocess

import polib
import pytest

from anubad import AnubadError
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from tests.documents.fakes import Reverser, Saying

HEADER = r"""msgid ""
msgstr ""
"Language: as\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""
TEMPLATE = (
    HEADER.replace("UTF-8", "CHARSET")
    .replace(" as", " ")
    .replace("2; plural=(n != 1)", "INTEGER; plural=EXPRESSION")
)
PLURAL = '#, c-format\nmsgid "one file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
KEPT = r"""# A note
#, fuzzy
msgid "a "
"b\033"
msgstr   "ক"

msgid "c"
msgstr "খ"

#, fuzzy
#~ msgid "old"
#~ msgstr "গ"

"""


@pytest.fixture
def catalog(run, tmp_path):
    """Translate, check as msgfmt would even once the entries are accepted, and parse."""

    def catalog(text, translator=None):
        parsed = polib.pofile(run("po", text, translator))
        count = int(parsed.metadata.get("Plural-Forms", "nplurals=0")[9])
        assert parsed.metadata["Content-Type"].endswith("UTF-8")
        for entry in parsed:
            assert len(entry.msgstr_plural) in (0, count)
            for target in entry.msgstr_plural.values() or [entry.msgstr]:
                for end in (0, -1):
                    assert (entry.msgid[end] == "\n") == (target[end] == "\n")
        if shutil.which("msgfmt"):
            command = ["msgfmt", "--check", "--use-fuzzy", "-o", "out.mo", "out.po"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        return parsed

    return catalog


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_empty_entries_change(run, tmp_path, line_end):
    frame = (
        HEADER + KEPT + '#: a.c:1\n%s#| msgid "z"\nmsgctxt "menu"\nmsgid "d \\"e\\""\nmsgstr "%s"\n'
    )
    source, target = frame % ("", ""), frame % ("#, fuzzy\n", '\\"E\\" D')
    assert run("po", source.replace("\n", line_end)) == target.replace("\n", line_end)
    assert [pair.source for pair in read_pairs(tmp_path / "out.po", Pair("en", "as"))] == ["c"]


@pytest.mark.parametrize(
    ("flag", "source", "target"),
    [
        ("c", "%d a %-5.2lf b %s", "%3$s B %2$-5.2lf A %1$d"),
        ("c", "%s a 5%% %m", "%m 5%% A %s"),
        ("c", "%1$s a %2$s", "%2$s A %1$s"),
        ("c", "%*d a b %s", "%*d B A %s"),
        ("c", "%s a <a href='%s'>b c</a>", "%s A <a href='%s'>C B</a>"),
        ("python", "%s a b %d", "%s B A %d"),
        ("python", "%(x)s a %(y)d", "%(y)d A %(x)s"),
        ("python-brace", "{x} a {y.z} {{", "{{ {y.z} A {x}"),
        ("no-c", "\\na b\\n\\tc <b>d</b>\\n", "\nB A\n\t<b>D</b> C\n"),
    ],
)
def test_directives_still_get_their_values(catalog, flag, source, target):
    [entry] = catalog(f'{HEADER}#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n')
    assert (entry.msgstr, entry.flags) == (target, ["fuzzy", f"{flag}-format"])


def test_translations_stay_text(catalog):
    entries = [("c", "a %s"), ("python-brace", "a {x}"), ("no-c", "a <b>b</b>")]
    text = "\n".join(f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n' for flag, source in entries)
    assert [entry.msgstr for entry in catalog(HEADER + text, Saying('%n"{<'))] == [
        '%s %%n"{<',
        '{x} %n"{{<',
        '<b>%n"{&lt;</b> %n"{&lt;',
    ]


@pytest.mark.parametrize(
    ("header", "language", "forms"),
    [
        (HEADER, "as", ["FILE ONE", "FILES %d"]),
        (TEMPLATE, "de", ["FILE ONE", "FILES %d"]),
        (TEMPLATE, "ja", ["FILES %d"]),
        (TEMPLATE, "ru", ["FILES %d"] * 3),  # the first form also serves 21
        (TEMPLATE, "lv", ["FILES %d"] * 3),
        (TEMPLATE, "cy", ["FILES %d", "FILE ONE", *["FILES %d"] * 4]),
        ("", "pl", ["FILE ONE", "FILES %d", "FILES %d"]),
    ],
)
def test_plurals_follow_the_language(catalog, header, language, forms):
    translator = Reverser()
    translator.pair = Pair("en", language)
    result = catalog(header + PLURAL, translator)
    assert list(result[0].msgstr_plural.values()) == forms
    assert result.metadata["Language"] == language


def test_the_singular_goes_to_the_form_for_one_wherever_that_is(catalog):
    translator = Reverser()
    translator.pair = Pair("en", "lv")  # its first form is for zero
    [entry] = catalog(TEMPLATE + PLURAL.replace("one file", "%d file"), translator)
    assert list(entry.msgstr_plural.values()) == ["FILES %d", "FILE %d", "FILES %d"]


def test_a_correction_applies_with_its_markup(catalog):
    translator = Reverser({"%s <b>a</b> %d": "%2$d <b>ক</b> %1$s"})
    [entry] = catalog(HEADER + '#, c-format\nmsgid "%s <b>a</b> %d\\n"\nmsgstr ""\n', translator)
    assert entry.msgstr == "%2$d <b>ক</b> %1$s\n"


def test_a_declared_charset_is_read_and_replaced(run):
    text = HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "é"\nmsgstr ""'
    assert (
        run("po", text.encode("latin-1")).decode() == f'{HEADER}#, fuzzy\nmsgid "é"\nmsgstr "É"\n'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER.replace(" as", " de") + KEPT + PLURAL, "into 'de', but the model is en-as"),
        (HEADER + 'msgid "a\nmsgstr ""\n', "line 7"),
        (HEADER + 'msgid "a"\n', "no msgstr"),
        (HEADER.replace("n != 1", "n / 0") + PLURAL, "Plural-Forms"),
    ],
)
def test_refusals(run, text, message):
    with pytest.raises(AnubadError, match=message):
        run("po", text)
