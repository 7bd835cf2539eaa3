"""The data, sizes and clocks that every system shares."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from anubad_corpora.core.files import read_lines, write_lines
from anubad_nmt.data.subwords import Subwords

VOCABULARY, SHORTLIST = 8000, 1024
BATCH_TOKENS, DROPOUT = 2000, 0.25
WARM_STEPS, TIMED_STEPS = 20, 60
BEAM, BATCH, LENGTH, SENTENCES = 5, 32, 15, 192
# The peers' vocabulary: their four symbols, then our subwords' numbers as words.
WORDS = ["<pad>", "<unk>", "<s>", "</s>", *map(str, range(4, VOCABULARY))]


def write_data(source: list[str], target: list[str], dev: list[str], work: Path) -> None:
    """Files of subword numbers, which every system reads as words."""
    text = source + target
    subwords = Subwords.learn(text, VOCABULARY - len(Subwords.learn(text, 0)))
    for name, lines in {"source": source, "target": target, "input": dev[:SENTENCES]}.items():
        write_lines(work / name, (" ".join(map(str, ids)) for ids in subwords.encode(lines)))


def read_ids(path: Path) -> list[Any]:
    """The sentences of a file that `write_data` wrote."""
    return [np.array(line.split(), np.int32) for line in read_lines(path)]


def rate_after_warm_up(steps: list[tuple[float, int]]) -> float:
    """Tokens a second, from the clock at the end of each step and the step's tokens."""
    return sum(tokens for _, tokens in steps[WARM_STEPS:]) / (
        steps[-1][0] - steps[WARM_STEPS - 1][0]
    )


def median_rate(translate: Callable[[], Any]) -> float:
    """Sentences a second in the median of three passes, after one that warms up."""
    seconds = []
    for _ in range(4):
        start = time.process_time()
        outputs = translate()
        seconds.append(time.process_time() - start)
        lengths = set(map(len, outputs))
        if not lengths <= {LENGTH, LENGTH + 1}:  # some count the end of the sentence
            raise ValueError(f"translations of {sorted(lengths)} tokens")
    return len(outputs) / statistics.median(seconds[1:])
