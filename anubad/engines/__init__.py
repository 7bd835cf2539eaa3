"""One module for each engine: the only statement of its stages and their order."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from anubad.model.manifest import BuiltStage, Model
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.text.languages import Pair

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_smt.engine import PhraseEngine

ENGINES = ("smt", "ctx-nmt", "hybrid", "moses")


@dataclass(frozen=True)
class TrainingJob:
    """What a recipe is asked for, beside its settings."""

    pair: Pair
    prepared: BuiltStage  # its folder is an `anubad_corpora.prepare.prepared.Prepared`
    threads: int
    started: float  # `time.monotonic()` when the run began
    mono: Sequence[Path] = ()
    minutes: float | None = None
    start_from: Model | None = None
    lexicon: Sequence[Path] = ()  # one file of pairs, a file for each side, or nothing
    lm: Path | None = None
    rescore: Path | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)  # of the files above

    def neural_base(self) -> Model | None:
        """`start_from`, which only a neural model of the same pair can be."""
        base = self.start_from
        if base and (base.engine, base.pair) != ("ctx-nmt", self.pair):
            raise AnubadError(
                f"cannot start from {base.folder}: it is {base.engine} for {base.pair}, "
                f"not ctx-nmt for {self.pair}"
            )
        return base


class Engine(Protocol):
    def translate(
        self, documents: Sequence[Sequence[str]], previous: tuple[str, str] | None = None
    ) -> list[list[str]]:
        """Translate tokenised sentences, keeping no state between calls.

        `previous` is the source and translation just before the first document's first sentence.
        """
        ...


class Recipe(Protocol):
    """An imported model's recipe has no `train`."""

    PRESETS: dict[str, Any]  # frozen dataclasses; one is named "default"

    def train(self, pipeline: "Pipeline", job: TrainingJob, settings: Any) -> None: ...

    def load(self, model: Model, threads: int) -> Engine: ...


def recipe_for(engine: str) -> Recipe:
    if engine not in ENGINES:
        raise AnubadError(f"no engine '{engine}'; choose from {', '.join(ENGINES)}")
    return cast(Recipe, import_module(f"anubad.engines.{engine.replace('-', '_')}"))


def recipe_to_train(engine: str) -> Recipe:
    if engine == "moses":
        raise AnubadError("a Moses model is imported, not trained: see anubad import")
    return recipe_for(engine)


def phrase_engine(engine: Any) -> "PhraseEngine | None":
    """The engine itself, the one whose lists it rescores, or None for a neural one."""
    inner = getattr(engine, "phrase_engine", engine)
    # Not `isinstance`, which would load numba for a neural model.
    return cast("PhraseEngine", inner) if hasattr(inner, "derive") else None


def count_threads(requested: int | None) -> int:
    """The requested number, or else one for each core that this process may use."""
    if requested is None:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(usable) or os.cpu_count() or 1
    if requested < 1:
        raise AnubadError(f"threads must be 1 or more, not {requested}")
    return requested
