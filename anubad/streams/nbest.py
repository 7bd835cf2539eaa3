"""Model scores and n-best lists: `translate --scores` and `translate --nbest`.

A line's score is the sum of its sentences'. An empty line or a correction adds nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from anubad.translation.lines import Batches, Line, LineTranslator
from anubad.translation.overlap import overlapped
from anubad.translation.source import SourceLine
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, ranges
from anubad_smt.decode.decoded import Decoded
from anubad_smt.engine import PhraseEngine
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, paste
from anubad_smt.moses.escapes import hide_separator
from anubad_smt.moses.feature_names import name_features, print_scores, print_words

_AT_ONCE = 256  # lines; a derivation is far larger than its text


class _NBestList(NamedTuple):
    """One sentence's derivations, best first."""

    texts: list[str]
    features: Array  # float64 [derivation, feature]
    scores: Array


def scored_stream(translator: Translator, batches: Batches) -> Iterator[list[str]]:
    """For each line, the model score of its translation, a tab and the translation."""

    def read(decoded: Decoded, _: object) -> list[tuple[float, str]]:
        scores = _unless_empty(decoded, decoded.derivations.scores)
        return list(zip(scores.tolist(), decoded.texts(), strict=True))

    def score(batch: Sequence[Line]) -> list[str]:
        step, engine = _phrase_based(translator)
        lines = step.read(text for text, _ in batch) if engine.moses_features else []
        if sentences := _bare_sentences(step, engine, lines):
            results = engine.decode(sentences, read)
        else:
            results = step.score(batch[at : at + _AT_ONCE] for at in range(0, len(batch), _AT_ONCE))
        return [f"{score:.4f}\t{text}" for score, text in chain.from_iterable(results)]

    return overlapped(score, batches, _phrase_based(translator)[1].threads)


def nbest_stream(translator: Translator, size: int, batches: Batches) -> Iterator[list[str]]:
    """For each line, up to `size` of `line number ||| translation ||| features ||| score`."""
    (step, engine), number = _phrase_based(translator), 0
    index = engine.decoder.feature_index
    names = engine.moses_features or name_features(index)

    def read(decoded: Decoded, _: object) -> tuple[Array, Ragged]:
        features = _unless_empty(decoded, decoded.features())
        totals = _unless_empty(decoded, decoded.derivations.scores)
        rows = paste([print_words(decoded), print_scores(features, totals, names, index)])
        return np.diff(decoded.derivations.first), rows

    def finished(lines: list[SourceLine]) -> Iterator[tuple[Array, Ragged]]:
        for texts, features, scores in _line_lists(step, engine, lines, size):
            words = join_words(_one_to_a_row(np.arange(len(texts))), utf8_rows(texts))
            yield (
                np.array([len(texts)]),
                paste([words, print_scores(features, scores, names, index)]),
            )

    for batch in batches:
        lines = step.read(text for text, _ in batch)
        sentences = _bare_sentences(step, engine, lines)
        results = engine.decode(sentences, read, nbest=size) if sentences else finished(lines)
        for counts, rows in results:
            numbers = utf8_rows([f"{number + line} ||| " for line in range(len(counts))])
            owners = _one_to_a_row(np.repeat(np.arange(len(counts)), counts))
            number += len(counts)
            printed = paste([join_words(owners, numbers), rows, b"\n"]).values
            yield [str(printed[:-1].data, "utf-8")]  # the writer ends the last line


def _phrase_based(translator: Translator) -> tuple[LineTranslator, PhraseEngine]:
    engine = translator.engine
    if len(translator.steps) > 1 or not isinstance(engine, PhraseEngine):
        raise AnubadError("--scores and --nbest need one phrase-based model, with no rescoring")
    return translator.steps[0], engine


def _bare_sentences(
    step: LineTranslator, engine: PhraseEngine, lines: list[SourceLine]
) -> list[str]:
    """The lines' tokens, if the decoder's words can be printed in bulk, as Moses prints them.

    That takes an engine that replays a Moses model, and lines that need no step after decoding.
    """
    if not engine.moses_features or step.preprocessor.digits:
        return []
    if any(sentence.terms or sentence.correction for line in lines for sentence in line.sentences):
        return []
    return [line.sentences[0].tokens if line.sentences else "" for line in lines]


def _unless_empty(decoded: Decoded, values: Array) -> Array:
    """As in Moses, an empty line pays nothing, not even for the end of the sentence."""
    values[np.diff(decoded.derivations.first_step) == 0] = 0
    return values


def _line_lists(
    step: LineTranslator, engine: PhraseEngine, lines: list[SourceLine], size: int
) -> Iterator[_NBestList]:
    decodable = [
        sentence for line in lines for sentence in line.sentences if not sentence.correction
    ]
    sentences, terms = (
        [sentence.tokens for sentence in decodable],
        [sentence.terms for sentence in decodable],
    )
    found = chain.from_iterable(
        engine.decode(sentences, _sentence_lists, terms, size) if decodable else ()
    )
    nothing = _NBestList([""], np.zeros((1, engine.decoder.feature_index.size)), np.zeros(1))
    for line in lines:
        lists = [
            nothing if sentence.correction else next(found) for sentence in line.sentences
        ] or [nothing]
        choices, scores = best_sums([one.scores for one in lists], size)
        outputs = [[s.texts[at] for at in picks] for s, picks in zip(lists, choices, strict=True)]
        rows = list(zip(*outputs, strict=True))  # many derivations share their words
        texts = {row: hide_separator(step.preprocessor.translation(line, row)) for row in set(rows)}
        features = np.sum([s.features[picks] for s, picks in zip(lists, choices, strict=True)], 0)
        yield _NBestList([texts[row] for row in rows], features, scores)


def _sentence_lists(decoded: Decoded, _: object) -> list[_NBestList]:
    texts, features, scores = decoded.texts(), decoded.features(), decoded.derivations.scores
    bounds = pairwise(decoded.derivations.first.tolist())
    return [_NBestList(texts[a:b], features[a:b], scores[a:b]) for a, b in bounds]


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
