"""Derivations in plain values, for people and programs: the phrases, scores and word links."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from anubad_corpora.core.derivation import Derivation, Phrase
from anubad_corpora.core.engine import AlignedWord, Hypothesis, Segment
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_smt.decode.decoded import Decoded
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.standard import jump
from anubad_smt.phrases.phrase_alignment import list_links

_ALTERNATIVES = 8  # other options listed for each phrase


def describe(decoded: Decoded, tokens: Sequence[Sequence[int]]) -> list[list[Derivation]]:
    """Each sentence's derivations, best first.

    `tokens` has a row for each sentence: for each of the decoder's words, the token it came from.
    """
    found, batch = decoded.derivations, decoded.batch
    texts, scores = decoded.texts(), found.scores.tolist()
    phrases, steps = _phrases(decoded, tokens), found.first_step.tolist()
    sentences = zip(pairwise(batch.offsets.tolist()), pairwise(found.first.tolist()), strict=True)
    return [
        [
            Derivation(
                batch.words[start:stop], texts[at], scores[at], phrases[steps[at] : steps[at + 1]]
            )
            for at in range(first, last)
        ]
        for (start, stop), (first, last) in sentences
    ]


def as_hypothesis(derivation: Derivation) -> Hypothesis:
    """The derivation as a hypothesis: word by word, with a segment for each phrase."""
    words = []
    for phrase in derivation.phrases:
        segment = Segment(phrase.tokens, phrase.origin, [text for text, _ in phrase.alternatives])
        for at, text in enumerate(phrase.target.split(" ") if phrase.target else ()):
            links = [source for source, target in phrase.links if target == at]
            words.append(AlignedWord(text, links, segment))
    return Hypothesis(derivation.text, words, derivation=derivation)


def _phrases(decoded: Decoded, sentence_tokens: Sequence[Sequence[int]]) -> list[Phrase]:
    """One for each step. Arrays are read for the whole batch, as numpy is slow on small ones."""
    found, batch, columns = decoded.derivations, decoded.batch, decoded.feature_index.columns
    steps, features = found.steps, decoded.features(by_step=True)
    derivation_of = Ragged(steps, found.first_step).row_of_items()
    sentence_of = Ragged(found.scores, found.first).row_of_items()[derivation_of]
    positions = batch.offsets[sentence_of] + steps["start"]
    previous_stops = np.where(np.diff(derivation_of, prepend=-1), 0, np.roll(steps["stop"], 1))
    rows = zip(
        steps.tolist(),
        sentence_of.tolist(),
        previous_stops.tolist(),
        _target_texts(batch, steps["option"]),
        batch.links[steps["option"]].tolist(),
        batch.source_lengths[steps["option"]].tolist(),
        features.tolist(),
        (features @ decoded.weights).tolist(),
        _best_options(decoded, positions, steps["stop"] - steps["start"]),
        strict=True,
    )
    phrases = []
    for step, sentence, previous_stop, target, links, length, values, score, options in rows:
        option, start, stop = step
        tokens = sentence_tokens[sentence][start:stop]
        phrases.append(
            Phrase(
                tokens=sorted(set(tokens)),
                span=(start, stop),
                target=target,
                origin=batch.origin(option),
                jump=jump(previous_stop, start),
                features={name: values[at] for name, at in columns.items()},
                score=score,
                links=_token_links(links, tokens[-length:], target),  # deleted words have none
                alternatives=[pair for pair in options if pair[0] != target][:_ALTERNATIVES],
            )
        )
    return phrases


def _token_links(links: int, tokens: Sequence[int], target: str) -> list[tuple[int, int]]:
    if links:
        return sorted({(tokens[source], word) for source, word in list_links(links)})
    # An extra option has no links, so it belongs to its span as a whole.
    return [(token, word) for token in sorted(set(tokens)) for word in range(target.count(" ") + 1)]


def _best_options(
    decoded: Decoded, positions: Array, lengths: Array
) -> list[list[tuple[str, float]]]:
    """For each span, its best few translations with their estimates."""
    scored = decoded.search.scored
    firsts = scored.first_span[lengths - 1, positions]
    lasts = scored.first_span[lengths - 1, positions + 1]
    firsts, examples, places = np.unique(firsts, return_index=True, return_inverse=True)
    counts = lasts[examples] - firsts  # a span has a group of options from each of their sources
    groups = scored.spans[ranges(firsts, counts)]
    sizes = groups["last_option"] - groups["first_option"]
    options = ranges(groups["first_option"], sizes)
    by_span = Ragged(options, offsets_of(sizes)[offsets_of(counts)])
    estimates = scored.options["estimate"][options] + np.repeat(groups["score"], sizes)
    ranked = np.lexsort((-estimates, by_span.row_of_items()))
    kept = np.minimum(by_span.lengths, _ALTERNATIVES + 1)  # one may be the phrase itself
    best = ranked[ranges(by_span.offsets[:-1], kept)]
    texts = _target_texts(decoded.batch, scored.options["id"][options[best]])
    scores = estimates[best].tolist()
    listed = []
    for start, stop in pairwise(offsets_of(kept).tolist()):
        distinct: dict[str, float] = {}
        for at in range(start, stop):
            distinct.setdefault(texts[at], scores[at])
        listed.append(list(distinct.items()))
    return [listed[place] for place in places.tolist()]


def _target_texts(batch: OptionBatch, options: Array) -> list[str]:
    distinct, places = np.unique(options, return_inverse=True)
    texts = batch.texts(batch.targets.take(distinct))
    return [texts[place] for place in places.tolist()]
