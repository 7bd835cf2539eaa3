"""`anubad align`, as a user runs it."""

import gzip
import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from anubad.cli import main

SOURCE = ["the red book", "the house", "a red house", "a book", "book", "the book indeed red"] * 4
TARGET = ["das rot Buch", "das Haus", "ein rot Haus", "ein Buch", "Buch", "das Buch rot"] * 4
LINKS = "0-0 1-1 2-2\n0-0 1-1\n0-0 1-1 2-2\n0-0 1-1\n0-0\n0-0 1-1 3-2\n" * 4


def write(name, lines):
    Path(name).write_bytes("".join(line + "\n" for line in lines).encode())


def align(*arguments, text=None):
    return CliRunner().invoke(main, ["align", *arguments], input=text, catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("en", SOURCE)
    write("de", TARGET)
    write("both", map(" ||| ".join, zip(SOURCE, TARGET, strict=True)))


def test_every_form_of_input_gives_the_same_links():
    both = Path("both").read_bytes()
    Path("windows").write_bytes(b"\xef\xbb\xbf" + both.replace(b"\n", b"\r\n").rstrip())
    Path("tight.gz").write_bytes(gzip.compress(both.replace(b" ||| ", b"|||")))
    Path("tsv").write_bytes(both.replace(b" ||| ", b"\t"))
    write("padded", [*TARGET, "", " "])
    for arguments in ("en de", "en padded", "both", "windows", "tight.gz", "tsv", "-"):
        assert align(*arguments.split(), text=both).stdout == LINKS
    assert align("both", "--links", "grow-diag-final-and", "-o", "links").stdout == ""
    assert Path("links").read_text() == LINKS


def test_an_older_encoding_can_be_named():
    Path("old").write_bytes(Path("de").read_text().replace("Buch", "Büchlein").encode("cp1252"))
    assert align("en", "old", "--encoding", "cp1252").stdout == LINKS


def test_empty_and_over_long_pairs_get_an_empty_line_and_are_named():
    write("en", ["", "tea", "word " * 20_000, *SOURCE])
    write("de", ["Tee", "  ", "Wort " * 20_000, *TARGET])
    result = align("en", "de")
    assert result.stdout == "\n\n\n" + LINKS
    assert "an empty side: lines 1, 2\n" in result.stderr
    assert "over 1000 tokens: line 3\n" in result.stderr


def test_hidden_breaks_and_reserved_symbols_survive_a_saved_aligner():
    odd = "a\u2028b\x85c\x0cd\x00e ||| < 3 & [c] &amp; <s> <unk>"
    write("en", [*SOURCE, odd])
    write("de", [*TARGET, odd])
    trained = align("en", "de", "--save", "aligner").stdout
    assert trained == LINKS + " ".join(f"{n}-{n}" for n in range(10)) + "\n"
    assert align("en", "de", "--model", "aligner").stdout == trained


def test_a_saved_aligner_links_new_text():
    align("both", "--save", "aligner")
    new = align("-", "--model", "aligner", text="a red book ||| ein rot Buch\n")
    assert new.stdout == "0-0 1-1 2-2\n"


def test_gold_links_score_the_last_lines():
    write("gold", ["0?0", "0-0 1-1 2-1 2-2"])
    result = align("both", "--gold", "gold")
    assert result.stdout == LINKS
    assert "error rate 37.50 (precision 75.00, recall 50.00)" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "bad", "message"),
    [
        ("en bad", b"one\ntwo\n", "en has 24 lines but bad has 2"),
        ("bad", b"a ||| b\nc \xff ||| d\n", "bad, line 2: not UTF-8"),
        ("bad", b"a ||| b\nc;d\n", "bad, line 2: expected 'source ||| target'"),
        ("bad", b"a ||| b ||| c\n", "it has 2 separators"),
        ("bad --save aligner", b"", "no sentence pair"),
        ("both --gold bad", b"0-0\n" * 25, "has 25 lines, but the text has only 24"),
        ("both --gold bad", b"1-1 2-2 3-3\n", "3-3 does not fit"),
        ("both --gold bad", b"\n", "no sure links"),
        ("both --model bad", b"text", "bad is not an Anubad aligner"),
        ("both --model bad", b"anubad aligner 1\n{}\n", "bad is truncated or damaged"),
        ("both --model bad", b"anubad aligner 99\n{}\n", "newer Anubad"),
        ("both --model bad --save aligner", b"", "nothing new to save"),
        ("both --save both", b"", "also an input"),
        ("both --save links", b"", "two outputs"),
        ("both --save missing/aligner", b"", "folder does not exist"),
        ("both --threshold 1.5", b"", "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, bad, message):
    Path("bad").write_bytes(bad)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = align(*arguments.split(), "-o", "links")
    assert result.exit_code == 1
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_mutated_input_gives_a_line_for_each_line_or_an_error():
    draw, scraps = random.Random(0), [b"", b"|", b"|||", b"\n", b"\r", b"\xff", b"-", b"9" * 30]
    for _ in range(60):
        files = {"text": bytearray(b"a b ||| c d\ne ||| f\n"), "gold": bytearray(b"0-0 1?1\n0-0\n")}
        content = files[draw.choice(["text", "gold"])]
        at = draw.randrange(len(content) - 1)
        content[at : at + draw.randint(0, 1)] = draw.choice(scraps)
        for name, content in files.items():
            Path(name).write_bytes(content)
        result = align("text", "--gold", "gold", "--threads", "1")
        assert result.stdout.count("\n") == (0 if result.exit_code else files["text"].count(b"\n"))


def test_long_lines_that_cannot_fit_on_disk_are_refused(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=5e8))
    write("long", ["a " * 1000] * 200)
    assert "lines this long need over 0.8 GB" in align("long", "long").stderr
