"""One module for each engine: the only statement of its stages and their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast, runtime_checkable

from anubad.model.manifest import BuiltStage, Model
from anubad_corpora.core.engine import Engine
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


@runtime_checkable
class HasPhraseTable(Protocol):
    """An engine that is phrase-based, or is built on one that is."""

    @property
    def phrase_engine(self) -> "PhraseEngine": ...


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


def phrase_engine(engine: Engine) -> "PhraseEngine | None":
    """The phrase-based engine within `engine`, if there is one."""
    return engine.phrase_engine if isinstance(engine, HasPhraseTable) else None
