"""On the first run, a second core compiles the engine while the first prepares the bots.

numba compiles one thing at a time in a process, so this takes another, and its cache on disk.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sim.base.limits import cores
from sim.base.progress import waiting
from sim.kernels import jit
from sim.model.classes import Detail
from sim.policy.policy import Policy
from sim.rulebook.ruleset import Rules
from sim.simulator.counts import no_counts
from sim.simulator.engine.kernel import play_ticks
from sim.simulator.engine.lanes import GameLanes
from sim.simulator.engine.shelf import Shelf


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """If the other process fails, the engine is compiled here when it is first called."""
    other = _started() if jit.awaits_compiling(play_ticks) and cores() > 1 else None
    try:
        yield
        if other:
            with waiting(jit.COMPILING):
                other.wait()
    finally:
        if other:
            other.kill()
            other.wait()


def _started() -> subprocess.Popen[bytes] | None:
    if not sys.executable or getattr(sys, "frozen", False):
        return None
    command = [sys.executable, "-P", "-c", f"from {__name__} import _one_tick; _one_tick()"]
    quiet = subprocess.DEVNULL
    path = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        return subprocess.Popen(
            command, env=os.environ | path, stdin=quiet, stdout=quiet, stderr=quiet
        )
    except OSError:
        return None


def _one_tick() -> None:
    asker = Policy("asker", Rules(), Detail.BEST_KEEPS)
    lanes = GameLanes(Shelf([asker]), max_turns=1)
    lanes.seat([asker, asker], no_counts(2), games=1)
    lanes.advance()
