"""The two stages that every engine has: preparing the corpus first, and scoring the model last."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from anubad.engines import recipe_for
from anubad.evaluation.metrics import score_quickly
from anubad.model.manifest import Model
from anubad.model.stage import Stage, Summary
from anubad.translator import Translator
from anubad_corpora import formats
from anubad_corpora.core.files import write_lines
from anubad_corpora.prepare.stage import prepare
from anubad_corpora.sets.corpus import Sets
from anubad_corpora.text.languages import Pair


@dataclass(frozen=True)
class PrepareSettings:
    """What decides the prepared text, beside the contents of the corpus's files."""

    pair: Pair
    tokenized: bool
    sets: dict[str, Any]  # the names of each set's files, and how they are read


@dataclass(frozen=True)
class EvaluateSettings:
    """What decides the scores, beside the model's files."""

    engine_settings: dict[str, Any]
    sets: list[str]


def prepare_stage(sets: Sets, pair: Pair, tokenized: bool) -> Stage[PrepareSettings]:
    """Tokenise, clean and split the corpus."""
    described = {name: [part.describe() for part in found] for name, found in sets.items()}
    files = [path for found in sets.values() for part in found for path in part.files]
    settings = PrepareSettings(pair, tokenized, described)
    return Stage("prepare", partial(_prepare, sets), settings, files=files, code=[formats])


def evaluate_stage(model: Model, threads: int) -> Stage[EvaluateSettings]:
    """Translate and score each test set, with no corrections."""
    tests = [name for name in model.corpus.held_out() if name != "dev"]
    return Stage(
        "evaluate",
        partial(_evaluate, model, threads),
        EvaluateSettings(model.settings, tests),
        needs=list(model.stages.values()),
        code=[recipe_for(model.engine).load],
    )


def _prepare(sets: Sets, settings: PrepareSettings, folder: Path) -> Summary:
    return prepare(sets, settings.pair, settings.tokenized, folder)


def _evaluate(model: Model, threads: int, settings: EvaluateSettings, folder: Path) -> Summary:
    translator = Translator(model, threads, corrections=False)
    scores = {}
    for name in settings.sets:
        test = model.corpus.raw(name)
        output = translator.translate(test.source, test.documents)
        write_lines(folder / f"{name}.output", output)
        scores[name] = score_quickly(test.target, output, translator.target.tokenized)
    return scores
