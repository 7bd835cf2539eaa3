"""Setting aside dev and test sets for a corpus that has none."""

import random

from anubad_corpora.corpus import Parallel

_SHARES = {"dev": (0.06, 2000), "test": (0.03, 1000)}  # of the corpus, and at most
_SMALLEST_CORPUS = 300  # below this, every pair is worth more as training data


def split_off(corpus: Parallel, lines: list[int], names: list[str]) -> dict[str, list[int]]:
    """Share `lines` between "train" and the named sets, whole documents at a time."""
    if len(lines) < _SMALLEST_CORPUS or not names:
        return {"train": lines}
    documents: dict[str, list[int]] = {}
    for line in lines:
        documents.setdefault(corpus.documents[line], []).append(line)
    remaining = list(documents.values())
    # The same split for every engine and seed, so that their scores compare.
    random.Random(0).shuffle(remaining)
    sets = {}
    for name in names:
        share, most = _SHARES[name]
        sets[name], remaining = _take(remaining, min(most, int(share * len(lines))))
    train = sorted(line for document in remaining for line in document)
    # A held-out copy of a training sentence would flatter the scores.
    seen = {corpus.source[line] for line in train}
    fresh = {name: [i for i in sets[name] if corpus.source[i] not in seen] for name in names}
    return {"train": train} | {name: kept for name, kept in fresh.items() if kept}


def _take(documents: list[list[int]], wanted: int) -> tuple[list[int], list[list[int]]]:
    taken: list[int] = []
    left = []
    for document in documents:
        if len(taken) < wanted and len(taken) + len(document) <= 3 * wanted:
            taken += document
        else:
            left.append(document)
    if not taken:  # every document is too large to spare, so take the end of one
        taken, left[0] = left[0][-wanted:], left[0][:-wanted]
    return sorted(taken), left
