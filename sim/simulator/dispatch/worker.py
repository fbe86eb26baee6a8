"""What a worker process does for a run with player classes. It gives up on all that is unusual.

This module is light to import, so that a worker is silenced before it loads numba or the bots.
"""

from __future__ import annotations

import logging
import os
import pickle
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.base.limits import using_cores

if TYPE_CHECKING:
    from sim.simulator.field import Field, Span
    from sim.simulator.tally import SpanCounts

KEEPS_STATE = "a player class keeps something from one game to the next"
CANNOT_BE_SENT = "the bots cannot be copied to another process"

_copy: tuple[Field, object, int] | None = None
"""In a worker: its field, the players' state at the start, and how much had been printed then."""


class Unfit(Exception):
    """Why games have to be played in the user's own process."""


class PlayedSpan(NamedTuple):
    """A span's counts, and how long it took to play it and then to check the players' state."""

    counts: SpanCounts
    seconds: float
    seconds_checking: float


def greeting(field: Field) -> bytes:
    """What a worker needs to `start`: the field, its likeness and the loggers' levels."""
    loggers = {"root": logging.root, **logging.root.manager.loggerDict}
    levels = {name: getattr(logger, "level", 0) for name, logger in loggers.items()}
    return pickle.dumps((field, field.likeness(), levels))


def start(greeting: bytes, lifeline: Any) -> None:
    """Catch all output and prepare the bots. The worker ends when its `lifeline` is closed."""
    global _copy
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    with tempfile.TemporaryFile() as printed:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
    with suppress(Exception), using_cores(1):  # its first task will report a failure
        field, likeness, levels = pickle.loads(greeting)
        logging.basicConfig()
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
        if field.likeness() == likeness:
            field.players_state()  # the first pickle leaves marks on classes
            _copy = field, field.players_state(), _bytes_printed()


def report_ready() -> None:
    """Return once a worker has started with a true copy of the field."""
    _require_copy()


def play(span: Span, keep_games: bool) -> PlayedSpan:
    """Play a span, and make sure that the players have kept and printed nothing."""
    field, state, printed = _require_copy()
    started = time.monotonic()
    try:
        with using_cores(1):
            counts, played = field.play(*span, keep_games), time.monotonic()
        state_now = field.players_state()
    except Exception:
        raise Unfit("a bot fails in another process") from None
    if state_now != state:
        raise Unfit(KEEPS_STATE)
    if _bytes_printed() != printed:
        raise Unfit("a bot prints or logs")
    return PlayedSpan(counts, played - started, time.monotonic() - played)


def _require_copy() -> tuple[Field, object, int]:
    if _copy is None:
        raise Unfit(CANNOT_BE_SENT)
    return _copy


def _end_with(lifeline: Any) -> None:
    """End this process with its parent. loky's workers would outlive one that is killed."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(0)


def _bytes_printed() -> int:
    sys.stdout.flush()
    sys.stderr.flush()
    return os.fstat(1).st_size
