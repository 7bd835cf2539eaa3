"""The stages that every engine has, around those of its own recipe.

prepare -> checks -> memory -> (the engine's stages) -> guides -> confidence -> evaluate
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics import CHRF

from anubad.checks import confidence, stored
from anubad.checks.findings import Translated
from anubad.engines import TrainingJob, recipe_for
from anubad.evaluation.metrics import score_quickly
from anubad.memory import stored as memory
from anubad.model.manifest import Model
from anubad.model.stage import Stage, Summary
from anubad.training.guides import choose_least_similarity
from anubad.translation.recall import CAUTIOUS, GUIDES_STAGE
from anubad.translator import Translator
from anubad_corpora import formats
from anubad_corpora.core.files import write_lines
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.prepare.stage import prepare
from anubad_corpora.sets.corpus import Sets
from anubad_corpora.sets.word_lists import read_word_lists
from anubad_corpora.text.languages import Pair

_CALIBRATED_LINES = 2000
_PRETRAINED_LINES = 300  # a large network translates far more slowly


@dataclass(frozen=True)
class PrepareSettings:
    """What decides the prepared text, beside the contents of the corpus's files."""

    pair: Pair
    tokenized: bool
    sets: dict[str, Any]  # the names of each set's files, and how they are read
    corrections: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class ChecksSettings:
    """What decides the negators and the lexicon, beside the text."""

    pair: Pair
    reading: ReadOptions  # of the word list


@dataclass(frozen=True)
class EvaluateSettings:
    """What decides the scores, beside the model's files."""

    engine_settings: dict[str, Any]
    sets: list[str]


def prepare_stage(
    sets: Sets, pair: Pair, tokenized: bool, corrections: Sequence[tuple[str, str]] = ()
) -> Stage[PrepareSettings]:
    """Tokenise, clean and split the corpus, and add the corrections to its training text."""
    described = {name: [part.describe() for part in found] for name, found in sets.items()}
    files = [path for found in sets.values() for part in found for path in part.files]
    settings = PrepareSettings(pair, tokenized, described, corrections)
    return Stage("prepare", partial(_prepare, sets), settings, files=files, code=[formats])


def checks_stage(job: TrainingJob) -> Stage[ChecksSettings]:
    """Learn the negators and the lexicon against which translations are checked."""
    return Stage(
        stored.STAGE,
        partial(_learn_checks, Prepared(job.prepared.folder), job.lexicon, job.threads_each),
        ChecksSettings(job.pair, job.reading),
        needs=[job.prepared.only(*Prepared.TRAINING_FILES)],
        files=job.lexicon,
    )


def memory_stage(job: TrainingJob) -> Stage[str]:
    """Index the corpus's pairs as a translation memory."""
    build = partial(_index_memory, Prepared(job.prepared.folder))
    return Stage(memory.STAGE, build, job.pair.source, [job.prepared.only(Prepared.PAIRS_FILE)])


def guides_stage(model: Model, threads: int) -> Stage[EvaluateSettings]:
    """Translate dev, and choose how close a match must be to guide the engine."""
    return _dev_stage(GUIDES_STAGE, _choose_guides, model, threads)


def confidence_stage(model: Model, threads: int) -> Stage[EvaluateSettings]:
    """Translate dev, and fit the confidence to each line's chrF++."""
    return _dev_stage(confidence.STAGE, _calibrate, model, threads)


def _dev_stage(
    name: str,
    build: Callable[[Model, int, EvaluateSettings, Path], Summary],
    model: Model,
    threads: int,
) -> Stage[EvaluateSettings]:
    dev = [one for one in model.corpus.held_out() if one == "dev"]
    stage = _translating_stage(name, build, model, threads, dev)
    text = model.stages["prepare"].only(*Prepared.TRAINING_FILES, "raw.dev.*")
    return replace(stage, needs=list((model.stages | {"prepare": text}).values()))


def evaluate_stage(model: Model, threads: int) -> Stage[EvaluateSettings]:
    """Translate and score each test set, with no corrections and without itself in the memory."""
    tests = [name for name in model.corpus.held_out() if name != "dev"]
    return _translating_stage("evaluate", _evaluate, model, threads, tests)


def _translating_stage(
    name: str,
    build: Callable[[Model, int, EvaluateSettings, Path], Summary],
    model: Model,
    threads: int,
    sets: list[str],
) -> Stage[EvaluateSettings]:
    return Stage(
        name,
        partial(build, model, threads),
        EvaluateSettings(model.settings, sets),
        needs=list(model.stages.values()),
        code=[recipe_for(model.engine).load],
    )


def _prepare(sets: Sets, settings: PrepareSettings, folder: Path) -> Summary:
    return prepare(sets, settings.pair, settings.tokenized, folder, settings.corrections)


def _learn_checks(
    prepared: Prepared,
    word_list: Sequence[Path],
    threads: int,
    settings: ChecksSettings,
    folder: Path,
) -> Summary:
    source, target = prepared.processors()
    entries = read_word_lists(word_list, settings.pair, settings.reading) if word_list else ()
    extra = [(source.encode(entry.source), target.encode(entry.target)) for entry in entries]
    files = [path for path in prepared.training_paths() if path.exists()]
    statistics = stored.learn_statistics(files, settings.pair, extra, threads)
    (folder / stored.FILE).write_bytes(statistics.to_bytes())
    return {"translations": len(statistics.tables[0].translations)}


def _index_memory(prepared: Prepared, language: str, folder: Path) -> Summary:
    return {"pairs": memory.write_index(prepared, language, folder)}


def _choose_guides(model: Model, threads: int, settings: EvaluateSettings, folder: Path) -> Summary:
    is_measured = settings.sets and not recipe_for(model.engine).is_pretrained  # it takes no guide
    chosen = choose_least_similarity(model, threads) if is_measured else {"least": CAUTIOUS}
    write_lines(folder / "least.txt", [str(chosen["least"])])  # later stages depend on files alone
    return chosen


def _calibrate(model: Model, threads: int, settings: EvaluateSettings, folder: Path) -> Summary:
    step = Translator(model, threads, corrections=False, memory="training").steps[0]
    most = _PRETRAINED_LINES if recipe_for(model.engine).is_pretrained else _CALIBRATED_LINES
    metric, sentences, scores = CHRF(word_order=2), [], []
    for name in settings.sets:
        dev = model.corpus.raw(name)
        rows = range(0, len(dev.source), 1 + (len(dev.source) - 1) // most or 1)
        lines = [(dev.source[row], dev.documents[row]) for row in rows]
        for row, (text, parts) in zip(rows, step.translate_with_tokens(lines), strict=True):
            if parts and dev.target[row].strip():
                source = " ".join(part.source for part in parts)
                sentences.append(Translated(source, " ".join(part.output for part in parts)))
                scores.append(metric.sentence_score(text, [dev.target[row]]).score / 100)
    calibration = step.checker.calibration
    if sentences:
        calibration = calibration.fitted(step.checker.evidence(sentences), np.array(scores))
    calibration.save(folder / confidence.FILE)
    return {"lines": len(sentences)}


def _evaluate(model: Model, threads: int, settings: EvaluateSettings, folder: Path) -> Summary:
    translator = Translator(model, threads, corrections=False, memory="training")
    scores = {}
    for name in settings.sets:
        test = model.corpus.raw(name)
        output = translator.translate(test.source, test.documents)
        write_lines(folder / f"{name}.output", output)
        scores[name] = score_quickly(test.target, output, translator.target.tokenized)
    return scores
