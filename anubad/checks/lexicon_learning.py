"""Learning the lexicon: IBM Model 1 on stems, in both directions at once.

The two directions are trained by agreement, after Liang, Taskar and Klein (2006): a pair of stems
is counted by the geometric mean of its two posteriors. That stops a rare word from collecting its
neighbours' translations. It ignores word order and needs only numpy, so that an engine with no
aligner has it too.
"""

from typing import NamedTuple

import numpy as np

from anubad.checks.lexicon import NGRAM_ORDERS, Tables, hash_ngrams, stem_length
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.polarity import fold

_ITERATIONS = 3
_MOST_CELLS = 10_000_000  # in all, which bounds time and memory
_LONGEST = 2500  # the most cells of one sentence pair
_NULL = 0.01  # the score of translating nothing
_FUNCTION_WORD = 0.05  # the share of sentences that a stem must be in to be left out,
_FEWEST_SENTENCES = 200  # and their number, since in a tiny corpus every word has such a share
_LEAST_PROBABILITY = 0.02  # of a translation, in either direction
_LEAST_LINKS = 0.2  # expected, for each of the first two times that two stems meet
_RARE = 2  # sentences
_FILTER_BYTES = 2  # for each token


class _Text(NamedTuple):
    """One side of the corpus."""

    words: list[str]  # folded
    word_of: Array  # [id in the vocabulary]
    stem_of: Array  # [word]
    is_content: Array  # bool [stem]
    tokens: Array  # as words
    sentences: Ragged  # the distinct content stems of each


class _Links(NamedTuple):
    """The pairs of stems that translate each other. A pair of arrays is source, then target."""

    stems: list[Array]  # [pair]
    counts: Array  # [pair]: the expected links
    is_found: list[Array]  # bool [token]: whether its sentence holds a translation of it


def learn_lexicon(bitext: Bitext, counts: list[Array], pair: Pair) -> list[Tables]:
    """Each side's tables. `counts` are by id, and of the whole text if `bitext` is a sample."""
    texts = list(map(_read, bitext.texts, bitext.vocabularies, pair))
    cells = texts[0].sentences.lengths * texts[1].sentences.lengths
    usable = np.flatnonzero(cells <= _LONGEST)
    size = int(len(usable) * min(1, _MOST_CELLS / max(1, cells[usable].sum())))
    rows = usable[np.linspace(0, len(usable) - 1, size).astype(np.int64)]
    samples = [text.sentences.take(rows) for text in texts]
    links = _link_stems(*samples)
    return [_tables(texts[at], counts[at], samples[at].values, links, at) for at in (0, 1)]


def _read(text: Ragged, vocabulary: Vocabulary, language: str) -> _Text:
    words: dict[str, int] = {}
    stems: dict[str, int] = {}
    length = stem_length(language)
    word_of = np.array([words.setdefault(fold(word), len(words)) for word in vocabulary.words])
    stem_of = np.array([stems.setdefault(word[:length], len(stems)) for word in words], np.int32)
    tokens = word_of[text.values]
    keys = np.sort(text.row_of_items().astype(np.int64) << 32 | stem_of[tokens])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    rows, items = keys >> 32, (keys & 0xFFFFFFFF).astype(np.int32)
    common = max(_FUNCTION_WORD * text.rows, _FEWEST_SENTENCES)
    is_content = np.array([stem[:1].isalpha() for stem in stems])
    is_content &= np.bincount(items, minlength=len(stems)) < common
    kept = is_content[items]
    sentences = Ragged(items[kept], offsets_of(np.bincount(rows[kept], minlength=text.rows)))
    return _Text(list(words), word_of, stem_of, is_content, tokens, sentences)


def _link_stems(source: Ragged, target: Ragged) -> _Links:
    # A cell is a source token and a target token of one sentence pair.
    rows, texts = source.row_of_items(), (source, target)
    widths = target.lengths[rows]
    tokens = np.repeat(np.arange(len(rows)), widths), ranges(target.offsets[rows], widths)
    keys = source.values[tokens[0]].astype(np.int64) << 32 | target.values[tokens[1]]
    keys, pair_of, together = np.unique(keys, return_inverse=True, return_counts=True)
    stems = keys >> 32, keys & 0xFFFFFFFF
    seen = [np.bincount(text.values)[side] for text, side in zip(texts, stems, strict=True)]

    counts = together**2 / (seen[0] + seen[1])  # by the Dice coefficient, which is a close start
    occurrences = np.sqrt((seen[0] + 1.0) * (seen[1] + 1.0))
    for _ in range(_ITERATIONS):
        # The geometric mean of p(s|t) and p(t|s), normalised over each of the cell's tokens.
        posteriors = (counts / occurrences)[pair_of]
        scales = [(np.bincount(side, posteriors) + _NULL) ** -0.5 for side in tokens]
        for scale, side in zip(scales, tokens, strict=True):
            posteriors *= scale[side]
        counts = np.bincount(pair_of, posteriors)

    # One sentence pair is evidence only for two rare words. For others, it is likelier a bad pair.
    is_kept = (together > 1) | (np.maximum(*seen) <= _RARE)
    is_kept &= counts >= _LEAST_PROBABILITY * np.minimum(*seen)
    is_kept &= counts >= _LEAST_LINKS * np.minimum(together, 2)
    cells = is_kept[pair_of]
    is_found = [
        np.bincount(side[cells], minlength=len(text.values)) > 0
        for text, side in zip(texts, tokens, strict=True)
    ]
    return _Links([side[is_kept] for side in stems], counts[is_kept], is_found)


def _tables(text: _Text, counts: Array, sample: Array, links: _Links, side: int) -> Tables:
    own, other, size = links.stems[side], links.stems[1 - side], len(text.is_content)
    best = np.zeros(size)
    np.maximum.at(best, own, links.counts)
    word_counts = np.bincount(text.word_of, counts).astype(np.int32)
    bits = np.zeros(8 * _FILTER_BYTES * (len(text.tokens) + 1), bool)
    for order in NGRAM_ORDERS:
        bits[hash_ngrams(text.tokens, order, len(bits))] = True
    return Tables(
        words=np.frombuffer("\n".join(text.words).encode(), np.uint8),
        counts=word_counts,
        stems=text.stem_of,
        ngrams=np.packbits(bits, bitorder="little"),
        is_content=text.is_content,
        sampled=np.bincount(sample, minlength=size).astype(np.int32),
        found=np.bincount(sample[links.is_found[side]], minlength=size).astype(np.int32),
        best=best.astype(np.float32),
        offsets=offsets_of(np.bincount(own, minlength=size)),
        translations=other[np.argsort(own, kind="stable")].astype(np.int32),
        characters=np.array(word_counts @ np.array([len(w) + 1 for w in text.words], np.int64)),
    )
