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
    "epochs": 7,
    "training_seconds": 1,
}
BASE = NeuralSettings(device="cpu", epochs=10, context_share=0.3)
NETWORKS = {"sentence", "context"}
OTHER_CHOICE = {
    "context": "predicted",
    "architecture": "concat",
    "optimizer": "adam",
    "schedule": "plateau",
    "device": "auto",
    "precision": "float32",
}
# The stages that read a setting, where those are not the two networks.
READERS = {
    "subwords": {"subwords"},
    "subword_threshold": {"subwords"},
    "max_length": {"subwords", *NETWORKS},
    "prediction_beam": {"predictions"},
    "device": {"predictions", *NETWORKS},
    "precision": {"predictions", *NETWORKS},
    **dict.fromkeys(
        ("context", "architecture", "k", "context_length", "context_layers"), ("context",)
    ),
    **dict.fromkeys(("beam", "length_penalty", "shortlist"), ()),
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


@pytest.mark.parametrize("name", [field.name for field in fields(NeuralSettings)])
def test_a_setting_changes_the_fingerprints_of_just_the_stages_that_read_it(name):
    before, after = fingerprints(BASE), fingerprints(replace(BASE, **{name: another_value(name)}))
    assert (
        list(before)
        == list(after)
        == ["subwords", "shortlist", "sentence", "predictions", "context"]
    )
    changed = {stage for stage in before if before[stage] != after[stage]}
    assert changed == set(READERS.get(name, NETWORKS))


def test_doing_without_a_shortlist_changes_no_other_stage():
    expected = fingerprints(BASE)
    del expected["shortlist"]
    assert fingerprints(replace(BASE, shortlist=0)) == expected
