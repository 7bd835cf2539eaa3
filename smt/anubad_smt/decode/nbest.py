"""n-best lists: reading the best derivations out of the stacks (Koehn 2010, section 9.1.2).

Following the back pointers from the best complete hypothesis gives the best derivation. Every other
one is a path with some deviations: at a hypothesis, take one that was recombined with it, and
follow that one's back pointers. A path is its parent path plus one deviation, earlier in the
sentence than the parent's last, so each derivation is reached exactly once. Paths are made only
as they may be needed (Huang and Chiang 2005).
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.decode.recombination import extend_key
from anubad_smt.decode.search import StackSearch
from anubad_smt.decode.stacks import NONE
from anubad_smt.kernels.jit import inline, row

_PATHS_PER_DISTINCT_TEXT = 10  # many derivations have the same words

# One phrase of a derivation: the option's id, and its span in the sentence.
STEP = np.dtype([("option", "i4"), ("start", "i4"), ("stop", "i4")])
# `replaced` is the hypothesis of the parent path that `deviation` replaces.
PATH = np.dtype(
    [("score", "f8"), ("parent", "i4"), ("replaced", "i4"), ("deviation", "i4")], align=True
)


class Derivations(NamedTuple):
    """A batch's derivations, sentence by sentence and best first."""

    first: Array  # int64 [sentence + 1]: each sentence's first derivation
    first_step: Array  # int64 [derivation + 1]
    steps: Array  # STEP [step], in target order
    scores: Array  # float64 [derivation]
    text_hashes: Array  # int64 [derivation]: a hash of the target words

    def trimmed(self) -> "Derivations":
        """Without the room that was not used."""
        count = self.first[-1]
        first_step = self.first_step[: count + 1]
        steps = self.steps[: first_step[-1]]
        return Derivations(
            self.first, first_step, steps, self.scores[:count], self.text_hashes[:count]
        )

    def take(self, chosen: Ragged, scores: Array) -> "Derivations":
        """For each sentence, the derivations in its row of `chosen`. `scores` replace their own."""
        rows = chosen.values
        steps, first_step = Ragged(self.steps, self.first_step).take(rows)
        return Derivations(chosen.offsets, first_step, steps, scores[rows], self.text_hashes[rows])


class Agenda(NamedTuple):
    """Paths sorted best first: those already read out, then the best that are known to follow."""

    paths: Array  # PATH [place]
    size: Array  # int64 [1]
    wanted: int  # derivations of each sentence
    is_distinct: bool  # whether to skip a derivation whose text is already listed
    chain: Array  # int32 [step]: the current path's hypotheses, last phrase first
    deviations: Array  # int32 [deviation]


def make_derivations(sentences: int, words: int, nbest: int) -> Derivations:
    """Room for `nbest` derivations of each sentence, given the words in all of them."""
    most = sentences * nbest
    return Derivations(
        np.zeros(sentences + 1, np.int64),
        np.zeros(most + 1, np.int64),
        np.empty(words * nbest, STEP),
        np.empty(most),
        np.empty(most, np.int64),
    )


def make_agenda(nbest: int, is_distinct: bool, longest_sentence: int) -> Agenda:
    """An empty agenda for lists of `nbest` derivations."""
    paths = np.empty(nbest * _PATHS_PER_DISTINCT_TEXT if is_distinct else nbest, PATH)
    chain, deviations = np.empty((2, longest_sentence + 1), np.int32)
    return Agenda(paths, np.zeros(1, np.int64), nbest, bool(is_distinct), chain, deviations)


@inline
def read_derivations(
    search: StackSearch,
    targets: Ragged,
    words: int,
    agenda: Agenda,
    sentence: int,
    out: Derivations,
) -> None:
    """Append the best derivations of the sentence that was just searched."""
    stacks, hypotheses = search.stacks, search.stacks.hypotheses
    agenda.size[0] = 0
    for place in range(stacks.sizes[words]):
        final = stacks.members[words, place]
        while final != NONE:
            _offer(agenda, 0, hypotheses[final].score, NONE, NONE, final)
            final = hypotheses[final].recombined
    first = count = out.first[sentence]
    path = 0
    while path < agenda.size[0] and count - first < agenda.wanted:
        length = _trace(hypotheses, agenda, path)
        _write(search, targets, agenda.chain, length, count, out)
        is_new = True
        for other in range(first, count if agenda.is_distinct else first):
            is_new &= out.text_hashes[other] != out.text_hashes[count]
        out.scores[count] = agenda.paths[path].score
        if is_new:
            count += 1
        if agenda.wanted > 1:
            _offer_successors(hypotheses, agenda, path)
        path += 1
    out.first[sentence + 1] = count


@inline
def _offer(
    agenda: Agenda, read: int, score: float, parent: int, replaced: int, deviation: int
) -> None:
    """Insert a path after the `read` ones, dropping the worst if the agenda is full."""
    paths, place = agenda.paths, agenda.size[0]
    if place < len(paths):
        agenda.size[0] += 1
    elif place > read and score > paths[place - 1].score:
        place -= 1
    else:
        return
    while place > read and paths[np.uint32(place - 1)].score < score:
        paths[np.uint32(place)] = paths[np.uint32(place - 1)]
        place -= 1
    new = paths[place]
    new.score, new.parent, new.replaced, new.deviation = score, parent, replaced, deviation


@inline
def _offer_successors(hypotheses: Array, agenda: Agenda, path: int) -> None:
    """Offer the path's best child and its next sibling: no other can be needed before them."""
    current = agenda.paths[path]
    _offer_deviation(hypotheses, agenda, path + 1, path, -np.inf, NONE)
    if current.parent != NONE:
        loss = hypotheses[current.replaced].score - hypotheses[current.deviation].score
        _offer_deviation(hypotheses, agenda, path + 1, current.parent, loss, current.deviation)


@inline
def _offer_deviation(
    hypotheses: Array, agenda: Agenda, read: int, parent: int, last_loss: float, last_loser: int
) -> None:
    """Offer the parent's next deviation after the given one, in order of (loss, loser)."""
    least, replaced, deviation = np.inf, NONE, NONE
    winner = hypotheses[agenda.paths[parent].deviation].previous
    while winner != NONE:
        loser = hypotheses[winner].recombined
        while loser != NONE:
            loss = hypotheses[winner].score - hypotheses[loser].score
            if (last_loss, last_loser) < (loss, loser) < (least, deviation):
                least, replaced, deviation = loss, winner, loser
            loser = hypotheses[loser].recombined
        winner = hypotheses[winner].previous
    if deviation != NONE:
        _offer(agenda, read, agenda.paths[parent].score - least, parent, replaced, deviation)


@inline
def _trace(hypotheses: Array, agenda: Agenda, path: int) -> int:
    """Write the path's hypotheses into the chain, and return how many there are."""
    pending = 0
    while agenda.paths[path].parent != NONE:
        agenda.deviations[pending], path = path, agenda.paths[path].parent
        pending += 1
    length, current = 0, agenda.paths[path].deviation
    while hypotheses[current].previous != NONE:
        if pending and agenda.paths[agenda.deviations[pending - 1]].replaced == current:
            pending -= 1
            current = agenda.paths[agenda.deviations[pending]].deviation
        agenda.chain[length], current = current, hypotheses[current].previous
        length += 1
    return length


@inline
def _write(
    search: StackSearch,
    targets: Ragged,
    chain: Array,
    length: int,
    index: int,
    out: Derivations,
) -> None:
    """Write the hypotheses of `chain` as derivation number `index`."""
    text = 0
    for position in range(length):
        hypothesis = search.stacks.hypotheses[chain[length - 1 - position]]
        step = out.steps[out.first_step[index] + position]
        step.option = search.scored.options[hypothesis.option].id
        step.start, step.stop = hypothesis.start, hypothesis.stop
        for word in row(targets, step.option):
            text = extend_key(text, word)
    out.first_step[index + 1], out.text_hashes[index] = out.first_step[index] + length, text
