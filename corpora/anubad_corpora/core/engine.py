"""A translation that the user insists on."""

from typing import NamedTuple


class Term(NamedTuple):
    """The source tokens from `start` up to `stop` must come out as the tokens in `target`."""

    start: int
    stop: int
    target: str
