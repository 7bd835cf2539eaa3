"""Language models by their definitions, on tuples of strings."""

import math
import random
from collections import Counter, defaultdict


def toy_text(sentences, types, seed=0):
    draw, words = random.Random(seed), [f"w{rank}" for rank in range(types)]
    weights = [1 / (rank + 1) ** 1.5 for rank in range(types)]
    return [" ".join(draw.choices(words, weights, k=draw.randint(0, 9))) for _ in range(sentences)]


class KneserNey:
    """Chen and Goodman (1998), equation 17, with the adjusted counts of Heafield et al. (2013)."""

    def __init__(self, lines, order):
        sentences = [("<s>", *line.split(), "</s>") for line in lines]
        spans = ((s, at, n) for s in sentences for n in range(1, order + 1) for at in range(len(s)))
        plain = Counter(s[at : at + n] for s, at, n in spans if at + n <= len(s))
        del plain[("<s>",)]
        continued = Counter(ngram[1:] for ngram in plain)
        self.order, self.after = order, defaultdict(dict)
        rarity = [Counter() for _ in range(order)]
        for ngram, count in plain.items():
            adjusted = count if len(ngram) == order or ngram[0] == "<s>" else continued[ngram]
            self.after[ngram[:-1]][ngram[-1]] = adjusted
            rarity[len(ngram) - 1][adjusted] += 1
        self.discounts = list(map(self._discounts, rarity))

    @staticmethod
    def _discounts(n):
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, context, word):
        uniform = 1 / (len(self.after[()]) + 1)
        lower = self.probability(context[1:], word) if context else uniform
        if not (counts := self.after.get(context)):
            return lower
        discount = self.discounts[len(context)]
        freed = sum(discount[min(count, 3)] for count in counts.values())
        count = counts.get(word, 0)
        return (count - discount[min(count, 3)] + freed * lower) / sum(counts.values())


def back_off(listed, context, word):
    """log10 p, where `listed` maps an n-gram to its ARPA probability and back-off."""
    if (*context, word) in listed:
        return listed[*context, word][0]
    return listed.get(context, (0, 0))[1] + back_off(listed, context[1:], word)


def predictions(line, order):
    """Each (context, word) of a sentence."""
    words = ("<s>", *line.split(), "</s>")
    return [(words[max(at - order + 1, 0) : at], words[at]) for at in range(1, len(words))]


def log_probability(model, line):
    return sum(math.log(model.probability(*step)) for step in predictions(line, model.order))
