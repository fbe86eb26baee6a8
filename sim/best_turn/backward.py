"""The best play of one turn, given what each way of ending it is worth.

    roll(t, d)  = sum over throws of d dice of chance * max over keeps of after(t + points, left)
    after(t, d) = max(bank(t), roll(t, d))

Totals only rise, so one pass from the highest down is exact. Many turns are solved side by side,
as the lanes of a vector.
"""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.jit import kernel, lean_kernel
from sim.model import moves
from sim.model.classes import NO_BANK, Detail, classes_of
from sim.rulebook.ruleset import Rules

_BLOCK = 96
_STRIDE = 32


class Stakes(NamedTuple):
    """What each ending is worth, for a batch of turns. Six alike, where it wins, is worth 1."""

    bank: Floats
    """By [turn, total]; -inf where banking is barred."""
    top: Ints
    """The total from which on banking is best and gains nothing more. Fastest if descending."""
    farkle: Floats
    wipe: Floats

    def take(self, which: Ints) -> "Stakes":
        return Stakes._make(column[which] for column in self)


class Tree(NamedTuple):
    """The keeps of each class as a path in a tree, whose nodes are listed depth first.

    `chance` is that of the throws whose path ends at a node.
    """

    first: Ints
    depth: Ints
    points: Ints
    left: Ints
    chance: Floats
    endings: Floats
    """By dice: the chances of a farkle, a wipe, six alike, and of having to throw on."""
    forced: bool


@lru_cache(maxsize=16)
def tree_of(rules: Rules, detail: Detail) -> Tree:
    classes = classes_of(rules, detail)
    keeps = list(zip(classes.keeps.points.tolist(), classes.keeps.left.tolist(), strict=True))
    dice = np.repeat(np.arange(rules.dice + 1), np.diff(classes.first))
    # With the commonest keeps first, the classes share the most of their paths.
    rank = {keep: place for place, (keep, _) in enumerate(Counter(keeps).most_common())}
    chances: dict[tuple[Any, ...], float] = {}
    for number, (first, end) in enumerate(pairwise(classes.keeps.first)):
        path = (dice[number], *sorted(keeps[first:end], key=rank.__getitem__))
        for length in range(2, len(path) + 1):
            chance = classes.chance[number] * (length == len(path))
            chances[path[:length]] = chances.get(path[:length], 0) + chance
    paths = sorted(chances)
    kinds = [classes.ending == ending for ending in (moves.FARKLE, moves.WIPE, moves.SIX_ALIKE)]
    kinds.append((classes.ending == moves.ASK) & (classes.best_bank == NO_BANK))
    return Tree(
        first=frozen(np.searchsorted([path[0] for path in paths], range(rules.dice + 2))),
        depth=frozen([len(path) - 1 for path in paths], np.uint64),
        points=frozen([path[-1][0] for path in paths]),
        left=frozen([path[-1][1] - 1 for path in paths], np.uint64),
        chance=frozen([chances[path] for path in paths]),
        endings=frozen(np.array([np.bincount(dice, classes.chance * kind) for kind in kinds]).T),
        forced=rules.hot_dice == "forced",
    )


def start_values(tree: Tree, stakes: Stakes) -> Floats:
    """Each turn's worth before its first throw."""
    return _solve(tree, stakes, False)[:, 0, -1]


def roll_values(tree: Tree, stakes: Stakes) -> Floats:
    """The worth of throwing on, by [turn, total, dice - 1]."""
    return _solve(tree, stakes, True)


@kernel
def _aligned(rows: int, lanes: int) -> Floats:
    """Rows that start on cache lines: a vector that straddles two takes twice as long."""
    space = np.empty(rows * lanes + 8)
    start = -np.int64(space.ctypes.data) % 64 // 8
    return space[start : start + rows * lanes].reshape(rows, lanes)


@kernel
def _solve(tree: Tree, stakes: Stakes, every_total: bool) -> Floats:
    turns, dice = len(stakes.top), len(tree.endings) - 1
    result = np.empty((turns, stakes.bank.shape[1] if every_total else 1, dice))
    lanes = min(_BLOCK, (turns + _STRIDE - 1) & -_STRIDE)
    after = _aligned((stakes.top.max() + 1) * dice, lanes).reshape(-1, dice, lanes)
    best = _aligned(int(tree.depth.max()) + 1, lanes)
    roll, ended, bank = _aligned(dice, lanes), _aligned(dice, lanes), np.zeros(lanes)
    best[0], roll[:] = -np.inf, 0
    for start in range(0, turns, lanes):
        # Spare lanes repeat the last turn.
        turn = np.minimum(np.arange(start, start + lanes), turns - 1)
        top, count = stakes.top[turn], min(lanes, turns - start)
        highest = top.max()
        for d in range(dice):
            farkle, wipe, six_alike, _ = tree.endings[d + 1]
            ended[d] = farkle * stakes.farkle[turn] + wipe * stakes.wipe[turn] + six_alike
        for lane in range(lanes):
            after[highest, :, lane] = stakes.bank[turn[lane], top[lane]]
        if tree.forced:  # past the top, hot dice are thrown until a keep can be banked
            bankable, again = 1 - tree.endings[dice].sum(), tree.endings[dice, 3]
            after[highest, -1] = (ended[-1] + bankable * after[highest, -1]) / (1 - again)
        for total in range(highest, -1, -1):
            busy = count
            while total < highest and top[busy - 1] <= total:
                busy -= 1
            _throw(tree, after, total, highest, ended, best, roll, (busy + _STRIDE - 1) & -_STRIDE)
            for lane in range(busy):
                bank[lane] = stakes.bank[turn[lane], total]
            for d in range(dice):
                barred = tree.forced and d == dice - 1
                for lane in range(uint64(lanes)):
                    better = roll[d, lane] if barred else max(roll[d, lane], bank[lane])
                    after[total, d, lane] = better if total < top[lane] else after[highest, d, lane]
            if every_total or total == 0:
                for row in range(total, result.shape[1] if total == highest else total + 1):
                    for lane in range(count):
                        for d in range(dice):
                            result[start + lane, row, d] = roll[d, lane]
    return result


@lean_kernel
def _throw(
    tree: Tree,
    after: Floats,
    total: int,
    highest: int,
    ended: Floats,
    best: Floats,
    roll: Floats,
    busy: int,
) -> None:
    """Fill `roll` for one total. `best` holds the best keep so far at each depth of the tree."""
    for d in range(uint64(len(roll))):
        for lane in range(uint64(busy)):
            roll[d, lane] = ended[d, lane]
        for node in range(uint64(tree.first[d + uint64(1)]), uint64(tree.first[d + uint64(2)])):
            depth, left, chance = tree.depth[node], tree.left[node], tree.chance[node]
            onward = uint64(min(total + tree.points[node], highest))
            for lane in range(uint64(busy)):
                kept, other = after[onward, left, lane], best[depth - uint64(1), lane]
                best[depth, lane] = kept if kept > other else other
                roll[d, lane] += chance * best[depth, lane]
