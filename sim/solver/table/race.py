"""Bots that ignore their rivals finish independently, so their race is exact at any table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.errors import NotConverged
from sim.base.limits import require_memory
from sim.best_turn.cutoffs import highest_total
from sim.model.course import WON, hand_over
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.policy import Policy
from sim.policy.situations import ABOUT_RIVALS, Situations, grid_of
from sim.solver.turn_results import results_in

_TOLERANCE = 1e-14
_TURNS_PER_CHECK = 64
_MOST_TURNS = 1_000_000
_LONGEST_FORECAST = 5_000


def obstacle(policies: Sequence[Policy]) -> str | None:
    """Why these policies do not race independently, if they do not."""
    if policies[0].terms.final_round:
        return "a final round ties the players' turns together"
    if policies[0].terms.has_offers:
        return "piggyback ties the players' turns together"
    watching = [policy.name for policy in policies if policy.aspects & ABOUT_RIVALS]
    return f"{watching[0]} looks at its rivals" if watching else None


def win_chances(policies: Sequence[Policy], scores: Sequence[int]) -> Floats:
    """The win chances by [policy, seat] from these scores in steps, over all orders of the rest."""
    runners = [Runner(*each) for each in zip(policies, scores, strict=True)]
    chances = np.zeros((len(runners), len(runners)))
    for _ in range(_MOST_TURNS // _TURNS_PER_CHECK):
        unfinished = np.array([runner.run(_TURNS_PER_CHECK) for runner in runners])
        chances += _wins(unfinished[:, :-1], unfinished[:, 1:])
        undecided = unfinished[:, -1].prod() - math.prod(runner.stuck() for runner in runners)
        if undecided < _TOLERANCE:
            return np.where(chances > 1e-11, chances, 0.0)  # what is below is rounding
    raise NotConverged(float(undecided))


def _wins(before: Floats, after: Floats) -> Floats:
    """The wins in some rounds, from each bot's chance of being unfinished before and after."""
    players = len(before)
    wins = np.empty((players, players))
    for bot in range(players):
        # Row s sums, over the ways to seat s others ahead, the chance that no other has finished.
        ahead = np.zeros_like(before)
        ahead[0] = before[bot] - after[bot]
        for other in set(range(players)) - {bot}:
            ahead = ahead * before[other] + np.roll(ahead, 1, axis=0) * after[other]
        wins[bot] = ahead.sum(axis=1) / [math.comb(players - 1, seat) for seat in range(players)]
    return wins


class Runner:
    """One bot alone, as a chain over its score and farkle count, with one state for the finish."""

    def __init__(self, policy: Policy, start_score: int = 0) -> None:
        from scipy import sparse  # slow to import, and most commands never get here
        from scipy.sparse import csgraph

        terms, grid = policy.terms, grid_of(policy.rules, frozenset({"score", "farkles"}))
        most = highest_total(policy.rules)
        require_memory(50 * grid.size * most, f"evaluating {policy.name}")
        here = grid.situations()
        ends = results_in(policy, here, most)
        finish, every, kind = grid.size, np.arange(grid.size), ends.kind

        def state(source: Ints, ending: int, gain: Any) -> Ints:
            outcome, (rival, score, _, farkles) = hand_over(terms, here.take(source), ending, gain)
            there = grid.number(Situations(score, rival, farkles, rival))
            return np.where(outcome == WON, finish, there)

        lengths = np.diff(ends.first)[kind]
        source = np.repeat(every, lengths)
        extra = np.arange(len(source)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        banked_to = state(source, BANK, ends.least_gain[kind][source] + extra)
        edges = [(ends.banked[ends.first[kind][source] + extra], banked_to, source)]
        for column, ending in enumerate(THROWN_ENDINGS):
            edges.append((ends.endings[kind, column], state(every, ending, 0), every))
        chance, to, source = map(np.concatenate, zip(*edges, strict=True))
        step = sparse.csr_array((chance, (to, source)), shape=(finish + 1, finish + 1))
        step.eliminate_zeros()
        self._from_anywhere, self._no_farkles = step[:finish][:, :finish].T, here.farkles == 0
        start = int(grid.number(Situations.one(start_score, 0))[0])
        self.chain, self.start = step, start
        """A turn's chances by [to, from], with the finish last, and where a game starts."""
        reached = csgraph.breadth_first_order(step.T, start, return_predecessors=False)
        reached = reached[reached != finish]
        hopeful = csgraph.breadth_first_order(step, finish, return_predecessors=False)
        self._step, self._hopeless = step[reached][:, reached], ~np.isin(reached, hopeful)
        self._where = (reached == start).astype(float)

    def run(self, turns: int) -> Floats:
        """The chance of being unfinished now and after each of so many more turns."""
        unfinished = [self._where.sum()]
        for _ in range(turns):
            self._where = self._step @ self._where
            unfinished.append(self._where.sum())
        return np.array(unfinished)

    def unfinished_by_score(self) -> Floats:
        """The chance of being unfinished, by [turns from now, score], while it is of any size."""
        chances = [np.ones(len(self._no_farkles))]
        while chances[-1].max() > 1e-6 and len(chances) < _LONGEST_FORECAST:
            chances.append(self._from_anywhere @ chances[-1])
        return np.array(chances)[:, self._no_farkles]

    def stuck(self) -> float:
        """The chance of being where the finish can no longer be reached."""
        return float(self._where[self._hopeless].sum())
