"""Our features under Moses's names, for moses.ini and for n-best lists."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.decode.decoder import Decoded
from anubad_smt.features.standard import FeatureIndex
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, numerals, paste
from anubad_smt.moses.escapes import hide_separator

# Each kind of Moses feature that we have, and its group in `Layout.columns`.
GROUPS = {
    "UnknownWordPenalty": "unknown_word",
    "WordPenalty": "word_penalty",
    "PhrasePenalty": "phrase_penalty",
    "Distortion": "distortion",
    "LexicalReordering": "reordering",
    "KENLM": "language_model",
    "SRILM": "language_model",
    "PhraseDictionaryMemory": "translation",
}
_CUSTOMARY = {"reordering": "LexicalReordering", "translation": "TranslationModel"}


class MosesFeature(NamedTuple):
    """One of Moses's feature functions: a run of columns within one of our groups."""

    name: str
    group: str
    first: int
    size: int

    def columns(self, layout: FeatureIndex) -> slice:
        start = layout.columns[self.group].start + self.first
        return slice(start, start + self.size)


def name_features(layout: FeatureIndex) -> list[MosesFeature]:
    """All of a layout's features, named as Moses's training script would name them."""
    kinds = {group: kind for kind, group in GROUPS.items()} | _CUSTOMARY
    features = []
    for group, columns in layout.columns.items():
        size = columns.stop - columns.start
        if group == "language_model":
            features += [MosesFeature(f"LM{index}", group, index, 1) for index in range(size)]
        elif size:
            kind = kinds.get(group) or group.title().replace("_", "")
            features.append(MosesFeature(f"{kind}0", group, 0, size))
    return features


def print_words(decoded: Decoded) -> Ragged:
    """`Decoded.texts` as bytes, with no Python object for each of an n-best list's words."""
    words, known, new = decoded.words(), decoded.vocabulary.words, decoded.candidates.new_words
    is_used = np.zeros(len(known) + len(new), np.bool_)
    is_used[words.values] = True
    used = np.flatnonzero(is_used).tolist()
    spelled = [hide_separator(known[w] if w < len(known) else new[w - len(known)]) for w in used]
    places = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    return join_words(Ragged(places[words.values], words.offsets), utf8_rows(spelled))


def print_scores(
    values: Array, totals: Array, features: Sequence[MosesFeature], layout: FeatureIndex
) -> Ragged:
    """For each row of feature values, the end of an n-best line: ` ||| Name0= v v ||| total`."""
    parts: list[Ragged | bytes] = [b" |||"]
    for feature in features:
        if feature.group != "unknown_word":  # Moses leaves out what it does not tune
            columns = values[:, feature.columns(layout)]
            parts += [f" {feature.name}= ".encode(), numerals(columns)]
    return paste([*parts, b" ||| ", numerals(totals[:, None])])
