"""Progress, estimates and notices, on standard error.

Work opens tasks, and a thread of its own reports on them, so that even a task that cannot count
says what it is. A terminal or a notebook gets one tqdm line. A log gets a line for each long task.
"""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from operator import length_hint
from time import monotonic, sleep
from typing import Any, TypeVar

from sim.base.prose import duration, printable

T = TypeVar("T")

# All in seconds. The last is the least time left that is worth a note.
_TICK, _DRAWN_AFTER, _NAMED_AFTER, _COUNTED_AFTER, _ANNOUNCED_FROM = 0.2, 1, 1.5, 10, 300


def notice(message: str) -> None:
    """Tell the user something, through the logger `dice10000`."""
    with _display.lock:
        _display.erase()
        logging.getLogger("dice10000").warning("note: %s", printable(message))


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts work done. Units of like cost make the estimate a good one."""
    opened = Task(printable(task), total, unit, monotonic())
    _display.open(opened)
    try:
        yield lambda units: opened.advance(units, monotonic())
    finally:
        _display.close(opened)


def counted(task: str, items: Iterable[T], unit: str, total: int = 0) -> Iterator[T]:
    """Yield the items to a loop, and show how many it has dealt with. A generator needs `total`."""
    with progress(task, length_hint(items, total), unit) as advance:
        for item in items:
            yield item
            advance(1)


def waiting(task: str) -> AbstractContextManager[object]:
    """Name a task that has nothing to count."""
    return progress(task, None, "")


def tasks_of(thread: threading.Thread) -> list["Task"]:
    """The tasks that a thread has open, of which the last is the innermost."""
    return [task for task in list(_display.tasks) if task.thread is thread]


def restart_estimates() -> None:
    """Forget the rates so far, after a delay that will not come again."""
    for task in list(_display.tasks):
        task.marks = []


def change_of_pace() -> None:
    """Have the task in hand give a new estimate, from its rate after this."""
    for task in _display.tasks[-1:]:
        task.marks, task.announced = [], False


@dataclass(eq=False)
class Task:
    """Some work that is under way. It has no `unit` if it counts nothing."""

    name: str
    total: int | None
    unit: str
    started: float
    done: int = 0
    marks: list[tuple[float, int]] = field(default_factory=list)
    """The time and the count at the first two advances, and at the last."""
    announced: bool = False
    thread: threading.Thread = field(default_factory=threading.current_thread)

    def advance(self, units: int, now: float) -> None:
        self.done += units
        self.marks = [*self.marks[:2], (now, self.done)]

    def how_far(self) -> str:
        """The share that is done, or the count if there is no total or it was too low a guess."""
        if self.total and self.done <= self.total:
            return f"{self.done / self.total:.0%}"
        return f"{self.done:,} {self.unit}"

    def rate(self) -> float | None:
        """Units a second, without the first advance, which may follow setting up or a resume."""
        if len(marks := self.marks) < 3:
            return None
        (since, before), _, (now, done) = marks
        return (done - before) / (now - since) if now - since >= 0.5 and done > before else None


class Display:
    """Reports on the tasks that are open, of which the last is the innermost."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.lock = threading.RLock()
        self._reporter: threading.Thread | None = None
        self._bar: Any = None
        self._drawn: Task | None = None
        self._named, self._count_due = set[str](), float(_COUNTED_AFTER)

    def open(self, task: Task) -> None:
        with self.lock:
            if not (self._reporter and self._reporter.is_alive()):
                self._reporter = threading.Thread(target=self._report, daemon=True)
                self._reporter.start()
            self.tasks.append(task)

    def close(self, task: Task) -> None:
        with self.lock:
            self.tasks.remove(task)
            if not self.tasks:
                self._named, self._count_due = set(), _COUNTED_AFTER
                self.erase()

    def erase(self) -> None:
        if self._drawn:
            self._bar.close()
        self._drawn = None

    def _report(self) -> None:
        """Report until no task is open at a tick. So a row of short tasks shares one thread."""
        while True:
            sleep(_TICK)
            with self.lock, suppress(OSError, ValueError):  # standard error may be closed
                if not self.tasks:
                    self._reporter = None
                    return
                self.show(monotonic())

    def show(self, now: float) -> None:
        _announce(self.tasks)
        wish = os.environ.get("DICE10000_PROGRESS")
        if wish == "0" or now - self.tasks[0].started < _DRAWN_AFTER:
            return
        if wish or sys.stderr.isatty() or "ipykernel" in sys.modules:
            self._draw(now)
        else:
            self._log(now)

    def _draw(self, now: float) -> None:
        from tqdm import tqdm

        task, title = _headline(self.tasks, now)
        if task is not self._drawn:
            self.erase()
            self._drawn = task
            self._bar = tqdm(
                desc=title,
                total=task.total,
                initial=task.done,
                unit=f" {task.unit}",
                unit_scale=(task.total or 0) > 9999,
                bar_format=None if task.unit else "{desc} [{elapsed}]",
                leave=False,
                miniters=1,
            )
            self._bar.start_t -= now - task.started
            self._bar.initial = 0  # so that its first rate is over the whole task, like its clock
        self._bar.set_description_str(title, refresh=False)
        if not self._bar.update(task.done - self._bar.n):
            self._bar.refresh()  # so that its clock runs

    def _log(self, now: float) -> None:
        """Name each long task once, and give the count whenever the time taken has doubled."""
        if lasting := [task for task in self.tasks if now - task.started >= _NAMED_AFTER]:
            name = (lasting if self._named else self.tasks)[-1].name
            if name not in self._named:
                print(f"{name} ...", file=sys.stderr, flush=True)
            self._named |= {name, *(task.name for task in lasting)}
        (task, title), taken = _headline(self.tasks, now), now - self.tasks[0].started
        if task.unit and taken >= self._count_due:
            print(f"{title}: {task.how_far()}", file=sys.stderr, flush=True)
            self._count_due = 2 * taken


def _headline(tasks: list[Task], now: float) -> tuple[Task, str]:
    """The innermost count that has lasted, and a title with the outermost and the task in hand."""
    counts = [task for task in tasks if task.unit and now - task.started >= _DRAWN_AFTER]
    outer, shown = (counts[0], counts[-1]) if counts else (tasks[-1], tasks[-1])
    title = shown.name
    if outer is not shown and outer.total:
        title = f"{outer.name} {outer.done:,}/{outer.total:,}: {title}"
    elif outer is not shown and outer.done:
        title = f"{outer.name}, {outer.how_far()}: {title}"
    if shown is not tasks[-1]:
        title += f" ({tasks[-1].name})"
    return shown, title


def _announce(tasks: list[Task]) -> None:
    """Say once how long the outermost long task will take, by the rate so far.

    A task that plays games for each of its units goes by those, until it has a rate of its own.
    """
    seconds_left, seconds_of_games = {}, None
    for task in reversed(tasks):
        seconds_a_unit = 1 / rate if (rate := task.rate()) else seconds_of_games
        if task.total and seconds_a_unit:
            seconds_left[task] = seconds_a_unit * (task.total - task.done)
            if seconds_of_games or task.unit == "games":
                seconds_of_games = seconds_a_unit * task.total
    for task, seconds in reversed(seconds_left.items()):
        if seconds >= _ANNOUNCED_FROM and not task.announced:
            task.announced = True
            notice(
                f"at this rate, {task.name} will take about {duration(seconds)}; Ctrl-C stops it"
            )
        if task.announced:  # which covers the tasks inside it
            break


_display = Display()
if hasattr(os, "register_at_fork"):  # the child would have the lock and the tasks, but no thread
    os.register_at_fork(after_in_child=lambda: Display.__init__(_display))
