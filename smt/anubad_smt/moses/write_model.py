"""Writing a decoder as a Moses model: moses.ini, two text tables and ARPA files."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from anubad_corpora.core.files import write_lines
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import MARKERS
from anubad_smt.decode.decoder import Decoder
from anubad_smt.lm.arpa import write_arpa
from anubad_smt.moses.feature_names import MosesFeature, name_features
from anubad_smt.moses.write_tables import write_tables

INI, TABLE, REORDERING = "moses.ini", "phrase-table.gz", "reordering-table.gz"
_HEADER = "# Written by anubad export."
_FACTORS = "input-factor=0 output-factor=0"


def write_moses_model(
    decoder: Decoder, folder: Path, home: Path, escape: Callable[[str], str], threads: int = 1
) -> list[MosesFeature]:
    """Write the model into `folder`, and return the features that Moses lacks.

    The paths in moses.ini lead to `home`, where the caller will move the files.
    """
    functions = name_features(decoder.feature_index)
    features = [feature for feature in functions if _can_replay(decoder, feature)]
    source = list(map(escape, decoder.table.source_words.words))
    target = list(map(escape, decoder.target_words.words))
    write_tables(decoder.table, (source, target), folder / TABLE, folder / REORDERING, threads)
    for feature in features:
        if feature.group == "language_model":
            model, ids = decoder.models[feature.first], decoder.word_maps[feature.first]
            words = _lm_words(target, ids, len(model.best))
            write_arpa(folder / _arpa(feature), model, words, threads)
    write_lines(folder / INI, _ini(decoder, features, home.resolve()))
    return [feature for feature in functions if feature not in features]


def _can_replay(decoder: Decoder, feature: MosesFeature) -> bool:
    """Whether Moses has the feature. It looks up whole words, so it has no class language model."""
    if feature.group == "language_model" and (ids := decoder.word_maps[feature.first]) is not None:
        return bool(np.bincount(ids)[len(MARKERS) :].max(initial=0) <= 1)
    return decoder.feature_index.features[feature.group].moses_name is not None


def _arpa(feature: MosesFeature) -> str:
    return f"{feature.name.lower()}.arpa"


def _lm_words(target: list[str], ids: Array | None, size: int) -> list[str]:
    """A language model's words. One that no target word maps to gets a name that no text has."""
    words = [f"|{word}" for word in range(size)]
    for word, at in zip(target, range(size) if ids is None else ids.tolist(), strict=False):
        words[at] = word
    return words


def _ini(decoder: Decoder, features: list[MosesFeature], folder: Path) -> list[str]:
    # Moses has no quoting. A model in such a folder is run from inside it.
    prefix = "" if re.search(r"[\s#=$]", str(folder)) else f"{folder.as_posix()}/"
    settings = decoder.settings
    details = {
        "translation": f"path={prefix}{TABLE} {_FACTORS} table-limit={settings.table_limit}",
        "reordering": f"path={prefix}{REORDERING} {_FACTORS} type=wbe-msd-bidirectional-fe-allff",
    }
    lines, weights = [], []
    for feature in features:
        kind = decoder.feature_index.features[feature.group].moses_name
        lines.append(f"{kind} name={feature.name}")
        if feature.group == "language_model":
            lines[-1] += f" path={prefix}{_arpa(feature)} factor=0"
        elif feature.group in details:
            lines[-1] += f" num-features={feature.size} {details[feature.group]}"
        values = decoder.weights[feature.columns(decoder.feature_index)].tolist()
        weights.append(f"{feature.name}= {' '.join(map(repr, values))}")
    return [
        *(_HEADER, "", "[input-factors]", "0", "", "[mapping]", "0 T 0", ""),
        *("[distortion-limit]", str(settings.distortion_limit), ""),
        *("[feature]", *lines, "", "[weight]", *weights),
    ]
