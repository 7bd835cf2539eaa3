"""Model scores and n-best lists: `translate --scores` and `translate --nbest`.

A line's score is the sum of its sentences'. An empty line or a correction adds nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from anubad.translation.lines import Batches, LineTranslator
from anubad.translation.source import SourceLine
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, ranges
from anubad_smt.decode.decoder import Decoded
from anubad_smt.engine import PhraseEngine
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, paste
from anubad_smt.moses.escapes import hide_separator
from anubad_smt.moses.feature_names import MosesFeature, name_features, print_scores, print_words

_AT_ONCE = 256  # lines; a derivation is far larger than its text


class _Listing(NamedTuple):
    """One sentence's derivations, best first."""

    texts: list[str]
    features: Array  # float64 [derivation, feature]
    scores: Array


def scored_stream(translator: Translator, batches: Batches) -> Iterator[list[str]]:
    """For each line, the model score of its translation, a tab and the translation."""

    def read(decoded: Decoded, _: object) -> list[tuple[float, str]]:
        scores = _unless_empty(decoded, decoded.derivations.scores)
        return list(zip(scores.tolist(), decoded.texts(), strict=True))

    for batch in batches:
        leg, engine = _phrase_based(translator)
        plans = leg.read(text for text, _ in batch) if leg.model.engine == "moses" else []
        if sentences := _bare_sentences(leg, plans):
            runs = engine.decode(sentences, read)
        else:
            runs = leg.score(batch[at : at + _AT_ONCE] for at in range(0, len(batch), _AT_ONCE))
        yield [f"{score:.4f}\t{text}" for score, text in chain.from_iterable(runs)]


def nbest_stream(translator: Translator, size: int, batches: Batches) -> Iterator[list[str]]:
    """For each line, up to `size` of `line number ||| translation ||| features ||| score`."""
    (leg, engine), number = _phrase_based(translator), 0
    layout, stage = engine.decoder.layout, leg.model.stages.get("import")
    names = (
        [MosesFeature(*f) for f in stage.summary["features"]] if stage else name_features(layout)
    )

    def read(decoded: Decoded, _: object) -> tuple[Array, Ragged]:
        features = _unless_empty(decoded, decoded.features())
        totals = _unless_empty(decoded, decoded.derivations.scores)
        rows = paste([print_words(decoded), print_scores(features, totals, names, layout)])
        return np.diff(decoded.derivations.first), rows

    def finished(plans: list[SourceLine]) -> Iterator[tuple[Array, Ragged]]:
        for texts, features, scores in _line_listings(leg, engine, plans, size):
            words = join_words(_one_to_a_row(np.arange(len(texts))), utf8_rows(texts))
            yield (
                np.array([len(texts)]),
                paste([words, print_scores(features, scores, names, layout)]),
            )

    for batch in batches:
        sentences = _bare_sentences(leg, plans := leg.read(text for text, _ in batch))
        runs = engine.decode(sentences, read, nbest=size) if sentences else finished(plans)
        for counts, rows in runs:
            numbers = utf8_rows([f"{number + line} ||| " for line in range(len(counts))])
            owners = _one_to_a_row(np.repeat(np.arange(len(counts)), counts))
            number += len(counts)
            yield [str(paste([join_words(owners, numbers), rows, b"\n"]).values[:-1].data, "utf-8")]


def _phrase_based(translator: Translator) -> tuple[LineTranslator, PhraseEngine]:
    engine = translator.engine
    if len(translator.steps) > 1 or not isinstance(engine, PhraseEngine):
        raise AnubadError("--scores and --nbest need one phrase-based model, with no rescoring")
    return translator.steps[0], engine


def _bare_sentences(leg: LineTranslator, plans: list[SourceLine]) -> list[str]:
    """The lines' tokens, if the decoder's words need no further step and can be printed in bulk."""
    if leg.model.engine != "moses" or leg.preprocessor.digits:
        return []
    if any(task.terms or task.correction for plan in plans for task in plan.sentences):
        return []
    return [plan.sentences[0].tokens if plan.sentences else "" for plan in plans]


def _unless_empty(decoded: Decoded, values: Array) -> Array:
    """As in Moses, an empty line pays nothing, not even for the end of the sentence."""
    values[np.diff(decoded.derivations.first_step) == 0] = 0
    return values


def _line_listings(
    leg: LineTranslator, engine: PhraseEngine, plans: list[SourceLine], size: int
) -> Iterator[_Listing]:
    tasks = [task for plan in plans for task in plan.sentences if not task.correction]
    sentences, terms = [task.tokens for task in tasks], [task.terms for task in tasks]
    found = chain.from_iterable(engine.decode(sentences, _listings, terms, size) if tasks else ())
    nothing = _Listing([""], np.zeros((1, engine.decoder.layout.size)), np.zeros(1))
    for plan in plans:
        own = [nothing if task.correction else next(found) for task in plan.sentences] or [nothing]
        choices, scores = best_sums([listing.scores for listing in own], size)
        outputs = [[s.texts[at] for at in picks] for s, picks in zip(own, choices, strict=True)]
        rows = list(zip(*outputs, strict=True))  # many derivations share their words
        texts = {row: hide_separator(leg.preprocessor.translation(plan, row)) for row in set(rows)}
        features = np.sum([s.features[picks] for s, picks in zip(own, choices, strict=True)], 0)
        yield _Listing([texts[row] for row in rows], features, scores)


def _listings(decoded: Decoded, _: object) -> list[_Listing]:
    texts, features, scores = decoded.texts(), decoded.features(), decoded.derivations.scores
    runs = pairwise(decoded.derivations.first.tolist())
    return [_Listing(texts[a:b], features[a:b], scores[a:b]) for a, b in runs]


def best_sums(lists: Sequence[Array], size: int) -> tuple[list[Array], Array]:
    """The `size` best ways to take one score from each falling list: the places, and the sums."""
    sums, steps = np.zeros(1), []
    for scores in lists:
        # Places (i, j) are beaten by (i + 1) * (j + 1) - 1 others, so few can be among the best.
        widths = np.minimum(len(scores), size // np.arange(1, len(sums) + 1))
        before, places = np.repeat(np.arange(len(sums)), widths), ranges(0 * widths, widths)
        best = np.argsort(-(sums[before] + scores[places]), kind="stable")[:size]
        sums = sums[before[best]] + scores[places[best]]
        steps.append((before[best], places[best]))
    ways, choices = np.arange(len(sums)), []
    for before, places in reversed(steps):
        choices.append(places[ways])
        ways = before[ways]
    return choices[::-1], sums


def _one_to_a_row(ids: Array) -> Ragged:
    return Ragged(ids.astype(np.int32), np.arange(len(ids) + 1))
