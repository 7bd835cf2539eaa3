"""Checking that unpacked files agree with each other: one's word ids index another's arrays."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from anubad_smt.features.word_choice.feature import CHOICE_FILE
from anubad_smt.features.word_choice.model import load_choice_model
from anubad_smt.fidelity import FIDELITY_FILE, load_fidelity
from anubad_smt.lm.ensemble import Ensemble, load_ensemble
from anubad_smt.packing.checks import require
from anubad_smt.phrases.table import ALL_SCORES, STANDARD_SCORES, load_table
from anubad_smt.transliteration.transliterator import TABLE as LETTERS_FILE

_DISAGREE = "its files have different vocabularies"


def check_trained(table_path: Path, folders: Mapping[str, Path]) -> None:
    """Raise ValueError unless `load_engine` may load the stages in these folders."""
    table = load_table(table_path)
    require(table.score_count in (STANDARD_SCORES, ALL_SCORES), "its table has other scores")
    sizes = table.source_words.size, table.target_words.size
    _check_shared_ids(folders["lm"], sizes[1])
    if choice := folders.get("choice"):
        require(len(load_choice_model(choice / CHOICE_FILE).vectors) == sizes[1], _DISAGREE)
    if fidelity := folders.get("fidelity"):
        lexicon = load_fidelity(fidelity / FIDELITY_FILE).lexicon
        require((len(lexicon.source_stems), len(lexicon.target_stems)) == sizes, _DISAGREE)
    if (guesses := folders.get("guesses")) and (guesses / LETTERS_FILE).exists():
        letters = load_table(guesses / LETTERS_FILE).target_words.size
        _check_shared_ids(guesses, letters)


def check_imported(folder: Path, tables: Iterable[str]) -> None:
    """The same for an imported model, whose language models all have word maps."""
    ensemble = _load_ensemble(folder)
    for name in tables:
        _check_ensemble(ensemble, load_table(folder / name).target_words.size)


def _load_ensemble(folder: Path) -> Ensemble:
    return load_ensemble(folder, [path.name for path in folder.iterdir()])


def _check_shared_ids(folder: Path, table_words: int) -> None:
    """The first language model's vocabulary extends the table's."""
    ensemble = _load_ensemble(folder)
    require(table_words <= ensemble.words.size, _DISAGREE)
    _check_ensemble(ensemble, ensemble.words.size)


def _check_ensemble(ensemble: Ensemble, words: int) -> None:
    """Each model knows an id for each of so many target words."""
    for model, ids in zip(ensemble.models, ensemble.word_maps, strict=True):
        known = len(model.best)
        is_known = words == known if ids is None else len(ids) == words and ids.max() < known
        require(is_known, _DISAGREE)
