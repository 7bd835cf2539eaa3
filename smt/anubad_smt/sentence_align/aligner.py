"""The sentence aligner: a search by length, then rounds of learning and searching again.

All the documents share one length model and one lexicon, so each helps to align the others.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, ranges
from anubad_smt.kernels.parallel import run_all
from anubad_smt.sentence_align.alignment import CONFIDENT, Alignment, Bead
from anubad_smt.sentence_align.band import Band, band_around, diagonal
from anubad_smt.sentence_align.lattice import (
    LONGEST_SPAN,
    BeadScores,
    Spans,
    WordEvidence,
    best_path,
    posteriors,
)
from anubad_smt.sentence_align.lengths import (
    LengthModel,
    estimate_model,
    initial_model,
    score_spans,
)
from anubad_smt.sentence_align.lexicon import Lexicon, count_links, estimate_lexicons, word_evidence
from anubad_smt.sentence_align.texts import Document, Text, encode_stems, encode_text

# The bands' radii, in sentences. Lengths are cheap, so their search strays far from the diagonal.
LENGTH_RADIUS, LONGEST_RADIUS = 200, 2000
WORD_RADII = (40, 40, 20, 10)  # one for each round
_POSTERIOR_RADIUS = 3
# [kind, next kind]. Scores, not probabilities: a run of gaps must cost almost nothing a sentence.
TRANSITIONS = np.log([[0.96, 0.02, 0.02], [0.3, 0.95, 0.1], [0.3, 0.02, 0.95]])
_NO_WORDS = WordEvidence(np.empty(0, np.int64), np.empty((0, LONGEST_SPAN), np.float32))


def align_sentences(
    sources: Sequence[Document],
    targets: Sequence[Document],
    known: Sequence[tuple[str, str]] = (),
    threads: int = 1,
) -> list[list[Bead]]:
    """The beads of each pair of documents, without the gaps. No document may be empty.

    `known` holds words with their translations, once for each time that they were seen together.
    """
    if not sources:
        return []
    texts = encode_text(sources), encode_text(targets)
    vocabularies = texts[0].vocabulary, texts[1].vocabulary
    source, target = (encode_stems([pair[n] for pair in known], vocabularies[n]) for n in (0, 1))
    given = Bitext(source, target, *vocabularies)
    model, alignments = _align_by_length(texts, threads)
    for number, radius in enumerate(WORD_RADII):
        starts, stops, probabilities = _matches(texts, alignments)
        model = estimate_model(texts, starts, stops)
        # The first round only has what is known or spelled alike, as lengths alone often mislead.
        chosen = (probabilities > CONFIDENT) & (number > 0)
        source, target = (
            _joined(texts[n].stems, starts[chosen, n], stops[chosen, n]) for n in (0, 1)
        )
        counts = count_links(Bitext(source, target, *vocabularies), given, threads)
        lexicons = estimate_lexicons(texts, counts)
        bands = [band_around(alignment.guide(), radius) for alignment in alignments]
        alignments = _search_all(texts, model, lexicons, bands, threads)
    return [alignment.beads() for alignment in alignments]


def _align_by_length(texts: tuple[Text, Text], threads: int) -> tuple[LengthModel, list[Alignment]]:
    """The better alignment under two guesses at the ratio of lengths.

    The ratio of the texts is wrong if one has parts that the other lacks, and that of their mean
    sentences if one is cut into more sentences.
    """
    bands = [
        band_around(diagonal(n, m), min(LENGTH_RADIUS + abs(n - m) // 2, LONGEST_RADIUS))
        for n, m in zip(*(np.diff(text.starts).tolist() for text in texts), strict=True)
    ]
    source, target = (np.maximum(text.lengths, 1) for text in texts)
    ratios = [target.mean() / source.mean(), target.sum() / source.sum()]
    models = map(initial_model, ratios[: 1 + (abs(np.log(ratios[0] / ratios[1])) > 0.05)])
    tried = [(model, _search_all(texts, model, [], bands, threads)) for model in models]
    return max(tried, key=lambda found: sum(alignment.score for alignment in found[1]))


def _search_all(
    texts: tuple[Text, Text],
    model: LengthModel,
    lexicons: list[Lexicon],
    bands: list[Band],
    threads: int,
) -> list[Alignment]:
    search = partial(_search, texts, model, score_spans(model, texts), lexicons, bands)
    return run_all(search, range(len(bands)), threads)


def _search(
    texts: tuple[Text, Text],
    model: LengthModel,
    spans: list[Spans],
    lexicons: list[Lexicon],
    bands: list[Band],
    document: int,
) -> Alignment:
    bounds = [text.starts[document : document + 2] for text in texts]
    source, target = (text.stems.between(*at) for text, at in zip(texts, bounds, strict=True))
    source_spans, target_spans = (
        Spans(*(array[start : stop + 1] for array in side))
        for side, (start, stop) in zip(spans, bounds, strict=True)
    )

    def scores(band: Band) -> BeadScores:
        words = _NO_WORDS, _NO_WORDS
        if lexicons:
            words = (
                word_evidence(lexicons[0], source, target, band),
                word_evidence(lexicons[1], target, source, band.transposed()),
            )
        return BeadScores(
            source_spans, target_spans, *words, model.shapes, model.endings, TRANSITIONS
        )

    path, score = best_path(scores(bands[document]), bands[document])
    near = band_around(path, _POSTERIOR_RADIUS)
    return Alignment(path, posteriors(scores(near), near, path), score)


def _matches(texts: tuple[Text, Text], alignments: list[Alignment]) -> list[Array]:
    """The starts and stops, in the whole texts, and the probabilities of all beads but gaps."""
    parts = []
    for document, alignment in enumerate(alignments):
        path = alignment.path + [text.starts[document] for text in texts]
        is_match = alignment.is_match
        parts.append((path[:-1][is_match], path[1:][is_match], alignment.probabilities[is_match]))
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def _joined(sentences: Ragged, starts: Array, stops: Array) -> Ragged:
    """A row for each run of sentences."""
    taken = sentences.take(ranges(starts, stops - starts))
    return Ragged(taken.values, taken.offsets[np.append(0, np.cumsum(stops - starts))])
