"""The kernel that solves the turns of a stage, at a table of one, two or three.

The table that it fills has, for each situation, the worth to whoever has just moved, and for three
also to the player after that one. So it holds a turn's payoffs as they are needed.

A farkle may pass the same scores round the table and back. Under one way of playing it, a turn is
worth `gone + slope * x`, where `x` is its worth after *staying* in that circle. The lines of a
circle are one linear equation. Passes and equations take turns until nothing changes.

With two players, one chance decides the other, and secant steps find a line's slope soonest.
Otherwise the slope is carried through the pass as a channel. For three, a few circles have no
stable play: each choice makes another one better. They are left as they stand after some steps.
"""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints, record
from sim.best_turn.backward import Payoffs, Space, keeps_its_worth, solve_turns
from sim.best_turn.throw_tree import ThrowTree
from sim.kernels.jit import inline, lean_kernel, part
from sim.kernels.share_queue import finish, open_up_to, take
from sim.kernels.vectors import WIDTH
from sim.model.hands import FRESH, Hands
from sim.model.moves import FARKLE_COLUMN, THROWN_ENDINGS
from sim.solver.board import Digits
from sim.solver.outlook import NONE, Offers, Outlook, fill_turn, row_of
from sim.solver.perfect.stages import Stage

MOST_PLAYERS = 3
_USUAL_SLOPE = 0.3

SEARCH = record(
    [
        ("side", "i8"),
        # The worth after staying that is to be tried next, and the one that was tried last.
        ("staying", "f8"),
        ("tried", "f8"),
        # Which of `THROWN_ENDINGS` stay, and the mover's worth in the latest pass.
        ("stays", "u1", len(THROWN_ENDINGS)),
        ("found", "f8"),
        # The turn's line. `gone` is by player, from the mover on.
        ("gone", "f8", MOST_PLAYERS),
        ("slope", "f8"),
        # How far the turn is from settled.
        ("gap", "f8"),
    ]
)


class Aim(NamedTuple):
    """What the players play for."""

    prizes: Floats
    """By [winner's place after the mover, channel]."""
    turn_cost: float
    """What each turn takes from the worth of a player who is alone."""
    lowest: float
    highest: float
    """No situation is worth less or more."""


class Circles(NamedTuple):
    """The search for the worth of a stage's turns. With no circles, a turn's slope is 0."""

    searches: Array
    onward: Ints
    """Both are by place, as in `Stage`."""
    players: int
    turn_cost: float
    lowest: float
    highest: float
    """These three are the `Aim`'s."""
    tolerance: float


class Desk(NamedTuple):
    """What one core needs for one side."""

    tree: ThrowTree
    hands: Hands
    payoffs: Payoffs
    space: Space
    chosen: Ints
    found: Floats
    checked: Floats
    """As `found`, but for the first channel alone."""
    rolls: Floats
    """As `found`, but on every total, and for one row of turns."""


class Job(NamedTuple):
    digits: Digits
    exits: Array
    prizes: Floats
    sides: int
    """How many sides choose their moves. One may stand for all, and a victim is none of them."""
    after: Floats
    """By [side to move, situation, channel]."""
    slopes: Floats
    """By [side, situation]: the slope in the latest sweep, or NaN."""
    before: Floats
    """`after` as it was when the sweep began."""
    stand_ins: Ints
    """By situation, as `Sweep` explains: the stand-in for where a fine leads. It may be empty."""
    next_offers: Offers
    own_offers: Offers
    """The offers that these turns make and those that they get: the same, but against a victim."""
    stage: Stage
    circles: Circles
    most_steps: int


@lean_kernel
def settle(job: Job, desks: tuple[Desk, Desk, Desk], queue: Ints) -> int:
    """Solve shares for as long as the queue has any.

    All passes are made from here, as each function in between would have to compile them again.
    """
    stage, circles, group = job.stage, job.circles, 0
    may_go_on = job.sides > 0  # a literal would compile the pass twice
    carries_slope, has_circles = circles.players != 2, len(circles.onward) > 0
    while True:
        share = take(queue)
        if share < 0:
            return share
        start, end = stage.shares[share], stage.shares[share + 1]
        turns = (end - start) // job.sides
        for step in range(job.most_steps * 2):
            # Where the slope is carried, every other pass only checks whether the choices stand.
            is_check, unsettled = carries_slope and step % 2 == 1, 0
            for side in range(job.sides):
                desk, first = desks[side], start + side * turns
                if step == 0:
                    _set_up(job, desk.hands, desk.payoffs, side, first, turns)
                searches = circles.searches[first : first + turns]
                count = _list_unsettled(searches, circles.tolerance, desk.payoffs, desk.chosen)
                lanes, found = desk.chosen[:count], desk.checked if is_check else desk.found
                solve_turns(desk.tree, desk.payoffs, desk.space, lanes, may_go_on, found)
                _note_pass(circles, first, lanes, found, is_check)
                unsettled += count
            if not has_circles or not (unsettled or is_check):
                break
            if not is_check:
                _close_circles(circles, start, end)
        # One more pass gives the worth of each offer. Those never go with different dice.
        desk, offered = desks[0], 0
        if len(job.own_offers.kind):
            offered = _list_offered(
                circles, job.own_offers, stage, share, desk.payoffs, desk.chosen
            )
        for first in range(0, offered, WIDTH):
            lanes = desk.chosen[first : min(first + WIDTH, offered)]
            solve_turns(desk.tree, desk.payoffs, desk.space, lanes, may_go_on, desk.rolls)
            _write_offers(job.own_offers, stage.turns[start:end], lanes, desk.rolls)
        if finish(queue):
            while stage.groups[group + 1] <= share:
                group += 1
            _write_group(circles, stage, group, job.exits, job.after, job.slopes)
            open_up_to(queue, stage.groups[min(group + 2, len(stage.groups) - 1)])


@part
def _set_up(job: Job, hands: Hands, payoffs: Payoffs, side: int, start: int, turns: int) -> None:
    """Write the payoffs of a share's turns. A pass reads none above a turn's top."""
    digits, terms, circles = job.digits, job.digits.terms, job.circles
    after = Outlook(job.after[(side + 1) % len(job.after)], job.next_offers)
    for lane in range(turns):
        turn, search = job.stage.turns[start + lane], circles.searches[start + lane]
        exits, endings = job.exits[turn], payoffs.endings[lane]
        payoffs.top[lane], bank = exits.top, payoffs.bank[lane, : exits.top + 1]
        fill_turn(digits, after, exits, exits.least, job.prizes, bank, endings)
        if len(job.stand_ins) and job.stand_ins[turn] != NONE:
            at = (side + 1) % len(job.after), job.stand_ins[turn], 0
            endings[FARKLE_COLUMN, 0] += job.after[at] - job.before[at]
        for total in range(len(bank) if terms.near_goal_differs else 0):
            for hand in range(bank.shape[1]):
                if not keeps_its_worth(terms, hands, exits.score, total, hand):
                    bank[total, hand, 0] = -np.inf
        search.side, search.tried, search.gap = side, np.inf, np.inf
        if not len(circles.onward):
            continue
        staying, search.slope = _guess(digits, job.exits, after.fresh, job.slopes[side], turn)
        search.staying = _within(staying, circles.lowest, circles.highest)
        for kind in range(len(THROWN_ENDINGS)):
            search.stays[kind] = exits.thrown[kind] == exits.thrown[FARKLE_COLUMN]
            for channel in range(1, endings.shape[1]):  # the last one carries the slope
                if channel == endings.shape[1] - 1:
                    endings[kind, channel] = search.stays[kind]
                elif search.stays[kind]:
                    endings[kind, channel] = 0.0


@inline
def _guess(digits: Digits, exits: Array, after: Floats, slopes: Floats, turn: int) -> Any:
    """A guess at the worth after staying and the slope: from the last sweep, or from higher scores.

    It decides the last digit of a solution, and so the ties in seeded games.
    """
    terms, unseen = digits.terms, np.isnan(slopes[turn])
    rivals = digits.highest + 1 - terms.lowest
    next_step = digits.stride * (rivals if digits.players > 2 else 1)
    own = theirs = 0
    if unseen and exits[turn].score + 1 < terms.goal:
        own = next_step * (rivals if digits.players > 1 else 1)
    if unseen and digits.players > 1 and turn // next_step % rivals + 1 < terms.goal - terms.lowest:
        theirs = next_step
    if digits.players > 2 and not (own and theirs):
        own = theirs = 0
    near, beside, both = turn + (own or theirs), turn + theirs, turn + own + theirs
    staying, slope = after[exits[near].thrown[FARKLE_COLUMN], 0], slopes[near]
    if own and theirs:
        from_beside = after[exits[beside].thrown[FARKLE_COLUMN], 0]
        staying += from_beside - after[exits[both].thrown[FARKLE_COLUMN], 0]
    if own:
        slope += slopes[beside] - slopes[both]
    return staying, _USUAL_SLOPE if np.isnan(slope) else _within(slope, 0.0, 0.99)


@part
def _list_unsettled(searches: Array, tolerance: float, payoffs: Payoffs, chosen: Ints) -> int:
    """List the lanes that need another pass, and give each its latest worth after staying."""
    count = 0
    for lane in range(len(searches)):
        if searches[lane].gap > tolerance:
            chosen[count], count = lane, count + 1
            for kind in range(len(THROWN_ENDINGS)):
                if searches[lane].stays[kind]:
                    payoffs.endings[lane, kind, 0] = searches[lane].staying
    return count


@part
def _note_pass(circles: Circles, start: int, lanes: Ints, found: Floats, is_check: bool) -> None:
    """Draw the lines that a pass has found. A check only finds what other choices would gain."""
    channels = max(1, circles.players - 1)
    for place in range(len(lanes)):
        search, worth = circles.searches[start + lanes[place]], found[place, 0, FRESH]
        if is_check:
            by_line = search.gone[0] + circles.turn_cost + search.slope * search.staying
            search.gap, search.tried = (worth[0] - by_line) / max(1.0, abs(by_line)), search.staying
            continue
        if not len(circles.onward):
            search.gap = 0.0
        elif len(worth) > channels:
            search.slope = worth[channels]
        elif 1e-9 < search.gap < np.inf:
            secant = (worth[0] - search.found) / (search.staying - search.tried)
            search.slope = _within(secant, 0.0, 1 - 1e-12)
        search.found, search.tried = worth[0], search.staying
        search.gone[0] = worth[0] - search.slope * search.staying - circles.turn_cost
        rest = 1 - search.gone[0]
        for channel in range(1, channels):
            search.gone[channel] = worth[channel]
            rest -= worth[channel]
        search.gone[channels] = rest - search.slope


@inline
def _close_circles(circles: Circles, start: int, end: int) -> None:
    """Solve the equation of each circle, for what its turns are worth after staying."""
    for place in range(start, end):
        search = circles.searches[place]
        search.staying = _after_staying(circles, place, 0)
        search.gap = abs(search.staying - search.tried)


@inline
def _after_staying(circles: Circles, place: int, player: int) -> float:
    """What staying is worth to the player so many places after the mover, by the latest lines."""
    worth, share, seen_as = 0.0, 1.0, player
    for _ in range(circles.players):
        place, seen_as = circles.onward[place], (seen_as or circles.players) - 1
        worth += share * circles.searches[place].gone[seen_as]
        share *= circles.searches[place].slope
    return _within(worth / max(1 - share, 1e-13), circles.lowest, circles.highest)


@part
def _list_offered(
    circles: Circles, offers: Offers, stage: Stage, share: int, payoffs: Payoffs, chosen: Ints
) -> int:
    """List the lanes of a settled share that can get an offer, and finish their payoffs."""
    start, count = stage.shares[share], 0
    for lane in range(stage.shares[share + 1] - start):
        if offers.kind[stage.turns[start + lane]] == NONE:
            continue
        chosen[count], count = lane, count + 1
        for kind in range(len(THROWN_ENDINGS)):
            if circles.searches[start + lane].stays[kind]:
                for channel in range(offers.table.shape[2]):
                    payoffs.endings[lane, kind, channel] = _after_staying(
                        circles, start + lane, channel
                    )
    return count


@part
def _write_offers(offers: Offers, turns: Ints, lanes: Ints, rolls: Floats) -> None:
    """Write the worth of each offer, for a mover who takes the better of it and a fresh turn."""
    _, totals, hands, channels = rolls.shape
    for place in range(len(lanes)):
        number, roll = turns[lanes[place]], rolls[place]
        for total in range(offers.least[offers.kind[number]], offers.most[offers.kind[number]] + 1):
            row, taken = row_of(offers, number, total), min(total, totals - 1)
            for hand in range(hands):
                start = (taken, hand) if roll[taken, hand, 0] > roll[0, FRESH, 0] else (0, FRESH)
                rest = 1.0
                for channel in range(channels):
                    rest -= roll[start[0], start[1], channel]
                    if channel + 1 < channels:
                        offers.table[row, hand, channel + 1] = roll[start[0], start[1], channel]
                offers.table[row, hand, 0] = rest


@part
def _write_group(
    circles: Circles, stage: Stage, group: int, exits: Array, after: Floats, slopes: Floats
) -> None:
    """Write a group into the table once all is solved: where scores fall, one may read another."""
    players = circles.players
    for place in range(stage.shares[stage.groups[group]], stage.shares[stage.groups[group + 1]]):
        turn, search = stage.turns[place], circles.searches[place]
        for channel in range(after.shape[2]):
            if len(circles.onward):
                at = (search.side + 1) % len(after), exits[turn].thrown[FARKLE_COLUMN]
                after[at[0], at[1], channel] = _after_staying(circles, place, channel)
                slopes[search.side, turn] = search.slope
            else:
                after[search.side, turn, channel] = search.gone[(channel or players) - 1]


@inline
def _within(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value
