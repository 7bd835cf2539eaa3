"""The refusals that a user can answer, so that a program can ask in its own words."""

from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.errors import UnclearColumnsError


class EncodingError(AnubadError):
    """The file is not in the encoding that it was read with. `Options.encoding` answers this."""


class Column(NamedTuple):
    """A column of a table, as a user would recognise it."""

    number: int  # from 1; as a string, a value for `Options.columns` or `Options.into`
    heading: str
    example: str  # its first value; empty if it has none


class ColumnChoiceError(UnclearColumnsError):
    """A table's columns are unclear. `Options.columns` and `Options.into` answer this."""

    def __init__(self, message: str, columns: Sequence[Column]) -> None:
        super().__init__(message)
        self.columns = columns
