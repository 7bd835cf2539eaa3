"""No command's output replaces what belongs to the user or to a model."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad import AnubadError, Translator
from anubad.cli import main
from anubad.documents import translate_file
from anubad.documents.output_record import RECORD

COMMANDS = [
    "translate --model m a.txt -o",
    "translate --model m --nbest 2 a.txt -o",
    "explain --model m tea -o",
    "export --model m --prepare a.txt -o",
    "align a.txt a.txt -o",
    "align a.txt a.txt --save",
    "phrases a.txt a.txt links -o",
    "phrases a.txt a.txt links --reordering",
    "lm train a.txt -o",
    "lm score links a.txt -o",
]


@pytest.fixture(autouse=True)
def folder(trained_starter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_starter, "m")
    write("a.txt", "I drink tea.")
    write("links", "0-0")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())


def read(name):
    return Path(name).read_bytes().decode()


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", COMMANDS)
def test_read_only_files_and_a_models_files_are_refused(command):
    write("locked", "mine")
    Path("locked").chmod(0o444)
    Path("link").symlink_to("m/model.json")
    stage_file = next(Path("m").glob("prepare.*/[!.]*"))
    corrections = ["m/corrections.tsv", "m/corrections.as.tsv"]
    before = everything()
    for output in ["locked", "m/model.json", *corrections, "link", stage_file]:
        result = run(f"{command} {output}")
        message = "read-only" if output == "locked" else "belongs to a model"
        assert result.exit_code == 1 and message in result.stderr
    assert everything() == before


def test_a_models_files_are_known_under_other_names():
    write("shared.txt", "tea\tচাহ\n")
    Path("m/corrections.tsv").symlink_to("../shared.txt")
    Path("hard").hardlink_to("m/model.json")
    for output in ["shared.txt", "hard"]:
        with pytest.raises(AnubadError, match="belongs to a model"):
            translate_file(Translator("m"), Path("a.txt"), Path(output))
    write("in/corrections.tsv", "text\ntea")
    assert "belongs to a model" in run("translate --model m in -o m --force").stderr
    for files in ["a.txt -o m/mine.txt", "in/corrections.tsv -o corrections.tsv"]:
        assert run(f"translate --model m {files}").exit_code == 0


def test_a_folders_edited_outputs_are_kept_and_the_others_refreshed():
    def translate(text, options=""):
        for name in ["edited.txt", "foreign.txt", "untouched.txt"]:
            write(f"in/{name}", text)
        for name in ["reviewed.pot", "untouched.pot"]:
            write(f"in/{name}", f'msgid "{text}"\nmsgstr ""\n\nmsgid "rice"\nmsgstr ""\n')
        result = run(f"translate --model m in -o out {options}")
        assert result.exit_code == 0
        return result.stderr

    write("out/foreign.txt", "theirs")
    translate("rice and fish")
    write("out/edited.txt", "mine")
    write("out/reviewed.po", 'msgid "rice"\nmsgstr "reviewed"\n')
    for _ in range(2):
        messages = translate("I drink tea.")
        assert "edited.txt: it was edited" in messages and "foreign.txt" in messages
        assert (read("out/edited.txt"), read("out/foreign.txt")) == ("mine", "theirs")
        assert all("চাহ" in read(f"out/{n}") for n in ["untouched.txt", "reviewed.po"])
        assert "reviewed" in read("out/reviewed.po") and "fish" not in read("out/untouched.po")
    translate("I drink tea.", "--force")
    assert read("out/edited.txt") == read("out/foreign.txt") == read("out/untouched.txt")
    assert "reviewed" in read("out/reviewed.po") and "Kept" not in translate("rice")
    assert set(read(f"out/{RECORD}")) <= set("0123456789abcdef \r\n")


def test_an_exports_edited_files_are_kept():
    command = "export --model m --moses out"
    run(command)
    ini = read("out/moses.ini")
    assert f"path={Path('out/phrase-table.gz').resolve().as_posix()} " in ini
    write("out/moses.ini", ini + "# tuned")
    Path("out/phrase-table.gz").unlink()
    assert "moses.ini: it was edited" in run(command).stderr
    assert read("out/moses.ini") == ini + "# tuned" and Path("out/phrase-table.gz").exists()
    Path("out", RECORD).unlink()
    assert run(command).exit_code == 1
    assert run(f"{command} --force").exit_code == 0 and read("out/moses.ini") == ini
    Path("out/moses.ini").chmod(0o444)
    assert "read-only" in run(f"{command} --force").stderr
