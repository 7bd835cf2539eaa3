"""How much of its source a translation leaves out, by the word aligner's translation table.

A small network would rather skip a word than risk a wrong one. With t and rate as in
`network.lexical_prior`, a target subword y is evidence that a source subword x was translated:

    evidence(x, y) = log(1 + t(y | x) / (rate(y) + 0.001))
    uncovered      = the sum over x of: the best evidence possible - the best in the translation

This is Model 1 in the reverse direction, by Bayes's rule. A rare word's translation is strong
evidence and an article's is weak, so it is content words whose loss counts.
"""

import numpy as np

from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import Ids
from anubad_nmt.network.lexical_prior import LexicalPrior

_LOWEST_RATE = 0.001


class Coverage:
    """The penalty, which is `weight` times what is uncovered."""

    def __init__(self, prior: LexicalPrior, weight: float) -> None:
        self._targets = prior.targets.cpu().numpy()
        chances, rates = prior.chances.cpu().numpy(), prior.rates.cpu().numpy()
        self._evidence = weight * np.log1p(chances / (rates[self._targets] + _LOWEST_RATE))

    def penalty(self, example: Example, translation: Ids) -> float:
        """In nats. Nothing is owed for a context that is joined to the source, or for END."""
        source = example.source[-example.first_position : -1]
        is_written = np.zeros(len(self._targets), bool)
        is_written[translation] = True
        evidence = self._evidence[source]
        found = evidence * is_written[self._targets[source]]
        return float((evidence.max(1) - found.max(1)).sum())
