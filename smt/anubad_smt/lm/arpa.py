"""Language models as ARPA text, whose logs are to base 10.

Our markers are not words, so a text may contain `<s>`. Such a word is written `\\<s>`.
"""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import replacing
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import MARKERS, START, Vocabulary
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import in_order
from anubad_smt.kernels.read_bytes import LINE_FEED
from anubad_smt.kernels.storage import is_ours
from anubad_smt.kernels.write_bytes import (
    LONGEST_DECIMAL,
    put_byte,
    put_decimal,
    put_word,
    utf8_rows,
)
from anubad_smt.lm.arpa_reader import IMPOSSIBLE, LOG_10, read_arpa
from anubad_smt.lm.automaton import (
    LanguageModel,
    compile_automaton,
    list_ngrams,
    load_language_model,
)
from anubad_smt.lm.kenlm_binary import is_kenlm_binary
from anubad_smt.lm.ngrams import NGrams

_LIKE_A_MARKER = re.compile(r"\\*<(s|/s|unk|UNK)>")
_LINES_AT_ONCE = 1 << 15
_TAB, _SPACE = b"\t "


def open_language_model(path: Path, threads: int = 1) -> tuple[LanguageModel, Vocabulary]:
    """Open an ARPA file, plain or compressed, or a file in our own format."""
    if is_ours(path):
        return load_language_model(path, standalone=True)
    if is_kenlm_binary(path):
        raise AnubadError(f"{path} is a KenLM binary, which only scores; give its ARPA file")
    orders, words = read_arpa(path)
    words = [word.removeprefix("\\") if _LIKE_A_MARKER.fullmatch(word) else word for word in words]
    return compile_automaton(orders, threads), Vocabulary(words)


def write_arpa(
    path: Path, model: LanguageModel | list[NGrams], words: Sequence[str], threads: int = 1
) -> None:
    """Write a model as ARPA text. `words` has the word for each id, as `Vocabulary.words` does."""
    orders = list_ngrams(model) if isinstance(model, LanguageModel) else model
    if len(orders) == 1:  # KenLM insists on a section of bigrams
        orders = [*orders, NGrams(*(column[:0] for column in orders[0]))]
    escaped = ["\\" + w if _LIKE_A_MARKER.fullmatch(w) else w for w in words[len(MARKERS) :]]
    utf8 = utf8_rows([*MARKERS, *escaped])
    counts = "".join(f"ngram {n}={len(order.word)}\n" for n, order in enumerate(orders, 1))
    with replacing(path) as file:
        file.write(f"\\data\\\n{counts}".encode())
        for n, order in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            format_lines = partial(_format_lines, orders[:n], n < len(orders), utf8, utf8.lengths)
            for text in in_order(format_lines, range(0, len(order.word), _LINES_AT_ONCE), threads):
                file.write(text.data)
        file.write(b"\n\\end\\\n")


def _format_lines(
    orders: list[NGrams], backs_off: bool, utf8: Ragged, lengths: Array, start: int
) -> Array:
    """The lines for a run of the n-grams in the last of `orders`, from `start` on."""
    part = slice(start, start + _LINES_AT_ONCE)
    scores = np.stack([orders[-1].probability[part], orders[-1].backoff[part]], dtype=np.float64)
    scores /= LOG_10
    if len(orders) == 1 and start == 0:
        scores[0, START] = IMPOSSIBLE
    words = np.empty((len(orders), scores.shape[1]), np.int32)
    words[-1], ngrams = orders[-1].word[part], orders[-1].context[part]
    for place in reversed(range(len(orders) - 1)):
        words[place], ngrams = orders[place].word.take(ngrams), orders[place].context.take(ngrams)
    text = np.empty(lengths.take(words).sum() + scores.size * (LONGEST_DECIMAL + 1), np.uint8)
    return text[: _put_ngrams(words, scores, backs_off, utf8, text)]


@kernel
def _put_ngrams(words: Array, scores: Array, backs_off: bool, utf8: Ragged, out: Array) -> int:
    at = 0
    for ngram in range(words.shape[1]):
        at = put_decimal(out, at, scores[0, ngram])
        for place in range(words.shape[0]):
            at = put_byte(out, at, _SPACE if place else _TAB)
            at = put_word(out, at, utf8, words[place, ngram])
        if backs_off and scores[1, ngram] != 0:
            at = put_decimal(out, put_byte(out, at, _TAB), scores[1, ngram])
        at = put_byte(out, at, LINE_FEED)
    return at
