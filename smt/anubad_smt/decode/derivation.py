"""Why a sentence was translated as it was, in plain values for people and programs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from anubad_corpora.core.derivation import Derivation, Phrase
from anubad_corpora.core.engine import AlignedWord, Hypothesis, Segment
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_smt.decode.decoder import Decoded
from anubad_smt.features.standard import jump
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.unknown.source import Preprocessed

_ALTERNATIVES = 8


def describe(decoded: Decoded, sentences: Sequence[Preprocessed]) -> list[list[Derivation]]:
    """Each sentence's derivations, best first."""
    found, texts = decoded.derivations, decoded.texts()
    phrases, bounds = _phrases(decoded, sentences), found.first_step.tolist()
    scores = found.scores.tolist()
    return [
        [
            Derivation(
                list(sentence.source.words),
                texts[at],
                scores[at],
                phrases[bounds[at] : bounds[at + 1]],
            )
            for at in range(*own)
        ]
        for sentence, own in zip(sentences, pairwise(found.first.tolist()), strict=True)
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


def _phrases(decoded: Decoded, sentences: Sequence[Preprocessed]) -> list[Phrase]:
    """One for each step. Arrays are read for the whole run, as numpy is slow on small ones."""
    found, candidates, columns = decoded.derivations, decoded.candidates, decoded.layout.columns
    steps, features = found.steps, decoded.features(by_step=True)
    derivation_of = Ragged(steps, found.first_step).row_of_items()
    sentence_of = Ragged(found.scores, found.first).row_of_items()[derivation_of]
    positions = decoded.offsets[sentence_of] + steps["start"]
    previous_stops = np.where(np.diff(derivation_of, prepend=-1), 0, np.roll(steps["stop"], 1))
    rows = zip(
        steps.tolist(),
        sentence_of.tolist(),
        previous_stops.tolist(),
        _spell(decoded, steps["candidate"]),
        candidates.links[steps["candidate"]].tolist(),
        candidates.source_lengths()[steps["candidate"]].tolist(),
        features.tolist(),
        (features @ decoded.search.weights).tolist(),
        _options(decoded, positions, steps["stop"] - steps["start"]),
        strict=True,
    )
    phrases = []
    for step, sentence, previous_stop, target, links, length, values, score, options in rows:
        candidate, start, stop = step
        tokens = sentences[sentence].tokens[start:stop]
        phrases.append(
            Phrase(
                sorted(set(tokens)),
                (start, stop),
                target,
                candidates.origin(candidate),
                jump(previous_stop, start),
                {name: values[at] for name, at in columns.items()},
                score,
                _token_links(links, tokens[-length:], target),  # without any that it swallowed
                [option for option in options if option[0] != target][:_ALTERNATIVES],
            )
        )
    return phrases


def _token_links(links: int, tokens: Sequence[int], target: str) -> list[tuple[int, int]]:
    if links:
        return sorted({(tokens[source], word) for source, word in list_links(links)})
    # A suggestion has no links of its own, so it belongs to its span as a whole.
    return [(token, word) for token in sorted(set(tokens)) for word in range(target.count(" ") + 1)]


def _options(decoded: Decoded, positions: Array, lengths: Array) -> list[list[tuple[str, float]]]:
    """For each span, its best few translations with their scores out of context."""
    lattice = decoded.search.lattice
    firsts, lasts = (lattice.first_span[lengths - 1, positions + past] for past in (0, 1))
    firsts, examples, places = np.unique(firsts, return_index=True, return_inverse=True)
    counts = lasts[examples] - firsts  # a span has a group of options from each of their sources
    groups = lattice.spans[ranges(firsts, counts)]
    sizes = groups["last_option"] - groups["first_option"]
    options = ranges(groups["first_option"], sizes)
    by_span = Ragged(options, offsets_of(sizes)[offsets_of(counts)])
    estimates = lattice.options["estimate"][options] + np.repeat(groups["score"], sizes)
    ranked = np.lexsort((-estimates, by_span.row_of_items()))
    kept = np.minimum(by_span.lengths, _ALTERNATIVES + 1)  # one may be the phrase itself
    best = ranked[ranges(by_span.offsets[:-1], kept)]
    texts = _spell(decoded, lattice.options["candidate"][options[best]])
    scores = estimates[best].tolist()
    listed = []
    for start, stop in pairwise(offsets_of(kept).tolist()):
        distinct: dict[str, float] = {}
        for at in range(start, stop):
            distinct.setdefault(texts[at], scores[at])
        listed.append(list(distinct.items()))
    return [listed[place] for place in places.tolist()]


def _spell(decoded: Decoded, candidates: Array) -> list[str]:
    distinct, places = np.unique(candidates, return_inverse=True)
    texts = decoded.spell(decoded.candidates.target.take(distinct))
    return [texts[place] for place in places.tolist()]
