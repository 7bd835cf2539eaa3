"""Each phrase-based setting reruns the stages that read it, and no others."""

from dataclasses import fields, replace

import pytest

from anubad.engines import TrainingJob, smt
from anubad.model.pipeline import Pipeline
from anubad_smt.settings import Settings
from tests.models import train

# For each setting: another value, and the stages that read it or that it removes. To remove a stage
# is to change what `tune` and `rescore` need.
TUNING, ALIGNING = {"tune", "rescore"}, {"align"}
READERS = {
    "word_forms": (False, {"words", "guesses", *TUNING}),
    "suffixes": (False, {"words"}),
    "variants": (False, {"guesses"}),
    "transliteration": (False, {"guesses"}),
    "model1_rounds": (2, ALIGNING),
    "hmm_rounds": (1, ALIGNING),
    "links": ("grow-diag-final-and", ALIGNING),
    "link_threshold": (0.3, ALIGNING),
    "phrase_length": (2, {"phrases"}),
    "phrase_smoothing": ("none", {"phrases"}),
    "phrases_kept": (1, {"phrases"}),
    "share_kept": (0.5, {"phrases", "lm"}),
    "enriched": (False, {"phrases"}),
    "relevance": (False, {"phrases", "order", "choice"}),
    "word_order": (False, {"order", *TUNING}),
    "word_choice": (False, {"choice", *TUNING}),
    "fidelity": (False, {"fidelity", *TUNING}),
    "lm": ("add-one", {"lm"}),
    "lm_order": (3, {"lm"}),
    "word_classes": (0, {"lm"}),
    "back_translation": (False, {"back-translate", "words", *TUNING}),
    "weights": ("noisy-channel", TUNING),
    "tuning_rounds": (1, TUNING),
    "tuning_sentences": (5, TUNING),
    "seed": (1, TUNING),
    "beam": (3, TUNING),
    "distortion_limit": (2, TUNING),
    "table_limit": (2, TUNING),
}


@pytest.fixture(scope="module")
def model(toy_corpus, tmp_path_factory):
    return train("smt", toy_corpus, tmp_path_factory.mktemp("stages") / "model")


@pytest.fixture
def fingerprints(model, toy_corpus, monkeypatch):
    """What each stage is fingerprinted by, if every stage before it leaves the same files."""
    monkeypatch.setattr(smt, "KenlmScorer", lambda path: None)
    text = toy_corpus / "train.as"
    job = TrainingJob(model.pair, model.stages["prepare"], 1, 0, mono=[text], rescore=text)

    def record(settings):
        pipeline, found = Pipeline(model.folder), {}
        pipeline.stages["prepare"] = job.prepared

        def build(stage):
            found[stage.name] = stage.inputs()
            pipeline.stages[stage.name] = model.stages.get(stage.name, job.prepared)

        pipeline.build = build
        smt.train(pipeline, job, settings)
        return found

    return record


def test_every_setting_is_listed():
    assert set(READERS) == {field.name for field in fields(Settings)}


def test_each_setting_changes_the_fingerprints_of_exactly_its_readers(fingerprints):
    before = fingerprints(Settings())
    for name, (value, readers) in READERS.items():
        after = fingerprints(replace(Settings(), **{name: value}))
        changed = {stage for stage in before if before[stage] != after.get(stage)}
        # Back-translation trains a whole model, with a beam of its own.
        expected = readers if name == "beam" else readers | {"back-translate"}
        assert changed == expected, name
