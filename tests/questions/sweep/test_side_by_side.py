import threading

import pytest

from sim.base import cache, limits
from sim.questions.sweep.side_by_side import side_by_side


def test_pieces_run_together_on_their_share_of_the_cores_with_the_callers_options():
    together, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def prepare(piece):
        assert threading.current_thread() is caller

        def work():
            together.wait()
            return piece, limits.cores(), cache.is_bypassed()

        return work

    with limits.using_cores(5), cache.bypassed():
        for number, result in enumerate(side_by_side(prepare, range(6), 2)):
            assert result == (number, 2, True)
            assert limits.cores() == 5
    assert number == 5


def test_the_first_error_in_order_is_raised_after_the_results_before_it():
    later_one_failed = threading.Event()

    def fail():
        later_one_failed.wait(30)
        raise KeyError

    def prepare(piece):
        if piece == 2:
            later_one_failed.set()
            raise ValueError
        return fail if piece else lambda: "fine"

    results = side_by_side(prepare, range(9), 3)
    assert next(results) == "fine"
    with pytest.raises(KeyError):
        next(results)
