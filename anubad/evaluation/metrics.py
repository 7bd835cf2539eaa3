"""Scoring translations: sacreBLEU's BLEU and chrF++, nltk's RIBES, and a paired bootstrap.

BLEU and chrF++ are functions of statistics that add up over sentences, so the bootstrap
(Koehn 2004) resamples those statistics and never reads the text twice.

sacreBLEU's own `PairedTest` is not used. It holds all resamples and all the references' n-grams at
once, and it calls the difference between two identical systems significant.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import regex
from sacrebleu.metrics import BLEU, CHRF

from anubad_corpora.core.errors import AnubadError, require
from anubad_corpora.core.files import check_aligned, read_lines
from anubad_corpora.core.ragged import Array
from anubad_corpora.text.composing import composed

Text = str | os.PathLike[str] | Sequence[str]  # a file, or its lines
RESAMPLES = 1000
_SAMPLED_LINES = 2000
_LINES_AT_ONCE = 100  # sacreBLEU's n-grams of a reference take about 80 kB a line
RIBES_WORDS = 200  # a longer line is scored in equal parts: aligning it takes cubic time


@dataclass(frozen=True)
class Scores:
    """One system's corpus-level scores. BLEU and chrF++ run to 100, and RIBES to 1."""

    name: str
    bleu: float
    chrf: float
    ribes: float
    bleu_signature: str
    chrf_signature: str
    # The chance of so large a difference from the first system; None for that system itself.
    bleu_p: float | None = None
    chrf_p: float | None = None


def evaluate(
    reference: Text, *hypotheses: Text, tokenized: bool = False, encoding: str | None = None
) -> list[Scores]:
    """Score each system against the reference, and test each later one against the first."""
    reference_name, references = _read(reference, "the reference", encoding)
    systems = [_read(text, f"system {n}", encoding) for n, text in enumerate(hypotheses, 1)]
    for name, lines in systems:
        check_aligned(reference_name, len(references), name, len(lines))
    if not any(references):
        raise AnubadError(f"{reference_name} has no text to score against")
    bleu, chrf = _metrics(references, tokenized)
    results = []
    baseline = None
    for name, lines in systems:
        bleu_statistics = _statistics(bleu, references, lines)
        chrf_statistics = _statistics(chrf, references, lines)
        bleu_p = chrf_p = None
        if baseline is None:
            baseline = bleu_statistics, chrf_statistics
        else:
            baseline_bleu, baseline_chrf = baseline
            bleu_p = _paired_bootstrap(bleu, baseline_bleu, bleu_statistics)
            chrf_p = _paired_bootstrap(chrf, baseline_chrf, chrf_statistics)
        scores = Scores(
            name=name,
            bleu=_score(bleu, bleu_statistics.sum(0)),
            chrf=_score(chrf, chrf_statistics.sum(0)),
            ribes=_ribes(references, lines, bleu),
            bleu_signature=str(bleu.get_signature()),
            chrf_signature=str(chrf.get_signature()),
            bleu_p=bleu_p,
            chrf_p=chrf_p,
        )
        results.append(scores)
    return results


def score_quickly(
    references: Sequence[str], hypotheses: Sequence[str], tokenized: bool = False
) -> dict[str, Any]:
    """BLEU and chrF++ alone, with their signatures."""
    wanted, lines = _composed(references), _composed(hypotheses)
    scores: dict[str, Any] = {}
    metrics = _metrics(wanted, tokenized)
    for name, metric in zip(("bleu", "chrf"), metrics, strict=True):
        scores[name] = _score(metric, _statistics(metric, wanted, lines).sum(0))
        scores[f"{name}_signature"] = str(metric.get_signature())
    return scores


def _read(text: Text, name: str, encoding: str | None) -> tuple[str, list[str]]:
    if isinstance(text, str | os.PathLike):
        return os.fspath(text), _composed(read_lines(Path(text), encoding))
    return name, _composed(text)


def _composed(lines: Sequence[str]) -> list[str]:
    return list(map(composed, lines))


def _metrics(references: list[str], tokenized: bool) -> tuple[Any, Any]:
    """sacreBLEU's BLEU, with the tokeniser that suits the references' script, and its chrF++."""
    sample = " ".join(references[:_SAMPLED_LINES])
    if tokenized:
        tokeniser = "none"
    elif len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", sample)) > len(sample) / 10:
        require("MeCab", "ja")
        tokeniser = "ja-mecab"
    elif len(regex.findall(r"\p{Han}", sample)) > len(sample) / 4:
        tokeniser = "zh"
    else:
        tokeniser = "intl"
    return BLEU(tokenize=tokeniser, force=True), CHRF(word_order=2)


def _statistics(metric: Any, references: list[str], lines: list[str]) -> Array:
    """float64 [line, statistic]: each line's sufficient statistics, such as n-gram matches."""
    rows = []
    for start in range(0, len(lines), _LINES_AT_ONCE):
        part = slice(start, start + _LINES_AT_ONCE)
        rows += metric._extract_corpus_statistics(lines[part], [references[part]])
    return np.array(rows, np.float64)


def _score(metric: Any, totals: Array) -> float:
    return float(metric._compute_score_from_stats(totals.astype(int).tolist()).score)


def _paired_bootstrap(metric: Any, first: Array, other: Array) -> float:
    """The two-sided p-value of the difference between two systems, given their statistics.

    Resampled differences centre on the observed one. Shifted to zero, they show what chance alone
    would give, and p is the share of those that are at least as large as the observed one.
    """
    observed = _score(metric, other.sum(0)) - _score(metric, first.sum(0))
    random = np.random.default_rng(0)
    as_extreme = 0
    for _ in range(RESAMPLES):
        draws = np.bincount(random.integers(len(first), size=len(first)), minlength=len(first))
        difference = _score(metric, draws @ other) - _score(metric, draws @ first)
        as_extreme += abs(difference - observed) >= abs(observed)
    return (as_extreme + 1) / (RESAMPLES + 1)


def _ribes(references: list[str], hypotheses: list[str], bleu: Any) -> float:
    """The mean RIBES of the lines, on the tokens that `bleu` makes."""
    sentence_ribes, total = _import_ribes(), 0.0
    for pair in zip(references, hypotheses, strict=True):
        reference, hypothesis = (bleu.tokenizer(line).split() for line in pair)
        count = math.ceil(max(len(reference), len(hypothesis), 1) / RIBES_WORDS)
        for wanted, found in zip(_parts(reference, count), _parts(hypothesis, count), strict=True):
            if wanted == found:  # nltk finds no word order in a single word
                total += 1 / count
            elif wanted and found:
                total += sentence_ribes([wanted], found) / count
    return total / len(references)


def _import_ribes() -> Any:
    """nltk cannot be imported by a user with no home folder, as in many containers."""
    is_homeless = os.path.expanduser("~") == "~"  # noqa: PTH111
    if is_homeless:
        os.environ["HOME"] = os.devnull
    try:
        from nltk.translate.ribes_score import sentence_ribes
    finally:
        if is_homeless:
            del os.environ["HOME"]
    return sentence_ribes


def _parts(words: list[str], count: int) -> list[list[str]]:
    return [words[len(words) * n // count : len(words) * (n + 1) // count] for n in range(count)]
