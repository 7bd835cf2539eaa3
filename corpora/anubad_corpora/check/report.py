"""The report of `anubad corpus check`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anubad_corpora.check.length_model import LengthModel
from anubad_corpora.check.lexical import LexicalModel
from anubad_corpora.check.survey import Survey, survey
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array
from anubad_corpora.prepare import cleaning
from anubad_corpora.sets.corpus import Sets
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

MISALIGNED = "likely misaligned"
_MISALIGNED_BELOW = -4.0  # a log likelihood ratio below this makes a pair suspect


class Finding(NamedTuple):
    """One thing that may be wrong with one training pair."""

    place: str
    line: int
    reason: str


class CheckReport(NamedTuple):
    """The result of checking a corpus."""

    summary: list[str]
    findings: list[Finding]
    problems: list[str]  # what must be corrected before training


def check_corpus(sets: Sets, pair: Pair, tokenized: bool = False) -> CheckReport:
    """Read a corpus as training would, and report its size and its faults."""
    processors = [TextProcessor(language, tokenized) for language in pair]
    surveys = {name: survey(parts, pair, processors) for name, parts in sets.items()}
    problems = [problem for found in surveys.values() for problem in found.problems]
    train = surveys.pop("train")
    if not len(train.facts):
        if not problems:
            raise AnubadError(f"no pairs in {sets['train'][0].sides[0]}")
        return CheckReport([], [], problems)
    summary = [*_sizes({"train": train} | surveys, pair), ""]
    findings, faults = [], cleaning.FaultCounts()
    for reason, mask in _flags(train, surveys):
        for place, line in train.facts[["place", "line"]][mask].tolist():
            findings.append(Finding(train.places[place], line, reason))
            faults.add(reason, train.places[place], line)
        count = faults.counts[reason]
        row = f"{reason:<32}{count:>10,}{count / len(mask):>8.1%}  {faults.where(reason)}"
        summary.append(row.rstrip())
    return CheckReport(summary, findings, problems)


def _sizes(surveys: dict[str, Survey], pair: Pair) -> Iterator[str]:
    headings = "pairs", *(f"{code} tokens" for code in pair), *(f"{code} types" for code in pair)
    yield f"{'':<32}" + "".join(f"{heading:>12}" for heading in headings)
    for name, found in surveys.items():
        texts = found.bitext.texts
        types = (np.count_nonzero(np.bincount(text.values)) for text in texts)
        sizes = len(found.facts), *(len(text.values) for text in texts), *types
        yield f"{name:<32}" + "".join(f"{size:>12,}" for size in sizes)
        if len(found.places) > 1:
            for place, count in zip(found.places, np.bincount(found.facts["place"]), strict=False):
                yield f"  {place:<30} {count:>11,}"


def _flags(train: Survey, held_out: dict[str, Survey]) -> Iterator[tuple[str, Array]]:
    """Each thing that may be wrong with a training pair, and which pairs it holds for."""
    keys, faults = train.measures["key"], cleaning.find_faults(train.measures)
    has_both_sides = faults != cleaning.EMPTY
    for fault in (cleaning.EMPTY, cleaning.LONG, cleaning.UNEVEN):
        yield cleaning.REASONS[fault], faults == fault
    repeated = has_both_sides.copy()
    repeated[np.unique(keys, axis=0, return_index=True)[1]] = False
    yield "duplicate of an earlier pair", repeated
    yield "the same on both sides", has_both_sides & (keys[:, 0] == keys[:, 1])
    yield "wrong script", train.facts["wrong_script"]
    source, target = train.facts["surface"].T
    rows = np.arange(len(keys))
    evidence = LengthModel(source, target).evidence(source, target)
    evidence += LexicalModel(train.bitext, rows, rows).evidence(rows, rows)
    yield MISALIGNED, has_both_sides & (evidence < _MISALIGNED_BELOW)
    for name, found in held_out.items():
        yield f"also in {name}", cleaning.shares_a_line(train.measures, found.measures)
