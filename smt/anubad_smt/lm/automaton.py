"""Querying a back-off model, of any origin, compiled into a finite automaton.

A state is a context: state 0 is the empty one, and the n-grams that are contexts follow, order by
order. An arc is an n-gram. One that nothing extends leads to its longest suffix that is a state, so
hypotheses recombine as soon as the model cannot tell them apart (Li and Khudanpur 2008).

Each state's arcs form a small hash table of their own, so building writes memory in sequence and
the queries from one state touch the same few cache lines.

The arrays are saved as they are, so the three hash functions here are part of the file format.
"""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import END, START, Vocabulary
from anubad_smt.kernels.hashing import next_slot
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import run_all
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words
from anubad_smt.lm.ngrams import INDEX_LIMIT, NGrams

KIND = "language model"
EMPTY_CONTEXT = 0
NO_WORD = -1

STATE = np.dtype(
    [
        ("first_arc", "i4"),  # its arcs end where the next state's begin
        ("suffix", "i4"),  # the state to back off to
        ("backoff", "f4"),
        ("mask", "u4"),  # a Bloom filter of its arcs' words: most misses never touch the arcs
    ]
)
ARC = np.dtype([("word", "i4"), ("probability", "f4"), ("state", "i4")])


class LanguageModel(NamedTuple):
    """A back-off model as an automaton. Every score is a natural log."""

    states: Array  # STATE [state + 1]
    arcs: Array  # ARC [slot]; arc w is the unigram w
    best: Array  # float32 [word]: its highest log probability in any context
    # uint8 [unigram or bigram slot]: a Bloom filter of the words that hash to this slot. It lets
    # `may_follow` rule out a bigram without probing.
    pairs: Array


def compile_automaton(orders: list[NGrams], threads: int = 1) -> LanguageModel:
    """The automaton of a back-off model. Each n-gram's context and suffix must be listed too."""
    if sum(len(order.word) for order in orders) >= (most := INDEX_LIMIT * 3 // 4):
        # A quarter of the slots may stay free.
        raise AnubadError(f"a language model holds at most {most:,} n-grams; lower its order")
    states, first_state, leads_to = _make_states(orders)
    slots = np.zeros(states["first_arc"][-1], ARC)  # free slots are saved too
    best = np.full((len(orders), len(orders[0].word)), -np.inf, np.float32)
    pairs = np.zeros(states["first_arc"][first_state[min(2, len(orders))]] + 1, np.uint8)

    def fill(length: int) -> None:
        first, last = states["first_arc"][first_state[length : length + 2]]
        slots["word"][first:last] = NO_WORD
        order = orders[length]._replace(context=leads_to[length][orders[length].context])
        model = LanguageModel(states, slots, best[length], pairs)
        _place_arcs(order, leads_to[length + 1], model, length)

    run_all(fill, reversed(range(len(orders))), threads)
    return LanguageModel(states, slots, best.max(axis=0), pairs)


def _make_states(orders: list[NGrams]) -> tuple[Array, list[int], list[Array]]:
    """The states; and for each length from 0, its first state and where its n-grams lead."""
    parts, sizes = [np.zeros(1, STATE)], [np.array([len(orders[0].word)])]
    first_state, leads_to = [0, 1], [np.zeros(1, np.int32)]
    for order, longer in pairwise(orders):
        arcs = np.bincount(longer.context, minlength=len(order.word))
        # `back_off_fully` needs a state for every word.
        contexts = np.flatnonzero((arcs > 0) | (order.backoff != 0) | (order is orders[0]))
        part, leads = np.zeros(len(contexts), STATE), leads_to[-1][order.suffix]
        part["suffix"], part["backoff"] = leads[contexts], order.backoff[contexts]
        leads[contexts] = np.arange(first_state[-1], first_state[-1] + len(contexts))
        parts.append(part)
        sizes.append(arcs[contexts] * 4 // 3)  # free slots end a probe early
        first_state.append(first_state[-1] + len(contexts))
        leads_to.append(leads)
    leads_to.append(leads_to[-1][orders[-1].suffix])
    states = np.concatenate([*parts, np.zeros(1, STATE)])
    states["first_arc"] = offsets_of(np.concatenate(sizes))
    return states, first_state, leads_to


def list_ngrams(model: LanguageModel) -> list[NGrams]:
    """The inverse of `compile_automaton`. Each order is sorted by context and word."""
    orders: list[NGrams] = []
    start, stop = 0, 1  # the states that are this order's contexts,
    ngram_of = keys = np.zeros(1, np.int64)  # and their places in the order below
    while start < stop:
        bounds = model.states["first_arc"][start : stop + 1]
        arcs = model.arcs[bounds[0] : bounds[-1]]
        keys, shorter = np.repeat(ngram_of << 32, np.diff(bounds)) | arcs["word"], keys
        slots = np.argsort(keys)[np.count_nonzero(arcs["word"] == NO_WORD) :]  # those keys are -1
        arcs, keys = arcs.take(slots), keys[slots]
        context, word = (keys >> 32).astype(np.int32), arcs["word"].copy()
        suffix = np.zeros_like(word)
        if orders:
            suffix[:] = shorter.searchsorted(
                orders[-1].suffix[context].astype(np.int64) << 32 | word
            )
        is_context = arcs["state"] >= stop
        backoff = np.where(is_context, model.states["backoff"][arcs["state"]], np.float32(0))
        orders.append(NGrams(context, word, suffix, arcs["probability"].copy(), backoff))
        ngram_of = np.flatnonzero(is_context)
        ngram_of = ngram_of[np.argsort(arcs["state"][ngram_of], kind="stable")]
        start, stop = stop, stop + len(ngram_of)
    return orders


def score_sentences(model: LanguageModel, sentences: Ragged) -> Array:
    """The natural log probability of each sentence, its end included."""
    scores = np.zeros(sentences.rows)
    _score_sentences(model, sentences, scores)
    return scores


def save_language_model(path: Path, model: LanguageModel, words: Vocabulary) -> None:
    """Write the automaton and its vocabulary as one file that loads by mapping."""
    save_arrays(path, KIND, model._asdict() | {"words": pack_words(words)}, compressed=["words"])


def load_language_model(path: Path, standalone: bool = False) -> tuple[LanguageModel, Vocabulary]:
    """Map a saved model. A `standalone` file, outside any model folder, is checked first."""
    arrays = load_arrays(path, KIND, standalone)
    words = unpack_words(arrays.pop("words"))
    return LanguageModel(**arrays), words


@inline
def advance(model: LanguageModel, state: int, word: int) -> tuple[float, int]:
    """Return log p(word | state) and the next state. `word` must be in the vocabulary."""
    score = 0.0
    while state != EMPTY_CONTEXT:
        context = model.states[np.uint32(state)]
        if context.mask & _mask_bit(word):
            size = model.states[np.uint32(state + 1)].first_arc - context.first_arc
            slot = _home_slot(word, size)
            for _ in range(size):
                arc = model.arcs[np.uint32(context.first_arc + slot)]
                if arc.word == word:
                    return score + arc.probability, arc.state
                if arc.word == NO_WORD:
                    break
                slot = next_slot(slot, size)
        score += context.backoff
        state = context.suffix
    arc = model.arcs[np.uint32(word)]
    return score + arc.probability, arc.state


@inline
def advance_over(
    model: LanguageModel, state: int, words: Array, start: int, stop: int
) -> tuple[float, int]:
    """Return the log probability of `words[start:stop]` after `state`, and the next state."""
    total = 0.0
    for position in range(start, stop):
        score, state = advance(model, state, words[position])
        total += score
    return total, state


@inline
def back_off_fully(model: LanguageModel, state: int) -> tuple[float, int, int]:
    """Return the sum of the back-offs from `state` down to the unigrams, and where bigrams lie.

    The bigrams are those that continue the state's last word, given as their first slot and their
    number of slots. A word that `may_follow` rules out there scores that sum plus its unigram, so
    the search can score many words after one state with no look-up.
    """
    score, last = 0.0, state
    while state != EMPTY_CONTEXT:
        context = model.states[np.uint32(state)]
        score, last, state = score + context.backoff, state, context.suffix
    first_arc = model.states[last].first_arc
    return score, first_arc, model.states[last + 1].first_arc - first_arc


@inline
def may_follow(model: LanguageModel, first_arc: int, size: int, word: int) -> bool:
    """False only if those slots hold no bigram of `word`, and so no longer n-gram ends in it."""
    bits = _bloom_bits(word)
    return model.pairs[np.uint32(first_arc + _home_slot(word, size))] & bits == bits  # type: ignore[no-any-return]


@inline
def start_state(model: LanguageModel) -> int:
    """The state after <s>."""
    return model.arcs[START].state  # type: ignore[no-any-return]


@inline
def end_score(model: LanguageModel, state: int) -> float:
    """The log probability of </s> after `state`."""
    return advance(model, state, np.int32(END))[0]  # type: ignore[arg-type]


@inline
def _mask_bit(word: int) -> int:
    return 1 << ((word * 0x85EBCA6B) >> 27 & 31)


@inline
def _bloom_bits(word: int) -> int:
    mixed = word * 0x85EBCA6B
    return 1 << (mixed >> 29 & 7) | 1 << (mixed >> 26 & 7)


@inline
def _home_slot(word: int, size: int) -> int:
    return ((word * 0x9E3779B1) & 0xFFFFFFFF) * size >> 32


@kernel
def _place_arcs(order: NGrams, next_states: Array, model: LanguageModel, length: int) -> None:
    """Insert one order's n-grams, whose contexts are given as states, and set the filters."""
    for ngram in range(len(order.word)):
        word, context = order.word[ngram], model.states[order.context[ngram]]
        size = model.states[order.context[ngram] + 1].first_arc - context.first_arc
        slot = _home_slot(word, size) if length else word
        if length == 1:
            model.pairs[context.first_arc + slot] |= _bloom_bits(word)
        while model.arcs[context.first_arc + slot].word != NO_WORD:
            slot = next_slot(slot, size)
        arc = model.arcs[context.first_arc + slot]
        arc.word, arc.probability, arc.state = word, order.probability[ngram], next_states[ngram]
        context.mask |= _mask_bit(word)
        model.best[word] = max(model.best[word], arc.probability)


@kernel
def _score_sentences(model: LanguageModel, sentences: Ragged, scores: Array) -> None:
    for row in range(len(scores)):
        start, stop = sentences.offsets[row], sentences.offsets[row + 1]
        score, state = advance_over(model, start_state(model), sentences.values, start, stop)
        scores[row] = score + end_score(model, state)
