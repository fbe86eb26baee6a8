"""The best play of one turn, given what each way of ending it is worth.

    roll(t, h)  = sum over throws of hand h of chance * max over keeps of after(t + points, left)
    after(t, h) = max(bank(t, h), roll(t, h))

Totals only rise, so one pass from the highest down is exact. The goal, be it points or a win, is
all in the payoffs. Under an exact target a keep past the top is worth less than any other, and a
throw that has only such keeps is then put right to a farkle.

Many turns are solved side by side, as the lanes of a vector.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Floats, Ints
from sim.best_turn.throw_tree import ThrowTree
from sim.kernels.jit import inline, lean_kernel, part
from sim.kernels.vectors import (
    WIDTH,
    all_of,
    gathered,
    new_rows,
    plus,
    row,
    row_near,
    set_row,
    times,
    where_greater,
)
from sim.model.course import Terms, may_bank, terms_of
from sim.model.hands import FRESH, Hands, hands_of
from sim.model.moves import FARKLE_COLUMN, THROWN_ENDINGS
from sim.rulebook.ruleset import Rules

_MOST_DETOURS, _SETTLED = 100_000, 1e-15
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
        legal = keeps_its_worth(terms, hands, *at)[which]
        legal = legal.reshape(legal.shape + (1,) * (self.bank.ndim - 3))
        return self._replace(bank=np.where(legal, self.bank, -np.inf))


@inline
def keeps_its_worth(terms: Terms, hands: Hands, score: Any, total: Any, hand: Any) -> Any:
    """Whether a bank's payoff stays as it is, and is not barred.

    That of a hand which is never banked stays too. The pass bars it, and needs it at the top.
    """
    return may_bank(terms, hands, score, total, hand) | ~hands.bankable[hand]


def start_values(tree: ThrowTree, payoffs: Payoffs) -> Floats:
    """Each turn's worth before its first throw, by channel if the payoffs have any."""
    return _solved(tree, payoffs, 1, may_go_on=True)[:, 0, FRESH]


def roll_values(tree: ThrowTree, payoffs: Payoffs, *, may_go_on: bool = True) -> Floats:
    """The worth of throwing, by [turn, total, hand]: freely, or once and then banking."""
    return _solved(tree, payoffs, payoffs.bank.shape[1], may_go_on=may_go_on)


class Space(NamedTuple):
    """Where the pass works. Its floats are rows, with a lane for each turn."""

    rows: Floats
    """By [channel, total * hands + hand]: `after` above the total in hand, and `roll` at it. Just
    below that are the bests of the tree's shared runs, so all are at fixed distances from it."""
    distances: Ints
    """For each keep of the tree, in floats."""
    at_top: Floats
    ended: Floats
    """By [channel, hand]: `after` from the top on, and the part of `roll` that ends the turn."""
    top: Floats
    banks: Ints
    """By lane: where its turn starts in the payoffs' `bank`, counted over all axes."""
    ahead: int
    """No keep counts for more totals than this."""


def space_for(tree: ThrowTree, top: int, channels: int = 1) -> Space:
    """For turns whose top is no higher than this."""
    hands, ahead = len(tree.endings), min(top + 1, int(tree.points.max()))
    return Space(
        new_rows(channels, int(tree.first[0]) + (top + 2 + ahead) * hands),
        (np.minimum(tree.points, ahead) * hands + tree.left) * WIDTH,
        new_rows(channels, hands),
        new_rows(channels, hands),
        np.empty(WIDTH),
        np.empty(WIDTH, np.int64),
        ahead,
    )


def _solved(tree: ThrowTree, payoffs: Payoffs, totals: int, *, may_go_on: bool) -> Floats:
    """The worth of throwing on the lowest so many totals."""
    bank, top, endings = payoffs
    if not (has_channels := bank.ndim > 3):
        bank, endings = bank[..., np.newaxis], endings[..., np.newaxis]
    # Writable, like those that a kernel fills in itself, or numba would compile the pass twice.
    columns = (np.require(each, None, ["C", "W"]) for each in (bank, top.astype("i8"), endings))
    found = np.empty((len(top), totals, len(tree.endings), bank.shape[3]))
    space = space_for(tree, int(top.max()), bank.shape[3])
    solve_turns(tree, Payoffs._make(columns), space, np.arange(len(top)), may_go_on, found)
    return found if has_channels else found[..., 0]


@lean_kernel
def solve_turns(
    tree: ThrowTree, payoffs: Payoffs, space: Space, turns: Ints, may_go_on: bool, found: Floats
) -> None:
    """Fill in the worth of throwing, by [each of `turns`, total, hand, channel].

    `found` may have fewer channels than the payoffs, which saves the work of the rest.
    """
    rows, (_, totals, hands, channels) = space.rows, found.shape
    for start in range(0, len(turns), WIDTH):
        lanes = turns[start : start + WIDTH]
        highest = _start(tree, payoffs, space, lanes, may_go_on)
        total, detours = highest, _MOST_DETOURS if tree.has_detours and may_go_on else 0
        while total >= 0:
            here = tree.first[0] + total * hands
            _throw(tree, space, here, 0)
            for channel in range(1, channels):
                _throw(tree, space, here, channel)
            if detours and _follow_detours(tree, space, highest, channels) > _SETTLED:
                detours -= 1
                continue
            if len(tree.stuck):
                _overshoot(tree.stuck, payoffs, space, lanes, total, here)
            for served in range(total, totals if total == highest else min(totals, total + 1)):
                for channel in range(uint64(channels)):
                    for lane in range(uint64(len(lanes))):
                        for hand in range(uint64(hands)):
                            worth = rows[channel, uint64(here) + hand, lane]
                            found[uint64(start) + lane, uint64(served), hand, channel] = worth
            _choose(tree.bankable, payoffs.bank, space, total, here, channels, may_go_on)
            total, detours = total - 1, 0


@part
def _start(tree: ThrowTree, payoffs: Payoffs, space: Space, lanes: Ints, may_go_on: bool) -> int:
    """Set the lanes up for these turns. Returns their highest top, or one past an exact one."""
    (_, totals, columns, channels), hands = payoffs.bank.shape, len(tree.endings)
    is_exact, highest = len(tree.stuck) > 0, 0
    for lane in range(WIDTH):
        turn = lanes[min(lane, len(lanes) - 1)]
        top = payoffs.top[turn]
        space.top[lane], highest = top + is_exact, max(highest, top + is_exact)
        space.banks[lane] = turn * totals * columns * channels
        for channel in range(channels):
            for hand in range(hands):
                worst = worth = payoffs.bank[turn, top, min(hand, columns - 1), channel]
                ends, ended, again = 0.0, 0.0, tree.no_bank[hand]
                for kind in range(len(THROWN_ENDINGS)):
                    chance, payoff = tree.endings[hand, kind], payoffs.endings[turn, kind, channel]
                    ends, ended, worst = ends + chance, ended + chance * payoff, min(worst, payoff)
                if is_exact:
                    worth = worst - 1
                elif (
                    may_go_on and not tree.bankable[hand] and again < 1
                ):  # thrown until it can bank
                    worth = (ended + (1 - (ends + again)) * worth) / (1 - again)
                space.at_top[channel, hand, lane] = max(worth, _WORST)
                space.ended[channel, hand, lane] = ended
    _fill_above(space, tree.first[0], highest, channels)
    return highest


@inline
def _fill_above(space: Space, first: int, highest: int, channels: int) -> None:
    """Give every total above the highest the worth that it has from the top on."""
    hands = space.at_top.shape[1]
    for channel in range(channels):
        for total in range(highest + 1, highest + 1 + space.ahead):
            here = channel * space.rows.shape[1] + first + total * hands
            for hand in range(hands):
                set_row(space.rows, here + hand, row(space.at_top, channel * hands + hand))


@part
def _follow_detours(tree: ThrowTree, space: Space, highest: int, channels: int) -> float:
    """Give each hand that is never banked the worth of its throw at the top. Returns the change.

    Such a throw may lead to another such hand, so this is repeated until nothing changes.
    """
    hands, change = len(tree.bankable), 0.0
    for channel in range(channels):
        for hand in range(hands):
            for lane in range(0 if tree.bankable[hand] else WIDTH):
                worth = space.rows[channel, tree.first[0] + highest * hands + hand, lane]
                before, space.at_top[channel, hand, lane] = space.at_top[channel, hand, lane], worth
                change = max(change, abs(worth - before) / max(1.0, abs(worth)))
    _fill_above(space, tree.first[0], highest, channels)
    return change


@inline
def _throw(tree: ThrowTree, space: Space, here: int, channel: int) -> None:
    """Work out `roll` for the total whose rows start here. The first channel has to come first."""
    rows, hands, keep = space.rows, len(tree.endings), uint64(0)
    own = here + channel * rows.shape[1]
    for run in range(tree.first[0]):
        highest, carried, keep = _best(rows, space.distances, tree.goes_on, keep, here, own)
        set_row(rows, own - 1 - run, carried if channel else highest)
    for hand in range(hands):
        worth = row(space.ended, channel * hands + hand)
        for run in range(uint64(tree.first[hand]), uint64(tree.first[hand + 1])):
            highest, carried, keep = _best(rows, space.distances, tree.goes_on, keep, here, own)
            worth = plus(worth, times(all_of(tree.chance[run]), carried if channel else highest))
        set_row(rows, own + hand, worth)


@inline
def _best(rows: Floats, distances: Ints, goes_on: Bools, keep: Any, here: int, own: int) -> Any:
    """The first best of the run that starts with this keep, and where the next run starts.

    The best is given in the first channel, and in the one whose rows start at `own`.
    """
    highest, carried = row_near(rows, here, distances[keep]), row_near(rows, own, distances[keep])
    while goes_on[keep]:  # a counted loop would be unrolled, which is slower for runs so short
        keep += uint64(1)
        rating = row_near(rows, here, distances[keep])
        carried = where_greater(rating, highest, row_near(rows, own, distances[keep]), carried)
        highest = where_greater(highest, rating, highest, rating)  # this way round, one instruction
    return highest, carried, keep + uint64(1)


@part
def _overshoot(
    stuck: Floats, payoffs: Payoffs, space: Space, lanes: Ints, total: int, here: int
) -> None:
    """Make a farkle of each throw whose best keep was past the top."""
    for lane in range(len(lanes)):
        room = max(0, min(payoffs.top[lanes[lane]] - total, len(stuck) - 1))
        for channel in range(len(space.rows)):
            farkle = payoffs.endings[lanes[lane], FARKLE_COLUMN, channel]
            for hand in range(stuck.shape[1]):
                more = farkle - space.at_top[channel, hand, lane]
                space.rows[channel, here + hand, lane] += stuck[room, hand] * more


@inline
def _choose(
    bankable: Bools, bank: Floats, space: Space, total: int, here: int, used: int, may_go_on: bool
) -> None:
    """Turn `roll` into `after`. The first channel comes last, since it decides for the others."""
    rows, hands, (_, totals, columns, channels) = space.rows, len(bankable), bank.shape
    played = banked = top = row(space.top, 0)
    for channel in range(used - 1, -1, -1):
        own = here + channel * rows.shape[1]
        for hand in range(hands):
            if hand < columns:
                place = (min(total, totals - 1) * columns + hand) * channels
                played = gathered(bank, space.banks, place)
                banked = gathered(bank, space.banks, place + channel) if channel else played
            # An infinite bar forces a bank, or forbids it.
            bar = -np.inf if not may_go_on else 0.0 if bankable[hand] else np.inf
            to_beat = plus(row(rows, here + hand), all_of(bar))
            better = where_greater(to_beat, played, row(rows, own + hand), banked)
            at_top = row(space.at_top, channel * hands + hand)
            set_row(rows, own + hand, where_greater(top, all_of(total), better, at_top))
