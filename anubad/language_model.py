"""Language models of tokenised files: what `anubad lm` does."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anubad.model.memory_limit import LANGUAGE_MODEL, check_memory
from anubad.model.outputs import check_outputs
from anubad_corpora.core.compression import COMPRESSED
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.threads import count_threads
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.kernels.parallel import in_order
from anubad_smt.kernels.read_bytes import encode_blocks, text_blocks
from anubad_smt.kernels.storage import check_mappable
from anubad_smt.lm.arpa import open_language_model, write_arpa
from anubad_smt.lm.automaton import compile_automaton, save_language_model, score_sentences
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from anubad_smt.lm.kenlm_binary import KenlmScorer, is_kenlm_binary

File = str | os.PathLike[str]
_BETWEEN_MARKERS = re.compile(rb"^[ \t]*<s>((?:[ \t].*)?[ \t])</s>[ \t\r]*$", re.MULTILINE)


def train_language_model(
    text: File,
    output: File,
    settings: LanguageModelSettings | None = None,
    threads: int | None = None,
    encoding: str | None = None,
) -> list[int]:
    """Write a model of a sentence a line, and return the number of n-grams of each length.

    It is ARPA if the name ends in .arpa, perhaps compressed, and otherwise in our own format.
    """
    text, output, threads = Path(text), Path(output), count_threads(threads)
    name = output.stem if output.suffix.lower() in COMPRESSED else output.name
    is_arpa = name.lower().endswith(".arpa") or output == STANDARD_STREAM
    if not is_arpa:
        check_mappable(output)
    check_outputs([output], [text])
    check_memory(LANGUAGE_MODEL, [text])
    sentences, words = encode_blocks(map(_without_markers, text_blocks(text, encoding)))
    if not len(sentences.values):
        raise AnubadError(f"{text} has no words to train a language model on")
    orders = estimate(sentences, words.size, settings or LanguageModelSettings(), threads)
    if is_arpa:
        write_arpa(output, orders, words.words, threads)
    else:
        save_language_model(output, compile_automaton(orders, threads), words)
    return [len(order.word) for order in orders]


@dataclass(frozen=True)
class Totals:
    """The counts and the log probability of some scored text. Those of two texts add up."""

    sentences: int = 0
    words: int = 0
    unknown_words: int = 0
    log_probability: float = 0.0  # natural

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(total + vars(other)[name] for name, total in vars(self).items()))

    @property
    def perplexity(self) -> float:
        """The perplexity. Unknown words and sentence ends count as predictions, as in KenLM."""
        entropy = -self.log_probability / max(self.words + self.sentences, 1)
        return math.exp(entropy) if entropy < 700 else math.inf


class Scorer:
    """Scores text with an ARPA file, a model in our own format, or a KenLM binary."""

    def __init__(self, model: File, threads: int | None = None) -> None:
        path, self.threads = Path(model), count_threads(threads)
        is_binary = is_kenlm_binary(path)
        self.model = KenlmScorer(path) if is_binary else open_language_model(path, self.threads)

    def score(self, sentences: list[str]) -> Array:
        """The natural log probability of each tokenised sentence, its end included."""
        lines = "".join(sentence.replace("\n", " ") + "\n" for sentence in sentences)
        return self._score_block(lines.encode())[0]

    def score_file(self, text: File, encoding: str | None = None) -> Iterator[tuple[Array, Totals]]:
        """Yield the scores and the totals of each run of lines, in constant memory."""
        path = Path(text)
        threads = self.threads if path.is_file() else 1  # reading ahead would stall a pipe
        return in_order(self._score_block, text_blocks(path, encoding), threads)

    def _score_block(self, block: bytes) -> tuple[Array, Totals]:
        sentences, words = encode_blocks([_without_markers(block)])
        if isinstance(self.model, KenlmScorer):
            scores = self.model.score(list(map(words.decode, sentences.tolist())))
            is_unknown = ~np.array(list(map(self.model.knows, words.words)))
        else:
            model, known = self.model
            ids = known.encode([words.words]).values
            scores = score_sentences(model, Ragged(ids[sentences.values], sentences.offsets))
            is_unknown = ids == UNKNOWN
        unknown_words = int(is_unknown[sentences.values].sum())
        return scores, Totals(
            len(scores), len(sentences.values), unknown_words, float(scores.sum())
        )


def _without_markers(block: bytes) -> bytes:
    """Lines prepared for other toolkits may already stand between <s> and </s>."""
    return _BETWEEN_MARKERS.sub(rb"\1", block) if b"</s>" in block else block
