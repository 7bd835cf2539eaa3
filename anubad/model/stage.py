"""A training stage: one step that fills a folder, stated together with all that it depends on.

The pipeline fingerprints exactly what is stated here, and `build` is handed only the stage's own
settings. So what a stage reads and what makes it run again cannot differ.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from anubad.model.digests import digest_file
from anubad.model.manifest import BuiltStage
from anubad_corpora.core.source_code import digest_code

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Summary = dict[str, Any]  # what a stage reports, as JSON; the manifest keeps it
Settings = TypeVar("Settings")
Selected = TypeVar("Selected", bound="DataclassInstance")


@dataclass(frozen=True)
class Stage(Generic[Settings]):
    """`build(settings, folder)` writes the stage's files into `folder`."""

    name: str
    build: Callable[[Settings, Path], Summary]
    settings: Settings  # dataclasses and JSON values, or None
    needs: Sequence[BuiltStage] = ()  # the earlier stages that it reads
    files: Sequence[Path] = ()  # the user's files that it reads
    # The code that `build` names is found from it. This is what it reaches by a name made at run
    # time, such as a package of readers.
    code: Sequence[object] = ()

    def inputs(self) -> bytes:
        """All that decides the stage's files: its code, its settings, and the files it reads."""
        earlier = [[record.digest for record in stage.files.values()] for stage in self.needs]
        given = [digest_file(path) for path in self.files]
        inputs = [digest_code(self.build, *self.code), self.settings, earlier, given]
        return json.dumps(inputs, sort_keys=True, default=asdict).encode()


def select(kind: type[Selected], settings: object) -> Selected:
    """A stage's settings, taken from the engine's fields of the same names."""
    return kind(**{field.name: getattr(settings, field.name) for field in fields(kind)})
