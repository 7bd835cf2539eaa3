"""Why a sentence was translated as it was, in plain values for people and programs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array
from anubad_smt.analysis import Analysed
from anubad_smt.decode.decoder import Decoded
from anubad_smt.decode.features import jump
from anubad_smt.phrases.inner_links import list_links

_ALTERNATIVES = 8


class Phrase(NamedTuple):
    tokens: list[int]  # the source tokens that it translates, wholly or in part
    span: tuple[int, int]  # its start and stop in `Derivation.source`
    target: str  # tokens; a glue mark at the start joins it to the phrase before
    origin: str  # where the translation came from: "table", "copied", ...
    jump: int
    features: dict[str, list[float]]  # the last phrase's include the end of the sentence
    score: float  # features @ weights; the phrases' scores add up to the derivation's
    links: list[tuple[int, int]]  # (source token, token of `target`)
    alternatives: list[tuple[str, float]]  # other options for the span, scored out of context


class Derivation(NamedTuple):
    source: list[str]  # the words that the decoder saw
    text: str
    score: float
    phrases: list[Phrase]


def describe(decoded: Decoded, sentences: Sequence[Analysed]) -> list[list[Derivation]]:
    """Each sentence's derivations, best first."""
    found, texts, features = decoded.derivations, decoded.texts(), decoded.features(by_step=True)
    described: list[list[Derivation]] = []
    offset = 0
    for index, sentence in enumerate(sentences):
        described.append([])
        for at in range(found.first[index], found.first[index + 1]):
            phrases: list[Phrase] = []
            for step in range(found.first_step[at], found.first_step[at + 1]):
                previous_stop = phrases[-1].span[1] if phrases else 0
                phrases.append(
                    _phrase(decoded, sentence, offset, step, features[step], previous_stop)
                )
            words, score = list(sentence.source.words), float(found.scores[at])
            described[-1].append(Derivation(words, texts[at], score, phrases))
        offset += len(sentence.source.words)
    return described


def _phrase(
    decoded: Decoded,
    sentence: Analysed,
    offset: int,
    step: int,
    features: Array,
    previous_stop: int,
) -> Phrase:
    candidate, start, stop = decoded.derivations.steps[step].tolist()
    lattice, candidates = decoded.search.lattice, decoded.candidates
    first, last = lattice.first_span[stop - start - 1, offset + start : offset + start + 2]
    runs = lattice.spans[["first_option", "last_option"]][first:last].tolist()
    options = np.concatenate([lattice.options[a:b] for a, b in runs])
    options = options[np.argsort(-options["estimate"], kind="stable")][: _ALTERNATIVES + 1]
    target, *others = decoded.spell(
        candidates.target.take(np.append(candidate, options["candidate"]))
    )
    scored: dict[str, float] = {}
    for text, estimate in zip(others, options["estimate"].tolist(), strict=True):
        scored.setdefault(text, estimate)
    tokens = sentence.tokens[start:stop]
    # A suggestion has no links of its own, so it belongs to its span as a whole.
    links = list_links(int(candidates.links[candidate])) or [
        (source, word) for word in range(target.count(" ") + 1) for source in range(stop - start)
    ]
    return Phrase(
        sorted(set(tokens)),
        (start, stop),
        target,
        candidates.origin(candidate),
        jump(previous_stop, start),
        decoded.layout.named(features),
        float(features @ decoded.search.weights),
        sorted({(tokens[source], word) for source, word in links}),
        [pair for pair in scored.items() if pair[0] != target][:_ALTERNATIVES],
    )
