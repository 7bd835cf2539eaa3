"""Which training pairs to drop, and why."""

from collections.abc import Container

from anubad_corpora.corpus import Parallel

MAX_TOKENS = 100
MAX_RATIO = 9


def find_faults(tokens: Parallel, held_out: Container[tuple[str, str]]) -> dict[int, str]:
    """Map the index of each pair that should not be trained on to the reason."""
    faults = {}
    for line, (source, target) in enumerate(zip(tokens.source, tokens.target, strict=True)):
        shorter, longer = sorted((source.count(" ") + 1, target.count(" ") + 1))
        if not source or not target:
            faults[line] = "an empty side"
        elif longer > MAX_TOKENS:
            faults[line] = f"over {MAX_TOKENS} tokens"
        elif longer > MAX_RATIO * shorter:
            faults[line] = f"one side over {MAX_RATIO} times the other"
        elif (source, target) in held_out:
            faults[line] = "also in dev or test"
    return faults
