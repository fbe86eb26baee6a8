"""Progress and notices, on standard error.

Work opens tasks, and a thread of its own reports on them, so that even a step that cannot count
its progress says what it is. A terminal or a notebook gets one line that is redrawn. Anywhere else,
such as in a log, a long task is named once.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from sim.base.prose import duration, printable

_TICK, _DRAWN_AFTER, _NAMED_AFTER, _ANNOUNCED_FROM = 0.2, 1, 1.5, 300
"""In seconds. The last is the least time left that is worth a note."""


def notice(message: str) -> None:
    with _display.lock:
        _display.draw("")
        logging.getLogger("dice10000").warning("note: %s", printable(message))


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts work done. Units of like cost make the estimate a good one."""
    opened = Task(printable(task), total, unit, time.monotonic())
    _display.open(opened)
    try:
        yield lambda units: opened.advance(units, time.monotonic())
    finally:
        _display.close(opened)


def waiting(task: str) -> AbstractContextManager[object]:
    """Name a step that has nothing to count."""
    return progress(task, None, "")


def announce(task: str, seconds: float) -> bool:
    """Give the estimate for a job, if it is a long one. True if it is."""
    if seconds >= _ANNOUNCED_FROM:
        notice(f"{task} will take about {duration(seconds)}; Ctrl-C stops it")
    return seconds >= _ANNOUNCED_FROM


def restart_estimates() -> None:
    """Forget the rates so far, after a delay that will not come again."""
    for task in list(_display.tasks):
        task.marks = []


class Task:
    def __init__(self, name: str, total: int | None, unit: str, started: float) -> None:
        self.name, self.total, self.unit, self.started = name, total, unit, started
        self.done, self.announced = 0, False
        self.marks: list[tuple[float, int]] = []
        """The time and the count at the first two advances, and at the last."""

    def advance(self, units: int, now: float) -> None:
        self.done += units
        self.marks = [*self.marks[:2], (now, self.done)]

    def rate(self) -> float | None:
        """From the first advance on, since that one may follow setting up, or resume old work."""
        if len(marks := self.marks) < 3:
            return None
        (since, before), _, (now, done) = marks
        return (done - before) / (now - since) if now - since >= 0.5 and done > before else None

    def line(self, now: float, before: str, after: str, width: int | None) -> str:
        from tqdm import tqdm

        return tqdm.format_meter(
            self.done,
            self.total or 0,
            now - self.started,
            ncols=width,
            prefix=before + self.name + after,
            ascii="utf" not in (getattr(sys.stderr, "encoding", None) or "").lower(),
            unit=f" {self.unit}",
            unit_scale=(self.total or 0) > 9999,
            rate=self.rate(),
            bar_format=None if self.unit else "{desc} [{elapsed}]",
        )


class Display:
    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.lock = threading.RLock()
        self._drawn, self._named, self._idle = 0, set[str](), threading.Event()

    def open(self, task: Task) -> None:
        with self.lock:
            if not self.tasks:
                self._idle = threading.Event()
                threading.Thread(target=self._report, args=[self._idle], daemon=True).start()
            self.tasks.append(task)

    def close(self, task: Task) -> None:
        with self.lock:
            self.tasks.remove(task)
            if not self.tasks:
                self._idle.set()
                self._named.clear()
                self.draw("")

    def _report(self, idle: threading.Event) -> None:
        while not idle.wait(_TICK):
            with self.lock, suppress(OSError, ValueError):  # standard error may be closed
                if not idle.is_set():
                    self.show(time.monotonic())

    def show(self, now: float) -> None:
        self._announce()
        if (wish := os.environ.get("DICE10000_PROGRESS")) == "0":
            return
        if wish or sys.stderr.isatty() or "ipykernel" in sys.modules:
            if now - self.tasks[0].started >= _DRAWN_AFTER:
                self.draw(self._line(now))
        elif now - self.tasks[0].started >= _NAMED_AFTER:
            lasting = [task for task in self.tasks if now - task.started >= _NAMED_AFTER]
            name = (lasting if self._named else self.tasks)[-1].name
            if name not in self._named:
                print(f"{name} ...", file=sys.stderr, flush=True)
            self._named |= {name, *(task.name for task in lasting)}

    def _announce(self) -> None:
        """A task that plays games for each of its units goes by those, until it has a rate."""
        estimates, inner_seconds = [], 0.0
        for task in reversed(self.tasks):
            rate = task.rate() or (inner_seconds and 1 / inner_seconds)
            if task.total and rate:
                estimates.append((task, (task.total - task.done) / rate))
                inner_seconds = task.total / rate if inner_seconds or task.unit == "games" else 0
        for task, left in reversed(estimates):
            task.announced = task.announced or announce(f"at this rate, {task.name}", left)
            if task.announced:  # which covers those inside it
                break

    def _line(self, now: float) -> str:
        """The innermost count that has lasted, between the outermost and the step in hand."""
        counts = [t for t in self.tasks if t.unit and now - t.started >= _DRAWN_AFTER]
        step = self.tasks[-1]
        outer, shown = (counts[0], counts[-1]) if counts else (step, step)
        before = f"{outer.name} {outer.done:,}/{outer.total:,}: " if outer.total else ""
        after = "" if step is shown else f" ({step.name})"
        return shown.line(now, "" if outer is shown else before, after, _width())

    def draw(self, line: str) -> None:
        if line or self._drawn:
            print(f"\r{line:{self._drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._drawn = len(line)


def _width() -> int | None:
    with suppress(OSError, ValueError):
        return max(os.get_terminal_size(sys.stderr.fileno()).columns - 1, 0) or None
    return None


_display = Display()
if hasattr(os, "register_at_fork"):  # the child would have the lock and the tasks, but no thread
    os.register_at_fork(after_in_child=lambda: Display.__init__(_display))
