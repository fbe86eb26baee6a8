"""How a sweep is cut up: into stages between which Python runs, and into shares for the cores."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.base.limits import cores, cores_present
from sim.base.progress import counted
from sim.kernels.vectors import WIDTH
from sim.solver.board import Board

_USUAL_STEPS = 3
"""To settle a circle."""
_LONGEST_STAGE = 10**8
"""In nodes of the tree times `_work`. It is a fraction of a second, for Ctrl-C's sake."""
_LEAST_SHARE = 150_000
"""In the same unit. A stage with less for each core does not repay waking a thread."""
_MOST_TURNS = 256
"""In one share, so that its payoffs stay in the processor's cache."""
_WORK_PER_GROUP = 20
"""Setting a group up takes about as long as so many totals."""


class Stage(NamedTuple):
    """Groups of the board, one after another. Each is cut into shares that need no other."""

    turns: Ints
    """The situation at each place. A share has as many for each side, one side after another."""
    onward: Ints
    """By place: the place that a farkle leads to. Empty where there are no circles."""
    shares: Ints
    groups: Ints
    """Where each share's turns start, and each group's shares. Both close with their end."""
    cores: int
    work: int


class Cutter:
    """Cuts groups into stages, for so many sides whose trees have about so many nodes.

    Against a victim, each group is a stage of its own, and its circles pass through places after
    its turns, which are the victim's.
    """

    def __init__(self, board: Board, sides: int, nodes: int, has_victim: bool) -> None:
        self._board, self._sides, self._nodes, self._has_victim = board, sides, nodes, has_victim
        self._cores = min(cores(), cores_present())  # a thread without one would hold up the rest
        self._place_of = np.empty(board.size, np.int32)

    def stages(self, groups: list[Ints], in_circles: bool) -> list[Stage]:
        cost = self._sides * self._nodes * (_USUAL_STEPS if in_circles else 1)
        longest = 0 if self._has_victim else _LONGEST_STAGE // cost
        runs = self._runs(counted("sharing the work out", groups, "groups"), longest)
        return [self._stage(run, cost, in_circles) for run in runs]

    def _work(self, turns: Ints) -> int:
        """The totals that a pass over these turns goes through, each for a row of them."""
        return int(self._board.exits["top"][turns[::WIDTH]].sum())

    def _runs(self, groups: Iterable[Ints], longest: int) -> Iterator[list[Ints]]:
        run, work = [], 0
        for group in groups:
            run.append(group)
            work += self._work(group)
            if work >= longest:
                yield run
                run, work = [], 0
        if run:
            yield run

    def _stage(self, groups: list[Ints], cost: int, in_circles: bool) -> Stage:
        numbers, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
        work, count = self._work(numbers), len(numbers)
        workers = max(1, min(self._cores, cost * work // _LEAST_SHARE))
        if in_circles:  # one share for each core, so that turns which need more steps fill its rows
            shares = np.maximum(np.clip(sizes // WIDTH, 1, workers), -(sizes // -_MOST_TURNS))
        else:  # a row's worth each
            shares = -(sizes // -WIDTH)
        first, onward = self._circles(numbers, in_circles)
        group, is_first = np.repeat(np.arange(len(groups)), sizes), first[0] == np.arange(count)
        circles = np.bincount(group[is_first])
        rank = is_first.cumsum() - 1 - (circles.cumsum() - circles)[group]
        share = rank * shares[group] // circles[group] if in_circles else rank // WIDTH
        share = (share + (shares.cumsum() - shares)[group])[first].ravel()
        order = np.argsort(share, kind="stable")
        if self._has_victim and in_circles:
            onward = np.roll(np.arange(2 * count), count)
        elif in_circles:
            onward = np.argsort(order)[onward[order]]
        return Stage(
            frozen(numbers[order % count], np.int32),
            frozen(onward, np.int32),
            frozen(np.append(0, np.bincount(share).cumsum())),
            frozen(np.append(0, shares.cumsum())),
            workers,
            work + _WORK_PER_GROUP * len(groups),
        )

    def _circles(self, numbers: Ints, in_circles: bool) -> tuple[Ints, Ints]:
        """The first turn of each one's circle by [side, turn], and where each leads among those."""
        places, sides = np.arange(len(numbers)), self._sides
        if self._has_victim or not in_circles:
            return np.tile(places, (sides, 1)), places[:0]
        self._place_of[numbers] = places
        farkled = self._place_of[self._board.after_farkle(numbers)].astype(np.int64)
        reached: list[Ints] = [places]
        for _ in range(self._board.players - 1):
            reached.append(farkled[reached[-1]])
        onward = np.concatenate(
            [farkled + (side + 1) % sides * len(places) for side in range(sides)]
        )
        if sides == 1:
            return np.min(reached, axis=0, keepdims=True), onward
        return np.array([reached[-side] for side in range(sides)]), onward
