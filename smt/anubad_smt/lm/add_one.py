"""The add-one bigram of Singh, Borgohain and Gohain (2014), equation 9:

    p(word | previous) = (count(previous word) + 1) / (count(previous) + V)

This is exactly a back-off model, with unigram 1 / V and back-off V / (count(previous) + V).
V counts every word that can be predicted, the unknown word and the sentence end included.
"""

import numpy as np

from anubad_corpora.core.ragged import Ragged
from anubad_smt.lm.ngrams import NGrams, count_ngrams


def estimate_add_one(text: Ragged, vocabulary_size: int) -> list[NGrams]:
    """The unigrams and bigrams of an add-one model of `text`, which has a row for each sentence."""
    (unigrams, bigrams), (_, counts) = count_ngrams(text, 2, vocabulary_size)
    types = vocabulary_size - 1  # all but the start marker
    denominators = np.bincount(bigrams.context, counts, vocabulary_size) + types
    unigrams.probability[:] = -np.log(types)
    unigrams.backoff[:] = np.log(types / denominators)
    bigrams.probability[:] = np.log((counts + 1) / denominators[bigrams.context])
    return [unigrams, bigrams]
