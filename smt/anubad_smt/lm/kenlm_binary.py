"""Scoring whole sentences with a KenLM binary, through the `kenlm` extra."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from anubad_corpora.core.errors import AnubadError, require
from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.storage import starts_with


def is_kenlm_binary(path: Path) -> bool:
    """Whether the file starts as those from KenLM's `build_binary` do."""
    return starts_with(path, b"mmap lm ")


class KenlmScorer:
    """A KenLM binary, mapped lazily. It scores whole sentences, so the search cannot use it."""

    def __init__(self, path: Path) -> None:
        kenlm = require("kenlm", "kenlm")
        config = kenlm.Config()
        config.show_progress, config.load_method = False, kenlm.LoadMethod.LAZY
        try:
            self.model = kenlm.Model(os.fspath(path), config)
        except (OSError, UnicodeDecodeError) as error:  # its message may quote the file's bytes
            raise AnubadError(f"KenLM cannot load {path}: {error}") from error

    def score(self, sentences: Sequence[str]) -> Array:
        """The natural log probability of each tokenised sentence, its end included."""
        scores = [self.model.score(_without_nul(sentence)) for sentence in sentences]
        return np.array(scores, np.float64) * math.log(10)

    def score_words(self, sentence: str) -> Array:
        """The same for each word of one sentence, and for its end."""
        scores = [score for score, _, _ in self.model.full_scores(_without_nul(sentence))]
        return np.array(scores, np.float64) * math.log(10)

    def knows(self, word: str) -> bool:
        """Whether the word is in the model's vocabulary."""
        return word in self.model


def _without_nul(sentence: str) -> str:
    return sentence.replace("\0", "\ufffd")  # KenLM takes C strings, and would stop there
