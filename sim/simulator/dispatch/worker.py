"""A process that plays spans of a field with player classes, and gives up on all that is unusual.

It starts afresh and is sent the bots, so it never runs the user's script again.
"""

import hashlib
import logging
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from sim.base.limits import using_cores
from sim.base.own_code import PACKAGE
from sim.policy.policy import Policy
from sim.simulator.field import Field
from sim.simulator.tally import SpanCounts
from sim.usercode import parcel
from sim.usercode.fingerprint import snapshot

_START = f"import sys; sys.path[:0] = sys.argv[1:]; from {__name__} import main; main()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

KEEPS_STATE = "a player class keeps something from one game to the next"
CANNOT_BE_SENT = "the bots cannot be copied to another process"
_PRINTS, _FAILS = "a bot prints or logs", "a bot fails in another process"


class Unfit(Exception):
    """Why games have to be played in the user's own process."""


class Answer(NamedTuple):
    counts: SpanCounts
    seconds: float
    seconds_checking: float


def likeness(field: Field) -> str:
    """A digest that a true copy of the field has too, in any process."""
    entrants = [each for number in field.bots for each in field.every_entrant(number)]
    moves = [each.playbook.moves for each in entrants if isinstance(each, Policy)]
    return snapshot([list(field.bots.values()), field.player_classes, moves])


def state(field: Field) -> tuple[str, bytes]:
    """All that the player classes hold. A pickle also has the variables that they only write."""
    classes = field.player_classes
    return snapshot(classes), hashlib.sha256(parcel.pack(classes, classes)).digest()


class Worker:
    def __init__(self) -> None:
        paths = [str(PACKAGE.parent), *map(os.path.abspath, sys.path)]
        self._process: Any = subprocess.Popen(
            [sys.executable, *["-O"] * sys.flags.optimize, "-P", "-c", _START, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_ONE_THREAD | os.environ | {"DICE10000_PROGRESS": "0"},
        )

    def ask(self, task: bytes) -> Any:
        """The first task is a `greeting`, and each further one the arguments of `Field.play`."""
        try:
            _send(task, self._process.stdin)
            answer = pickle.load(self._process.stdout)
        except Exception:
            raise Unfit("another process has died") from None
        if isinstance(answer, Unfit):
            raise answer
        return answer

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # it may have left a task unread
            pass


def greeting(field: Field) -> bytes:
    loggers = {"root": logging.root, **logging.root.manager.loggerDict}
    levels = {name: getattr(logger, "level", 0) for name, logger in loggers.items()}
    return pickle.dumps((field, likeness(field), levels))


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    tasks = queue.SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=[requests, tasks], daemon=True).start()
    with tempfile.TemporaryFile() as printed, using_cores(1):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for stream in (1, 2):
            os.dup2(printed.fileno(), stream)
        try:
            field = _greeted(tasks.get())
            before = state(field), _size(printed)
            _send(None, answers)
            while True:
                _send(_played(field, tasks.get(), before, printed), answers)
        except Unfit as reason:
            _send(reason, answers)
        except Exception:
            _send(Unfit(_FAILS), answers)
    os._exit(0)  # whatever threads a bot has left running


def _listen(requests: BinaryIO, tasks: "queue.SimpleQueue[bytes]") -> None:
    """End the process with its parent, even if a bot is in an endless loop."""
    with suppress(Exception):
        while True:
            tasks.put(pickle.load(requests))
    os._exit(0)


def _greeted(task: bytes) -> Field:
    with suppress(Exception):
        sent: tuple[Field, str, dict[str, int]] = pickle.loads(task)
        field, wanted, levels = sent
        logging.basicConfig()
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
        if likeness(field) == wanted:
            state(field)  # the first pickle leaves marks on classes
            return field
    raise Unfit(CANNOT_BE_SENT)


def _played(field: Field, task: bytes, before: tuple[object, int], printed: Any) -> Answer:
    started = time.monotonic()
    counts, played = field.play(*pickle.loads(task)), time.monotonic()
    if state(field) != before[0]:
        raise Unfit(KEEPS_STATE)
    if _size(printed) != before[1]:
        raise Unfit(_PRINTS)
    return Answer(counts, played - started, time.monotonic() - played)


def _size(printed: Any) -> int:
    sys.stdout.flush()
    sys.stderr.flush()
    return os.fstat(printed.fileno()).st_size


def _send(message: object, pipe: BinaryIO) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
