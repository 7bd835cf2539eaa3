import threading
import time

import pytest

from anubad_smt.kernels.turns import giving_way, has_turn, take_turns


def test_one_thread_at_a_time_has_its_turn():
    inside = []

    def work(item):
        for _ in range(3):
            inside.append(item)
            time.sleep(0.001)
            assert inside == [item]
            assert has_turn()
            inside.clear()
            with giving_way():
                time.sleep(0.001)
        return -item

    assert take_turns(work, range(9), 3) == [-item for item in range(9)]
    assert not has_turn()


def test_threads_give_way_at_the_same_time():
    both = threading.Barrier(2, timeout=30)

    def work(_):
        with giving_way():
            return both.wait()

    assert sorted(take_turns(work, range(2), 2)) == [0, 1]


@pytest.mark.parametrize("threads", [1, 2])
def test_an_error_reaches_the_caller_and_frees_the_turn(threads):
    def work(item):
        with giving_way():
            return 1 / item

    with pytest.raises(ZeroDivisionError):
        take_turns(work, [1, 0, 2, 3, 4, 5, 6], threads)
    assert not has_turn()
