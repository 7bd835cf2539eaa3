"""Training, for either engine: prepare the corpus, follow the recipe, score the result."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from anubad.engines import TrainingJob, ctx_nmt, recipe_to_train
from anubad.evaluation.metrics import score_quickly
from anubad.model.manifest import BuiltStage, Model
from anubad.model.memory_limit import check_memory
from anubad.model.pipeline import Pipeline, open_pipeline
from anubad.model.replacing import check_same_corpus, check_same_kind, note_corpus
from anubad.model.settings import choose
from anubad.training.report import REPORT, write_report
from anubad.translator import Translator
from anubad_corpora import formats
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.prepare.stage import prepare
from anubad_corpora.sets.corpus import Location, Sets, default_corpus, find_sets, list_paths
from anubad_corpora.text.languages import Pair, parse_pair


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
    languages, recipe, threads = parse_pair(pair), recipe_to_train(engine), count_threads(threads)
    chosen = choose(recipe.PRESETS, preset, settings or {})
    if engine in ("ctx-nmt", "hybrid"):
        ctx_nmt.start_torch(threads)  # a missing extra is reported before any work is done
    if engine == "ctx-nmt" and os.environ.get("RANK", "0") != "0":
        # Under torchrun, only the first process touches files or has a model to return.
        ctx_nmt.assist(chosen, threads)
        raise SystemExit
    mono_files, word_list = list_paths(mono), list_paths(lexicon)
    if len(word_list) > 2:
        raise AnubadError("--lexicon takes one file of pairs, or a source and a target file")
    lm_file, rescorer = (Path(path) if path else None for path in (lm, rescore))
    for path in [*mono_files, *word_list, lm_file, rescorer]:
        if path and not path.is_file():
            raise AnubadError(f"cannot read {path}: no such file")
    base = Model.open(start_from) if start_from else None
    named = list_paths(corpus)
    paths = named or [default_corpus(languages)]
    sets = find_sets(paths, languages, encoding, columns)
    check_memory(engine, [path for part in sets["train"] for path in part.sides], mono_files)

    with open_pipeline(Path(model or Path("models", str(languages), engine))) as pipeline:
        check_same_kind(pipeline, engine, languages, force)
        if not (named or force):
            check_same_corpus(pipeline, paths[0], sets, languages)
        prepared = prepare_stage(pipeline, sets, languages, tokenized)
        job = TrainingJob(
            languages,
            prepared,
            threads,
            started,
            mono_files,
            minutes,
            base,
            word_list,
            lm_file,
            rescorer,
            ReadOptions(encoding, columns),
        )
        recipe.train(pipeline, job, chosen)
        unscored = pipeline.model(engine, languages, asdict(chosen))
        score = partial(_score_tests, unscored, threads)
        scoring = unscored.settings | {"sets": Prepared(prepared.folder, prepared.files).held_out()}
        pipeline.run("evaluate", score, scoring, list(unscored.stages.values()), code=[recipe.load])
        trained = pipeline.model(engine, languages, unscored.settings)
        pipeline.commit(trained)
        note_corpus(pipeline, paths)
        report = write_report(trained)
    say(_summary(trained, pipeline.reused, time.monotonic() - started))
    say(f"Its report is {report}" if report else f"It has no report: the {REPORT} there is yours")
    return trained


def prepare_stage(pipeline: Pipeline, sets: Sets, pair: Pair, tokenized: bool) -> BuiltStage:
    parts = {name: [part.describe() for part in found] for name, found in sets.items()}
    settings = {"pair": pair, "tokenized": tokenized, "sets": parts}
    files = [path for found in sets.values() for part in found for path in part.files]
    build = partial(prepare, sets, pair, tokenized)
    return pipeline.run("prepare", build, settings, files=files, code=[formats])


def _score_tests(model: Model, threads: int, folder: Path) -> dict[str, Any]:
    prepared = Prepared(model.stages["prepare"].folder, model.stages["prepare"].files)
    translator = Translator(model, threads, corrections=False)
    scores = {}
    for name in prepared.held_out():
        if name != "dev":
            test = prepared.raw(name)
            output = translator.translate(test.source, test.documents)
            write_lines(folder / f"{name}.output", output)
            scores[name] = score_quickly(test.target, output, translator.target.tokenized)
    return scores


def _summary(model: Model, reused: set[str], seconds: float) -> str:
    lines = [""]
    for name, stage in model.stages.items():
        took = "up to date" if name in reused else f"{stage.seconds:.1f} s"
        lines.append(f"  {name:<16}{took:>12}")
    lines += [f"  {'total':<16}{seconds:>10.1f} s", ""]
    for name, scores in model.stages["evaluate"].summary.items():
        lines.append(f"  {name:<16}chrF++ {scores['chrf']:.2f}   BLEU {scores['bleu']:.2f}")
    return "\n".join([*lines, f"The model is in {model.folder}"])
