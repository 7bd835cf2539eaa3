"""What browsers, site generators and players read beyond the plain format."""

import pytest
import webvtt

from anubad_corpora.text.languages import Pair
from tests.documents.fakes import Reverser, Saying


@pytest.mark.parametrize("suffix", ["html", "md"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            "a 10<sup>3</sup> b H<sub>2</sub>SO<sub>4</sub>",
            "H<sub>2</sub>SO<sub>4</sub> B 10<sup>3</sup> A",
        ),
        ('a village<sup><a href="#n">1</a></sup> b', 'B VILLAGE<sup><a href="#n">1</a></sup> A'),
        ('a <i class="material-icons">home</i> b', 'B <i class="material-icons">home</i> A'),
    ],
)
def test_scripts_and_icons_keep_their_characters(run, suffix, source, target):
    assert run(suffix, source) == target


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("<option> a b </option>", '<option value="a b"> B A </option>'),
        ("<input type=submit name=go value='a b'>",) * 2,
        ("<textarea title='a b'>c d</textarea>", "<textarea title='B A'>c d</textarea>"),
        (
            "<p translate=no>a <b translate=yes>b c</b> d",
            "<p translate=no>a <b translate=yes>C B</b> d",
        ),
    ],
)
def test_forms_and_exemptions(run, source, target):
    assert run("html", source) == target


def test_the_direction_follows_the_language(run):
    translator = Reverser()
    translator.pair = Pair("en", "ur")
    for start in ('<html dir="ltr">', "<html>"):
        assert run("html", start + "a", translator).startswith('<html dir="rtl">')


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("---\nmade on: a b\n---\nc d", "---\nmade on: a b\n---\nD C"),
        ("+++\n[a]\nb = 'c d'\n+++\nc d", "+++\n[a]\nb = 'c d'\n+++\nD C"),
        ("---\n\na b\n\n---\n", "---\n\nB A\n\n---\n"),
        (
            '=== "a b"\n\n    c d\n\n        e f\n\ng h',
            '=== "B A"\n\n    D C\n\n        e f\n\nH G',
        ),
        ('!!! tip "a b"\n    c d\n\n    - e f\n', '!!! tip "B A"\n    D C\n\n    - F E\n'),
        ("a [b](u){: target=x} c", "C [B](u){: target=x} A"),
        ("a [see @b20, p. 4] c", "C [see @b20, p. 4] A"),
        ("import A from './a'\n\nimport more rice", "import A from './a'\n\nRICE MORE IMPORT"),
    ],
)
def test_markdown_extensions(run, source, target):
    assert run("md", source) == target


@pytest.mark.parametrize(
    ("start", "source", "target"),
    [
        (2, ("<i>a b c</i>", "d e."), ("<i>E D C</i>", "B A.")),
        (9, ("a b c", "d e."), ("C B A", "E D.")),
        (2, ("a b c", "- d e."), ("C B A", "- E D.")),
    ],
)
def test_a_sentence_is_shared_out_over_its_cues(run, start, source, target):
    frame = f"1\n0:0:1,000 --> 0:0:2,000\n%s\n\n2\n0:0:{start},000 --> 0:0:10,000\n%s\n"
    assert run("srt", frame % source) == frame % target


def test_webvtt(run):
    frame = (
        "WEBVTT a b\n\nSTYLE\n::cue { color: red }\n\nNOTE a b\n\nfirst cue\n"
        "00:01.000 --> 00:02.000 align:start\n<v Ann Lee>%s\n\nNOTE c d\n"
    )
    assert run("vtt", frame % "a &amp; <c.loud>b</c>") == frame % "<c.loud>B</c> &amp; A"
    [cue] = webvtt.from_string(run("vtt", frame % "a b", Saying("-->", "<i>")))
    assert cue.raw_text == "<v Ann Lee>--&gt; &lt;i&gt;"
