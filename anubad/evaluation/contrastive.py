"""Contrastive test sets: does a model prefer the right translation to a minimally wrong one?

A set is a JSON Lines file, perhaps compressed. Each line is one item:

    {"src_context": [...], "src": "...", "correct": 0, "type": "optional",
     "candidates": [{"context": [...], "tgt": "..."}, ...]}

The contexts are the earlier sentences, oldest first; the model reads the last.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from anubad.engines import recipe_for
from anubad.packing.opening import open_model
from anubad_corpora.core.engine import Scorer
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_lines
from anubad_corpora.core.threads import count_threads

_LONGEST = 5000  # bytes; scoring is quadratic in a sentence's length


class ContrastiveItem(NamedTuple):
    """A source sentence in its context, with candidate translations of which one is right."""

    previous_source: str
    source: str
    candidates: list[tuple[str, str]]  # the previous target sentence, and the translation
    correct: int
    kind: str


@dataclass(frozen=True)
class ContrastiveScore:
    """A model's accuracy on a contrastive set, in all and for each type of item."""

    items: int
    accuracy: float  # percent; a tie is wrong
    chance: float
    by_type: dict[str, float]

    def __str__(self) -> str:
        first = f"Accuracy {self.accuracy:.1f}% on {self.items:,} items (chance {self.chance:.1f}%)"
        return "\n".join([first, *(f"  {k}: {v:.1f}%" for k, v in self.by_type.items())])


def score_contrastive(file: Path, model: Path, threads: int | None = None) -> ContrastiveScore:
    """The share of items whose right candidate scores above every other."""
    items, opened = read_items(file), open_model(model)
    engine = recipe_for(opened.engine).load(opened, count_threads(threads))
    if not isinstance(engine, Scorer):
        raise AnubadError(
            f"{model} is {opened.engine}; a contrastive set needs a ctx-nmt or pretrained model"
        )
    source, target = opened.corpus.processors()
    encode_source, encode_target = cache(source.encode), cache(target.encode)
    sources, contexts, targets = [], [], []
    for item in items:
        for previous, candidate in item.candidates:
            sources.append(encode_source(item.source))
            contexts.append((encode_source(item.previous_source), encode_target(previous)))
            targets.append(encode_target(candidate))
    scores = iter(engine.score(sources, contexts, targets))

    results = defaultdict(list)
    for item in items:
        wrong = list(islice(scores, len(item.candidates)))
        right = wrong.pop(item.correct)
        results[item.kind].append(100 if right > max(wrong) else 0)
    return ContrastiveScore(
        len(items),
        fmean(result for kind in results.values() for result in kind),
        fmean(100 / len(item.candidates) for item in items),
        {kind: fmean(results[kind]) for kind in sorted(results) if kind},
    )


def read_items(file: Path) -> list[ContrastiveItem]:
    """The items of a contrastive set. An error names the first bad line."""
    items = []
    for number, line in enumerate(read_lines(file), 1):
        try:
            if line.strip():
                items.append(_item(json.loads(line)))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise AnubadError(f"{file}, line {number}: not a contrastive item: {reason}") from error
    if not items:
        raise AnubadError(f"{file} has no items")
    return items


def _item(fields: dict[str, Any]) -> ContrastiveItem:
    candidates = [(_last(one.get("context")), _text(one["tgt"])) for one in fields["candidates"]]
    if len(candidates) < 2:
        raise ValueError("it needs two candidates or more")
    if not isinstance(correct := fields["correct"], int) or not 0 <= correct < len(candidates):
        raise ValueError("'correct' is not the place of a candidate, counted from 0")
    previous, kind = _last(fields.get("src_context")), str(fields.get("type") or "")
    return ContrastiveItem(previous, _text(fields["src"]), candidates, correct, kind)


def _last(context: Any) -> str:
    return _text(context[-1] if context and isinstance(context, list) else context or "")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    if len(value.encode()) > _LONGEST:
        raise ValueError(f"a sentence is over {_LONGEST:,} bytes")
    return value
