"""Training replaces only what we wrote, and never a model by a slip."""

import json
import shutil

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.model.manifest import MANIFEST, Model
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.sets.corpus import STARTER
from tests.model.test_pipeline import run
from tests.models import contents, train, translate
from tests.moses.test_moses import ARPA, INI, TABLE, TURNS, write

EXTRA = "the pond is deep\tপুখুৰীটো দ\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["noted", "released", "damaged"])
def age(request):
    """Leave a model as it is, without the note that no released model has, or unreadable too."""

    def change(folder):
        if request.param != "noted":
            (folder / ".corpus.json").unlink()
        if request.param == "damaged":
            (folder / MANIFEST).write_text("{")
        return folder

    return change


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_forgetting_the_corpus_is_refused_until_forced(toy_corpus, tmp_path, age):
    before = listing(model := age(train("smt", toy_corpus, tmp_path / "model").folder))
    arguments = ["train", "smt", "--model=model", "--threads=1", "--preset=paper"]
    with pytest.raises(AnubadError, match=r"on \S*(corpus|train.en) \(.*not on the starter"):
        train("smt", None, model)
    shutil.copytree(STARTER / "en-as", "corpora/en-as")
    assert CliRunner().invoke(main, arguments).exit_code == 1
    assert listing(model) == before
    assert CliRunner().invoke(main, [*arguments, "--force"]).exit_code == 0
    assert Model.open(model).stages["prepare"].summary["read"] > 1000


def test_the_same_corpus_may_move_change_and_grow(toy_corpus, tmp_path, age):
    model = age(train("smt", toy_corpus, tmp_path / "model").folder)
    read = len((toy_corpus / "train.en").read_bytes().splitlines())
    moved = shutil.copytree(toy_corpus, tmp_path / "corpora" / "en-as")
    (moved / "train.en").write_text((moved / "train.en").read_text().replace("rice", "buns", 20))
    (moved / "more.tsv").write_text("en\tas\n" + EXTRA, "utf-8")
    assert train("smt", None, model).stages["prepare"].summary["read"] == read + 1


def test_forgetting_one_file_of_the_corpus_is_refused(toy_corpus, tmp_path, age):
    shutil.copytree(toy_corpus, "corpora/en-as")
    (tmp_path / "more.tsv").write_text("en\tas\n" + EXTRA, "utf-8")
    model = age(train("smt", ["corpora/en-as", "more.tsv"], tmp_path / "model").folder)
    with pytest.raises(AnubadError, match=r"more\.tsv"):
        train("smt", None, model)


def test_a_starter_model_is_retrained_and_gives_way_to_a_real_corpus(
    starter_model, toy_corpus, age
):
    train("smt", None, age(starter_model), tuning_rounds=0)
    shutil.copytree(toy_corpus, "corpora/en-as")
    assert train("smt", None, age(starter_model)).stages["prepare"].summary["read"] < 1000


@pytest.mark.parametrize("change", [lambda lines: lines[:100], lambda lines: [b"1", *lines[1:]]])
def test_a_changed_copy_of_the_starter_corpus_is_another_corpus(tmp_path, age, change):
    mine = shutil.copytree(STARTER / "en-as", tmp_path / "mine")
    for path in mine.glob("train.*"):
        path.write_bytes(b"\n".join(change(path.read_bytes().splitlines())))
    model = age(train("smt", mine, tmp_path / "model", tuning_rounds=0).folder)
    with pytest.raises(AnubadError, match="not on the starter"):
        train("smt", None, model)


def test_another_engine_or_pair_is_refused(starter_model, toy_corpus, age):
    pytest.importorskip("torch")
    before = listing(age(starter_model))
    with pytest.raises(AnubadError, match=r"\(smt\).*--force"):
        train("ctx-nmt", toy_corpus, starter_model)
    with pytest.raises(AnubadError, match="a model of en-as"):
        anubad.train("smt", "as-en", corpus=toy_corpus, model=starter_model, force=True)
    assert listing(starter_model) == before


def test_a_moses_model_cannot_be_trained():
    with pytest.raises(AnubadError, match="imported, not trained"):
        anubad.train("moses")


@pytest.mark.parametrize("text", ['{"format": "layers-model"}', '{"a": 1}', "[1]", "notes"])
def test_someone_elses_manifest_is_never_replaced(toy_corpus, tmp_path, text):
    (tmp_path / MANIFEST).write_text(text)
    with pytest.raises(AnubadError, match="not Anubad's"):
        anubad.train(corpus=toy_corpus, model=tmp_path, force=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(MANIFEST, text)]


def test_our_report_is_replaced_and_someone_elses_is_not(toy_corpus, tmp_path):
    report = train("smt", toy_corpus, tmp_path).folder / "report.html"
    train("smt", toy_corpus, tmp_path, beam=7)
    assert "beam=7" in report.read_text("utf-8")
    report.write_text("<!doctype html><title>Sales</title>")
    train("smt", toy_corpus, tmp_path, beam=7)
    assert "Sales" in report.read_text()


def test_extra_files_outlive_their_stages_and_change_nothing(toy_corpus, tmp_path):
    model = train("smt", toy_corpus, tmp_path / "model")
    before, output = contents(model.folder), translate(model.folder)
    names = ["lm5.bin", "lm0.map", "raw.test2.source", "state.txt", ".notes"]
    extras = [stage.folder / name for stage in model.stages.values() for name in names]
    for path in extras:
        path.write_text("mine")
    assert translate(model.folder) == output
    (model.stages["lm"].folder / "lm0.bin").write_text("damaged")
    assert contents(train("smt", toy_corpus, model.folder).folder) == before
    train("smt", toy_corpus, model.folder, hmm_rounds=1)
    assert {path.read_text() for path in extras} == {"mine"}
    assert {path.name for path in model.stages["align"].folder.iterdir()} == set(names)


def test_a_folder_that_is_only_named_like_a_stage_stays(tmp_path):
    run(tmp_path)
    model = tmp_path / "model"
    one = Model.open(model).stages["one"].folder
    copy = shutil.copytree(one, model / f"one.{'0' * 16}")
    shutil.rmtree(one)
    (model / MANIFEST).unlink()
    for folder in (one, model / f"photos.{'a' * 16}"):
        folder.mkdir()
        (folder / "text").write_text("mine")
    before = {path: text for path, text in listing(model).items() if "two" not in path.parent.name}
    assert run(tmp_path) == ["one"]
    assert run(tmp_path) == []
    assert before.items() <= listing(model).items() and copy / "text" in before


@pytest.mark.parametrize(
    "damage", [lambda _: "", lambda t: t[:99], lambda t: t.replace("1.5", "2")]
)
def test_training_mends_a_manifest_of_ours(tmp_path, damage):
    run(tmp_path)
    manifest = tmp_path / "model" / MANIFEST
    manifest.write_text(damage(manifest.read_text()))
    assert run(tmp_path) == []
    assert json.loads(manifest.read_text())["stages"]["one"]["summary"] == {"weight": 1.5}


def test_importing_again_keeps_to_the_pair_and_replaces_training_only_by_force(
    tmp_path, starter_model
):
    def status(*options):
        return CliRunner().invoke(main, ["import", "moses.ini", *options]).exit_code

    write(tmp_path, moses_ini=INI, table=TABLE, turns=TURNS, lm_arpa=ARPA)
    assert status("--model=new", "--pair=fr-en") == status("--model=new", "--pair=fr-en") == 0
    assert status("--model=new", "--pair=de-en", "--force") == status("--model=new") == 1
    assert str(Model.open("new").pair) == "fr-en"
    assert status("--model=model", "--pair=en-as") == 1
    assert status("--model=model", "--pair=en-as", "--force") == 0
    assert Model.open(starter_model).engine == "moses"
    assert not (starter_model / "report.html").exists()


def test_an_experiment_is_not_replaced_by_a_slip(toy_corpus, tmp_path):
    pytest.importorskip("torch")
    from anubad.training.experiment import run_experiment
    from tests.nmt.toy import SMALL

    out, brief = tmp_path / "out", SMALL | {"epochs": 1, "beam": 1}
    options = {"output": out, "seeds": 1, "systems": ["sentence"], "threads": 1, "settings": brief}
    assert len({run_experiment(corpus=toy_corpus, **options) for _ in range(2)}) == 1
    before = listing(out)
    with pytest.raises(AnubadError, match="not on the starter"):
        run_experiment(**options)
    with pytest.raises(AnubadError, match="holds an experiment"):
        train("smt", toy_corpus, out)
    assert listing(out) == before
    (out / "results.md").write_text("# My results")
    with pytest.raises(AnubadError, match=r"results\.md is not from an experiment"):
        run_experiment(corpus=toy_corpus, force=True, **options)
