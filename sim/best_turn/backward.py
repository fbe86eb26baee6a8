"""The best play of one turn, given what each way of ending it is worth.

    roll(t, h)  = sum over throws of hand h of chance * max over keeps of after(t + points, left)
    after(t, h) = max(bank(t, h), roll(t, h))

Totals only rise, so one pass from the highest down is exact. The goal, be it points or a win, is
all in the payoffs. Under an exact target a keep past the top is worth less than any other, and a
throw that has only such keeps is then put right to a farkle.

Many turns are solved side by side, as the lanes of a vector.
"""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from sim.base.arrays import Bools, Floats, Ints, distinct_rows, frozen
from sim.jit import inline, kernel, lean_kernel
from sim.model.classes import NO_BANK, Classes, Detail, classes_of
from sim.model.course import may_bank, terms_of
from sim.model.hands import FRESH, hands_of
from sim.model.moves import ASK, FARKLE, THROWN_ENDINGS
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules
from sim.vectors import WIDTH, all_of, plus, row, set_row, times, where_greater

_FARKLE = THROWN_ENDINGS.index(FARKLE)
_WORST = -1e300
"""It stands in for -inf where a chance of 0 may multiply it."""


class Payoffs(NamedTuple):
    """What each ending is worth, for a batch of turns.

    `bank` and `endings` may have a last axis of *channels*. The first is played for, and the others
    are carried along: they come out as their means under that play.
    """

    bank: Floats
    """By [turn, total, hand], with one hand standing for all; -inf where the total is barred."""
    top: Ints
    """The total from which on banking is best and gains nothing more. Fastest if descending.

    Under an exact target it has to be the total that lands on it."""
    endings: Floats
    """By [turn, each of `THROWN_ENDINGS`]."""

    def take(self, which: Ints) -> "Payoffs":
        return Payoffs._make(column[which] for column in self)

    def barred(self, rules: Rules, scores: Ints) -> "Payoffs":
        """Without the banks that are forbidden on these scores and not on others."""
        terms, hands = terms_of(rules), hands_of(rules)
        if not terms.near_goal_differs:
            return self
        distinct, which = np.unique(scores, return_inverse=True)
        at = np.ix_(distinct, np.arange(self.bank.shape[1]), np.arange(len(hands.dice)))
        legal = may_bank(terms, hands, *at)[which]
        legal |= ~hands.bankable  # the pass bars those itself, and needs their worth at the top
        legal = legal.reshape(legal.shape + (1,) * (self.bank.ndim - 3))
        return self._replace(bank=np.where(legal, self.bank, -np.inf))


class Runs(NamedTuple):
    """A tree's nodes, depth first, cut wherever throws end, so that a run goes straight down."""

    first: Ints
    """By hand."""
    start: Ints
    """By run: its first node."""
    above: Ints
    """The depth from which it starts."""
    chance: Floats
    """That of the throws which end with it."""
    option: Ints
    """By node: which of the distinct keeps it has. The next two are by option."""
    points: Ints
    left: Ints


class ThrowTree(NamedTuple):
    """Each class's keeps as a path in a tree, so that classes share the search for the best."""

    runs: Runs
    depth: int
    endings: Floats
    """The chances by [hand, each of `THROWN_ENDINGS`]."""
    no_bank: Floats
    """By hand: the chance of a throw that scores, but leaves no hand that may be banked."""
    bankable: Bools
    stuck: Floats
    """Under an exact target, by [room left, hand]: the chance of having only keeps that overshoot.
    The last row serves all above it."""


@by_own_dice(maxsize=16)
def tree_of(rules: Rules, detail: Detail) -> ThrowTree:
    classes = classes_of(rules, detail)
    hands, dice = classes.hands, classes.hands.dice[classes.keeps.hand].tolist()
    keeps = list(zip(classes.keeps.points.tolist(), dice, classes.keeps.hand.tolist(), strict=True))
    hand = np.repeat(np.arange(len(hands.dice)), np.diff(classes.first))
    keeps_of = [keeps[first:end] for first, end in pairwise(classes.keeps.first[: len(hand) + 1])]
    # With the commonest keeps first, the classes share the most of their paths. Rounding breaks
    # ties between moves, so seeded games depend on the order of the sums: fewest dice first.
    counts = Counter(k for n in np.argsort(hands.dice[hand], kind="stable") for k in keeps_of[n])
    rank = {keep: place for place, (keep, _) in enumerate(counts.most_common())}
    chances: dict[tuple[Any, ...], float] = {}
    for number, own in enumerate(keeps_of):
        path = (hand[number], *sorted(own, key=rank.__getitem__))
        for length in range(2, len(path) + 1):
            chance = classes.chance[number] * (length == len(path))
            chances[path[:length]] = chances.get(path[:length], 0) + chance
    kinds = [classes.ending == ending for ending in THROWN_ENDINGS]
    kinds.append((classes.ending == ASK) & (classes.best_bank == NO_BANK))
    *endings, no_bank = (_chance_by_hand(classes, kind) for kind in kinds)
    stuck = [_chance_by_hand(classes, best == FARKLE) for best in classes.fitting]
    return ThrowTree(
        runs=_runs(chances, len(hands.dice)),
        depth=max(map(len, chances)) - 1,
        endings=frozen(np.transpose(endings)),
        no_bank=frozen(no_bank),
        bankable=hands.bankable,
        stuck=frozen(np.array(stuck)[classes.row_of_room] if stuck else np.empty((0, 0))),
    )


def _runs(chance_of_path: dict[tuple[Any, ...], float], hands: int) -> Runs:
    """A path is its hand, and then the points, dice left and next hand of each keep."""
    paths = sorted(chance_of_path)
    hand, depth, points, _, left = np.array([(p[0], len(p) - 1, *p[-1]) for p in paths]).T
    chance = np.array([chance_of_path[path] for path in paths])
    start = np.append(0, np.flatnonzero((np.diff(depth, append=0) <= 0) | (chance > 0)) + 1)
    examples, option = distinct_rows(points, left)
    return Runs(
        first=frozen(np.searchsorted(hand[start[:-1]], range(hands + 1)), np.uint32),
        start=frozen(start, np.uint32),
        above=frozen(depth[start[:-1]] - 1, np.uint32),
        chance=frozen(chance[start[1:] - 1]),
        option=frozen(option, np.uint32),
        points=frozen(points[examples]),
        left=frozen(left[examples]),
    )


def _chance_by_hand(classes: Classes, chosen: Bools) -> Floats:
    hand = np.repeat(np.arange(len(classes.first) - 1), np.diff(classes.first))
    return np.asarray(np.bincount(hand, (classes.chance * chosen)[: len(hand)]), float)


def start_values(tree: ThrowTree, payoffs: Payoffs) -> Floats:
    """Each turn's worth before its first throw, by channel if the payoffs have any."""
    return _values(tree, payoffs, 1, True)[:, 0, FRESH]


def roll_values(tree: ThrowTree, payoffs: Payoffs, *, may_go_on: bool = True) -> Floats:
    """The worth of throwing, by [turn, total, hand]: freely, or once and then banking."""
    return _values(tree, payoffs, payoffs.bank.shape[1], may_go_on)


def _values(tree: ThrowTree, payoffs: Payoffs, totals: int, may_go_on: bool) -> Floats:
    bank, top, endings = payoffs
    if has_one := bank.ndim == 3:
        bank, endings = bank[..., np.newaxis], endings[..., np.newaxis]
    values = _solve(tree, Payoffs(frozen(bank), frozen(top), frozen(endings)), totals, may_go_on)
    return values[..., 0] if has_one else values


@kernel
def _rows(outer: int, inner: int) -> Floats:
    """Rows that start on cache lines: a vector that straddles two takes twice as long."""
    space = np.zeros(outer * inner * WIDTH + 8)
    start = -np.int64(space.ctypes.data) % 64 // 8
    return space[start : start + outer * inner * WIDTH].reshape(outer, inner, WIDTH)


@kernel
def _solve(tree: ThrowTree, payoffs: Payoffs, totals: int, may_go_on: bool) -> Floats:
    """The worth of throwing, by [turn, each of the lowest so many totals, hand, channel]."""
    turns, hands, channels = len(payoffs.top), len(tree.endings), payoffs.bank.shape[3]
    result = np.empty((turns, totals, hands, channels))
    tops, last = payoffs.top + (len(tree.stuck) > 0), payoffs.bank.shape[1] - 1
    after = _rows((tops.max() + 1) * hands, channels).reshape(-1, hands, channels, WIDTH)
    best, bank = _rows(tree.depth + 1, channels), _rows(1, channels)[0]
    roll, ended, top = _rows(hands, channels), _rows(hands, channels), _rows(1, 1)[0]
    best[0, 0], onward = -np.inf, np.empty(len(tree.runs.points), np.uint64)
    for start in range(0, turns, WIDTH):
        count = min(WIDTH, turns - start)
        top[0, :count], highest = tops[start : start + count], tops[start : start + count].max()
        _start(tree, payoffs, start, count, after[highest], ended, may_go_on)
        for total in range(highest, -1, -1):
            for option in range(len(onward)):
                reached = min(total + tree.runs.points[option], highest)
                onward[option] = (reached * hands + tree.runs.left[option]) * channels
            _throw(tree.runs, after, onward, ended, best, roll)
            if len(tree.stuck):
                _overshoot(tree, payoffs, start, count, total, after[highest], roll)
            for hand in range(hands if total < highest else 0):
                if hand < payoffs.bank.shape[2]:
                    for channel in range(uint64(channels)):
                        for lane in range(uint64(count)):
                            at = (
                                uint64(start) + lane,
                                uint64(min(total, last)),
                                uint64(hand),
                                channel,
                            )
                            bank[channel, lane] = payoffs.bank[at]
                bar = -np.inf if not may_go_on else 0.0 if tree.bankable[hand] else np.inf
                _choose(roll, bank, bar, top, total, highest, hand, after)
            for place in range(total, totals if total == highest else min(totals, total + 1)):
                for lane in range(count):
                    for hand in range(hands):
                        for channel in range(channels):
                            result[start + lane, place, hand, channel] = roll[hand, channel, lane]
    return result


@lean_kernel
def _start(
    tree: ThrowTree,
    payoffs: Payoffs,
    start: int,
    count: int,
    at_top: Floats,
    ended: Floats,
    may_go_on: bool,
) -> None:
    """Fill in the worth at the top (past an exact one), and that of throws that end the turn."""
    for hand, channel, lane in np.ndindex(len(ended), ended.shape[1], count):
        turn, column, again = start + lane, min(hand, payoffs.bank.shape[2] - 1), tree.no_bank[hand]
        bank, ends, by_ending = payoffs.bank[turn, payoffs.top[turn], column, channel], 0.0, 0.0
        for kind in range(len(THROWN_ENDINGS)):
            ends += tree.endings[hand, kind]
            by_ending += tree.endings[hand, kind] * payoffs.endings[turn, kind, channel]
        if len(tree.stuck):
            for kind in range(len(THROWN_ENDINGS)):
                bank = min(bank, payoffs.endings[turn, kind, channel])
            bank -= 1
        elif may_go_on and not tree.bankable[hand]:  # it is thrown until a keep can be banked
            bank = (by_ending + (1 - (ends + again)) * bank) / (1 - again)
        at_top[hand, channel, lane], ended[hand, channel, lane] = max(bank, _WORST), by_ending


@lean_kernel
def _overshoot(
    tree: ThrowTree,
    payoffs: Payoffs,
    start: int,
    count: int,
    total: int,
    past_top: Floats,
    roll: Floats,
) -> None:
    """Make a farkle of each throw whose best keep was past the top."""
    for lane in range(count):
        left = max(0, min(payoffs.top[start + lane] - total, len(tree.stuck) - 1))
        for hand, channel in np.ndindex(roll.shape[:2]):
            farkle = payoffs.endings[start + lane, _FARKLE, channel]
            more = farkle - past_top[hand, channel, lane]
            roll[hand, channel, lane] += tree.stuck[left, hand] * more


@inline
def _choose(
    roll: Floats,
    bank: Floats,
    bar: float,
    top: Floats,
    total: int,
    highest: int,
    hand: int,
    after: Floats,
) -> None:
    """Bank or throw on, for one hand. An infinite `bar` forbids banking, or forces it."""
    hands, channels = after.shape[1:3]
    to_beat, now = plus(row(roll, hand * channels), all_of(bar)), all_of(total)
    for channel in range(channels):
        rolled, place = row(roll, hand * channels + channel), hand * channels + channel
        better = where_greater(to_beat, row(bank, 0), rolled, row(bank, channel))
        at_top = row(after, highest * hands * channels + place)
        worth = where_greater(row(top, 0), now, better, at_top)
        set_row(after, total * hands * channels + place, worth)


@lean_kernel
def _throw(
    runs: Runs, after: Floats, onward: Ints, ended: Floats, best: Floats, roll: Floats
) -> None:
    """Fill `roll` for one total. `onward` has each option's row of `after`.

    `best` holds the best keep so far at each depth of the tree.
    """
    hands, channels = after.shape[1:3]
    for hand in range(hands):
        worth = row(ended, hand * channels)
        for channel in range(hand * channels + 1, (hand + 1) * channels):
            set_row(roll, channel, row(ended, channel))
        for run in range(uint64(runs.first[hand]), uint64(runs.first[hand + 1])):
            depth, chance = runs.above[run] * channels, runs.chance[run]
            chosen = row(best, depth)
            for node in range(uint64(runs.start[run]), uint64(runs.start[run + uint64(1)])):
                place, other = int64(onward[runs.option[node]]), chosen
                kept, depth = row(after, place), depth + channels
                chosen = where_greater(kept, other, kept, other)
                set_row(best, depth, chosen)
                for channel in range(1, channels):
                    choices = row(after, place + channel), row(best, depth - channels + channel)
                    set_row(best, depth + channel, where_greater(kept, other, *choices))
            worth = plus(worth, times(chance, chosen))
            for channel in range(1, channels):
                carried, place = row(best, depth + channel), hand * channels + channel
                set_row(roll, place, plus(row(roll, place), times(chance, carried)))
        set_row(roll, hand * channels, worth)
