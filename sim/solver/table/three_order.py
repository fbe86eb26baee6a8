"""Going through the tables of a game of three, each after those that a bank leads to."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Ints
from sim.base.limits import cores
from sim.base.progress import progress
from sim.base.threads import in_order
from sim.best_turn.cutoffs import highest_score
from sim.model.course import terms_of
from sim.rulebook.ruleset import Rules

Task = Callable[[Ints], float]
"""Works on some tables, given by their scores. It returns how far they are from settled."""

_FEW_TABLES, _MOST_TABLES = 64, 512
"""For one task."""
_WORK_PER_TURN = 10
"""Setting a turn up takes about as long as so many of its totals."""
_USUAL_SWEEPS_WITH_WIPES = 7


class Sweeps(NamedTuple):
    """Does tasks on all cores, and counts the work for the estimate."""

    rules: Rules
    advance: Callable[[int], object]
    passes: int
    cores: int

    def over_last_turns(self, task: Task) -> None:
        for group in _last_turns(self.rules):
            self._through(group, task, 1)

    def over_cycles(self, task: Task, *, each_once: bool) -> float:
        """On all other tables, or on one of the three in each cycle. Returns the largest result."""
        largest, passes = 0.0, self.passes * (3 if each_once else 1)
        for group in _by_falling_sum(self.rules):
            tables = group[_leads_its_cycle(group)] if each_once else group
            largest = max(largest, self._through(tables, task, passes))
        return largest

    def _through(self, group: Ints, task: Task, passes: int) -> float:
        # As many for each core, since the next group waits for the last of them.
        count = self.cores * math.ceil(len(group) / (self.cores * _MOST_TABLES))
        parts = np.array_split(group, min(count, math.ceil(len(group) / _FEW_TABLES)))
        largest = 0.0
        for part, result in zip(parts, in_order(task, parts), strict=True):
            largest = max(largest, result)
            self.advance(passes * _work(self.rules, len(part), part.mean()))
        return largest


@contextmanager
def sweeping(rules: Rules, task: str, passes: int) -> Iterator[Sweeps]:
    """A table in a cycle takes about `passes` times the work of a last turn."""
    terms = terms_of(rules)
    once = passes * _work(rules, terms.goal**3, (terms.goal - 1) / 2)
    last = sum(_work(rules, len(group), group.mean()) for group in _last_turns(rules))
    sweeps = _USUAL_SWEEPS_WITH_WIPES if terms.scores_fall else 1
    with progress(task, last + sweeps * once, "totals") as advance:
        yield Sweeps(rules, advance, passes, cores())


def _work(rules: Rules, tables: int, mean_score: float) -> int:
    return round(tables * (_WORK_PER_TURN + highest_score(rules) + 1 - mean_score))


def _last_turns(rules: Rules) -> list[Ints]:
    """The scores of all the very last turns, and then of all the turns just before those."""
    goal, scores = terms_of(rules).goal, highest_score(rules) + 1
    very_last = np.mgrid[:goal, goal:scores, :1]
    before = np.mgrid[:goal, :goal, goal:scores]
    return [grid.reshape(3, -1).T for grid in (very_last, before) if grid.size]


def _by_falling_sum(rules: Rules) -> Iterator[Ints]:
    """The scores of all other turns, in groups. A bank always leads to an earlier group."""
    goal = terms_of(rules).goal
    for total in range(3 * (goal - 1), -1, -1):
        lowest, highest = max(0, total - 2 * (goal - 1)), min(total, goal - 1)
        own, following = np.mgrid[lowest : highest + 1, lowest : highest + 1].reshape(2, -1)
        third = total - own - following
        yield np.column_stack([own, following, third])[(third >= 0) & (third < goal)]


def _leads_its_cycle(scores: Ints) -> Bools:
    """Of the three rotations of some scores, exactly one does."""
    own, following, third = scores.T
    leads = ((own <= following) & (own < third)) | ((own == following) & (own == third))
    return np.asarray(leads)
