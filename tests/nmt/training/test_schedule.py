import pytest

from anubad_nmt.settings import PRESETS, NeuralSettings
from anubad_nmt.training.schedule import Phase, learning_rate


def test_the_context_model_takes_up_the_schedule_where_the_sentence_model_left_it():
    def rate(start, end, progress):
        return learning_rate(NeuralSettings(), Phase(start, end, epochs=1), progress, 999, [1.0])

    assert rate(0, 0.7, 1) == pytest.approx(rate(0.7, 1, 0))
    assert rate(0.7, 1, 0.5) == pytest.approx(rate(0, 1, 0.85))
    assert rate(0.7, 1, 1) == pytest.approx(0)


def test_the_papers_rate_falls_after_each_eight_checkpoints_without_gain():
    rates = [
        learning_rate(
            PRESETS["paper"], Phase(0, 1, epochs=1), 0.5, 999, [2.0, 1.0] + [1.5] * stalls
        )
        for stalls in (7, 8, 16)
    ]
    assert rates == pytest.approx([0.0002, 0.0002 * 0.7, 0.0002 * 0.49])
