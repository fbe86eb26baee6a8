"""Repeating a sweep over all situations until it changes nothing."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import NotConverged
from sim.base.limits import cores, using_cores
from sim.base.progress import progress, waiting
from sim.model.course import Terms
from sim.solver.duel.stages import Stage

SolveStage = Callable[[Floats, Stage, float], float]
"""Updates a table in place for one stage, to a tolerance. Returns the residual that is left."""

GROUP_TOLERANCE = 1e-12
SWEEP_TOLERANCE = 1e-10
_MOST_SWEEPS = 1000
_USUAL_SWEEPS_WITH_WIPES, _USUAL_SWEEPS_WITH_PENALTY = 7, 20
_REMEMBERED = 6


class Converged(NamedTuple):
    table: Floats
    residual: float
    sweeps: int


def converge(
    terms: Terms, stages: list[Stage], solve: SolveStage, table: Floats, task: str
) -> Converged:
    """One sweep, or as many as falling scores need."""
    usual = _USUAL_SWEEPS_WITH_PENALTY if terms.penalty else _USUAL_SWEEPS_WITH_WIPES
    expected = sum(stage.work for stage in stages) * (usual if terms.scores_fall else 1)
    # The cores are counted once, since that takes as long as solving a group.
    with using_cores(cores()), progress(task, expected, "totals") as advance:

        def sweep(table: Floats, tolerance: float) -> float:
            residual = 0.0
            for stage in stages:
                residual = max(residual, solve(table, stage, tolerance))
                advance(stage.work)
            return residual

        if terms.scores_fall:
            return _repeat(sweep, table)
        return Converged(table, sweep(table, GROUP_TOLERANCE), 1)


def _repeat(sweep: Callable[[Floats, float], float], table: Floats) -> Converged:
    """With Anderson mixing between the sweeps."""
    results: deque[Floats] = deque(maxlen=_REMEMBERED)
    changes: deque[Floats] = deque(maxlen=_REMEMBERED)
    residual = 1.0
    for sweeps in range(1, _MOST_SWEEPS + 1):
        result = table.copy()
        so_far = f", at {residual:.0e} of {SWEEP_TOLERANCE:.0e}" * (sweeps > 1)
        with waiting(f"sweep {sweeps} over all scores{so_far}"):
            within = sweep(result, max(GROUP_TOLERANCE, residual / 1000))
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
