"""Repeating a sweep over all situations until it changes nothing."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import NotConverged
from sim.base.progress import progress
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import board_of

Sweep = Callable[[Floats, float, Callable[[int], object]], float]
"""Updates a table in place, solving each group to a tolerance and reporting progress.

Returns the largest residual within a group.
"""

GROUP_TOLERANCE = 1e-12
SWEEP_TOLERANCE = 1e-10
_MOST_SWEEPS = 1000
_REMEMBERED = 6


class Converged(NamedTuple):
    table: Floats
    residual: float
    sweeps: int


def converge(rules: Rules, sweep: Sweep, table: Floats, task: str) -> Converged:
    """One sweep, or as many as falling scores need, with Anderson mixing between them."""
    turns = len(board_of(rules).order)
    if not board_of(rules).terms.scores_fall:
        with progress(task, turns, "turns") as advance:
            return Converged(table, sweep(table, GROUP_TOLERANCE, advance), 1)
    results: deque[Floats] = deque(maxlen=_REMEMBERED)
    changes: deque[Floats] = deque(maxlen=_REMEMBERED)
    residual = 1.0
    for sweeps in range(1, _MOST_SWEEPS + 1):
        result = table.copy()
        label = f"{task}, sweep {sweeps} (at {residual:.0e} of {SWEEP_TOLERANCE:.0e})"
        with progress(label, turns, "turns") as advance:
            within = sweep(result, max(GROUP_TOLERANCE, residual / 1000), advance)
        results.append(result)
        changes.append(result - table)
        residual = max(within, float(abs(changes[-1]).max()))
        if residual < SWEEP_TOLERANCE:
            return Converged(result, residual, sweeps)
        table = np.clip(_mixed(np.array(results), np.array(changes)), 0, 1)
    raise NotConverged(residual)


def _mixed(results: Floats, changes: Floats) -> Floats:
    """The blend of recent sweeps whose changes cancel best. `einsum` keeps to one thread."""
    steps = np.diff(changes, axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->i", steps, steps)) + 1e-300
    steps /= sizes[:, np.newaxis]
    overlap, aim = np.einsum("ij,kj->ik", steps, steps), np.einsum("ij,j->i", steps, changes[-1])
    weights = np.linalg.lstsq(overlap, aim, rcond=1e-10)[0] / sizes if len(steps) else sizes
    return np.asarray(results[-1] - np.einsum("i,ij->j", weights, np.diff(results, axis=0)))
