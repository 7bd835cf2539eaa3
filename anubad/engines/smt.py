"""The phrase-based recipe.

prepare -> words -> align -+-> phrases -+-> tune
                           +-> order ---+
                           +-> choice --+
                           +-> guesses -+
           words ------------> lm ------+

Given monolingual text, a stage before `words` back-translates it.
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anubad.engines import Recipe, TrainingJob
from anubad.model.manifest import BuiltStage, Model
from anubad.model.memory_limit import PHRASE_BASED
from anubad_smt.decode.decoder import Decoder
from anubad_smt.engine import PhraseEngine
from anubad_smt.features.standard import CHOICE_SCORES, GUESS_SCORES, FeatureIndex
from anubad_smt.features.word_choice.model import load_choice_model
from anubad_smt.features.word_order.model import load_order_model
from anubad_smt.lm.ensemble import load_ensemble
from anubad_smt.lm.kenlm_binary import KenlmScorer
from anubad_smt.morphology.segmentation import load_segmenter
from anubad_smt.online.phrase_table import DynamicTable
from anubad_smt.phrases.table import load_table
from anubad_smt.settings import LIMITS, PRESETS, Settings
from anubad_smt.unknown.options import load_unknown_word_handler
from anubad_smt.unknown.source import SourcePreprocessor

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_smt.reranking import Reranker, RerankingEngine

FORMS, BITEXT, ALIGNER, LINKS = "forms.bin", "bitext.bin", "aligner.bin", "links.bin"
TABLE, ORDER, CHOICE = "phrases.bin", "order.bin", "choice.bin"
KENLM = "kenlm.bin"


def train(pipeline: "Pipeline", job: TrainingJob, settings: Settings) -> None:
    from anubad.engines.smt_stages import Stages  # translating never loads the trainers

    def chosen(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names}

    if job.rescore:
        KenlmScorer(job.rescore)  # a file that KenLM refuses is reported before any work is done
    stages, prepared, run = Stages(job, settings, pipeline.stages), job.prepared, pipeline.run
    text = prepared.only("train.source", "train.target", "text.*.json")
    dev, reading = prepared.only("dev.*", "train.origin"), {"reading": job.reading}

    held_out = prepared.only("dev.target", "test*.target", "text.target.json")
    made = []
    if job.mono and settings.back_translation:
        inputs = [text, dev, held_out]
        made = [run("back-translate", stages.back, asdict(settings) | reading, inputs, job.mono)]
    forms = chosen("word_forms", "suffixes") | reading
    words = run("words", stages.words, forms, [text, *made], job.lexicon)
    links = run("align", stages.align, asdict(settings.aligner), [words]).only(LINKS)
    scoring = asdict(settings.phrases) | chosen("enriched", "relevance")
    run("phrases", stages.phrases, scoring, [words, links, dev])
    if settings.word_order:
        run("order", stages.order, chosen("relevance"), [words, links, dev])
    if settings.word_choice:
        run("choice", stages.choice, chosen("relevance"), [words, links, dev])
    if settings.word_forms:
        run("guesses", stages.guesses, chosen("variants", "transliteration"), [words, links])
    fluency = chosen("lm", "lm_order", "word_classes") | reading | {"mono": len(job.mono)}
    fluency |= {"estimation": asdict(settings.language_model)}
    run("lm", stages.lm, fluency, [words, held_out], [*job.mono, *filter(None, [job.lm])])
    used = [stage for name, stage in pipeline.stages.items() if name != "prepare"]
    run("tune", stages.tune, asdict(settings), [*used, dev])
    if job.rescore:
        everything = list(pipeline.stages.values())
        run("rescore", stages.kenlm, asdict(settings), everything, [job.rescore])


def load(model: Model, threads: int) -> "PhraseEngine | RerankingEngine":
    stages, settings = model.stages, Settings(**model.settings)
    if "rescore" in stages:
        return with_judge(stages, settings, threads, kenlm_judge(stages["rescore"].folder / KENLM))
    return assemble(stages, settings, threads)


def with_judge(
    stages: Mapping[str, BuiltStage], settings: Settings, threads: int, judge: "Reranker"
) -> "RerankingEngine":
    from anubad_smt.reranking import RerankingEngine  # which brings the tuner with it

    tuned = [stages["rescore"].summary["weights"]] if "rescore" in stages else []
    return RerankingEngine(assemble(stages, settings, threads), judge, *tuned)


def kenlm_judge(path: Path) -> "Reranker":
    scorer = KenlmScorer(path)
    return lambda sources, contexts, translations: list(map(scorer.score_words, translations))


def assemble(stages: Mapping[str, BuiltStage], settings: Settings, threads: int) -> PhraseEngine:
    """The engine that these stages make up. Before tuning, it has the initial weights."""
    table = load_table(stages["phrases"].folder / TABLE)
    ensemble = load_ensemble(stages["lm"].folder, stages["lm"].files)
    guesser = None
    if "guesses" in stages:
        forms = load_segmenter(stages["words"].folder / FORMS)
        guesser = load_unknown_word_handler(stages["guesses"].folder, forms, table, ensemble.words)
    order = load_order_model(stages["order"].folder / ORDER) if "order" in stages else None
    choice = load_choice_model(stages["choice"].folder / CHOICE) if "choice" in stages else None
    optional = len(GUESS_SCORES) * bool(guesser), len(CHOICE_SCORES) * bool(choice), bool(order)
    layout = FeatureIndex(len(ensemble.models), table.score_count, *optional)
    tuned = stages["tune"].summary if "tune" in stages else {}
    weights = layout.vector(tuned.get("weights") or settings.initial_weights(layout))
    search = settings.search(tuned.get("distortion_limit", LIMITS[0]))
    decoder = Decoder(table, *ensemble, weights, search, order, choice)
    return PhraseEngine(
        decoder,
        SourcePreprocessor(guesser),
        DynamicTable(stages["align"].folder / ALIGNER),
        threads,
    )


RECIPE = Recipe(
    PRESETS,
    load,
    train,
    memory=PHRASE_BASED,
    search_settings=("beam", "distortion_limit", "table_limit"),
    is_adaptable=True,
)
