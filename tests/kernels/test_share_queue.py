import threading

import numba
import numpy as np
import pytest

from sim.base.limits import using_cores
from sim.kernels.share_queue import NONE_LEFT, NONE_OPEN, finish, open_up_to, take, work_through

GROUP = 4


@numba.njit(nogil=True)
def count_up(counts, queue):
    """Each share is one more than the least of the group before."""
    while True:
        share = take(queue)
        if share < 0:
            return share
        group = share // GROUP
        counts[group + 1, share % GROUP] += counts[group].min() + 1
        if finish(queue):
            open_up_to(queue, (group + 2) * GROUP)


def test_each_share_is_done_once_and_after_the_group_before():
    counts, everyone = np.zeros((50_001, GROUP), np.int64), threading.Barrier(3, timeout=60)
    count_up(counts, np.zeros(4, np.int64))  # to compile it
    started = threading.local()

    def worker(queue):
        if not hasattr(started, "place"):
            started.place = everyone.wait()
        return count_up(counts, queue)

    with using_cores(3):
        work_through(50_000 * GROUP, GROUP, [worker] * 3)
    assert (np.arange(len(counts)) == counts.T).all()


@pytest.mark.parametrize("failing", [0, 1])
def test_nobody_waits_for_the_share_of_a_worker_that_failed(failing):
    is_waiting = threading.Event()

    def fails(queue):
        is_waiting.wait(30)
        raise KeyError

    def waits(queue):
        is_waiting.set()
        return NONE_OPEN if queue[-1] else NONE_LEFT

    with using_cores(2), pytest.raises(KeyError):
        work_through(2, 1, [waits, fails] if failing else [fails, waits])
