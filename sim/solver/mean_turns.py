"""How many turns a policy takes on average to reach the target alone.

Its turns make a chain over the score and the farkle count, so the means solve linear equations.
The policy sees one rival, who stays on 0 and so offers nothing.
"""

import copy

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.policy.policy import Policy
from sim.solver.table.race import Runner

MOST_TURNS = 10**9
"""Rounding grows with the mean, and beyond this would reach its seventh digit."""


def from_the_start(policy: Policy, score: int = 0) -> float | None:
    """None if it may never finish, or may come to a score that takes over `MOST_TURNS`."""
    from scipy.sparse import csgraph

    runner = _alone(policy, score)
    reached = csgraph.breadth_first_order(runner.chain.T, runner.start, return_predecessors=False)
    states = np.sort(reached[reached != runner.chain.shape[0] - 1])
    turns = _means(runner, states) if runner.start in _sure_to_finish(runner) else None
    if turns is None or turns.max() > MOST_TURNS:
        return None
    return float(turns[np.searchsorted(states, runner.start)])


def from_anywhere(policy: Policy) -> Floats | None:
    """By [score, farkle count]. Infinite where it may never finish; None if floats cannot tell."""
    runner = _alone(policy)
    turns, states = np.full(runner.chain.shape[0] - 1, np.inf), _sure_to_finish(runner)
    if (means := _means(runner, states)) is None:
        return None
    turns[states] = means
    return turns.reshape(-1, policy.terms.farkle_counts)


def _alone(policy: Policy, score: int = 0) -> Runner:
    # Nobody is there to have a last turn, so a bank of the target ends the game.
    policy = copy.copy(policy)
    policy.terms = policy.terms._replace(final_round=False)
    return Runner(policy, score)


def _sure_to_finish(runner: Runner) -> Ints:
    """The states that lead to none from which the finish is out of reach."""
    from scipy.sparse import csgraph

    finish = runner.chain.shape[0] - 1
    doomed = np.ones(finish + 1, bool)
    doomed[csgraph.breadth_first_order(runner.chain, finish, return_predecessors=False)] = False
    while (more := (doomed @ runner.chain > 0) & ~doomed).any():
        doomed |= more
    return np.flatnonzero(~doomed[:finish])


def _means(runner: Runner, states: Ints) -> Floats | None:
    """For ascending states that lead only to each other and to the finish."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    if not len(states):
        return np.empty(0)
    # From the highest score down the equations are nearly triangular, and so stay sparse.
    states = states[::-1]
    onward = (runner.chain - sparse.diags_array(runner.chain.diagonal())).T.tocsr()[states]
    # The chance of leaving is added up, since 1 less that of staying would lose its digits.
    equations = sparse.diags_array(onward.sum(axis=1)) - onward[:, states]
    try:
        factors = splu(equations.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)
    except RuntimeError:  # singular, as far as floats can tell
        return None
    turns: Floats = factors.solve(np.ones(len(states)))[::-1]
    return turns if np.isfinite(turns).all() and turns.min() > 0 else None
