"""Refusing a run that would, by a slip, replace a folder's model with a different one.

A corpus that the user names is no slip. One that we fell back on must be the model's own: in the
same place or, since corpora move and not every model has a note of the place, with the same text.
"""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from anubad.model.manifest import MALFORMED, MANIFEST, BuiltStage
from anubad.model.ownership import read_stage, stage_folders
from anubad.model.pipeline import Pipeline
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import STARTER, Sets, find_sets, starter_corpus
from anubad_corpora.text.languages import Pair

EXPERIMENT = "experiment"  # in place of an engine's name

_NOTE = ".corpus.json"
_NOT_A_LETTER = re.compile(r"[\W_]+")
_FILES_NAMED = 3


def check_same_kind(pipeline: Pipeline, engine: str, pair: Pair, force: bool) -> None:
    """Refuse another engine's folder unless forced, and another pair's in any case.

    The folder's corrections would outlive its model, and be given in the wrong language.
    """
    folder, earlier = pipeline.folder, pipeline.earlier
    held_pair = earlier.pair if earlier else _pair_of_stages(pipeline)
    held = earlier.engine if earlier else _engine_of_stages(folder)
    if held and held != engine and not force:
        kinds = {EXPERIMENT: "an experiment", "moses": "an imported model"}
        raise AnubadError(
            f"{folder} holds {kinds.get(held, f'a trained model ({held})')}; "
            "choose another folder, or add --force to replace it"
        )
    if held and held_pair and held_pair != pair:
        raise AnubadError(f"{folder} holds a model of {held_pair}; put {pair} in another folder")


def check_same_corpus(pipeline: Pipeline, default: Path, sets: Sets, pair: Pair) -> None:
    """Refuse the `default` corpus, which has these `sets`, if the folder's model had another."""
    prepared = _earlier_corpus(pipeline)
    if not prepared or not prepared.summary.get("files"):
        return
    places = _noted_places(pipeline.folder, prepared)
    # A model of the starter corpus is a first trial, and is made again in seconds.
    if places in ([default.resolve()], [STARTER]):
        return
    with suppress(AnubadError, OSError):  # a damaged stage cannot show that the text is the same
        is_starter = default == (starter := starter_corpus(pair))
        if not is_starter and _has_most(sets, prepared):
            return
        if starter and not places and _is_exactly(find_sets(starter, pair), prepared):
            return
    names = list(map(str, places or prepared.summary["files"]))
    listed = ", ".join(names[:_FILES_NAMED]) + ", ..." * (len(names) > _FILES_NAMED)
    fallback = "the starter corpus" if default == starter_corpus(pair) else default
    raise AnubadError(
        f"{pipeline.folder} was trained on {listed} ({prepared.summary['read']:,} pairs), not on "
        f"{fallback}; name the corpus with --corpus, or add --force to replace it"
    )


def note_corpus(pipeline: Pipeline, paths: Sequence[Path]) -> None:
    """Note where the corpus is, as seen from the model, so that the two can move together."""
    places = None
    if not all(path.parent == STARTER for path in paths):
        places = [str(path.resolve()) for path in paths]
        with suppress(ValueError):  # on another Windows drive
            places = [os.path.relpath(place, pipeline.folder.resolve()) for place in places]
    note = {"stage": pipeline.stages["prepare"].folder.name, "places": places}
    write_lines(pipeline.folder / _NOTE, [json.dumps(note)])


def _read_note(folder: Path) -> dict[str, Any]:
    with suppress(OSError, *MALFORMED):
        return dict(json.loads((folder / _NOTE).read_bytes()))
    return {}


def _noted_places(folder: Path, prepared: BuiltStage) -> list[Path]:
    note = _read_note(folder)
    if note.get("stage") != prepared.folder.name:
        return []
    places = note.get("places")
    return [(folder / place).resolve() for place in places] if places else [STARTER]


def _earlier_corpus(pipeline: Pipeline) -> BuiltStage | None:
    """The `prepare` stage of the model or, with no sound manifest, of the last run."""
    if pipeline.earlier:
        return pipeline.earlier.stages.get("prepare")
    stages = filter(None, map(read_stage, pipeline.folder.glob("prepare.*")))
    noted = _read_note(pipeline.folder).get("stage")
    return max(
        stages, key=lambda s: (s.folder.name == noted, s.folder.stat().st_mtime), default=None
    )


def _pair_of_stages(pipeline: Pipeline) -> Pair | None:
    prepared = _earlier_corpus(pipeline)
    if not prepared or prepared.damage():
        return None
    source, target = Prepared(prepared.folder).processors()
    return Pair(source.language, target.language)


def _engine_of_stages(folder: Path) -> str | None:
    """What a folder with no sound manifest holds. A first run that never ended has no engine."""
    names = {path.stem for path in stage_folders(folder) if read_stage(path)}
    if not (folder / MANIFEST).exists():
        return EXPERIMENT if any("-seed" in name for name in names) else None
    if "import" in names:
        return "moses"
    if "converted" in names:
        return "pretrained"
    engines = {(True, False): "smt", (False, True): "ctx-nmt", (True, True): "hybrid"}
    return engines.get(("phrases" in names, "subwords" in names))


def _has_most(sets: Sets, prepared: BuiltStage) -> bool:
    """Whether the sets have half the stage's source lines, and half those of each file now gone."""
    corpus = Prepared(prepared.folder)
    parts = [part for found in sets.values() for part in found]
    files = {place.partition(", sheet ")[0] for place in prepared.summary["files"]}
    gone = files - {part.name for part in parts}
    present = {_key(entry.source) for part in parts for entry in part.entries()}
    found = defaultdict(list)
    for line, origin in zip(corpus.sentences("train").source, corpus.origins(), strict=False):
        found[origin if origin in gone else None].append(_key(line) in present)
    return bool(found) and all(2 * sum(lines) >= len(lines) for lines in found.values())


def _is_exactly(sets: Sets, prepared: BuiltStage) -> bool:
    """Whether the stage read files of these names and lengths, and has no other pair."""
    files = {part.name: list(part.entries()) for part in sets["train"]}
    if {name: len(entries) for name, entries in files.items()} != prepared.summary["files"]:
        return False
    present = {_key(e.source + e.target) for entries in files.values() for e in entries}
    source, target, _ = Prepared(prepared.folder).sentences("train")
    return bool(source) and all(_key(s + t) in present for s, t in zip(source, target, strict=True))


def _key(line: str) -> int:
    """Equal for a line as written and as tokenised."""
    return hash(_NOT_A_LETTER.sub("", unicodedata.normalize("NFKD", line).casefold()))
