from collections import Counter, defaultdict

import numpy as np
import pytest

from anubad_corpora.core.ragged import from_rows
from anubad_smt.kernels import grouping
from anubad_smt.kernels.grouping import add_at, group_by, group_pairs, label_groups, ngram_levels


@pytest.mark.parametrize(("size", "values"), [(0, 1), (1, 1), (300, 4), (300, 500), (3000, 40)])
def test_grouping_equals_a_dictionary(size, values):
    draw = np.random.default_rng(size)
    first, second = (draw.integers(low, values, size, np.int32) for low in (-1, 0))
    expected = defaultdict(list)
    for index in np.flatnonzero(first >= 0):
        expected[first[index], second[index]].append(index)
    groups = group_pairs(first, second)
    assert groups.tolist() == [expected[key] for key in sorted(expected)]
    rank = {key: row for row, key in enumerate(sorted(expected))}
    labels = [rank.get(key, -1) for key in zip(first, second, strict=True)]
    assert label_groups(groups, size).tolist() == labels
    rows = [np.flatnonzero(second == key).tolist() for key in range(values)]
    assert group_by(second, values).tolist() == rows
    totals = np.zeros(values)
    add_at(totals, second, first.astype(np.float32))
    assert totals.tolist() == np.bincount(second, first, values).tolist()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("rows", "longest"), [(0, 1), (1, 2), (3, 1), (400, 9)])
def test_ngram_levels_number_and_count_every_ngram(rows, longest, threads, monkeypatch):
    monkeypatch.setattr(grouping, "_ITEMS_AT_ONCE", 100)
    draw = np.random.default_rng(rows)
    lines = [draw.integers(0, 5, draw.integers(longest + 1)).tolist() for _ in range(rows)]
    text, ngrams = from_rows(lines), [()]
    for n, level in enumerate(ngram_levels(text, 6, 7, threads), 1):
        ngrams = [(*ngrams[p], w) for p, w in zip(level.prefix, level.word.tolist(), strict=True)]
        starting = [tuple(line[at : at + n]) for line in lines for at in range(len(line))]
        starting = [ngram if len(ngram) == n else None for ngram in starting]
        assert ngrams == sorted(set(ngrams))
        assert [ngrams[at] if at >= 0 else None for at in level.at] == starting
        counts = +Counter(dict(zip(ngrams, level.counts, strict=True)))
        assert counts == Counter(filter(None, starting))
        assert [starting[at] for at in level.example[level.counts > 0]] == list(counts)
