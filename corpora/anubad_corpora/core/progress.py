"""Messages and progress bars. Both go to standard error, which leaves standard output to data."""

import sys
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def say(message: str) -> None:
    """Print a message, above any bar that is showing."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


def bar(total: float | None, description: str, unit: str = "step") -> "tqdm[NoReturn]":
    """A bar that shows only on a terminal, and clears itself when it closes."""
    from tqdm import tqdm

    return tqdm(total=total, desc=description, unit=unit, leave=False, disable=None)
