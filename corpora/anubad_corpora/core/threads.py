"""How many threads to work on."""

import os

from anubad_corpora.core.errors import AnubadError


def count_threads(requested: int | None) -> int:
    """The requested number, or else one for each core that this process may use."""
    if requested is None:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(usable) or os.cpu_count() or 1
    if requested < 1:
        raise AnubadError(f"threads must be 1 or more, not {requested}")
    return requested
