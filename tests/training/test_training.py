import json
import re
import shutil

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.model.manifest import Model
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from tests.models import contents, run_python, train, translate

RAM = "My name is Ram"


def command(folder, *arguments):
    return CliRunner().invoke(main, ["train", "smt", f"--model={folder}", *map(str, arguments)])


def write(folder, **files):
    for name, lines in files.items():
        write_lines(folder / name.replace("_", "."), lines)


def test_the_starter_corpus_gives_the_papers_example(trained_starter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["train", "smt", "--preset", "paper"]).exit_code == 0
    for folder in (trained_starter, "models/en-as/smt"):
        assert re.match("মোৰ নাম (ৰাম|Ram)", translate(folder, RAM))


def test_a_rerun_redoes_only_what_changed(toy_corpus, tmp_path):
    corpus = shutil.copytree(toy_corpus, tmp_path / "corpus")

    def redone(*settings):
        given = [f"--set={setting}" for setting in ("tuning_rounds=1", *settings)]
        result = command(tmp_path / "model", "--corpus", corpus, *given)
        assert result.exit_code == 0, result.stderr
        return re.findall(r"^(\w+): done", result.stderr, re.MULTILINE)

    write(corpus, test_en=["we sell rice and tea"], test_as=["আমি ভাত চাহ বেচো"])
    assert sorted(redone()) == sorted(Model.open(tmp_path / "model").stages)  # some run abreast
    corpus = corpus.rename(tmp_path / "moved")
    assert redone() == []
    assert redone("lm_order=3") == ["lm", "tune", "guides", "confidence", "evaluate"]
    changed = redone("lm_order=3", "phrase_length=2")
    assert changed == ["phrases", "tune", "guides", "confidence", "evaluate"]
    for language in ("en", "as"):
        (corpus / f"test.{language}").rename(corpus / f"test-new.{language}")
    assert redone("lm_order=3", "phrase_length=2") == ["prepare", "evaluate"]
    assert list(Model.open(tmp_path / "model").stages["evaluate"].summary) == ["test-new"]


def test_threads_the_hash_seed_and_the_locale_change_nothing(trained_starter, tmp_path):
    """The new interpreter also shows that phrase-based work leaves torch alone."""
    code = """if True:
        import json, os, sys, anubad
        os.chdir(sys.argv[1])
        translator = anubad.Translator(anubad.train(model="a model", threads=int(sys.argv[2])))
        print(json.dumps([translator.translate(sys.argv[3]), "torch" in sys.modules]))
    """
    for seed, threads in enumerate((1, 4)):
        (folder := tmp_path / f"seed {seed}").mkdir()
        hostile = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PATH": ""}
        printed = run_python(
            code, folder, threads, RAM, without=["HOME"], PYTHONHASHSEED=str(seed), **hostile
        )
        assert contents(folder / "a model") == contents(trained_starter)
        assert json.loads(printed) == [translate(trained_starter, RAM), False]


def test_a_tiny_corpus_trains(tmp_path):
    write(tmp_path, train_en=["we eat rice"] * 3, train_as=["আমি ভাত খাওঁ"] * 3)
    assert command(tmp_path / "model", "--corpus", tmp_path, "--set=lm_order=5").exit_code == 0
    assert translate(tmp_path / "model", "we eat rice") == "আমি ভাত খাওঁ"


def test_test_lines_in_the_training_data_are_reported(toy_corpus, tmp_path):
    corpus = shutil.copytree(toy_corpus, tmp_path / "corpus")
    for language in ("en", "as"):
        first = (corpus / f"train.{language}").read_bytes().splitlines()[0]
        (corpus / f"test.{language}").write_bytes(first)
    assert "also in dev or test" in command(tmp_path / "model", "--corpus", corpus).stderr


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (2, [], r"train\.en has 3 lines but .*train\.as has 2"),
        (3, ["--set=beam=0"], "beam must be"),
        (3, ["--preset=best"], "no preset"),
        (3, ["--pair=en_US.UTF-8"], "pair"),
    ],
)
def test_a_bad_request_gets_one_error_and_writes_nothing(tmp_path, targets, options, message):
    write(tmp_path, train_en=["a", "b", "c"], train_as=["ক", "খ", "গ"][:targets])
    result = command(tmp_path / "model", "--corpus", tmp_path, *options)
    assert result.exit_code == 1
    assert re.match(f"Error: .*{message}", result.stderr.splitlines()[-1])
    assert not (tmp_path / "model").exists()


def test_another_pair_does_not_replace_a_model(toy_corpus, tmp_path):
    before = contents(train("smt", toy_corpus, tmp_path).folder)
    with pytest.raises(AnubadError, match="holds a model of en-as"):
        anubad.train("smt", "as-en", corpus=toy_corpus, model=tmp_path)
    assert contents(tmp_path) == before
