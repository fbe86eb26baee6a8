"""Two fixed policies against each other: a Markov chain over the situations."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import NotConverged
from sim.base.progress import waiting
from sim.base.threads import in_order, stop_if_abandoned
from sim.policy.policy import Policy
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules
from sim.solver.duel import chain, offered_chain
from sim.solver.duel.board import board_of
from sim.solver.duel.endings import Outlook
from sim.solver.duel.offers import Offers

Prizes = tuple[float, float]
_TOLERANCE = 1e-13
_MOST_SWEEPS = 10_000


def opening(rules: Rules, score: int = 0, rival: int = 0) -> int:
    """The number of the situation in which a game starts, on these scores in steps."""
    return int(grid_of(rules).number(Situations.one(score, rival))[0])


def rules_between(one: Policy, other: Policy) -> Rules:
    return one.rules.with_dice(one.rules.kinds, other.rules.kinds)


def win_chances(one: Policy, other: Policy, scores: Sequence[int] = (0, 0)) -> Floats:
    """The win chances by [policy, seat], when each starts on its score in steps."""
    rules, aspects = rules_between(one, other), (one.aspects, other.aspects)
    with waiting(f"evaluating {one.name} against {other.name}"):
        board, prizes = board_of(rules), [(1.0, 0.0), (0.0, 1.0)]
        if one.terms.has_offers:  # both solves use the sides' tables of offers, so they take turns
            sides = offered_chain.Side(one), offered_chain.Side(other)
            sweep = partial(offered_chain.sweep, board, sides)
            first, second = (_solve(rules, sweep, each) for each in prizes)
        else:
            results = chain.results_of(one, rules), chain.results_of(other, rules)
            aspects = one.aspects, other.aspects
            solve = partial(_solve, rules, partial(chain.sweep, board, results))
            first, second = in_order(solve, prizes)
    if aspects != (one.aspects, other.aspects):  # one turned out to tell more situations apart
        return win_chances(one, other, scores)
    starts = [0, 1], [opening(rules, *scores), opening(rules, *scores[::-1])]
    return np.clip([first[starts], second[starts][::-1]], 0, 1)


def _solve(rules: Rules, sweep: Callable[[Prizes, Floats], None], prizes: Prizes) -> Floats:
    """The expected prize by [side to move, situation], given the prize when each side wins."""
    board = board_of(rules)

    def swept(values: Floats, prizes: Prizes) -> Floats:
        stop_if_abandoned()
        table = values.reshape(2, -1).copy()
        sweep(prizes, table)
        return table.ravel()

    values = swept(np.zeros(2 * len(board.partner)), prizes)
    if board.terms.scores_fall:
        # Weak bots can fall back for thousands of turns, which plain sweeps would have to follow.
        from scipy.sparse.linalg import LinearOperator, lgmres

        size = len(values)
        system = LinearOperator((size, size), lambda x: x - swept(x, (0.0, 0.0)), dtype=float)
        values, _ = lgmres(system, values, rtol=_TOLERANCE, inner_m=20, maxiter=200)
        residual = float(abs(swept(values, prizes) - values).max())
        if residual > 1e-10:
            raise NotConverged(residual)
    return values.reshape(2, -1)


def visits(one: Policy, other: Policy) -> Outlook:
    """How often a game brings the first policy to each situation, with seats balanced.

    One of the two must be sure to finish, as perfect play is.
    """
    rules = rules_between(one, other)
    board = board_of(rules)
    arriving, seen = np.zeros((2, 2, len(board.partner)))
    arriving[:, opening(rules)] = 0.5
    visited = Outlook(seen[0], Offers.blank(rules))
    flow: Callable[[], None]
    if one.terms.has_offers:
        outlooks = [Outlook(each, Offers.blank(rules)) for each in arriving]
        sides = offered_chain.Side(one), offered_chain.Side(other)
        flow = partial(offered_chain.flow, board, sides, outlooks, visited)
    else:
        results = chain.results_of(one, rules), chain.results_of(other, rules)
        flow = partial(chain.flow, board, results, chain.stays(board, results), arriving, seen)
    with waiting(f"finding where {one.name} gets to"):
        for _ in range(_MOST_SWEEPS):
            flow()
            if arriving.sum() < _TOLERANCE:
                return visited
    raise NotConverged(float(arriving.sum()))
