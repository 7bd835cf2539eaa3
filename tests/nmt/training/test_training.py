import re
import shutil
import time
from itertools import count

import pytest

import anubad
from anubad.engines import ctx_nmt
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.errors import AnubadError
from anubad_nmt.data.subwords import Subwords
from anubad_nmt.network import files
from anubad_nmt.training import trainer
from anubad_nmt.training.step import Updater
from tests.nmt import toy

BRIEF = {"epochs": 6, "word_dropout": 0.1, "dropout": 0.2, "dropout_ramp": 0, "batch_tokens": 100}
# The dependence is found suddenly, about halfway through so many steps.
STEADY = {
    "epochs": 10,
    "context_share": 0.85,
    "batch_tokens": 200,
    "learning_rate": 0.01,
    "dropout": 0,
    "slots": 0,
}


@pytest.fixture(scope="module")
def synonyms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synonyms")
    toy.write_corpus(folder / "corpus", synonyms=True)
    return folder


@pytest.fixture
def small(tmp_path):
    toy.write_corpus(tmp_path / "corpus", documents=16)
    return tmp_path


def weights(model, stage="context"):
    return (model.stages[stage].folder / files.NETWORK).read_bytes()


@pytest.mark.parametrize(
    ("settings", "lowest", "highest"),
    [
        ({"context": "reference", "architecture": "pointer"}, 0.95, 1),
        ({"context": "reference", "architecture": "multi-encoder"}, 0.95, 1),
        ({"context": "reference", "architecture": "concat"}, 0.95, 1),
        ({"context": "none"}, 0.4, 0.6),
    ],
)
def test_a_word_that_depends_only_on_the_previous_target(synonyms, settings, lowest, highest):
    translator = anubad.Translator(
        toy.train(synonyms, **STEADY, **settings), threads=1, memory="none"
    )
    source, target, ids = toy.make_set(100, seed=7, synonyms=True)
    agreement = toy.agreement(translator.translate(source, ids), ids)
    assert (agreement >= 0.95) == (settings["context"] != "none")

    # Its own output might always choose one gender; the references have both.
    later = [line for line in range(len(ids)) if source[line].startswith("it")]
    outputs = translator.engine.translate_in_contexts(
        [source[line] for line in later], [("", target[line - 1]) for line in later]
    )
    right = [o.text.split()[0] == target[i].split()[0] for o, i in zip(outputs, later, strict=True)]
    assert lowest <= sum(right) / len(right) <= highest


@pytest.mark.parametrize("architecture", ["multi-encoder", "concat"])
def test_controlled_sampling_learns_a_pronoun_that_needs_the_context(trained, architecture):
    model = toy.train(trained[1], architecture, architecture=architecture, **STEADY)
    source, target, ids = toy.make_set(100, seed=7)
    outputs = anubad.Translator(model, threads=1, memory="none").translate(source, ids)
    later = [line for line in range(len(ids)) if source[line].startswith("it")]
    assert sum(outputs[i].split()[0] == target[i].split()[0] for i in later) >= 0.95 * len(later)


def test_2to2_learns_to_write_the_break(trained):
    model = toy.train(trained[1], "2to2", context="source", architecture="concat-2to2", epochs=8)
    source, target, _ = toy.make_set(20, seed=7)
    outputs = [one for (one,) in ctx_nmt.load(model, 1).translate(Request([source]))]
    # A sentence keeps its context only if the output had a break.
    assert sum(one.context == s for one, s in zip(outputs[1:], source, strict=False)) >= 95
    assert (
        sum(o.text.split()[1:] == t.split()[1:] for o, t in zip(outputs, target, strict=True)) >= 80
    )


def interrupt(monkeypatch, owner, method, at_call):
    calls, original = count(1), getattr(owner, method)

    def interrupted(*arguments):
        if next(calls) == at_call:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(owner, method, interrupted)


def test_an_interrupted_run_resumes_to_the_same_weights(small, monkeypatch, capsys):
    settings = BRIEF | {"checkpoint_steps": 3}
    expected = toy.train(small, "straight", **settings)
    steps = expected.stages["references"].summary["steps"]
    # While reading references; then while saving; then in the context model.
    for place in (
        (Updater, "update", 5),
        (files.TensorFile, "to_bytes", 2),
        (Updater, "update", steps + 4),
    ):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt(patch, *place)
            toy.train(small, **settings)
    assert weights(toy.train(small, **settings)) == weights(expected)
    assert capsys.readouterr().err.count("Resuming at step") == 3


def test_the_old_model_still_loads_after_an_interrupted_retraining(small, monkeypatch):
    expected = anubad.Translator(toy.train(small, **BRIEF), 1).translate("we sees cat now")
    interrupt(monkeypatch, files.TensorFile, "to_bytes", 3)
    with pytest.raises(KeyboardInterrupt):
        toy.train(small, **BRIEF, seed=2)
    assert anubad.Translator(small / "model", 1).translate("we sees cat now") == expected


def test_a_rerun_trains_only_what_a_setting_changes(small):
    def folders(**settings):
        stages = toy.train(small, **BRIEF, **settings).stages
        return [stages[name].folder for name in ("references", "predictions", "context")]

    first = folders()
    assert folders(beam=3) == first
    assert list(map(type(first[0]).__eq__, folders(k=4), first)) == [True, True, False]


def test_the_whole_run_keeps_to_its_minutes(small, monkeypatch):
    """On a clock that only training moves, a second for each step."""
    now, update = [0.0], Updater.update

    def slow_update(updater, rate):
        now[0] += 1
        return update(updater, rate)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(Updater, "update", slow_update)
    model = toy.train(small, minutes=2, epochs=0, batch_tokens=100)
    assert 100 <= now[0] <= 120
    assert model.stages["context"].summary["steps"] > model.stages["references"].summary["steps"]
    with pytest.raises(AnubadError, match="used up"):
        toy.train(small, minutes=0.01)


def test_training_stops_early_and_keeps_the_best_average(small, monkeypatch, capsys):
    # Five checkpoints, then the averages of the best two and the best three.
    losses = iter([9.0, 3.0, 2.0, 4.0, 5.0, 1.0, 1.5])
    saved = []

    def dev_loss(checkpoints):
        saved.append(checkpoints._weights["embedding"].detach().clone())
        return next(losses)

    monkeypatch.setattr(trainer.Checkpoints, "dev_loss", dev_loss)
    stage = toy.train(small, context="none", patience=2, checkpoint_steps=1).stages["sentence"]
    assert [stage.summary[key] for key in ("steps", "averaged", "dev_loss")] == [4, 2, 1.0]
    assert files.load_network(stage.folder).embedding.allclose((saved[1] + saved[2]) / 2)
    assert list(stage.files) == [files.NETWORK]
    log = capsys.readouterr().err
    assert "Stopped early" in log
    assert re.search(r"sentence model: epoch [\d.]+, dev perplexity 7.4, [\d:]+ left", log)


def test_without_documents_it_says_so_and_trains_the_sentence_model(tmp_path, capsys):
    toy.write_corpus(tmp_path / "corpus", documents=16, with_ids=False)
    assert "context" not in toy.train(tmp_path, **BRIEF).stages
    assert "only a sentence model" in capsys.readouterr().err


def test_a_tiny_corpus_trains_and_a_long_pair_is_reported(tmp_path, capsys):
    (tmp_path / "corpus").mkdir()
    for language, line in (("en", "we eat rice"), ("de", "wir essen Reis")):
        lines = [line] * 3 + [" ".join([line] * 4)]
        (tmp_path / "corpus" / f"train.{language}").write_text("\n".join(lines))
    model = toy.train(tmp_path, subwords=8000, max_length=8, epochs=40)
    assert anubad.Translator(model, 1, memory="none").translate("we eat rice") == "wir essen Reis"
    assert "Skipped 1 pairs longer than max_length=8" in capsys.readouterr().err


def test_fine_tuning_learns_new_words_and_keeps_using_context(trained, small):
    for path in (small / "corpus").glob("*.de"):
        path.write_text(path.read_text().replace("nu ", "we "))
    shutil.copytree(trained[0].folder, small / "model")
    model = toy.train(small, start_from=small / "model", epochs=40, context="none")
    source, _, ids = toy.make_set(10, seed=7)
    outputs = anubad.Translator(small / "model", 1, memory="none").translate(source, ids)
    assert {output.split()[0] for output in outputs[::5]} == {"we"}
    assert toy.agreement(outputs, ids) >= 0.9
    folders = [one.stages["subwords"].folder for one in (model, trained[0])]
    assert len({len(Subwords.load(folder)) for folder in folders}) == 1


def test_the_papers_preset_trains_its_context_model_from_nothing(small):
    settings = toy.SMALL | {"epochs": 4, "context_layers": 1}
    model = anubad.train(
        "ctx-nmt", "en-de", corpus=small / "corpus", model=small / "m", threads=1,
        tokenized=True, preset="paper", settings=settings,
    )  # fmt: skip
    sentence, context = (model.stages[name].summary for name in ("sentence", "context"))
    assert context["curve"][0]["dev_loss"] > sentence["dev_loss"] + 0.1
    assert best_texts(ctx_nmt.load(model, 1), Request([["we sees cat now"]]))[0]
