"""Reading the best derivations out of the stacks, and rebuilding their features.

Every derivation is the best one with some detours: at a hypothesis, take an alternative that it
beat, and follow that one's best history. A path is its parent path plus one detour, earlier in the
sentence than the parent's last, so each derivation is reached exactly once. Paths are made only
as they may be needed (Huang and Chiang 2005).
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import OptionFeatures
from anubad_smt.decode.search import Search, score_phrase
from anubad_smt.decode.stacks import NONE
from anubad_smt.features.standard import (
    BACKWARD,
    DISTORTION,
    FORWARD,
    LANGUAGE_MODEL,
    PHRASE_PENALTY,
    UNKNOWN_COST,
    UNKNOWN_WORD,
    WORD_PENALTY,
    jump_in_kernel,
    orientation,
)
from anubad_smt.kernels.jit import inline, kernel, row
from anubad_smt.lm.automaton import end_score, start_state

STEP = np.dtype([("candidate", "i4"), ("start", "i4"), ("stop", "i4")])
# `replaced` is the hypothesis of the parent path that `detour` stands in for.
PATH = np.dtype(
    [("score", "f8"), ("parent", "i4"), ("replaced", "i4"), ("detour", "i4")], align=True
)


class Derivations(NamedTuple):
    """A batch's derivations, sentence by sentence and best first."""

    first: Array  # int64 [sentence + 1]: each sentence's first derivation
    first_step: Array  # int64 [derivation + 1]
    steps: Array  # STEP [step], in target order
    scores: Array  # float64 [derivation]
    texts: Array  # int64 [derivation]: a hash of the target words

    def trimmed(self) -> "Derivations":
        """Without the room that was not used."""
        first_step, count = self.first_step[: self.first[-1] + 1], self.first[-1]
        steps = self.steps[: first_step[-1]]
        return Derivations(self.first, first_step, steps, self.scores[:count], self.texts[:count])


class Agenda(NamedTuple):
    """Paths sorted best first: those already read out, then the best that are known to follow."""

    paths: Array  # PATH [place]
    size: Array  # int64 [1]
    chain: Array  # int32 [step]: the current path's hypotheses, last phrase first
    detours: Array  # int32 [detour]


def make_derivations(sentences: int, words: int, nbest: int) -> Derivations:
    most = sentences * nbest
    return Derivations(
        np.zeros(sentences + 1, np.int64),
        np.zeros(most + 1, np.int64),
        np.empty(words * nbest, STEP),
        np.empty(most),
        np.empty(most, np.int64),
    )


def make_agenda(paths: int, longest_sentence: int) -> Agenda:
    chain, detours = np.empty((2, longest_sentence + 1), np.int32)
    return Agenda(np.empty(paths, PATH), np.zeros(1, np.int64), chain, detours)


@inline
def read_derivations(
    search: Search,
    candidates: OptionFeatures,
    words: int,
    wanted: int,
    is_distinct: bool,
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
            final = hypotheses[final].alternative
    first = count = out.first[sentence]
    path = 0
    while path < agenda.size[0] and count - first < wanted:
        length = _trace(hypotheses, agenda, path)
        _write(search, candidates, agenda.chain, length, count, out)
        is_new = True
        for other in range(first, count if is_distinct else first):
            is_new &= out.texts[other] != out.texts[count]
        out.scores[count] = agenda.paths[path].score
        count += is_new
        if wanted > 1:
            _offer_successors(hypotheses, agenda, path)
        path += 1
    out.first[sentence + 1] = count


@inline
def _offer(
    agenda: Agenda, read: int, score: float, parent: int, replaced: int, detour: int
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
    new.score, new.parent, new.replaced, new.detour = score, parent, replaced, detour


@inline
def _offer_successors(hypotheses: Array, agenda: Agenda, path: int) -> None:
    """Offer the path's best child and its next sibling: no other can be needed before them."""
    own = agenda.paths[path]
    _offer_detour(hypotheses, agenda, path + 1, path, -np.inf, NONE)
    if own.parent != NONE:
        loss = hypotheses[own.replaced].score - hypotheses[own.detour].score
        _offer_detour(hypotheses, agenda, path + 1, own.parent, loss, own.detour)


@inline
def _offer_detour(
    hypotheses: Array, agenda: Agenda, read: int, parent: int, last_loss: float, last_loser: int
) -> None:
    """Offer the parent's next detour after the given one, in order of (loss, loser)."""
    least, replaced, detour = np.inf, NONE, NONE
    winner = hypotheses[agenda.paths[parent].detour].previous
    while winner != NONE:
        loser = hypotheses[winner].alternative
        while loser != NONE:
            loss = hypotheses[winner].score - hypotheses[loser].score
            if (last_loss, last_loser) < (loss, loser) < (least, detour):
                least, replaced, detour = loss, winner, loser
            loser = hypotheses[loser].alternative
        winner = hypotheses[winner].previous
    if detour != NONE:
        _offer(agenda, read, agenda.paths[parent].score - least, parent, replaced, detour)


@inline
def _trace(hypotheses: Array, agenda: Agenda, path: int) -> int:
    """Write the path's hypotheses into the chain, and return how many there are."""
    pending = 0
    while agenda.paths[path].parent != NONE:
        agenda.detours[pending], path = path, agenda.paths[path].parent
        pending += 1
    length, current = 0, agenda.paths[path].detour
    while hypotheses[current].previous != NONE:
        if pending and agenda.paths[agenda.detours[pending - 1]].replaced == current:
            pending -= 1
            current = agenda.paths[agenda.detours[pending]].detour
        agenda.chain[length], current = current, hypotheses[current].previous
        length += 1
    return length


@inline
def _write(
    search: Search,
    candidates: OptionFeatures,
    chain: Array,
    length: int,
    index: int,
    out: Derivations,
) -> None:
    text = 0
    for position in range(length):
        hypothesis = search.stacks.hypotheses[chain[length - 1 - position]]
        step = out.steps[out.first_step[index] + position]
        step.candidate = search.lattice.options[hypothesis.option].candidate
        step.start, step.stop = hypothesis.start, hypothesis.stop
        for word in row(candidates.target, step.candidate):
            text = (text ^ text >> 29) * 0x2545F4914F6CDD1D + word
    out.first_step[index + 1], out.texts[index] = out.first_step[index] + length, text


@kernel
def add_features(
    search: Search, candidates: OptionFeatures, derivations: Derivations, by_step: bool, out: Array
) -> None:
    """Add each step's features to its derivation's row of `out`, or to a row of its own."""
    models, table = search.models, LANGUAGE_MODEL + len(search.lattice.lm_words)
    for derivation in range(len(derivations.scores)):
        first, last = derivations.first_step[derivation], derivations.first_step[derivation + 1]
        previous, previous_start, previous_stop = NONE, NONE, 0
        for index in range(first, last):
            step, features = derivations.steps[index], out[index if by_step else derivation]
            features[UNKNOWN_WORD] += UNKNOWN_COST * candidates.is_unknown[step.candidate]
            features[WORD_PENALTY] -= len(row(candidates.target, step.candidate))
            features[PHRASE_PENALTY] += 1
            features[DISTORTION] -= abs(jump_in_kernel(previous_stop, step.start))
            turn = orientation(previous_start, previous_stop, step.start, step.stop)
            features[BACKWARD + turn] += candidates.reordering[step.candidate, turn]
            if previous != NONE:
                features[FORWARD + turn] += candidates.reordering[previous, 3 + turn]
            for column in range(candidates.scores.shape[1]):
                features[table + column] += candidates.scores[step.candidate, column]
            previous, previous_start, previous_stop = step.candidate, step.start, step.stop
        for model in range(len(search.lattice.lm_words)):
            state = start_state(models[model])
            for index in range(first, last):
                score, state = score_phrase(
                    search, model, state, derivations.steps[index].candidate
                )
                out[index if by_step else derivation, LANGUAGE_MODEL + model] += score
            if last > first or not by_step:
                ending = end_score(models[model], state)
                out[last - 1 if by_step else derivation, LANGUAGE_MODEL + model] += ending
