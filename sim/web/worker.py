"""Slow work, kept away from the requests that show and change a score sheet."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from itertools import chain
from typing import Any, NamedTuple

from sim.base.errors import InputError, RunError
from sim.base.progress import tasks_of

PATIENCE = 0.25
"""The seconds that a request waits for what was asked for, before it shows progress instead."""
THREAD = "dice10000 page worker"
_MOST_WAITING, _MOST_REMEMBERED = 256, 2048
_at_once = threading.BoundedSemaphore(6)
"""Shared by all workers, so that no number of games or requests starts more work than this."""


class Answer(NamedTuple):
    """A job's value, or why it failed, or else the work that it is waiting for."""

    value: Any = None
    problem: str = ""
    task: str = ""
    share_done: float | None = None


class Worker:
    """Does jobs one at a time in a thread, and remembers their answers.

    A page asks for the same job again and again until it is done, so no request has a state.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting = OrderedDict[Hashable, Callable[[], object]]()
        self._answers = OrderedDict[Hashable, Answer]()
        self._thread: threading.Thread | None = None

    def ask(self, key: Hashable, job: Callable[[], object], patience: float = PATIENCE) -> Answer:
        """The answer to the job of this key. One that is waited for goes ahead of all others."""
        with self._changed:
            if key not in self._answers:
                self._queue(key, job, is_urgent=patience > 0)
                self._changed.wait_for(lambda: key in self._answers, patience)
            return self._answers.get(key) or self._progress()

    def _queue(self, key: Hashable, job: Callable[[], object], is_urgent: bool) -> None:
        self._waiting[key] = job
        if is_urgent:
            self._waiting.move_to_end(key, last=False)
        if len(self._waiting) > _MOST_WAITING:
            self._waiting.popitem()
        if not self._thread:
            self._thread = threading.Thread(target=self._work, name=THREAD, daemon=True)
            self._thread.start()

    def _progress(self) -> Answer:
        """This worker's own count, or else that of another, whose solve it may be waiting for."""
        tasks = tasks_of(self._thread) if self._thread else []
        others = (tasks_of(each) for each in threading.enumerate() if each.name == THREAD)
        for task in chain(reversed(tasks), *map(reversed, others)):
            if task.total and task.done:
                return Answer(task=task.name, share_done=task.done / task.total)
        return Answer(task=tasks[-1].name if tasks else "getting ready")

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._waiting:
                    self._thread = None
                    return
                key, job = next(iter(self._waiting.items()))
            with _at_once:
                answer = _answer_of(job)
            with self._changed:
                self._waiting.pop(key, None)
                self._answers[key] = answer
                if len(self._answers) > _MOST_REMEMBERED:
                    self._answers.popitem(last=False)
                self._changed.notify_all()


def _answer_of(job: Callable[[], object]) -> Answer:
    try:
        return Answer(job())
    except (InputError, RunError, MemoryError) as error:
        return Answer(problem=str(error) or "out of memory")
    except Exception:
        logging.getLogger("dice10000").exception("the page's work failed")
        return Answer(problem="this could not be worked out; the server's terminal says why")
