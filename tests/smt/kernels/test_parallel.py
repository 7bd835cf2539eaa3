import threading
from itertools import count, islice

import numpy as np
import pytest

from anubad_corpora.core.ragged import offsets_of
from anubad_smt.kernels.parallel import in_order, run_all, shards


def test_results_keep_their_order_when_a_later_one_ends_first():
    second_is_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return item

    assert run_all(work, range(9), threads=2) == list(range(9))


@pytest.mark.parametrize("threads", [1, 3])
def test_work_runs_only_a_little_ahead_of_the_reader(threads):
    items = count()
    assert list(islice(in_order(str, items, threads), 2)) == ["0", "1"]
    assert next(items) <= 2 + 2 * threads


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_all(lambda item: 1 / item, [2, 1, 0, 1], threads=2)


@pytest.mark.parametrize("seed", range(5))
def test_shards_cover_every_row_once_and_stay_near_their_size(seed):
    offsets = offsets_of(np.random.default_rng(seed).integers(0, 6, 20 * seed))
    runs = shards(offsets, 12)
    assert [row for run in runs for row in range(*run)] == list(range(20 * seed))
    assert all(offsets[stop] - offsets[start] < 12 + 6 for start, stop in runs)
