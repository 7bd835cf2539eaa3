from dataclasses import dataclass

import pytest

from anubad.model.settings import choose
from anubad_corpora.core.errors import AnubadError


@dataclass(frozen=True)
class Settings:
    beam_size: int = 5
    rate: float = 0.5
    cased: bool = True
    method: str = "plain"


PRESETS = {"default": Settings(), "paper": Settings(beam_size=1, rate=2.0)}


def test_changes_apply_over_a_preset_as_text_or_as_values():
    expected = Settings(beam_size=7, rate=2.0, cased=False, method="3")
    assert choose(PRESETS, "paper", {"beam-size": "7", "cased": "No", "method": "3"}) == expected
    assert choose(PRESETS, "paper", {"beam_size": 7, "cased": False, "method": 3}) == expected


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("fast", {}, "no preset 'fast'; choose from default, paper"),
        ("default", {"beamsize": 1}, "did you mean beam_size"),
        ("default", {"zzz": 1}, "there are beam_size, rate"),
        ("default", {"beam_size": 1.5}, "beam_size must be a whole number, not '1.5'"),
        ("default", {"rate": "nan"}, "rate must be a number"),
        ("default", {"rate": ""}, "rate must be a number"),
        ("default", {"cased": "maybe"}, "cased must be true or false"),
    ],
)
def test_a_bad_choice_is_named(preset, changes, message):
    with pytest.raises(AnubadError, match=message):
        choose(PRESETS, preset, changes)
