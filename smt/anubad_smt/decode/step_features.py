"""The values of the features that stay in the search kernel, for each step of a derivation.

The search keeps only weighted sums, which is all that it needs. n-best lists, tuning and `explain`
need each feature's value, so the few derivations that are read out are walked again here.
"""

from typing import NamedTuple

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.coverage import cover
from anubad_smt.decode.lm_scores import lm_score
from anubad_smt.decode.nbest import Derivations
from anubad_smt.decode.order_costs import order_cost
from anubad_smt.decode.search import StackSearch
from anubad_smt.decode.stacks import NONE
from anubad_smt.features.standard import jump_in_kernel
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.lm.automaton import end_score, start_state
from anubad_smt.phrases.reordering import BACKWARD_COLUMN, FORWARD_COLUMN, orientation


class KernelColumns(NamedTuple):
    """Where these features start in the feature vector."""

    distortion: int
    reordering: int
    language_model: int
    order: Array  # int64 [order table]


@kernel
def add_kernel_features(
    search: StackSearch,
    reordering: Array,
    offsets: Array,
    derivations: Derivations,
    columns: KernelColumns,
    by_step: bool,
    out: Array,
) -> None:
    """Add each step's values to its derivation's row of `out`, or `by_step` to a row of its own."""
    for sentence in range(len(offsets) - 1):
        tables = search.order_tables[:, offsets[sentence] : offsets[sentence + 1]]
        for derivation in range(derivations.first[sentence], derivations.first[sentence + 1]):
            first, last = derivations.first_step[derivation], derivations.first_step[derivation + 1]
            steps = derivations.steps[first:last]
            rows = out[first:last] if by_step else out[derivation : derivation + 1]
            _add_order(steps, reordering, tables, columns, rows)
            _add_language_models(search, steps, columns.language_model, rows)


@inline
def _add_order(
    steps: Array, reordering: Array, tables: Array, columns: KernelColumns, rows: Array
) -> None:
    """Distortion, lexicalised reordering and order costs. `rows` has one row, or one a step."""
    previous, previous_start, previous_stop = NONE, NONE, 0
    uncovered = window = 0
    for index in range(len(steps)):
        step, values = steps[index], rows[min(index, len(rows) - 1)]
        values[columns.distortion] -= abs(jump_in_kernel(previous_stop, step.start))
        oriented = orientation(previous_start, previous_stop, step.start, step.stop)
        backward, forward = BACKWARD_COLUMN + oriented, FORWARD_COLUMN + oriented
        values[columns.reordering + backward] += reordering[step.option, backward]
        if previous != NONE:
            values[columns.reordering + forward] += reordering[previous, forward]
        uncovered, window = cover(uncovered, window, step.start, step.stop - step.start)
        for feature in range(len(tables)):
            cost = order_cost(tables[feature], step.start, step.stop, uncovered, window)
            values[columns.order[feature]] += cost
        previous, previous_start, previous_stop = step.option, step.start, step.stop


@inline
def _add_language_models(search: StackSearch, steps: Array, column: int, rows: Array) -> None:
    """The end of the sentence goes to the last row."""
    for model in range(len(search.lm_weights)):
        state = start_state(search.models[model])
        for index in range(len(steps)):
            score, state = lm_score(search.models, search.scored, model, state, steps[index].option)
            rows[min(index, len(rows) - 1), column + model] += score
        if len(rows):
            rows[len(rows) - 1, column + model] += end_score(search.models[model], state)
