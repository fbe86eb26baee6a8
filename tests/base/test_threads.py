import threading
import warnings
import weakref

import pytest

from sim.base import cache
from sim.base.limits import cores, using_cores
from sim.base.threads import in_order, require_caller, stop_if_abandoned, together


@pytest.fixture(autouse=True)
def three_cores():
    with using_cores(3):
        yield


def test_tasks_run_together_and_their_results_come_in_order():
    met = threading.Barrier(3, timeout=30)

    def task(number):
        if number < 3:
            met.wait()
        return sum(in_order(abs, [number, -number]))

    assert list(in_order(task, range(40))) == list(range(0, 80, 2))


def test_items_are_made_by_the_caller_a_little_ahead_and_tasks_have_its_options():
    met, caller, made = threading.Barrier(2, timeout=30), threading.current_thread(), []

    def items():
        for number in range(40):
            assert threading.current_thread() is caller
            made.append(number)
            yield number

    def task(number):
        if number < 2:
            met.wait()
        return number, cores(), cache.is_bypassed()

    with cache.bypassed():
        for number, result in enumerate(in_order(task, items())):
            assert result == (number, 3, True)
            assert len(made) < number + 10
    assert number == 39


@pytest.mark.parametrize("in_making", [True, False])
def test_the_first_error_in_order_is_raised_after_the_results_before_it(in_making):
    begun, later_one_failed = threading.Event(), threading.Event()

    def fail():
        later_one_failed.set()
        raise ValueError

    def wait_and_fail():
        begun.set()
        later_one_failed.wait(30)
        raise KeyError

    def jobs():
        yield lambda: begun.wait(30) and "fine"
        yield wait_and_fail
        yield fail() if in_making else fail

    with using_cores(2):
        results = in_order(lambda job: job(), jobs())
        assert next(results) == "fine"
        with pytest.raises(KeyError):
            next(results)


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


def test_two_jobs_run_together_and_the_longer_one_then_has_all_cores():
    both, three = threading.Barrier(2, timeout=30), threading.Barrier(3)

    def other():
        both.wait()
        return sorted(in_order(lambda _: three.wait(30), range(3)))

    assert together(lambda: both.wait() < 2, other) == (True, [0, 1, 2])


def test_two_jobs_on_two_cores_take_no_third_thread():
    done = threading.Event()

    def own():
        used = set(in_order(lambda _: threading.current_thread(), range(9)))
        done.set()
        return used

    with using_cores(2):
        assert together(own, lambda: done.wait(30)) == ({threading.current_thread()}, True)


def test_tasks_that_no_helper_was_free_for_keep_nothing_alive():
    done = threading.Event()

    def own():
        data = threading.Event()
        list(in_order(data.__eq__, [data] * 3))
        alive, data = weakref.ref(data), None
        is_freed = alive() is None
        done.set()
        return is_freed

    with using_cores(2):
        assert together(own, lambda: done.wait(30)) == (True, True)


def test_a_job_that_needs_the_caller_is_handed_back():
    def task(_):
        require_caller()
        return threading.current_thread()

    assert together(int, lambda: set(in_order(task, range(9)))) == (0, {threading.current_thread()})


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_callers_error_comes_first(jobs):
    with using_cores(jobs):
        with pytest.raises(KeyError):
            together(lambda: {}[0], lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            together(int, lambda: 1 / 0)


def test_the_other_job_stops_once_the_caller_is_interrupted():
    interrupted, ended, went_on = threading.Event(), threading.Event(), []

    def own():
        raise KeyboardInterrupt

    def other():
        interrupted.wait(30)
        try:
            went_on.extend(in_order(abs, [1]))
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        together(own, other)
    interrupted.set()
    assert ended.wait(30)
    assert not went_on


def test_jobs_that_both_catch_warnings_leave_them_as_they_were():
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def first():
        with warnings.catch_warnings(action="ignore"):
            first_in.set()
            assert second_in.wait(60)
        first_out.set()

    def second():
        assert first_in.wait(60)
        with warnings.catch_warnings():
            second_in.set()
            assert first_out.wait(60)

    before = list(warnings.filters)
    together(first, second)
    assert warnings.filters == before
