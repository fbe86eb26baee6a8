"""A time limit on a bot's single answers, so that one which loops is named and not waited for."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from sim.base.errors import BotError, users_line
from sim.base.threads import require_caller, started

T = TypeVar("T")
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_TO_STALL = 0.5


class Watch:
    """Where a thread notes which bot it is waiting for.

    Whoever calls a bot's code sets `asked` to a new `[name]` before, and to None after. With
    `[name, describe, position]`, a timeout says where: `describe(position)`.
    """

    asked: list[Any] | None = None


class _Stop(BaseException):
    """Raised inside a bot that has run out of time. `except Exception` does not catch it."""


_current: ContextVar[Watch] = ContextVar("watch")
_UNWATCHED = Watch()


def current() -> Watch:
    """The watch under which to call a bot's code. No helper thread of an exact method gets one."""
    require_caller()
    return _current.get(_UNWATCHED)


def watched(work: Callable[[], T], seconds: int | None) -> T:
    """Do some work, and give up with a `BotError` if a bot takes so long over one answer."""
    if seconds is None:
        return work()
    watch = Watch()

    def run() -> T:
        _current.set(watch)
        return work()

    # A thread of its own can be left behind, should the bot be asleep or ignore being stopped.
    thread, result = started(run)
    asked, since = None, time.monotonic()
    try:
        while wait([result], _SECONDS_BETWEEN_LOOKS).not_done:
            if (now := watch.asked) is not asked:
                asked, since = now, time.monotonic()
            elif asked and time.monotonic() - since > seconds:
                problem = f"did not answer within the time limit of {seconds} s"
                raise BotError(asked[0], problem + _position(asked) + _line_of(thread))
    except BaseException:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Stop)
        )
        raise
    return result.result()


def report_stalls(report: Callable[[str], object]) -> None:
    """Keep reporting the position that unwatched work is stuck in, or "" once it has gone on."""

    def look() -> None:
        asked, told = None, ""
        while True:
            time.sleep(_SECONDS_TO_STALL)
            before, asked = asked, _UNWATCHED.asked
            if (where := _position(asked) if asked and asked is before else "") != told:
                report(told := where)

    threading.Thread(target=look, daemon=True).start()


def _position(asked: list[Any]) -> str:
    return f" {asked[1](asked[2])}" if asked[1:] else ""


def _line_of(thread: threading.Thread) -> str:
    with suppress(KeyError):
        frames = traceback.extract_stack(sys._current_frames()[thread.ident or 0])
        return users_line([frame for frame in frames if frame.filename != threading.__file__])
    return ""
