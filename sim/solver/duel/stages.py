"""How a sweep is cut up: into stages between which Python runs, and into shares for the cores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.base.limits import cores, cores_present
from sim.kernels.vectors import WIDTH
from sim.solver.duel.chooser import Chooser

_USUAL_STEPS = 3
"""To settle a pair of partners."""
_LONGEST_STAGE = 10**8
"""In nodes of the tree times `_work`. It is a fraction of a second, for Ctrl-C's sake."""
_LEAST_SHARE = 150_000
"""In the same unit. A stage with less for each core does not repay waking a thread."""
_WORK_PER_GROUP = 20
"""Setting a group up takes about as long as so many totals."""


class Stage(NamedTuple):
    """Groups of the board, one after another. Each is cut into shares that need no other."""

    turns: Ints
    shares: Ints
    groups: Ints
    """Where each share's turns start, and each group's shares. Both close with their end."""
    cores: int
    work: int


def stages_of(choosers: Sequence[Chooser], *, joined: bool) -> list[Stage]:
    """Unless they are `joined`, each group is a stage of its own."""
    chooser = choosers[0]
    passes = len(choosers) * (_USUAL_STEPS if chooser.board.has_partners else 1)
    longest = joined * _LONGEST_STAGE // (passes * chooser.tree.nodes)
    most = min(cores(), cores_present())  # a thread without a core would hold up the rest
    return [_stage(chooser, groups, passes, most) for groups in _runs(chooser, longest)]


def _work(chooser: Chooser, turns: Ints) -> int:
    """The totals that a pass over these turns goes through, each for a row of them."""
    return int(chooser.top[turns[::WIDTH]].sum())


def _runs(chooser: Chooser, longest: int) -> Iterator[list[Ints]]:
    run, work = [], 0
    for group in chooser.board.groups():
        run.append(group)
        if (work := work + _work(chooser, group)) >= longest:
            yield run
            run, work = [], 0
    if run:
        yield run


def _stage(chooser: Chooser, groups: list[Ints], passes: int, most_cores: int) -> Stage:
    every = np.concatenate(groups)
    work, cut = _work(chooser, every), _pairs if chooser.board.has_partners else _rows
    workers = max(1, min(most_cores, passes * work * chooser.tree.nodes // _LEAST_SHARE))
    shares = [cut(group, workers) for group in groups]
    return Stage(
        frozen(np.concatenate([turns for turns, _ in shares])),
        frozen(np.cumsum(np.concatenate([[0], *(sizes for _, sizes in shares)]))),
        frozen(np.cumsum([0, *(len(sizes) for _, sizes in shares)])),
        workers,
        work + _WORK_PER_GROUP * len(groups),
    )


def _rows(group: Ints, workers: int) -> tuple[Ints, Ints]:
    """The turns, and how many each share has: a row's worth, with the longest turns first."""
    return group, np.bincount(np.arange(len(group)) // WIDTH)


def _pairs(group: Ints, workers: int) -> tuple[Ints, Ints]:
    """One share for each core, so that the turns that need another step can fill its rows.

    A group runs through its scores in order, so reversed it lists its own partners. Each share has
    to be like that too.
    """
    places, shares = np.arange(len(group)), max(1, min(workers, len(group) // WIDTH))
    share = np.minimum(places, places[::-1]) * 2 * shares // len(group)
    return group[np.argsort(share, kind="stable")], np.bincount(share)
