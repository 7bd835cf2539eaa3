"""Making a model folder from a Moses model: `anubad import`."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import numpy as np

from anubad.engines.moses import LIMITED_TABLE, STAGE, TABLE
from anubad.model.manifest import Model
from anubad.model.memory_limit import MOSES_IMPORT, check_memory
from anubad.model.pipeline import open_pipeline
from anubad.model.replacing import check_same_kind
from anubad.model.settings import change
from anubad.model.stage import Stage, Summary
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.threads import count_threads
from anubad_corpora.core.vocabulary import MARKERS, UNKNOWN, Vocabulary
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import Pair, parse_pair
from anubad_corpora.text.processor import TextProcessor
from anubad_smt.decode.decoder import Decoder, SearchSettings
from anubad_smt.decode.table_limit import apply_table_limit
from anubad_smt.kernels.parallel import run_all
from anubad_smt.kernels.storage import is_ours, load_arrays
from anubad_smt.lm.arpa import open_language_model
from anubad_smt.lm.automaton import LanguageModel
from anubad_smt.lm.ensemble import add_model
from anubad_smt.moses.feature_names import MosesFeature
from anubad_smt.moses.ini import MosesConfig, read_config
from anubad_smt.moses.read_tables import ReorderingFile, read_table
from anubad_smt.phrases.table import KIND, PhraseTable, load_table, save_table


@dataclass(frozen=True)
class _ImportSettings:
    """What decides the converted files, beside Moses's own."""

    features: list[MosesFeature]
    weights: dict[str, list[float]]
    table_limit: int


def import_moses(
    ini: Path,
    folder: Path,
    pair: str = "src-tgt",
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Convert the model that `ini` describes. `settings` change its search settings."""
    languages, config = parse_pair(pair), read_config(ini)
    search = SearchSettings(
        distortion_limit=config.distortion_limit, table_limit=config.table_limit
    )
    search = change(search, settings or {})
    check_memory(MOSES_IMPORT, [path for path in config.files.values() if not is_ours(path)])
    convert = partial(_convert, config, count_threads(threads))
    chosen = _ImportSettings(config.features, config.weights, search.table_limit)
    with open_pipeline(folder) as pipeline:
        check_same_kind(pipeline, "moses", languages, force)
        stage = pipeline.build(Stage(STAGE, convert, chosen, files=list(config.files.values())))
        pipeline.build(Stage("prepare", _take_tokens, languages))
        model = pipeline.model("moses", languages, asdict(search))
        pipeline.commit(model)
        if force:  # a trained model may have been replaced
            from anubad.training.report import remove_report

            remove_report(folder)
    say(f"Imported {stage.summary['entries']:,} phrase pairs. The model is in {folder}")
    return model


def _take_tokens(pair: Pair, folder: Path) -> Summary:
    Prepared(folder).write_processors(*(TextProcessor(code, tokenized=True) for code in pair))
    return {}


def _convert(config: MosesConfig, threads: int, settings: _ImportSettings, folder: Path) -> Summary:
    paths = [config.files[feature.name] for feature in config.group("language_model")]
    readers: list[Callable[[], Any]] = [partial(open_language_model, path) for path in paths]
    readers.append(partial(_table, config))
    read = run_all(call, readers, threads)
    table: PhraseTable = read.pop()
    table = table._replace(target_words=table.target_words.copy())
    models: tuple[LanguageModel, ...] = tuple(model for model, _ in read)
    maps = _map_words(table.target_words, [words for _, words in read])
    weights = np.zeros(config.feature_index.size)
    for feature in settings.features:
        weights[feature.columns(config.feature_index)] = settings.weights[feature.name]

    for model, ids in zip(models, maps, strict=True):
        add_model(folder, model, Vocabulary(), ids)  # with the map, it needs no words
    save_table(folder / TABLE, *table)
    if settings.table_limit:
        search = SearchSettings(table_limit=settings.table_limit)
        decoder = Decoder(table, table.target_words, models, tuple(maps), weights, search)
        save_table(folder / LIMITED_TABLE, *apply_table_limit(decoder))
    return {
        "entries": len(table.entries),
        "shortlist": settings.table_limit,
        "weights": config.feature_index.named(weights),
        "features": settings.features,
    }


def _table(config: MosesConfig) -> PhraseTable:
    path, scores = (
        config.files[config.group("translation")[0].name],
        config.group("translation")[0].size,
    )
    reordering = None
    for name, _, first, size in config.group("reordering"):
        reordering = ReorderingFile(config.files[name], slice(first, first + size))
    if is_ours(path):
        load_arrays(path, KIND, standalone=True)  # refuses a damaged file
        table = load_table(path)
        if table.entries.dtype["scores"].shape != (scores,):
            raise AnubadError(f"{path} does not have num-features={scores}")
        if reordering and not reordering.path.samefile(path):
            raise AnubadError(f"{path} holds its own reordering table; give its path for both")
        return table
    table, missing = read_table(path, scores, reordering)
    if reordering and missing == len(table.entries):
        raise AnubadError(f"{reordering.path} has no phrase pair of {path}")
    if reordering and missing:
        say(f"{missing:,} phrase pairs are not in {reordering.path}; their reordering scores are 0")
    return table


def _map_words(target: Vocabulary, vocabularies: list[Vocabulary]) -> Array:
    """Each language model's id for each target word.

    The models' words join the target's, as a copied source word may be one of them.
    """
    for words in vocabularies:
        target.add(words.words[len(MARKERS) :])
    maps = np.array([[words.get(w, UNKNOWN) for w in target.words] for words in vocabularies])
    maps[:, : len(MARKERS)] = range(len(MARKERS))
    return maps.astype(np.int32)
