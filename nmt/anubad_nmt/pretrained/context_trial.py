"""Deciding on the dev set whether a model should read the sentence before.

Some models gain from it, and some that were trained on single sentences drop one of two. Its
gains, such as a right pronoun, hardly show in a score, so it is used unless it shows a loss.
"""

import math
from collections.abc import Callable
from itertools import groupby
from statistics import fmean
from typing import Any

from sacrebleu.metrics import CHRF

from anubad_corpora.core.engine import Engine, Request, best_texts
from anubad_corpora.sets.corpus import ParallelText

SENTENCES = 300
_RUN = 8  # sentences that are translated as one document


def try_context(load: Callable[[], Engine], dev: ParallelText) -> dict[str, Any]:
    """Translate runs of the dev set both ways, with an engine that reads context.

    A loss counts if the mean difference in chrF++ is more than its standard error.
    """
    runs = _runs(dev)
    if not runs:
        return {"used": False, "sentences": 0}
    engine, lines = load(), [line for run in runs for line in run[1:]]
    outputs = iter(best_texts(engine, Request([[dev.source[n] for n in run] for run in runs])))
    together = [text for run in runs for text in [next(outputs) for _ in run][1:]]
    alone = best_texts(engine, Request([[dev.source[line]] for line in lines]))

    chrf = CHRF(word_order=2)
    weights = [len(dev.target[line]) for line in lines]  # as in a score of the whole set
    with_context, without = (
        [
            chrf.sentence_score(text, [dev.target[n]]).score
            for text, n in zip(texts, lines, strict=True)
        ]
        for texts in (together, alone)
    )
    gains = [one - other for one, other in zip(with_context, without, strict=True)]
    gain = fmean(gains, weights)
    error = math.hypot(*(w * (g - gain) for w, g in zip(weights, gains, strict=True))) / sum(
        weights
    )
    return {
        "used": gain >= -error,
        "sentences": len(lines),
        "chrf_with": fmean(with_context, weights),
        "chrf_without": fmean(without, weights),
        "standard_error": error,
    }


def _runs(dev: ParallelText) -> list[list[int]]:
    """Runs of neighbouring lines from all over the set, with about `SENTENCES` in all."""
    documents = (list(g) for _, g in groupby(range(len(dev.source)), dev.documents.__getitem__))
    runs = [lines[at : at + _RUN] for lines in documents for at in range(0, len(lines) - 1, _RUN)]
    return runs[:: max(1, round(sum(map(len, runs)) / SENTENCES))]
