"""The checks: negations lost and marked, how well confidence ranks sentences, and the cost."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sacrebleu.metrics import CHRF

import anubad
from bench.harness import Bench, Row, benchmark

_PAIRS, _SETS = ("en-as", "as-en"), ("test", "test-wiki")
_RUNS = 5


@benchmark
def polarity(bench: Bench) -> Iterator[Row]:
    """Negations lost and invented by the phrase-based engine.

    Only the lines whose source and reference agree in polarity are counted. The negators are the
    model's own, so this does not see a negation that the checks cannot see.
    """
    for pair in _PAIRS:
        translator = _translator(bench, pair)
        negators = translator.steps[0].checker.polarity
        for name in _SETS:
            test = translator.model.corpus.raw(name)
            texts = test.source, test.target, translator.translate(test.source)
            sides = [
                (translator.source, negators.source),
                *[(translator.target, negators.target)] * 2,
            ]
            source, reference, output = (
                np.array([max(words.signs(processor.encode(line))) for line in lines])
                for lines, (processor, words) in zip(texts, sides, strict=True)
            )
            row = {"Pair": pair, "Set": name}
            for heading, truth, wrong in ("Lost", 2, 0), ("Invented", 0, 2):
                counted = output[(source == truth) & (reference == truth)]
                row[heading] = f"{(counted == wrong).sum()} of {len(counted)}"
            yield row


@benchmark
def confidence(bench: Bench) -> Iterator[Row]:
    """Confidence against each line's chrF++, for the phrase-based engine.

    The correlation is Spearman's. The last two columns are the mean chrF++ of the fifth of the
    lines with the lowest confidence, and of the fifth with the highest.
    """
    metric = CHRF(word_order=2)
    for pair in _PAIRS:
        translator = _translator(bench, pair)
        for name in _SETS:
            test = translator.model.corpus.raw(name)
            found = translator.assess(test.source)
            pairs = zip(found, test.target, strict=True)
            scores = np.array([metric.sentence_score(one.text, [r]).score for one, r in pairs])
            confidences = np.array([one.confidence for one in found])
            fifths = np.array_split(scores[np.argsort(confidences, kind="stable")], 5)
            yield {
                "Pair": pair,
                "Set": name,
                "Correlation": float(np.corrcoef(_ranks(confidences), _ranks(scores))[0, 1]),
                "Mean confidence": float(confidences.mean()),
                "Mean chrF++": float(scores.mean()),
                "Lines marked, %": 100 * sum(bool(one.marks) for one in found) / len(found),
                "Lowest fifth": float(fifths[0].mean()),
                "Highest fifth": float(fifths[-1].mean()),
            }


@benchmark
def cost(bench: Bench) -> Iterator[Row]:
    """What marks and confidence add to translating en-as test.

    CPU seconds on one thread with the model loaded: the median of 5 runs, taken in turns.
    """
    translator = _translator(bench, "en-as", threads=1)
    lines = translator.model.corpus.raw("test").source
    seconds: dict[str, list[float]] = {"translate": [], "assess": [], "trace": []}
    for _ in range(_RUNS):
        for method, taken in seconds.items():
            started = time.process_time()
            getattr(translator, method)(lines)
            taken.append(time.process_time() - started)
    for method, taken in seconds.items():
        yield {"Method": method, "CPU seconds": statistics.median(taken)}


def _translator(bench: Bench, pair: str, threads: int | None = None) -> anubad.Translator:
    def train(folder: Path) -> None:
        corpus = bench.data("en-as")
        anubad.train("smt", pair, corpus=corpus, model=folder / "model", threads=bench.threads)

    return anubad.Translator(
        bench.cached(f"checks-{pair}", train) / "model", threads or bench.threads
    )


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2
