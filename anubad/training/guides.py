"""The stage "guides": how close a match in the corpus must be, to be worth following.

Where translators are consistent, as in drug labels, a close match beats the engine. Where a
sentence has many good translations, as in chat, one match is a worse guess than the engine's
consensus. Only dev can tell which kind a corpus is.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sacrebleu.metrics import CHRF

from anubad.model.manifest import BuiltStage, Model
from anubad.model.stage import Summary
from anubad.translation.recall import CAUTIOUS, GUIDES_STAGE, LEAST_GUIDING
from anubad.translator import Translator

_NEVER = 2.0  # no similarity is as high
_BANDS = (0.9, 0.8, 0.7, LEAST_GUIDING)
_FEWEST_LINES, _MOST_LINES = 20, 400


def choose_least_similarity(model: Model, threads: int) -> Summary:
    """Translate dev's lines that have a match with and without it, and keep the bands that gain."""
    dev = model.corpus.raw("dev")
    guided = _translator(model, threads, LEAST_GUIDING)
    lines = guided.steps[0].read(dev.source)
    guided.steps[0].recall.guide(lines)
    similarity = {
        row: max(found)
        for row, line in enumerate(lines)
        if (found := [one.example.similarity for one in line.sentences if one.example])
    }
    rows = list(similarity)[:: 1 + len(similarity) // _MOST_LINES]
    if len(rows) < _FEWEST_LINES:
        return {"least": CAUTIOUS, "lines": len(rows)}
    sources, metric, gains = [dev.source[row] for row in rows], CHRF(word_order=2), Counter[float]()
    for sign, translator in (1, guided), (-1, _translator(model, threads, _NEVER)):
        for row, text in zip(rows, translator.translate(sources, rows), strict=True):
            gain = sign * metric.sentence_score(text, [dev.target[row]]).score
            gains.update(
                {
                    b: round(gain * len(dev.target[row]))
                    for b in _BANDS
                    if similarity[row] >= b - 1e-6
                }
            )
    return {"least": max((_NEVER, *_BANDS), key=gains.__getitem__), "lines": len(rows)}


def _translator(model: Model, threads: int, least: float) -> Translator:
    stages = model.stages | {GUIDES_STAGE: BuiltStage(Path(), {}, 0, {"least": least})}
    return Translator(replace(model, stages=stages), threads, corrections=False, memory="training")
