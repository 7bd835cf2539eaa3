"""A language model in packed form: a trie of n-grams, with no automaton and no word ids.

The n-gram "a b c" is stored as the rank of "b c" among the n-grams that continue "b". Ranks are
small numbers, and whatever they are, every n-gram has a suffix that is one word shorter. So the
automaton that unpacking compiles always backs off to the empty context.
"""

from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_corpora.core.vocabulary import MARKERS
from anubad_smt.kernels.storage import pack_words
from anubad_smt.lm.arpa_reader import HIGHEST_ORDER
from anubad_smt.lm.automaton import (
    compile_automaton,
    list_ngrams,
    load_language_model,
    save_language_model,
)
from anubad_smt.lm.ngrams import NGrams
from anubad_smt.lm.pruning import prune_ngrams
from anubad_smt.packing.checks import ANY, Arrays, indices, require, shaped, vocabulary
from anubad_smt.packing.gaps import from_gaps, to_gaps
from anubad_smt.phrases.quantised import narrow

_STEP = 1 / 8  # of a natural log
_CODES = 1 << 16


def pack_language_model(path: Path, share: float = 1) -> Arrays:
    """The packed form of a saved model. A large one keeps this share of its n-grams."""
    model, words = load_language_model(path)
    orders = prune_ngrams(list_ngrams(model), share)
    arrays = {"words": pack_words(words), "order": np.array(len(orders))}
    new_ids, first_child = np.zeros(1, np.int64), np.zeros(2, np.int64)
    suffix_of_context = np.zeros(0, np.int64)
    for n, order in enumerate(orders):
        # Each order is sorted by context and word, which renumbers the contexts of the next.
        context, suffix = new_ids[order.context], new_ids[order.suffix]
        at = np.argsort(context << 32 | order.word, kind="stable")
        context, suffix = context[at], suffix[at]
        if n:
            ranks = suffix - first_child[suffix_of_context[context]]
            arrays[f"sizes.{n}"], arrays[f"gaps.{n}"] = to_gaps(context, ranks, len(new_ids))
        arrays[f"probability.{n}"] = _to_codes(order.probability[at])
        arrays[f"backoff.{n}"] = _to_codes(order.backoff[at])
        first_child = offsets_of(np.bincount(context, minlength=len(new_ids)))
        suffix_of_context, new_ids = suffix, np.empty_like(at)
        new_ids[at] = np.arange(len(at))
    return arrays


def unpack_language_model(arrays: Arrays, path: Path) -> None:
    """Check a packed model, compile it and save it."""
    words, count = vocabulary(arrays["words"]), int(shaped(arrays["order"], "iu"))
    require(1 <= count <= HIGHEST_ORDER, f"a language model has the order {count}")
    size = len(arrays["probability.0"])  # an imported model lists no words, and has a word map
    require(size >= len(MARKERS), "a language model lacks its markers")
    word = np.arange(size, dtype=np.int32)
    context = suffix = np.zeros_like(word)
    orders: list[NGrams] = []
    for n in range(count):
        if n:
            below = orders[-1]
            context, ranks = from_gaps(
                arrays[f"sizes.{n}"], arrays[f"gaps.{n}"], len(below.word), size
            )
            parents = below.suffix[context]
            siblings = np.bincount(below.context, minlength=int(parents.max(initial=0)) + 1)
            require((ranks < siblings[parents]).all(), "an n-gram has no suffix")
            suffix = (offsets_of(siblings)[parents] + ranks).astype(np.int32)
            word = below.word[suffix]
        logs = (_from_codes(arrays[f"{name}.{n}"]) for name in ("probability", "backoff"))
        probability, backoff = (shaped(values, "f", len(word)) for values in logs)
        orders.append(NGrams(context, word, suffix, probability, backoff))
    save_language_model(path, compile_automaton(orders), words)


def _to_codes(logs: Array) -> Array:
    """Zigzag coding: 0, -1, 1, -2 steps become 0, 1, 2, 3. A back-off can be above 0."""
    steps = np.rint(np.clip(logs / _STEP, -_CODES // 2, _CODES // 2 - 1)).astype(np.int32)
    return narrow(steps << 1 ^ steps >> 31)


def _from_codes(codes: Array) -> Array:
    codes = indices(codes, _CODES, ANY)
    logs: Array = (codes >> 1 ^ -(codes & 1)).astype(np.float32) * np.float32(_STEP)
    return logs
