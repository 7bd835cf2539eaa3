"""moses.ini: which features a Moses model has, their files and their weights.

Whatever could change a translation is either understood or refused by name, never skipped.
"""

import math
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches
from anubad_smt.decode.coverage import MAX_DISTORTION
from anubad_smt.features.feature import FeatureIndex
from anubad_smt.features.standard import MAX_LANGUAGE_MODELS, index_features
from anubad_smt.moses.feature_names import GROUPS, MosesFeature

MAX_SCORES = 100

_COMMON_KEYS = {"name", "num-features", "tuneable", "verbosity"}
_KEYS = {
    "translation": {"path", "table-limit", "input-factor", "output-factor"},
    "reordering": {"path", "type", "input-factor", "output-factor"},
    "language_model": {"path", "order", "factor", "lazyken", "load"},
}
_BINARY = {"ProbingPT", "PhraseDictionaryCompact", "PhraseDictionaryOnDisk"}
# Sections that may hold only these values, which select plain text and phrase-based search.
_FIXED = {
    "input-factors": ["0"],
    "output-factors": ["0"],
    "inputtype": ["0"],
    "search-algorithm": ["0", "1"],
    "mapping": ["0 T 0", "T 0"],
    "xml-input": ["pass-through"],
}
# These say how hard Moses searches, or what it logs. The model is the same without them.
_IGNORED = {
    *("beam-threshold", "cube-pruning-diversity", "cube-pruning-pop-limit", "stack", "s"),
    *("early-discarding-threshold", "max-partial-trans-opt", "max-trans-opt-per-coverage"),
    *("minlexr-memory", "minphr-memory", "n-best-factor", "n-best-list", "threads", "verbose", "v"),
}
_READ = {"feature", "weight", "distortion-limit"}
# The first of our six reordering features that a direction fills, and how many.
_DIRECTIONS = {"bidirectional": (0, 6), "forward": (3, 3), "backward": (0, 3)}


class MosesConfig(NamedTuple):
    """What a moses.ini says, as far as it decides a translation."""

    features: list[MosesFeature]
    files: dict[str, Path]  # by the name of the feature
    weights: dict[str, list[float]]  # likewise
    distortion_limit: int
    table_limit: int

    def group(self, name: str) -> list[MosesFeature]:
        """The feature functions that fill our feature of this name."""
        return [feature for feature in self.features if feature.group == name]

    @property
    def feature_index(self) -> FeatureIndex:
        """Our features for this model."""
        return index_features(len(self.group("language_model")), self.group("translation")[0].size)


def read_config(path: Path) -> MosesConfig:
    """Read a moses.ini, and find the files that it names."""
    lines = (line for batch in line_batches(path) for line in batch)
    meaningful = [words for line in lines if (words := " ".join(line.partition("#")[0].split()))]
    try:
        return _interpret(_sections(meaningful), path.parent)
    except AnubadError as error:
        raise AnubadError(f"{path}: {error}") from None


def _sections(lines: list[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current = None
    for line in lines:
        if line.startswith("[") and line.endswith("]"):
            current = sections.setdefault(line[1:-1].strip().lower(), [])
        elif current is None:
            raise AnubadError(f"this is not a moses.ini: '{line[:40]}' is in no [section]")
        else:
            current.append(line)
    if "ttable-file" in sections:
        raise AnubadError("[ttable-file] is the old format; run Moses's convert-moses-ini-to-v2")
    return sections


def _interpret(sections: dict[str, list[str]], folder: Path) -> MosesConfig:
    features: list[MosesFeature] = []
    files, table_limit = {}, 0
    unnamed: Counter[str] = Counter()
    for line in sections.get("feature", []):
        kind, given = _parse_feature(line)
        name = given.get("name") or f"{kind}{unnamed[kind]}"
        unnamed[kind] += "name" not in given
        features.append(_place(name, GROUPS[kind], given, features))
        if GROUPS[kind] in _KEYS:
            files[name] = _find(name, given.get("path", ""), folder)
        if GROUPS[kind] == "translation":
            table_limit = _whole("table-limit", given.get("table-limit", "20"), 0, 1 << 30)
    _check_sections(sections)
    for group, what in [("translation", "phrase table"), ("language_model", "language model")]:
        if not any(feature.group == group for feature in features):
            raise AnubadError(f"[feature] lists no {what}")
    limit = " ".join(sections.get("distortion-limit", ["none"]))
    distortion_limit = _whole("[distortion-limit]", limit, 0, MAX_DISTORTION)
    weights = _weights(sections.get("weight", []), features)
    return MosesConfig(features, files, weights, distortion_limit, table_limit)


def _check_sections(sections: dict[str, list[str]]) -> None:
    for name, lines in sections.items():
        if name in _FIXED and lines and " ".join(lines) not in _FIXED[name]:
            raise AnubadError(f"Anubad lacks [{name}] {', '.join(lines)}")
        if name not in _READ | _IGNORED | _FIXED.keys():
            raise AnubadError(f"Anubad lacks [{name}]; remove it to import the rest")


def _parse_feature(line: str) -> tuple[str, dict[str, str]]:
    kind, *settings = line.split(" ")
    if kind in _BINARY:
        raise AnubadError(
            f"Anubad cannot read the binary table of {kind}; "
            "name the text table that it was made from, as PhraseDictionaryMemory"
        )
    if kind not in GROUPS:
        raise AnubadError(f"Anubad lacks the feature {kind}")
    given = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        is_known = key in _COMMON_KEYS | _KEYS.get(GROUPS[kind], set())
        if not is_known or (key.endswith("factor") and value != "0"):
            raise AnubadError(f"Anubad lacks {setting} of {kind}")
        given[key] = value
    return kind, given


def _place(
    name: str, group: str, given: dict[str, str], before: list[MosesFeature]
) -> MosesFeature:
    """Give the feature its columns among ours."""
    first, size = sum(feature.group == group for feature in before), 1
    if first >= (most := MAX_LANGUAGE_MODELS if group == "language_model" else 1):
        raise AnubadError(f"Anubad lacks room for {name}: it has {most} of that kind of feature")
    if any(feature.name == name for feature in before):
        raise AnubadError(f"two features are named {name}")
    if group == "translation":
        size = _whole(f"num-features of {name}", given.get("num-features", "none"), 1, MAX_SCORES)
    elif group == "reordering":
        first, size = _reordering_columns(given.get("type", ""))
    if given.get("num-features", str(size)) != str(size):
        raise AnubadError(f"{name} has {size} scores, not num-features={given['num-features']}")
    return MosesFeature(name, group, first, size)


def _reordering_columns(kind: str) -> tuple[int, int]:
    parts = set(kind.split("-")) - {"wbe", "phrase", "allff", "fe", "unidirectional"}
    direction = next((name for name in _DIRECTIONS if name in parts), "backward")
    if parts - {direction} != {"msd"}:
        raise AnubadError(f"Anubad lacks reordering of type={kind}; it has msd, conditioned on fe")
    return _DIRECTIONS[direction]


def _find(name: str, text: str, folder: Path) -> Path:
    """Like Moses, accept a compressed file under its plain name."""
    path = os.path.expandvars(text)
    for candidate in (base / f"{path}{end}" for base in (folder, Path()) for end in ("", ".gz")):
        if os.path.isfile(candidate):  # noqa: PTH113 (pathlib raises on an overlong name)
            return candidate
    hint = "; set that variable in the environment" if "$" in path else ""
    raise AnubadError(f"cannot find path={path} of {name}{hint}")


def _weights(lines: list[str], features: list[MosesFeature]) -> dict[str, list[float]]:
    weights = {f.name: [1.0] for f in features if f.group == "unknown_word"}  # Moses's default
    for line in lines:
        name, _, numbers = (part.strip() for part in line.partition("="))
        if not any(feature.name == name for feature in features):
            raise AnubadError(f"[weight] names {name}, which is not under [feature]")
        try:
            weights[name] = [float(number) for number in numbers.split()]
        except ValueError:
            weights[name] = [math.nan]
        if not all(abs(weight) < 1e6 for weight in weights[name]):
            raise AnubadError(f"the weights of {name} must be numbers below a million: {numbers}")
    for feature in features:
        if (count := len(weights.get(feature.name, []))) != feature.size:
            raise AnubadError(f"{feature.name} needs {feature.size} under [weight], not {count}")
    return weights


def _whole(name: str, text: str, least: int, most: int) -> int:
    if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise AnubadError(f"{name} must be {least} to {most}, not {text}")
    return int(text)
