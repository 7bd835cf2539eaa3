"""The phrase-based recipe. smt_stages.py lists its stages, and `anubad_smt` loads their files.

Given monolingual text, a first stage back-translates it. Given a KenLM model, a last stage tunes
the weights with which it reranks.
"""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.checks.stored import polarity_of
from anubad.engines import Recipe, TrainingJob
from anubad.model.manifest import MALFORMED, Model
from anubad.model.memory_limit import PHRASE_BASED
from anubad_corpora.core.errors import AnubadError
from anubad_smt.engine import PhraseEngine, load_engine
from anubad_smt.fidelity import Fidelity, learn_fidelity, load_fidelity, save_fidelity
from anubad_smt.lm.kenlm_binary import KenlmScorer
from anubad_smt.settings import NOISY_CHANNEL, PRESETS, Settings

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_smt.reranking import Reranker, RerankingEngine

_KENLM_FILE = "kenlm.bin"
_FIDELITY_CACHE, _LINKS_WORTH_KEEPING = ".fidelity", 50_000


def train(pipeline: "Pipeline", job: TrainingJob, settings: Settings) -> None:
    """Build the stages that are not up to date."""
    # Imported here, so that translating never loads the trainers.
    from anubad.engines.back_translation import back_translation_stage
    from anubad.engines.smt_stages import build_stages
    from anubad.engines.smt_tuning import reranking_stage

    for path in pipeline.folder.glob(_FIDELITY_CACHE + ".*"):  # the new model has the stage
        path.unlink()
    if job.rescore:
        KenlmScorer(job.rescore)  # a file that KenLM refuses is reported before any work is done
    if job.mono and settings.back_translation:
        pipeline.build(back_translation_stage(job, settings))
    build_stages(pipeline, job, settings)
    if job.rescore:
        reranker = partial(_copy_kenlm, job.rescore)
        pipeline.build(
            reranking_stage(pipeline.stages, settings, job.threads, reranker, [job.rescore])
        )


def load(model: Model, threads: int) -> "PhraseEngine | RerankingEngine":
    """The engine of a trained model."""
    if stage := model.stages.get("rescore"):
        return load_with_reranker(model, threads, _kenlm_reranker(stage.folder / _KENLM_FILE))
    return _load_phrase_engine(model, threads)


def load_with_reranker(model: Model, threads: int, reranker: "Reranker") -> "RerankingEngine":
    """The engine of a model whose stage "rescore" was tuned for this reranker."""
    from anubad_smt.reranking import RerankingEngine  # which brings the tuner with it

    engine = _load_phrase_engine(model, threads)
    return RerankingEngine(engine, reranker, model.stages["rescore"].summary["weights"])


def _load_phrase_engine(model: Model, threads: int) -> PhraseEngine:
    return load_engine(model.stages, Settings(**model.settings), threads, missing_fidelity(model))


def missing_fidelity(model: Model) -> Fidelity | None:
    """Learn what a model of format 2 lacks. A hidden file keeps it, if that saves any time."""
    is_older = "fidelity" not in model.settings and "fidelity" not in model.stages
    if not is_older or Settings(**model.settings).weights == NOISY_CHANNEL:
        return None
    aligned = model.stages["align"]
    cache = model.folder / (_FIDELITY_CACHE + aligned.folder.suffix)
    with suppress(OSError, AnubadError, *MALFORMED):
        return load_fidelity(cache, standalone=True)
    from anubad.engines.smt_data import TrainingData

    data = TrainingData(model.stages, threads=1)
    fidelity = learn_fidelity(data.bitext, data.links, polarity_of(model.stages, model.pair))
    if len(data.links.values) > _LINKS_WORTH_KEEPING:
        with suppress(OSError, AnubadError):  # a read-only model learns it each time
            save_fidelity(cache, fidelity)
    return fidelity


def _copy_kenlm(path: Path, folder: Path) -> "Reranker":
    """The model folder gets its own copy, so that it can be moved."""
    return _kenlm_reranker(shutil.copyfile(path, folder / _KENLM_FILE))


def _kenlm_reranker(path: Path) -> "Reranker":
    scorer = KenlmScorer(path)
    return lambda sources, contexts, translations: list(map(scorer.score_words, translations))


RECIPE = Recipe(
    PRESETS,
    load,
    train,
    memory=PHRASE_BASED,
    search_settings=("beam", "distortion_limit", "table_limit"),
    is_adaptable=True,
)
