"""The situations of some rules at a table of one, two or three: numbered, linked and ordered.

A situation's number has a digit for the round, the seat, each score and each count of farkles. What
the rules do not use has a single value. A turn's *exits* say which number each ending leads to, so
the sweep and the chain need to know no rule.
"""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Bools, Ints, frozen, record
from sim.base.progress import counted
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.kernels.jit import inline, lean_kernel
from sim.model import course
from sim.model.course import GOES_ON, NEVER, WON, Terms, terms_of
from sim.model.hands import hands_of
from sim.model.moves import BANK, FARKLE_COLUMN, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.rulebook.ruleset import Rules

_AT_ONCE = 2**18
_LARGEST_GROUP = 2**13
"""Larger groups are cut up where no circle joins their turns, so that none takes long."""

EXITS = record(
    [
        # The least total that is worth banking, and the one from which more gains nothing.
        *((name, "i4") for name in ("score", "least", "top")),
        # A bank of less than `passes` leads to `behind`, and one of `wins` or more wins. Between
        # them, each step of the new score adds the board's stride to `ahead`.
        *((name, "i4") for name in ("passes", "behind", "wins", "ahead")),
        ("thrown", "i4", len(THROWN_ENDINGS)),
    ]
)
"""Where a turn leads. The end of the game is `WON`, less the winner's place after the mover."""


class Digits(NamedTuple):
    """How a board writes its numbers, for kernels."""

    terms: Terms
    players: int
    rounds: int
    seats: int
    highest: int
    """Higher scores count as this one."""
    stride: int
    """What one step of the last player's score adds."""


class Order(NamedTuple):
    """A board's situations in the order of solving: each comes after those that it leads to.

    The exceptions are a circle of farkles, which stays within its group, and scores that fall.
    """

    closing: Ints
    """The turns that end the game, whatever comes of them."""
    last: list[Ints]
    """The other turns after someone has reached the goal, in groups."""
    ordinary: list[Ints]
    has_circles: bool
    """Whether farkles lead from every ordinary turn round the table and back to it."""


class Board:
    """The situations of a table. Unless it is `timed`, the game may last any number of rounds."""

    def __init__(self, rules: Rules, players: int, timed: bool) -> None:
        terms = terms_of(rules)
        self.rules, self.terms, self.players = rules, terms, players
        self.has_offers, self.is_limited = (
            terms.has_offers and players > 1,
            timed and terms.rounds > 0,
        )
        rounds, seats = terms.rounds if self.is_limited else 1, players if terms.has_clock else 1
        self.leads_back = terms.scores_fall and not self.is_limited
        """Whether a turn can lead to one that comes later in the order."""
        highest = highest_score(rules) if players > 1 else terms.goal - 1
        scores = [terms.goal - terms.lowest] + [highest + 1 - terms.lowest] * (players - 1)
        self.shape = rounds, seats, *scores, *[terms.farkle_counts] * players
        self.size = math.prod(self.shape)
        self.digits = Digits(terms, players, rounds, seats, highest, terms.farkle_counts**players)

    @property
    def states(self) -> int:
        """About how many positions there are with a throw to make, but for the closing turns."""
        scores = self.terms.goal - self.terms.lowest
        situations = self.size if self.players == 1 else self.size // self.shape[3] * scores
        totals = highest_total(self.rules) - scores // 2
        return situations * totals * len(hands_of(self.rules).dice)

    def situations(self, numbers: Ints) -> Situations:
        round, seat, *digits = np.unravel_index(numbers, self.shape)
        scores = np.stack(digits[: self.players], axis=-1) + self.terms.lowest
        clock = (seat + 1) * self.terms.has_clock, (round + 1) * self.is_limited
        return Situations(scores, np.stack(digits[self.players :], axis=-1), *clock)

    def number(self, situations: Situations) -> Ints:
        numbers = np.empty(len(situations), np.int64)
        _write_numbers(self.digits, *self._for_kernels(situations), numbers)
        return numbers

    def opening(self, scores: Any = 0) -> int:
        """The number of a game's first turn, on these scores in steps."""
        table = np.broadcast_to(scores, self.players)
        return int(self.number(Situations.at(table, 0, 1, 1))[0])

    def exits_of(self, situations: Situations) -> Array:
        """The `EXITS` of any situations of this table, on the board or past it."""
        exits, handed = np.empty(len(situations), EXITS), np.empty((2, self.players), np.int64)
        _write_exits(self.digits, *self._for_kernels(situations), handed, exits)
        return frozen(exits)

    def _for_kernels(self, situations: Situations) -> tuple[Ints, Ints, Ints, Ints]:
        seat = situations.seat if self.players > 1 else np.ones(len(situations))
        round = situations.round * self.is_limited
        if (self.terms.has_clock and not seat.all()) or (self.is_limited and not round.all()):
            raise ValueError("these rules need the seat and the round of every situation")
        columns = situations.scores, situations.all_farkles, seat, round
        scores, farkles, seats, rounds = (frozen(column, np.int64) for column in columns)
        return scores, farkles, seats, rounds

    @cached_property
    def listed(self) -> Ints:
        """The numbers in use. With three players, others differ only in a loser's score."""
        every = np.arange(self.size)
        if self.players < 3 or not self.terms.has_last_turns:
            return every
        return np.flatnonzero(self.each(self.number, every) == every)

    def each(self, find: Callable[[Situations], Array], numbers: Ints) -> Array:
        """Something about each of very many situations, found some at a time."""
        starts = counted("ordering the situations", range(0, len(numbers), _AT_ONCE), "batches")
        return np.concatenate([find(self.situations(numbers[n : n + _AT_ONCE])) for n in starts])

    @cached_property
    def exits(self) -> Array:
        """The `EXITS` of the board's own situations, by number."""
        exits = np.zeros(self.size, EXITS)
        starts = range(0, len(self.listed), _AT_ONCE)
        for start in counted("linking the situations", starts, "batches"):
            numbers = self.listed[start : start + _AT_ONCE]
            exits[numbers] = self.exits_of(self.situations(numbers))
        return frozen(exits)

    def after_farkle(self, numbers: Ints) -> Ints:
        return np.asarray(self.exits["thrown"][numbers, FARKLE_COLUMN], np.int64)

    def staying(self, numbers: Ints, in_circles: bool) -> Bools:
        """By [turn, each of `THROWN_ENDINGS`]: whether it leads on round a circle of farkles."""
        thrown = self.exits["thrown"][numbers]
        return np.asarray((thrown == thrown[:, FARKLE_COLUMN, np.newaxis]) & in_circles)

    @cached_property
    def order(self) -> Order:
        level, height = self.each(self._rank, self.listed).T
        closing = self.listed[level == 2]
        last, ordinary = (_by_falling(height[level == n], self.listed[level == n]) for n in (1, 0))
        reached = turns = self.listed[level == 0]
        for _ in range(self.players):
            reached = self.after_farkle(reached[reached >= 0])
        has_circles = bool(ordinary) and np.array_equal(reached, turns)
        return Order(
            closing, _cut_up(last), ordinary if has_circles else _cut_up(ordinary), has_circles
        )

    def _rank(self, situations: Situations) -> Ints:
        """Each situation's part of the `Order`, and a height that a bank always raises."""
        terms = self.terms
        is_last = situations.rival >= terms.goal
        level = np.where(situations.closes_game(terms), 2, is_last)
        if self.is_limited:
            height = situations.round * self.players + situations.seat
        else:
            # A bank has to raise the height by more than clearing the count of farkles lowers it.
            per_step = (terms.farkle_counts - 1) // terms.min_bank + 1
            height = situations.scores.sum(axis=1) * per_step + situations.all_farkles.sum(axis=1)
        return np.column_stack([level, height * ~is_last]).astype(np.int32)


def board_of(rules: Rules, players: int = 2, *, timed: bool = True) -> Board:
    return _board(rules, players, timed or not terms_of(rules).rounds)


_board = lru_cache(maxsize=3)(Board)


def _by_falling(heights: Ints, numbers: Ints) -> list[Ints]:
    """The numbers in groups of one height each, from the highest down."""
    if not len(numbers):
        return []
    order = np.argsort(-heights, kind="stable")
    return np.split(numbers[order], 1 + np.flatnonzero(np.diff(heights[order])))


def _cut_up(groups: list[Ints]) -> list[Ints]:
    return [g[n : n + _LARGEST_GROUP] for g in groups for n in range(0, len(g), _LARGEST_GROUP)]


@inline
def after_bank(digits: Digits, exits: Any, gain: Any) -> Any:
    """The number that a bank leads to, from one turn's exits."""
    ahead = exits.ahead + digits.stride * min(exits.score + gain, digits.highest)
    return WON if gain >= exits.wins else exits.behind if gain < exits.passes else ahead


@inline
def _leader(scores: Ints) -> int:
    """The place of the leading rival. For a player who is alone it is 1, which is nobody's."""
    leader = 1
    for place in range(2, len(scores)):
        if scores[place] > scores[leader]:
            leader = place
    return leader


@inline
def _number(digits: Digits, scores: Ints, farkles: Ints, seat: int, round: int) -> int:
    """A situation's number. If the next player is at the goal, only the leader's score is kept."""
    terms, leader = digits.terms, _leader(scores)
    number = min(max(round - 1, 0), digits.rounds - 1) * digits.seats
    number += min(max(seat - 1, 0), digits.seats - 1)
    number = number * (terms.goal - terms.lowest) + scores[0] - terms.lowest
    for place in range(1, digits.players):
        score = scores[place]
        if scores[1] >= terms.goal and place != leader:
            score = terms.goal if place == 1 else terms.lowest
        number *= digits.highest + 1 - terms.lowest
        number += min(score, digits.highest) - terms.lowest
    for place in range(digits.players):
        number = number * terms.farkle_counts + farkles[place]
    return int(number)


@lean_kernel
def _write_numbers(
    digits: Digits, scores: Ints, farkles: Ints, seats: Ints, rounds: Ints, numbers: Ints
) -> None:
    for turn in range(len(numbers)):
        numbers[turn] = _number(digits, scores[turn], farkles[turn], seats[turn], rounds[turn])


@lean_kernel
def _write_exits(
    digits: Digits, scores: Ints, farkles: Ints, seats: Ints, rounds: Ints, handed: Ints, out: Any
) -> None:
    """Follow each turn's endings, as `Situations.hand_over` does. `handed` is room to work in.

    A bank adds its total to the score, so where two banks lead tells where all the others do.
    """
    terms = digits.terms
    for turn in range(len(out)):
        exits, score, clock = out[turn], scores[turn, 0], (seats[turn], rounds[turn])
        lead, needed, finish = course.stakes(terms, scores[turn], farkles[turn], *clock)
        for place in range(1, digits.players):
            handed[0, place - 1], handed[1, place - 1] = scores[turn, place], farkles[turn, place]
        clock_after = course.next_clock(terms, digits.players, *clock)
        here = score, farkles[turn, 0], lead, finish, _leader(scores[turn])
        exits.score, exits.least = score, course.useful_bank(terms, score, needed)
        exits.top = course.last_useful_total(terms, score, needed, finish, digits.highest)
        # In a last turn, all banks that fail to pass the leader come to the same.
        exits.passes = lead + 1 - score if finish == -NEVER or lead >= terms.goal else 0
        exits.wins = max(finish - score, exits.passes)
        exits.behind = _reached(digits, here, BANK, 0, handed, clock_after)
        first = _reached(digits, here, BANK, max(exits.passes, 0), handed, clock_after)
        exits.ahead = first - digits.stride * min(score + exits.passes, digits.highest)
        for kind in range(len(THROWN_ENDINGS)):
            ending = THROWN_ENDINGS[kind]
            exits.thrown[kind] = _reached(digits, here, ending, 0, handed, clock_after)


@inline
def _reached(digits: Digits, here: Any, ending: int, gain: int, handed: Ints, clock: Any) -> int:
    """The number that an ending leads to. `handed` has the standings of the other players."""
    before, count, lead, finish, leader = here
    score, farkles = course.after_turn(digits.terms, before, count, ending, gain)
    outcome = course.outcome(ending, score, lead, finish)
    if outcome != GOES_ON:
        return WON if outcome == WON else int(WON - leader)
    handed[0, digits.players - 1], handed[1, digits.players - 1] = score, farkles
    return _number(digits, handed[0], handed[1], clock[0], clock[1])
