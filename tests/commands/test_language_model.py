"""`anubad lm`, as a user runs it."""

import math
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad import language_model
from anubad.cli import main
from anubad.language_model import Scorer
from tests.smt.lm import naive

LINES, QUERIES = naive.toy_text(60, 20), ["w0 w1", "", "w0 rice tea"]
EXPECTED = [naive.log_probability(naive.KneserNey(LINES, 3), line) for line in QUERIES]


def lm(arguments, text=None):
    return CliRunner().invoke(main, ["lm", *arguments.split()], input=text, catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("\n".join(LINES) + "\n")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("m.arpa", b"\\data\\"),
        ("M.ARPA", b"\\data\\"),
        ("m.arpa.gz", b"\x1f\x8b"),
        ("m", b"anubad"),
    ],
)
def test_each_format_scores_by_the_definition(name, start):
    lm(f"train text --order 3 -o {name}")
    assert Path(name).read_bytes().startswith(start)
    result = lm(f"score {name}", "\n".join(QUERIES))
    scores = [float(line) * math.log(10) for line in result.stdout.splitlines()]
    assert scores == pytest.approx(EXPECTED, abs=1e-3)
    perplexity = math.exp(-sum(EXPECTED) / 8)
    assert f"{perplexity:.2f} over 3 sentences and 5 words, 2 of them unknown" in result.stderr
    assert Scorer(name).score(QUERIES) == pytest.approx(EXPECTED, rel=1e-5)


def test_kenlm_scores_as_we_do(monkeypatch):
    pytest.importorskip("kenlm")
    lm("train text --order 3 -o m.arpa")
    ours = lm("score m.arpa", "\n".join(QUERIES))
    # The module cannot build a binary, but it loads ARPA through the same call.
    monkeypatch.setattr(language_model, "is_kenlm_binary", lambda path: True)
    theirs = lm("score m.arpa", "\n".join(QUERIES))
    assert (theirs.stdout, theirs.stderr) == (ours.stdout, ours.stderr)
    assert "KenLM cannot load text" in lm("score text text").stderr


def test_sentence_markers_and_windows_line_ends_change_nothing():
    marked = "\ufeff" + "".join(f"<s> {line} </s>\r\n" for line in LINES)
    assert lm("train - -o -", marked.encode()).stdout == lm("train text -o -").stdout != ""
    lm("train text -o m")
    assert lm("score m", marked.encode()).stdout == lm("score m text").stdout != ""


def test_an_older_encoding_can_be_named():
    lm("train - -o m --encoding cp1252", "thé vert".encode("cp1252"))
    assert "0 of them unknown" in lm("score m --encoding cp850", "thé".encode("cp850")).stderr


def test_no_text_gets_no_scores():
    lm("train text -o m")
    result = lm("score m", "")
    assert (result.exit_code, result.stdout, Scorer("m").score([]).size) == (0, "", 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train blank -o m", "blank has no words"),
        ("train text --order 7 -o m", "1 to 6"),
        ("train text --order 3 --smoothing add-one -o m", "bigram"),
        ("train text -o text", "also an input"),
        ("train text -o m.gz", "plain file"),
        ("score text blank", "text is not a language model"),
        ("score m text -o m", "also an input"),
        ("score cut text", "cut is truncated or damaged"),
        ("score altered text", "altered is truncated or damaged"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, message):
    lm("train text -o m")
    content = Path("m").read_bytes()
    Path("blank").write_text("\n \n")
    Path("cut").write_bytes(content[:-100])
    Path("altered").write_bytes(content[:1000] + b"\x7f" * 64 + content[1064:])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = lm(arguments)
    assert result.exit_code and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
