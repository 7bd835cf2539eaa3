"""The registry of engines. Each is a module here whose `RECIPE` says how to train and load it.

A module is imported only when its engine is asked for, so that a phrase-based model never waits
for torch, nor a neural one for numba.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

from anubad.model.manifest import BuiltStage, Model
from anubad.model.memory_limit import TEXT_ONLY, MemoryCost
from anubad_corpora.core.engine import Engine
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.text.languages import Pair

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_smt.engine import PhraseEngine

ENGINES = ("smt", "ctx-nmt", "hybrid", "pretrained", "moses")

Settings = TypeVar("Settings")  # a frozen dataclass, whose fields are the keys of `--set`

_MOST_AT_ONCE, _MOST_WORDS_AT_ONCE = 3, 10_000_000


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
    foreign_base: str | None = None  # in its place, if the recipe has `starts_from_foreign`
    lexicon: Sequence[Path] = ()  # one file of pairs, a file for each side, or nothing
    lm: Path | None = None
    rescore: Path | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)  # of the files above

    @property
    def stages_at_once(self) -> int:
        """How many stages may be built together. A large corpus needs the memory for one."""
        words = sum(self.prepared.summary.get("words", ()))
        return min(self.threads, _MOST_AT_ONCE) if words <= _MOST_WORDS_AT_ONCE else 1

    @property
    def threads_each(self) -> int:
        """The threads for each of those."""
        return self.threads // self.stages_at_once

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
    def phrase_engine(self) -> "PhraseEngine":
        """The engine whose table `explain`, `lookup` and `export` read."""
        ...


@dataclass(frozen=True)
class Recipe(Generic[Settings]):
    """All that the application knows of one kind of engine."""

    presets: Mapping[str, Settings]  # one is named "default"
    load: Callable[[Model, int], Engine]  # given the number of threads
    # Builds the engine's stages after `prepare`. None for an engine that is imported.
    train: "Callable[[Pipeline, TrainingJob, Settings], None] | None" = None
    # Called with the number of threads before training touches a file, so that a missing library
    # is reported at once.
    start: Callable[[Settings, int], None] | None = None
    memory: MemoryCost = TEXT_ONLY  # of training
    search_settings: tuple[str, ...] = ()  # those that may be changed when translating
    # Whether `--from` names a model that is not ours, which `--minutes 0` then uses as it comes.
    starts_from_foreign: bool = False
    is_adaptable: bool = False  # whether `load` gives an `Adaptable`
    is_pretrained: bool = False  # whether it knows words that are not in the model's corpus
    # Whether a translation depends on the sentence before, judged without loading the model.
    reads_context: Callable[[Model], bool] | None = None


def recipe_for(engine: str) -> Recipe[Any]:
    """The recipe of the engine with this name."""
    if engine not in ENGINES:
        raise AnubadError(f"no engine '{engine}'; choose from {', '.join(ENGINES)}")
    recipe: Recipe[Any] = import_module(f"anubad.engines.{engine.replace('-', '_')}").RECIPE
    return recipe


def reads_context(model: Model) -> bool:
    """Whether a document's sentences must reach the model together and in order."""
    test = recipe_for(model.engine).reads_context
    return test is not None and test(model)


def phrase_engine(engine: Engine) -> "PhraseEngine | None":
    """The phrase-based engine within `engine`, if there is one."""
    return engine.phrase_engine if isinstance(engine, HasPhraseTable) else None
