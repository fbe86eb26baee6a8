"""The chain of one policy alone, as a sparse matrix, and the race of several.

Bots that ignore their rivals finish independently, so their race is exact at any table. It needs
the chance of finishing in each turn, which the matrix gives and a sweep does not. A policy that is
alone sees one rival, who stays on 0 and so offers nothing.
"""

import math
from collections.abc import Sequence

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.errors import NotConverged
from sim.base.limits import MAX_MEAN_TURNS, require_memory
from sim.base.progress import progress
from sim.best_turn.cutoffs import highest_total
from sim.model.course import WON
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.policy import Policy
from sim.solver.board import board_of
from sim.solver.turns.results import results_in

_TOLERANCE = 1e-14
_TURNS_PER_CHECK = 64
_MOST_TURNS = 1_000_000
_LONGEST_FORECAST = 5_000


def win_chances(policies: Sequence[Policy], scores: Sequence[int]) -> Floats:
    """The win chances by [policy, seat] from these scores in steps, over all orders of the rest."""
    runners = [Runner(*each) for each in zip(policies, scores, strict=True)]
    chances = np.zeros((len(runners), len(runners)))
    with progress("racing the bots", None, "rounds") as advance:
        for _ in range(_MOST_TURNS // _TURNS_PER_CHECK):
            unfinished = np.array([runner.run(_TURNS_PER_CHECK) for runner in runners])
            chances += _wins(unfinished[:, :-1], unfinished[:, 1:])
            undecided = unfinished[:, -1].prod() - math.prod(runner.stuck() for runner in runners)
            if undecided < _TOLERANCE:
                return np.where(chances > 1e-11, chances, 0.0)  # what is below is rounding
            advance(_TURNS_PER_CHECK)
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
    """One policy alone, as a chain over its score and farkle count, and a state for the finish."""

    def __init__(self, policy: Policy, start_score: int = 0) -> None:
        from scipy import sparse  # slow to import, and most commands never get here
        from scipy.sparse import csgraph

        board, most = board_of(policy.rules, 1, timed=False), highest_total(policy.rules)
        require_memory(50 * board.size * most, f"evaluating {policy.name}")
        every, finish = board.listed, board.size
        here = board.situations(every)
        ends = results_in(policy, here, most)
        kind = ends.kind
        lengths = np.diff(ends.first)[kind]
        source = np.repeat(every, lengths)
        extra = np.arange(len(source)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        gain = ends.least_gain[kind][source] + extra
        outcome, banked = here.take(source).hand_over(board.terms, BANK, gain)
        banked_to = np.where(outcome == WON, WON, board.number(banked))
        edges = [(ends.banked[ends.first[kind][source] + extra], banked_to, source)]
        for column in range(len(THROWN_ENDINGS)):
            edges.append((ends.endings[kind, column], board.exits["thrown"][:, column], every))
        chance, to, source = map(np.concatenate, zip(*edges, strict=True))
        to[to == WON] = finish
        step = sparse.csr_array((chance, (to, source)), shape=(finish + 1, finish + 1))
        step.eliminate_zeros()
        self._chain, self._start = step, board.opening(start_score)
        """A turn's chances by [to, from], with the finish last, and where a game starts."""
        self._no_farkles = here.farkles == 0
        reached = csgraph.breadth_first_order(step.T, self._start, return_predecessors=False)
        self._reached = reached = reached[reached != finish]
        self._hopeful = csgraph.breadth_first_order(step, finish, return_predecessors=False)
        self._step, self._hopeless = step[reached][:, reached], ~np.isin(reached, self._hopeful)
        self._where = (reached == self._start).astype(float)

    def run(self, turns: int) -> Floats:
        """The chance of being unfinished now and after each of so many more turns."""
        unfinished = [self._where.sum()]
        for _ in range(turns):
            self._where = self._step @ self._where
            unfinished.append(self._where.sum())
        return np.array(unfinished)

    def unfinished_by_score(self) -> Floats:
        """The chance of being unfinished, by [turns from now, score], while it is of any size."""
        chances, onward = [np.ones(len(self._no_farkles))], self._chain[:-1][:, :-1].T
        while chances[-1].max() > 1e-6 and len(chances) < _LONGEST_FORECAST:
            chances.append(onward @ chances[-1])
        return np.array(chances)[:, self._no_farkles]

    def stuck(self) -> float:
        """The chance of being where the finish can no longer be reached."""
        return float(self._where[self._hopeless].sum())

    def mean_turns(self) -> float | None:
        """The mean turns from the start to the finish.

        None if it may never finish, or may come to a score that takes over `MAX_MEAN_TURNS`.
        """
        states = np.sort(self._reached)
        turns = self._means(states) if self._start in self._sure_to_finish() else None
        if turns is None or turns.max() > MAX_MEAN_TURNS:
            return None
        return float(turns[np.searchsorted(states, self._start)])

    def mean_turns_from_anywhere(self) -> Floats | None:
        """The mean turns by situation: infinite where it may never finish, None if floats fail."""
        turns, states = np.full(len(self._no_farkles), np.inf), self._sure_to_finish()
        if (means := self._means(states)) is None:
            return None
        turns[states] = means
        return turns

    def _sure_to_finish(self) -> Ints:
        """The states that lead to none from which the finish is out of reach."""
        doomed = np.ones(self._chain.shape[0], bool)
        doomed[self._hopeful] = False
        while (more := (doomed @ self._chain > 0) & ~doomed).any():
            doomed |= more
        return np.flatnonzero(~doomed[:-1])

    def _means(self, states: Ints) -> Floats | None:
        """The mean turns from ascending states that lead only to each other and to the finish."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        if not len(states):
            return np.empty(0)
        # From the highest score down the equations are nearly triangular, and so stay sparse.
        states = states[::-1]
        onward = (self._chain - sparse.diags_array(self._chain.diagonal())).T.tocsr()[states]
        # The chance of leaving is added up, since 1 less that of staying would lose its digits.
        equations = sparse.diags_array(onward.sum(axis=1)) - onward[:, states]
        try:
            factors = splu(equations.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)
        except RuntimeError:  # singular, as far as floats can tell
            return None
        turns: Floats = factors.solve(np.ones(len(states)))[::-1]
        return turns if np.isfinite(turns).all() and turns.min() > 0 else None
