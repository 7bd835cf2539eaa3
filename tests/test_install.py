"""What surrounds the program: extras, completion and make. `.ci/install` tries the wheel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad.cli import main
from anubad_corpora.core.files import write_lines
from tests.models import run_python

needs_make = pytest.mark.skipif(not shutil.which("make"), reason="there is no make")


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("torch", "torch", "train ctx-nmt --model new"),
        ("sentencepiece", "torch", "train hybrid --model new"),
        ("starlette", "server", "serve --model MODEL --port 0"),
        ("distributed", "cluster", "translate --model MODEL --cluster no-such-scheme:// train.en"),
        ("kenlm", "kenlm", "lm score kenlm.bin train.en"),
        ("fugashi", "ja", "train smt --pair en-ja --corpus train.en train.ja --model new"),
        ("MeCab", "ja", "evaluate --ref train.ja --hyp train.ja"),
    ],
)
def test_a_missing_extra_gives_one_line(
    trained_starter, tmp_path, monkeypatch, module, extra, arguments
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    write_lines(Path("train.en"), ["I drink tea."])
    write_lines(Path("train.ja"), ["わたしはお茶をのみます。"])
    Path("kenlm.bin").write_text("mmap lm ")
    words = [str(trained_starter) if word == "MODEL" else word for word in arguments.split()]
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert f'pip install ".[{extra}]"' in line
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tra", ["plain,train", "plain,translate"]),
        ("imp", ["plain,import"]),
        ("train c", ["plain,ctx-nmt"]),
        ("train smt --corpus a b --pre", ["plain,--preset"]),
        ("translate --model m", ["file,m"]),
    ],
)
def test_the_shell_completes_commands_options_and_paths(typed, offered):
    asked = {"COMP_WORDS": f"anubad {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = asked | {"_ANUBAD_COMPLETE": "bash_complete"}
    assert CliRunner().invoke(main, prog_name="anubad", env=environment).stdout.split() == offered


def test_a_user_with_no_home_folder_can_import_kernels_and_score(tmp_path, monkeypatch):
    pytest.importorskip("pwd")
    monkeypatch.chdir(tmp_path)
    code = """if True:
        import pwd
        pwd.getpwuid = {}.__getitem__
        import anubad, anubad_smt.decode.decoder
        print(anubad.evaluate(["a b"], ["a b"])[0].ribes)
    """
    assert run_python(code, without=["HOME", "XDG_CACHE_HOME", "ANUBAD_CACHE"]).strip() == "1.0"
    assert not list(tmp_path.iterdir())


def make(*arguments):
    """The environment is new, because a `make` that runs these tests would pass on its own."""
    environment = {"PATH": os.environ["PATH"], "LANG": "de_DE.UTF-8"}
    command = ["make", "-C", Path(__file__).parents[1], *arguments]
    return subprocess.check_output(command, env=environment, text=True)


@needs_make
def test_a_bare_make_lists_the_goals():
    listed = {line.split()[0] for line in make().splitlines()}
    assert listed >= {"setup", "corpus", "train-smt", "train-ctx-nmt", "test", "bench"}


@needs_make
def test_the_locale_is_never_a_pair():
    assert 'train smt --pair "en-as"' in make("--dry-run", "train-smt")
    assert 'train smt --pair "en-hi"' in make("--dry-run", "train-smt", "LANG=en-hi")
