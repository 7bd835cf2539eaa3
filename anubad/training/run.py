"""Training, for any engine: prepare the corpus, follow the recipe, score the result."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from anubad.engines import TrainingJob, recipe_for
from anubad.inspection.scores import summarise_scores
from anubad.model.manifest import Model
from anubad.model.memory_limit import check_memory
from anubad.model.pipeline import open_pipeline
from anubad.model.replacing import check_same_corpus, check_same_kind, note_corpus
from anubad.model.settings import choose
from anubad.packing.opening import open_model
from anubad.training.report import REPORT, write_report
from anubad.training.stages import (
    checks_stage,
    confidence_stage,
    evaluate_stage,
    guides_stage,
    memory_stage,
    prepare_stage,
)
from anubad.translation.corrections import FILE_NAME, Corrections
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.sets.corpus import Location, default_corpus, find_sets, list_paths
from anubad_corpora.text.languages import parse_pair


def train(
    engine: str = "smt",
    pair: str = "en-as",
    *,
    corpus: Location | Sequence[Location] | None = None,
    encoding: str | None = None,
    columns: tuple[str, str] | None = None,
    model: Location | None = None,
    mono: Location | Sequence[Location] = (),
    lexicon: Location | Sequence[Location] | None = None,
    lm: Location | None = None,
    rescore: Location | None = None,
    tokenized: bool = False,
    threads: int | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    start_from: Location | None = None,
    force: bool = False,
) -> Model:
    """Train a model in `model` (by default `models/<pair>/<engine>`) and return it.

    The arguments are those of `anubad train`. Stages that are up to date are not run again.
    """
    started = time.monotonic()
    languages, recipe, threads = parse_pair(pair), recipe_for(engine), count_threads(threads)
    if recipe.train is None:
        raise AnubadError(
            f"a {engine.capitalize()} model is imported, not trained: see anubad import"
        )
    chosen = choose(recipe.presets, preset, settings or {})
    if recipe.start:
        recipe.start(chosen, threads)
    mono_files, word_list = list_paths(mono), list_paths(lexicon)
    lm_file, reranker = (Path(path) if path else None for path in (lm, rescore))
    _check_resources([*word_list, *mono_files, lm_file, reranker])
    foreign = str(start_from) if start_from and recipe.starts_from_foreign else None
    base = open_model(start_from) if start_from and not foreign else None
    named = list_paths(corpus)
    paths = named or [default_corpus(languages)]
    sets = find_sets(paths, languages, encoding, columns)
    check_memory(recipe.memory, [path for part in sets["train"] for path in part.sides], mono_files)

    with open_pipeline(Path(model or Path("models", str(languages), engine))) as pipeline:
        check_same_kind(pipeline, engine, languages, force)
        if not (named or force):
            check_same_corpus(pipeline, paths[0], sets, languages)
        corrections = list(Corrections(pipeline.folder / FILE_NAME, *languages).in_force().values())
        if corrections:
            pipeline.hide_like(pipeline.folder / FILE_NAME)
        prepared = pipeline.build(prepare_stage(sets, languages, tokenized, corrections))
        job = TrainingJob(
            pair=languages,
            prepared=prepared,
            threads=threads,
            started=started,
            mono=mono_files,
            minutes=minutes,
            start_from=base,
            foreign_base=foreign,
            lexicon=word_list,
            lm=lm_file,
            rescore=reranker,
            reading=ReadOptions(encoding, columns),
        )
        pipeline.build_together([checks_stage(job), memory_stage(job)], job.stages_at_once)
        recipe.train(pipeline, job, chosen)
        for stage in guides_stage, confidence_stage, evaluate_stage:
            pipeline.build(stage(pipeline.model(engine, languages, asdict(chosen)), threads))
        trained = pipeline.model(engine, languages, asdict(chosen))
        pipeline.commit(trained)
        note_corpus(pipeline, paths)
        report = write_report(trained)
    say(_summary(trained, pipeline.reused, time.monotonic() - started))
    say(f"Its report is {report}" if report else f"It has no report: the {REPORT} there is yours")
    return trained


def _check_resources(paths: list[Path | None]) -> None:
    for path in filter(None, paths):
        if not path.is_file():
            raise AnubadError(f"cannot read {path}: no such file")


def _summary(model: Model, reused: set[str], seconds: float) -> str:
    lines = [""]
    for name, stage in model.stages.items():
        took = "up to date" if name in reused else f"{stage.seconds:.1f} s"
        lines.append(f"  {name:<16}{took:>12}")
    lines += [f"  {'total':<16}{seconds:>10.1f} s", ""]
    lines.append(summarise_scores(model))
    return "\n".join([*lines, f"The model is in {model.folder}"])
