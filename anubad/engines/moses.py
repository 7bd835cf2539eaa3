"""A model that Moses trained. It has one stage of its own, which converts Moses's files."""

from anubad.engines import Recipe
from anubad.model.manifest import Model
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.decoder import Decoder, SearchSettings
from anubad_smt.engine import PhraseEngine
from anubad_smt.features.standard import index_features
from anubad_smt.lm.ensemble import load_ensemble
from anubad_smt.moses.escapes import unescape
from anubad_smt.moses.feature_names import MosesFeature
from anubad_smt.online.phrase_table import DynamicTable
from anubad_smt.phrases.table import load_table
from anubad_smt.unknown.source import SourcePreprocessor

PRESETS = {"default": SearchSettings()}

STAGE = "import"
TABLE, LIMITED_TABLE = "phrases.bin", "shortlist.bin"  # whole, and with the table limit applied


def load(model: Model, threads: int) -> PhraseEngine:
    """The engine of an imported model. It has no aligner, so it learns no phrases."""
    stage, settings = model.stages[STAGE], SearchSettings(**model.settings)
    is_enough = 0 < settings.table_limit <= stage.summary["shortlist"]
    table = load_table(stage.folder / (LIMITED_TABLE if is_enough else TABLE))
    table = table._replace(source_words=_with_unescaped(table.source_words))
    _, models, maps = load_ensemble(stage.folder, stage.files)
    if any(ids is None for ids in maps):
        raise AnubadError(f"{model.folder} lacks a word map; import it again")
    weights = index_features(len(models), table.score_count).vector(stage.summary["weights"])
    decoder = Decoder(table, table.target_words, models, maps, weights, settings)
    features = [MosesFeature(*feature) for feature in stage.summary["features"]]
    return PhraseEngine(decoder, SourcePreprocessor(), DynamicTable(None), threads, features)


def _with_unescaped(words: Vocabulary) -> Vocabulary:
    """Let `l'` find `l&apos;`, so that the input need not come from Moses's own tokeniser."""
    escaped = [word for word in words.words if "&" in word]
    words = words.copy() if escaped else words
    for word in escaped:
        words.setdefault(unescape(word), words[word])
    return words


RECIPE = Recipe(
    PRESETS, load, search_settings=("beam", "distortion_limit", "table_limit"), is_adaptable=True
)
