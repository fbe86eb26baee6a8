import threading

import pytest

from sim.base.limits import using_cores
from sim.base.threads import in_order, require_caller, stop_if_abandoned


@pytest.fixture(autouse=True)
def three_cores():
    with using_cores(3):
        yield


def test_tasks_run_together_and_their_results_come_in_order():
    together = threading.Barrier(3, timeout=30)

    def task(number):
        if number < 3:
            together.wait()
        return sum(in_order(abs, [number, -number]))

    assert list(in_order(task, range(40))) == list(range(0, 80, 2))


def test_a_task_that_needs_the_caller_is_handed_back():
    helped = threading.Event()

    def task(number):
        if number:
            helped.set()
        assert helped.wait(30)
        require_caller()
        return threading.current_thread()

    assert set(in_order(task, range(9))) == {threading.current_thread()}


def test_a_helper_stops_once_the_caller_is_interrupted():
    started, interrupted, ended, went_on = *(threading.Event() for _ in range(3)), []

    def task(number):
        if not number:
            started.wait(30)
            raise KeyboardInterrupt
        started.set()
        interrupted.wait(30)
        try:
            stop_if_abandoned()
            went_on.append(number)
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(in_order(task, range(2)))
    interrupted.set()
    assert ended.wait(30)
    assert not went_on
