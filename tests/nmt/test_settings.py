import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_nmt import auto_size
from anubad_nmt.settings import PRESETS, NeuralSettings


def test_size_follows_the_corpus_and_the_machine_but_never_overrides_a_choice():
    laptop, gpu = auto_size.Machine(False, 8, None), auto_size.Machine(True, 8, None)
    widths = [
        auto_size.complete(NeuralSettings(), n, m).width
        for m in (laptop, gpu)
        for n in (9999, 10**8)
    ]
    assert widths == [128, 128, 128, 512]
    assert auto_size.complete(PRESETS["paper"], 9999, laptop) == PRESETS["paper"]


@pytest.mark.parametrize(
    "bad",
    [
        {"context": "target"},
        {"architecture": "concat-2to2"},
        {"k": 0.5},
        {"dropout": 1.0},
        {"beam": 0},
        {"epochs": -1.0},
        {"width": 30, "heads": 4},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(AnubadError, match=next(iter(bad))):
        NeuralSettings(**bad)
