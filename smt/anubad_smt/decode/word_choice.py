"""The word-choice features, which depend on where a phrase stands in its sentence.

They give each span options of its own. They also let a span swallow the words just before it that
are likely to have no translation there, as English articles and prepositions have none in a
language of case endings. The phrase table can drop such a word only where it saw the two together.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.decode.option_scores import OPTION, ScoredOptions, index_spans, rank_span
from anubad_smt.decode.options import TranslationOptions
from anubad_smt.features.word_choice.model import NOTHING, WordContexts
from anubad_smt.kernels.jit import inline, kernel, row
from anubad_smt.kernels.vectors import dot

FIT, SILENCE, SWALLOWED = range(3)  # the features, as in CHOICE_SCORES
MOST_SWALLOWED = 2
LIKELY_SILENT = np.log(0.3)


class _Linked(NamedTuple):
    target: Ragged
    links: Array


def put_in_context(
    lattice: ScoredOptions,
    candidates: TranslationOptions,
    reading: WordContexts,
    offsets: Array,
    weights: Array,
) -> ScoredOptions:
    """`offsets` are the sentences', and `weights` those of the three features."""
    spans = lattice.spans.copy()
    options = np.empty((spans["last_option"] - spans["first_option"]).sum() + 1, OPTION)
    linked = _Linked(candidates.target, candidates.links)
    _rescore(reading, linked, weights, lattice.options, spans, options)

    dropping = _dropping(reading)
    # A rare word carries meaning, whatever the odds that the aligner would miss it.
    is_likely = reading.is_common & (dropping[:, FIT] + dropping[:, SILENCE] > LIKELY_SILENT)
    can_swallow = np.roll(is_likely & ~candidates.is_forced, 1) & ~candidates.is_forced
    can_swallow[offsets[offsets < offsets[-1]]] = False
    found, costs = [spans], dropping @ weights
    for _ in range(MOST_SWALLOWED):
        wider = found[-1][can_swallow[found[-1]["start"]]]
        wider["start"] -= 1
        wider["length"] += 1
        for field in ("score", "bound", "estimate"):
            wider[field] += costs[wider["start"]]
        found.append(wider)
    spans, first_span = index_spans(np.concatenate(found), len(costs))
    return lattice._replace(spans=spans, first_span=first_span, options=options)


def choice_features(
    candidates: TranslationOptions,
    reading: WordContexts,
    chosen: Array,
    starts: Array,
    stops: Array,
) -> Array:
    """float64 [step, feature], for steps that use the `chosen` candidates at these positions."""
    inner = stops - candidates.source_lengths()[chosen]
    before = np.cumsum(np.vstack([np.zeros(3), _dropping(reading)]), axis=0)
    features: Array = before[inner] - before[starts]
    _add_own(reading, _Linked(candidates.target, candidates.links), chosen, inner, stops, features)
    return features


def _dropping(reading: WordContexts) -> Array:
    """[position, feature]: the features of swallowing each word."""
    fits = np.einsum("ph,h->p", reading.states, reading.vectors[NOTHING])
    return np.column_stack([fits, reading.silence, np.ones(len(fits))])


@kernel
def _rescore(
    reading: WordContexts, linked: _Linked, weights: Array, shared: Array, spans: Array, own: Array
) -> None:
    """Copy each span's `shared` options to its `own`, with the features added."""
    last = 0
    for span in spans:
        first = last
        for option in shared[span.first_option : span.last_option]:
            fit, silence = _score(reading, linked, option.candidate, span.start, span.length)
            gain = weights[FIT] * fit + weights[SILENCE] * silence
            own[last] = option
            own[last].score += gain
            own[last].bound += gain
            own[last].estimate += gain
            last += 1
        rank_span(own, first, last, span)


@kernel
def _add_own(
    reading: WordContexts, linked: _Linked, chosen: Array, starts: Array, stops: Array, out: Array
) -> None:
    for step in range(len(chosen)):
        start = starts[step]
        fit, silence = _score(reading, linked, chosen[step], start, stops[step] - start)
        out[step, FIT] += fit
        out[step, SILENCE] += silence


@inline
def _score(
    reading: WordContexts, linked: _Linked, candidate: int, start: int, length: int
) -> tuple[float, float]:
    """The summed fit of each word's translation, and the silence of the words with none."""
    links, target = np.int64(linked.links[candidate]), row(linked.target, candidate)
    fit = silence = 0.0
    for source in range(length if links else 0):  # a suggestion has no links to judge
        word = NOTHING
        for place in range(len(target)):
            if links >> 8 * place + source & 1:
                word = target[place]
        fit += float(dot(reading.states[start + source], reading.vectors[word]))
        silence += reading.silence[start + source] * (word == NOTHING)
    return fit, silence
