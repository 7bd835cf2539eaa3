"""The stages of phrase-based training, in order. List a new feature's stage in `build_stages`.

prepare -> words -> align -+-> phrases --+-> tune
                           +-> order ----+
                           +-> choice ---+
                           +-> guesses --+
                           +-> fidelity -+
           words ------------> lm -------+

Models store these names. A stage's body is handed its own settings and no others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from anubad.checks.stored import polarity_of
from anubad.engines import TrainingJob
from anubad.engines.smt_data import (
    BITEXT_FILE,
    HELD_OUT_FILES,
    LINKS_FILE,
    TrainingData,
    lexicon_pairs,
    monolingual_sentences,
)
from anubad.engines.smt_tuning import tuning_stage
from anubad.model.pipeline import Pipeline
from anubad.model.stage import Stage, Summary, select
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.files import read_lines
from anubad_corpora.core.ragged import concatenate
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import Pair
from anubad_smt.align.aligner import AlignerSettings, save_aligner, train_aligner
from anubad_smt.align.bitext_files import read_two_files
from anubad_smt.engine import ALIGNER_FILE, TABLE_FILE
from anubad_smt.features.word_choice.feature import CHOICE_FILE
from anubad_smt.features.word_choice.model import save_choice_model, train_choice_model
from anubad_smt.features.word_order.feature import ORDER_FILE
from anubad_smt.features.word_order.model import save_order_model, train_order_model
from anubad_smt.fidelity import FIDELITY_FILE, learn_fidelity, save_fidelity
from anubad_smt.kernels.storage import save_arrays, save_bitext
from anubad_smt.lm.arpa import open_language_model
from anubad_smt.lm.ensemble import add_foreign_model, train_ensemble
from anubad_smt.lm.estimate import LanguageModelSettings
from anubad_smt.morphology.segmentation import SEGMENTER_FILE, train_segmenter
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.settings import Settings
from anubad_smt.unknown.training import train_unknown_word_handler
from anubad_smt.warm_up import compiling_the_decoder

_LINES_AT_ONCE = 20_000


def build_stages(pipeline: Pipeline, job: TrainingJob, settings: Settings) -> None:
    """Build each stage from `words` to `tune`, unless it is up to date."""
    data, build = TrainingData(pipeline.stages, job.threads), pipeline.build
    with compiling_the_decoder(job.threads):
        build(_words_stage(data, job, settings))
        build(Stage("align", partial(_align, data), settings.aligner, [data.stages["words"]]))
        build(_phrases_stage(data, settings))
        others: list[Stage[Any]] = []  # which mostly work on one thread each
        if settings.word_order:
            others.append(feature_stage("order", _train_order, data, settings))
        if settings.word_choice:
            others.append(feature_stage("choice", _train_choice, data, settings))
        if settings.word_forms:
            others.append(_unknown_words_stage(data, job, settings))
        if settings.fidelity:
            others.append(_fidelity_stage(data, job.pair))
        pipeline.build_together([*others, _lm_stage(data, job, settings)], job.stages_at_once)
    build(tuning_stage(pipeline.stages, settings, job.threads))


@dataclass(frozen=True)
class _WordsSettings:
    word_forms: bool
    suffixes: bool
    pair: Pair  # with `reading`, how to read the lexicon
    reading: ReadOptions


def _words_stage(data: TrainingData, job: TrainingJob, settings: Settings) -> Stage[_WordsSettings]:
    chosen = _WordsSettings(settings.word_forms, settings.suffixes, job.pair, job.reading)
    needs = [job.prepared.only(*Prepared.TRAINING_FILES)]
    if "back-translate" in data.stages:
        needs.append(data.stages["back-translate"])
    return Stage("words", partial(_words, data, job.lexicon), chosen, needs, job.lexicon)


def _words(
    data: TrainingData, lexicon: Sequence[Path], settings: _WordsSettings, folder: Path
) -> Summary:
    """The text as the tables will hold it: the corpus, the lexicon, the back-translations."""
    bitext = read_two_files(*data.prepared.training_paths(), data.threads)
    entries = lexicon_pairs(data.prepared, lexicon, settings.pair, settings.reading)
    bitext = _extended(bitext, [source for source, _ in entries], [target for _, target in entries])
    summary: Summary = {"lexicon": len(entries)}
    segmenter = None
    if settings.word_forms:  # learned from real text alone
        segmenter = train_segmenter(bitext.source, bitext.source_words, settings.suffixes)
        segmenter.save(folder / SEGMENTER_FILE)
        summary["suffixes"] = " ".join(segmenter.suffixes)
    if synthetic := data.stages.get("back-translate"):
        sources, targets = (read_lines(synthetic.folder / side) for side in ("source", "target"))
        bitext = _extended(bitext, sources, targets)
    if segmenter:
        source, pieces = segmenter.cut(bitext.source, bitext.source_words)
        bitext = bitext._replace(source=source, source_words=pieces)
    save_bitext(folder / BITEXT_FILE, bitext)
    return summary


def _extended(bitext: Bitext, sources: list[str], targets: list[str]) -> Bitext:
    source = concatenate([bitext.source, bitext.source_words.add(sources)])
    target = concatenate([bitext.target, bitext.target_words.add(targets)])
    return bitext._replace(source=source, target=target)


def _align(data: TrainingData, settings: AlignerSettings, folder: Path) -> Summary:
    aligner, links = train_aligner(data.bitext, settings, data.threads, scratch=folder)
    save_aligner(folder / ALIGNER_FILE, aligner)
    save_arrays(folder / LINKS_FILE, "links", links._asdict(), compressed=links._fields)
    return {"links": len(links.values)}


@dataclass(frozen=True)
class _TableSettings:
    phrases: PhraseSettings
    enriched: bool
    relevance: bool


def _phrases_stage(data: TrainingData, settings: Settings) -> Stage[_TableSettings]:
    chosen = select(_TableSettings, settings)
    return Stage("phrases", partial(_phrases, data), chosen, data.aligned_inputs())


def _phrases(data: TrainingData, settings: _TableSettings, folder: Path) -> Summary:
    weights = data.pair_weights(settings.relevance) if settings.enriched else None
    path = folder / TABLE_FILE
    size = build_table(path, data.bitext, data.links, settings.phrases, data.threads, weights)
    return {"entries": size}


@dataclass(frozen=True)
class FeatureSettings:
    """The settings of a feature that learns from weighted, aligned text."""

    relevance: bool


def feature_stage(
    name: str,
    train: Callable[[TrainingData, FeatureSettings, Path], Summary],
    data: TrainingData,
    settings: Settings,
) -> Stage[FeatureSettings]:
    """A stage that trains a feature. features/feature_list.py loads it by the stage's name."""
    chosen = select(FeatureSettings, settings)
    return Stage(name, partial(train, data), chosen, data.aligned_inputs())


def _train_order(data: TrainingData, settings: FeatureSettings, folder: Path) -> Summary:
    weights = data.pair_weights(settings.relevance)[: data.real_pairs]
    model, accuracy = train_order_model(*data.real_text(), weights)
    save_order_model(folder / ORDER_FILE, model)
    return {"word pairs ordered rightly": round(accuracy, 3)}


def _train_choice(data: TrainingData, settings: FeatureSettings, folder: Path) -> Summary:
    model, loss = train_choice_model(data.bitext, data.links, data.pair_weights(settings.relevance))
    save_choice_model(folder / CHOICE_FILE, model)
    return {"loss": round(loss, 3)}


@dataclass(frozen=True)
class _UnknownWordSettings:
    variants: bool
    transliteration: bool


def _unknown_words_stage(
    data: TrainingData, job: TrainingJob, settings: Settings
) -> Stage[_UnknownWordSettings]:
    chosen, needs = select(_UnknownWordSettings, settings), data.aligned_inputs(with_weights=False)
    return Stage("guesses", partial(_unknown_words, data, job.threads_each), chosen, needs)


def _unknown_words(
    data: TrainingData, threads: int, settings: _UnknownWordSettings, folder: Path
) -> Summary:
    bitext, links = data.real_text()
    return train_unknown_word_handler(
        folder, bitext, links, settings.variants, settings.transliteration, threads
    )


def _fidelity_stage(data: TrainingData, pair: Pair) -> Stage[Pair]:
    needs = data.aligned_inputs(with_weights=False)
    if "checks" in data.stages:  # which holds the negators
        needs.append(data.stages["checks"])
    return Stage("fidelity", partial(_fidelity, data), pair, needs)


def _fidelity(data: TrainingData, pair: Pair, folder: Path) -> Summary:
    fidelity = learn_fidelity(data.bitext, data.links, polarity_of(data.stages, pair))
    save_fidelity(folder / FIDELITY_FILE, fidelity)
    _, source, target = fidelity.negation
    return {"negative affixes": " ".join(map("-".join, [*source.affixes, *target.affixes]))}


@dataclass(frozen=True)
class _LmSettings:
    language_model: LanguageModelSettings
    word_classes: int
    share_kept: float
    mono_files: int  # of the stage's files, so many are text, and any other is a language model
    reading: ReadOptions


def _lm_stage(data: TrainingData, job: TrainingJob, settings: Settings) -> Stage[_LmSettings]:
    chosen = _LmSettings(
        settings.language_model,
        settings.word_classes,
        settings.share_kept,
        len(job.mono),
        job.reading,
    )
    needs = [data.stages["words"], job.prepared.only(*HELD_OUT_FILES)]
    files = [*job.mono, job.lm] if job.lm else job.mono
    return Stage(
        "lm", partial(_language_models, data, files, job.threads_each), chosen, needs, files
    )


def _language_models(
    data: TrainingData, files: Sequence[Path], threads: int, settings: _LmSettings, folder: Path
) -> Summary:
    mono, given = files[: settings.mono_files], files[settings.mono_files :]
    foreign = [open_language_model(path, threads) for path in given]
    # The vocabulary extends the phrase table's, so the two share their word ids.
    words = data.bitext.target_words.copy()
    texts = [data.bitext.target.between(0, data.real_pairs)]
    if mono:
        sentences = monolingual_sentences(data.prepared, mono, settings.reading.encoding)
        batches = iter(lambda: list(islice(sentences, _LINES_AT_ONCE)), [])
        texts.append(concatenate(list(map(words.add, batches))))
    train_ensemble(
        folder,
        texts,
        words,
        settings.language_model,
        settings.word_classes,
        threads,
        settings.share_kept,
    )
    for model, model_words in foreign:
        add_foreign_model(folder, words, model, model_words)
    return {"words": [len(text.values) for text in texts], "vocabulary": words.size}
