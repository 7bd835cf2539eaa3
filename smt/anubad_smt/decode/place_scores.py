"""Scoring each option at its place in the sentence, for features that look at the source context.

Until here, spans with the same words have shared their options. Now each span gets its own copy.
"""

from collections.abc import Callable

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import OPTION, ScoredOptions, fill_span
from anubad_smt.features.batch import PlacedOptions
from anubad_smt.kernels.jit import kernel


def add_place_scores(
    scored: ScoredOptions, score: Callable[[PlacedOptions], Array]
) -> ScoredOptions:
    """The options with what `score` gives each of them at each of its places."""
    spans = scored.spans.copy()
    count = (spans["last_option"] - spans["first_option"]).sum()
    placed = PlacedOptions(*np.empty((3, count), np.int32))
    _list_places(spans, scored.options, placed)
    options = np.empty(count + 1, OPTION)
    _copy_with_scores(spans, scored.options, score(placed), options)
    return scored._replace(spans=spans, options=options)


@kernel
def _list_places(spans: Array, options: Array, out: PlacedOptions) -> None:
    index = 0
    for span in spans:
        for option in options[span.first_option : span.last_option]:
            out.option[index] = option.id
            out.start[index], out.stop[index] = span.start, span.start + span.length
            index += 1


@kernel
def _copy_with_scores(spans: Array, shared: Array, scores: Array, out: Array) -> None:
    last = 0
    for span in spans:
        first = last
        for option in shared[span.first_option : span.last_option]:
            out[last] = option
            out[last].score += scores[last]
            out[last].bound += scores[last]
            out[last].estimate += scores[last]
            last += 1
        fill_span(out, first, last, span)
