"""Estimating an n-gram model from text, with the smoothing that the settings choose."""

from dataclasses import dataclass

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Ragged
from anubad_smt.lm.add_one import estimate_add_one
from anubad_smt.lm.kneser_ney import estimate_kneser_ney
from anubad_smt.lm.ngrams import INDEX_LIMIT, MAX_ORDER, NGrams


@dataclass(frozen=True)
class LanguageModelSettings:
    """The smoothing method, and the length of the longest n-gram."""

    smoothing: str = "kneser-ney"
    order: int = 5  # an add-one model is always a bigram

    def __post_init__(self) -> None:
        if self.smoothing not in ("kneser-ney", "add-one"):
            raise AnubadError(f"the language model is kneser-ney or add-one, not {self.smoothing}")
        if not 1 <= self.order <= MAX_ORDER:
            raise AnubadError(f"the order must be 1 to {MAX_ORDER}, not {self.order}")


def estimate(
    text: Ragged, vocabulary_size: int, settings: LanguageModelSettings, threads: int = 1
) -> list[NGrams]:
    """A back-off model of `text`: the scored n-grams of each order, unigrams first.

    `text` has a row of word ids for each sentence, with no sentence markers.
    """
    if not len(text.values):
        raise AnubadError("there is no text to train a language model on")
    if len(text.values) + 2 * text.rows >= INDEX_LIMIT:
        raise AnubadError(f"a language model takes at most {INDEX_LIMIT:,} words of text")
    if settings.smoothing == "add-one":
        return estimate_add_one(text, vocabulary_size)
    return estimate_kneser_ney(text, settings.order, vocabulary_size, threads)
