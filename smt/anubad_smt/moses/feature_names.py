"""Our features under Moses's names, for moses.ini and for n-best lists."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.decode.decoded import Decoded
from anubad_smt.features.feature import FeatureIndex
from anubad_smt.features.standard import LANGUAGE_MODEL, TRANSLATION, UNKNOWN_WORD, index_features
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, numerals, paste
from anubad_smt.moses.escapes import hide_separator

# Each kind of feature function that can be imported, and the name of our feature for it.
GROUPS = {
    feature.moses_name: name
    for name, feature in index_features(1, 1).features.items()
    if feature.moses_name
} | {"SRILM": LANGUAGE_MODEL}


class MosesFeature(NamedTuple):
    """One of Moses's feature functions: a run of columns within one of our features."""

    name: str
    group: str  # the name of our feature
    first: int
    size: int

    def columns(self, index: FeatureIndex) -> slice:
        """Its columns in the feature vector."""
        start = index.columns[self.group].start + self.first
        return slice(start, start + self.size)


def name_features(index: FeatureIndex) -> list[MosesFeature]:
    """All of a model's features, named as Moses's training script would name them."""
    functions = []
    for name, feature in index.features.items():
        size = len(feature.columns)
        if name == LANGUAGE_MODEL:
            functions += [MosesFeature(f"LM{number}", name, number, 1) for number in range(size)]
        elif name == TRANSLATION:
            functions.append(MosesFeature("TranslationModel0", name, 0, size))
        else:
            kind = feature.moses_name or name.title().replace("_", "")
            functions.append(MosesFeature(f"{kind}0", name, 0, size))
    return functions


def print_words(decoded: Decoded) -> Ragged:
    """`Decoded.texts` as bytes, with no Python object for each of an n-best list's words."""
    words, known, new = decoded.words(), decoded.batch.vocabulary.words, decoded.batch.new_words
    is_used = np.zeros(len(known) + len(new), np.bool_)
    is_used[words.values] = True
    used = np.flatnonzero(is_used).tolist()
    texts = [hide_separator(known[w] if w < len(known) else new[w - len(known)]) for w in used]
    places = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    return join_words(Ragged(places[words.values], words.offsets), utf8_rows(texts))


def print_scores(
    values: Array, totals: Array, features: Sequence[MosesFeature], index: FeatureIndex
) -> Ragged:
    """For each row of feature values, the end of an n-best line: ` ||| Name0= v v ||| total`."""
    parts: list[Ragged | bytes] = [b" |||"]
    for feature in features:
        if feature.group != UNKNOWN_WORD.name:  # Moses leaves out what it does not tune
            columns = values[:, feature.columns(index)]
            parts += [f" {feature.name}= ".encode(), numerals(columns)]
    return paste([*parts, b" ||| ", numerals(totals[:, None])])
