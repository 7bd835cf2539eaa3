"""`anubad translate`, with the starter model."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import html

from anubad import Translator
from anubad.cli import main

SENTENCE = "I drink tea."


@pytest.fixture
def command(trained_starter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, stdin=None):
        words = ["translate", "--model", str(trained_starter), *arguments]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return command


@pytest.fixture(scope="module")
def expected(trained_starter):
    translation = Translator(trained_starter).translate(SENTENCE)
    assert "চাহ" in translation
    return translation


def write(name, text=SENTENCE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def read(name):
    return Path(name).read_bytes().decode()


def test_one_line_out_for_each_line_in(command, expected):
    assert (
        command(stdin=f"{SENTENCE}\r\n\n   \n{SENTENCE}").stdout == f"{expected}\n\n\n{expected}\n"
    )


def test_files_of_lines_are_joined(command, expected):
    Path("a.en.gz").write_bytes(gzip.compress(SENTENCE.encode()))
    Path("b.en").write_bytes(SENTENCE.encode("utf-16"))
    command("a.en.gz", "b.en", "-o", "out")
    assert read("out") == f"{expected}\n{expected}\n"


def test_a_text_file_keeps_its_layout(command, expected):
    layout = "\ufeff  {0}\t{0}\r\n\r\n{0}"
    write("a.txt", layout.format(SENTENCE))
    command("a.txt", "-o", "b.txt")
    assert read("b.txt") == layout.format(expected)


def test_tags_move_with_a_real_alignment(command):
    page = html.fromstring(command("--format", "html", stdin="<p>I drink <b>tea</b>.</p>").stdout)
    assert page.findtext("b") == "চাহ"
    assert page[0].tail.strip(" ।")  # the verb now follows its object


def test_options_reach_the_translator(command):
    write("terms.tsv", "tea\tটী\n")
    result = command("--glossary", "terms.tsv", "--native-digits", stdin="I drink 25 tea.")
    assert "টী" in result.stdout and "২৫" in result.stdout
    assert "é" in command("--encoding", "cp1252", stdin=b"\xe9").stdout.lower()
    assert re.fullmatch(
        r"-?\d+\.\d+\t.+\n", command("--scores", "--set", "beam=3", stdin="tea").stdout
    )
    lists = command("--nbest", "2", stdin=f"{SENTENCE}\n{SENTENCE}").stdout.splitlines()
    assert [line.split(" ||| ")[0] for line in lists] == ["0", "0", "1", "1"]


def test_every_model_and_option_reaches_a_cluster(command, trained_starter, monkeypatch):
    def cluster_stream(address, models, threads, batches, **options):
        assert (address, len(models), threads) == ("scheduler", 1, 3)
        assert options.pop("settings") == {"beam": "2"}
        assert options == {"glossary": None, "native_digits": True, "memory": "all"}
        return ([text.upper() for text, _ in batch] for batch in batches)

    monkeypatch.setattr("anubad.streams.cluster.cluster_stream", cluster_stream)
    options = ["--cluster", "scheduler", "--threads", "3", "--native-digits", "--set", "beam=2"]
    assert command(*options, stdin="a\n").stdout == "A\n"
    chained = command(*options, "--model", str(trained_starter), stdin="a\n")
    assert chained.exit_code == 1  # en-as cannot follow en-as


def test_a_trailing_slash_asks_for_a_folder(command, expected):
    write("a.txt")
    write("b.txt")
    command("a.txt", "b.txt", "-o", "new/")
    assert read("new/a.txt") == read("new/b.txt") == expected


def test_a_folder_goes_on_after_a_bad_file(command, expected):
    for name in ["in/a.md", "in/bad.xlf", "in/sub/b.TXT", "in/.git/c.txt", "in/logo.png"]:
        write(name)
    write("in/c.pot", f'msgid "{SENTENCE}"\nmsgstr ""\n')
    for _ in range(2):  # the second run must not take the first one's output for input
        result = command("in", "-o", "in/as")
    assert result.exit_code == 1 and "bad.xlf" in result.stderr and "1 of 4" in result.stderr
    record = "in/as/.anubad-outputs"
    written = {path.as_posix() for path in Path("in/as").rglob("*") if path.is_file()}
    assert written == {"in/as/a.md", "in/as/sub/b.TXT", "in/as/c.po"} | {record}
    assert all(expected in read(name) for name in written - {record})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt -o a.txt", "also an input"),
        ("a.md -o link.md", "also an input"),
        ("a.md -o .", "also an input"),
        (". -o .", "also an input"),
        ("a.txt --glossary b.txt -o b.txt", "also an input"),
        ("a.txt --docs b.txt -o b.txt", "also an input"),
        ("a.txt --docs two.txt -o new", "line by line"),
        ("a.md sub/a.md -o new", "both be written"),
        ("sub", "-o FOLDER"),
        ("sub -o a.txt", "need a folder"),
        ("a.md -o new.html", "keeps its format"),
        ("a.txt -o new.csv", "keeps its format"),
        ("a.toml", "--format txt"),
        ("a.md --scores", "plain text"),
        ("a.md --cluster nowhere", "plain text"),
        ("a.md --column text", "CSV"),
        ("--format csv --column a --column b --into c", "one --column"),
        ("--scores --nbest 2", "cannot go with"),
        ("--nbest 2 --cluster nowhere", "cannot go with"),
        ("--scores --model sub", "one --model"),
        ("sub --format md -o new", "extensions"),
        ("--docs -", "only once"),
        ("a.txt --set order=2", "cannot set"),
        ("a.txt --encoding klingon", "no encoding"),
    ],
)
def test_refusals_change_nothing(command, arguments, message):
    for name in ["a.txt", "b.txt", "a.md", "sub/a.md", "a.toml"]:
        write(name)
    write("two.txt", "1\n2\n")
    os.link("a.md", "link.md")
    before = {path: path.is_file() and read(path) for path in Path().rglob("*")}
    result = command(*arguments.split())
    assert result.exit_code != 0 and message in result.stderr
    assert {path: path.is_file() and read(path) for path in Path().rglob("*")} == before


def test_a_pipe_is_answered_line_by_line_without_document_libraries(trained_starter, expected):
    script = (
        "import sys; from anubad.cli import main; main(standalone_mode=False); "
        "print(sorted({'lxml', 'markdown_it', 'openpyxl', 'polib', 'torch'} & set(sys.modules)))"
    )
    words = [sys.executable, "-c", script, "translate", "--model", trained_starter]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(words, **pipes) as process:
        print(SENTENCE, file=process.stdin, flush=True)
        assert process.stdout.readline() == expected + "\n"
        assert process.communicate()[0] == "[]\n"
