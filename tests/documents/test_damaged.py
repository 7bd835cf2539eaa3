"""Damaged files of every format: a result or an AnubadError, and never half a file."""

import io
import random
import zipfile

import openpyxl
import pytest

from anubad import AnubadError

SAMPLES = {
    "txt": "\ufeff  a b\tc\r\n\r\nd",
    "md": "# a *b*\n\n> - c [d](e) `f`\\\n>   <b x='y'>g</b> ![h][i]\n\n|a|b|\n|-|-|\n|\\||c|\n\n"
    "[i]: j\n\n- <div>\n\tk <!-- l -->\n  </div>\n",
    "html": "<meta charset=utf-8><p>a <b title='c'>e</b> &amp; <code>f</code><!-- g --><svg></svg>",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n- <i>a\nc</i>{\\an8}\n\n2\n0:0:3,0 --> 0:0:4,0\nd\n",
    "po": r"""msgid ""
msgstr "Language: as\nContent-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

# A note
#, fuzzy
msgid "a "
"b\033"
msgstr "ক"

#~ msgid "old"
#~ msgstr "গ"

#, c-format
msgid "one file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
""",
    "xlf": "<xliff version='1.2'><file source-language='en' target-language='as'><body>"
    "<trans-unit><source>a <g id='1'>b<x/></g> <bx id='2'/>c<ex id='2'/></source></trans-unit>"
    "</body></file></xliff>",
    "csv": 'id,en,as\n1,"a, ""b""\nc",\n2,<b>d</b> e,f\n',
}


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.randrange(1, 5)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        noise = [b"", data[other : other + 9], bytes([rng.choice(b'\0\t\n\r "<>\\9%{&\xff')])]
        data[at : at + rng.randrange(4)] = rng.choice(noise)
    return bytes(data)


def survives(run, tmp_path, suffix, data):
    (tmp_path / f"out.{suffix}").unlink(missing_ok=True)
    try:
        run(suffix, data)
    except AnubadError:
        assert [path.name for path in tmp_path.iterdir()] == [f"in.{suffix}"]
        return False
    return True


@pytest.mark.parametrize("suffix", SAMPLES)
def test_text_formats(run, tmp_path, suffix):
    rng, sample = random.Random(3), SAMPLES[suffix].encode()
    outcomes = {survives(run, tmp_path, suffix, damage(sample, rng)) for _ in range(300)}
    assert outcomes == {True, False}


def test_workbooks(run, tmp_path):
    rng, book = random.Random(4), openpyxl.Workbook()
    for row in [["n", "en"], [1, "a b"], [2, "=A1"]]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    archive = zipfile.ZipFile(saved)
    parts = {n: archive.read(n) for n in archive.namelist() if "book" in n or "/sh" in n}
    outcomes = set()
    for _ in range(300):
        victim = rng.choice(list(parts))
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
            for name, content in parts.items():
                copy.writestr(name, damage(content, rng) if name == victim else content)
        data = damage(packed.getvalue(), rng) if rng.random() < 0.2 else packed.getvalue()
        outcomes.add(survives(run, tmp_path, "xlsx", data))
    assert outcomes == {True, False}


def test_the_size_limit(run, monkeypatch):
    monkeypatch.setattr("anubad.documents.files.MAX_BYTES", 3)
    with pytest.raises(AnubadError, match="split it"):
        run("md", "a b c")
