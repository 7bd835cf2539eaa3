"""Writing a decoder as a Moses model: moses.ini, two text tables and ARPA files."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import MARKERS
from anubad_smt.decode.decoder import Decoder
from anubad_smt.kernels.storage import starts_with
from anubad_smt.lm.arpa import write_arpa
from anubad_smt.moses.feature_names import GROUPS, MosesFeature, name_features
from anubad_smt.moses.write_tables import write_tables

INI, TABLE, REORDERING = "moses.ini", "phrase-table.gz", "reordering-table.gz"
_SIGNATURE = "# Written by anubad export."
_FACTORS = "input-factor=0 output-factor=0"


def write_moses_model(
    decoder: Decoder, folder: Path, hide: Callable[[str], str], threads: int = 1
) -> list[MosesFeature]:
    """Write the model with its words escaped by `hide`. Return the features that Moses lacks."""
    features = name_features(decoder.layout)
    lacking = [feature for feature in features if not _can_replay(decoder, feature)]
    features = [feature for feature in features if feature not in lacking]
    models = {_arpa(f): f.first for f in features if f.group == "language_model"}
    names = [TABLE, REORDERING, *models, INI]
    if not starts_with(folder / INI, _SIGNATURE.encode()):
        for path in filter(Path.exists, (folder / name for name in names)):
            raise AnubadError(f"{path} is not from an earlier export; choose another folder")

    words = decoder.table.source_words, decoder.target_words
    source, target = (list(map(hide, side.words)) for side in words)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as name:
        draft = Path(name)
        write_tables(decoder.table, (source, target), draft / TABLE, draft / REORDERING, threads)
        for file, index in models.items():
            model, ids = decoder.models[index], decoder.word_maps[index]
            write_arpa(draft / file, model, _spell_ids(target, ids, len(model.best)), threads)
        write_lines(draft / INI, _ini(decoder, features, folder.resolve()))
        for file in names:
            (draft / file).replace(folder / file)
    return lacking


def _can_replay(decoder: Decoder, feature: MosesFeature) -> bool:
    """Moses looks a word up as it is spelled, so it cannot use a model of word classes."""
    if feature.group == "language_model" and (ids := decoder.word_maps[feature.first]) is not None:
        return bool(np.bincount(ids)[len(MARKERS) :].max(initial=0) <= 1)
    return feature.group in GROUPS.values()


def _arpa(feature: MosesFeature) -> str:
    return f"{feature.name.lower()}.arpa"


def _spell_ids(target: list[str], ids: Array | None, size: int) -> list[str]:
    """A language model's words. One that no target word maps to gets a name that no text has."""
    spelled = [f"|{word}" for word in range(size)]
    for word, at in zip(target, range(size) if ids is None else ids.tolist(), strict=False):
        spelled[at] = word
    return spelled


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
        kind = next(kind for kind, group in GROUPS.items() if group == feature.group)
        lines.append(f"{kind} name={feature.name}")
        if feature.group == "language_model":
            lines[-1] += f" path={prefix}{_arpa(feature)} factor=0"
        elif feature.group in details:
            lines[-1] += f" num-features={feature.size} {details[feature.group]}"
        values = decoder.weights[feature.columns(decoder.layout)].tolist()
        weights.append(f"{feature.name}= {' '.join(map(repr, values))}")
    return [
        *(_SIGNATURE, "", "[input-factors]", "0", "", "[mapping]", "0 T 0", ""),
        *("[distortion-limit]", str(settings.distortion_limit), ""),
        *("[feature]", *lines, "", "[weight]", *weights),
    ]
