"""Which settings each stage's fingerprint holds, on a pipeline that builds nothing."""

from dataclasses import fields, replace
from pathlib import Path

import pytest

from anubad.engines import TrainingJob, ctx_nmt
from anubad.model.manifest import BuiltStage
from anubad_corpora.text.languages import parse_pair
from anubad_nmt.settings import NeuralSettings

SUMMARY = {
    "words": [9000, 9000],
    "vocabulary": 9000,
    "with_context": 100,
    "target_tokens": 9000,
    "subwords_a_word": 1,
    "epochs": 7,
    "training_seconds": 1,
}
BASE = NeuralSettings(device="cpu", epochs=10, context_share=0.3)
NETWORKS = {"references", "context"}
OTHER_CHOICE = {
    "context": "predicted",
    "optimizer": "adam",
    "schedule": "plateau",
    "device": "auto",
    "precision": "float32",
}
# The stages that read a setting, where those are not the two networks.
READERS = {
    "subwords": {"subwords"},
    "subword_threshold": {"subwords"},
    "relevance": {"subwords"},
    "max_length": {"subwords", *NETWORKS},
    "prediction_beam": {"predictions"},
    "device": {"predictions", *NETWORKS},
    "precision": {"predictions", *NETWORKS},
    **dict.fromkeys(("context", "k"), ("context",)),
    **dict.fromkeys(("beam", "length_penalty", "coverage", "shortlist"), ()),
}


class Fingerprints(dict):
    """Its stages have no files, so a change shows only in the stages that read the setting."""

    def build(self, stage):
        self[stage.name] = stage.inputs()
        return BuiltStage(Path(stage.name), {}, 0, SUMMARY)


def fingerprints(settings):
    pipeline, prepared = Fingerprints(), BuiltStage(Path("prepare"), {}, 0, SUMMARY)
    ctx_nmt.train(pipeline, TrainingJob(parse_pair("en-de"), prepared, 1, 0), settings)
    return pipeline


def another_value(name):
    value = getattr(BASE, name)
    if isinstance(value, str):
        return OTHER_CHOICE[name]
    if isinstance(value, bool):
        return not value
    return value + (8 if isinstance(value, int) else 0.125)


@pytest.mark.parametrize(
    "name", sorted({field.name for field in fields(BASE)} - {"architecture", "warm_start"})
)
def test_a_setting_changes_the_fingerprints_of_just_the_stages_that_read_it(name):
    before, after = fingerprints(BASE), fingerprints(replace(BASE, **{name: another_value(name)}))
    assert (
        list(before)
        == list(after)
        == ["subwords", "shortlist", "references", "predictions", "context"]
    )
    changed = {stage for stage in before if before[stage] != after[stage]}
    assert changed == set(READERS.get(name, NETWORKS))


def test_the_papers_systems_share_a_sentence_model_and_references_alone_take_one_stage():
    concat = fingerprints(replace(BASE, architecture="concat", context_length=9))
    gated = fingerprints(replace(BASE, architecture="multi-encoder", k=3))
    assert list(concat)[2:] == ["sentence", "predictions", "context"]
    assert concat["sentence"] == gated["sentence"] and concat["context"] != gated["context"]
    assert "sentence" in fingerprints(replace(BASE, warm_start=False))
    assert list(fingerprints(replace(BASE, context="reference")))[2:] == ["context"]
