"""The rows and columns of a card's tables.

A row has the words that are printed and the test that they stand for, side by side so that the two
cannot drift apart. In each table the reader takes the first row that fits. Tests are in steps.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Bools, Ints
from sim.model.course import NEVER, Terms, terms_of
from sim.model.situations import Situations
from sim.policy.points import PointsPolicy
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer

_MOST_CHASERS = 3
"""More than so many share a row."""


class View(NamedTuple):
    """All that the reader of a card has to know of the scores."""

    score: Ints
    rival: Ints
    chaser: Ints
    """The highest score among those who would still get a turn if this bank reached the target."""
    chasers: Ints
    """How many of them are close to that score, its owner included."""
    useful: Ints
    """The least total that may be banked and is no certain loss."""
    rounds_left: Ints
    """With this one. `NEVER` where the rounds have no limit."""

    def is_finishing(self, terms: Terms, total: Any) -> Bools:
        """Whether a bank of this total would leave the others at most one turn each."""
        reaches = (self.score + total >= terms.goal) & terms.has_last_turns
        return np.asarray(reaches | (self.rounds_left == 1))

    def take(self, which: Any) -> "View":
        return View._make(column[which] for column in self)


class Row(NamedTuple):
    words: str
    fits: Callable[[View, Any], Any]
    """Of a view, and the turn's total after a keep."""


def first_fitting(rows: list[Row], view: View, total: Any = 0) -> Ints:
    """The number of the row to use."""
    return np.asarray(fitting(rows, view, total).argmax(axis=0))


def fitting(rows: list[Row], view: View, total: Any) -> Bools:
    """Whether each row fits, along a new first axis."""
    tests = np.broadcast_arrays(*(row.fits(view, total) for row in rows), view.score, total)
    return np.array(tests[: len(rows)])


def columns(rules: Rules) -> dict[int | str, list[int]]:
    """The hands in each column of the card: those of so many dice, and then those with a set."""
    found: dict[int | str, list[int]] = {}
    numbered = enumerate(scorer(rules).hands)
    for number, hand in sorted(
        numbered, key=lambda n: (bool(n[1].open_set), n[1].dice, n[1].must_roll)
    ):
        found.setdefault(f"{hand.dice}+set" if hand.open_set else hand.dice, []).append(number)
    return found


class Rows:
    """The rows of the card for some rules and size of table."""

    def __init__(self, rules: Rules, players: int) -> None:
        self._terms: Terms = terms_of(rules)
        self._players = players
        self.turn = _round_turn(rules)
        """About what a turn gains, as a round number. The rows are spaced in such turns."""
        self.close = 2 * self.turn
        """A chaser is close if no further than this behind the best of them."""
        self.banking = self._banking()
        self.finishing = self._finishing()
        self.keeping = self._keeping()

    def view(self, situations: Situations) -> View:
        """What the reader sees of these turns."""
        if self._players == 2:  # at a larger table, this card knows only the leader
            situations = situations.against_the_leader()
        others, to_come = situations.scores[:, 1:], situations.have_turns_left(self._terms)
        chaser = np.where(to_come, others, self._terms.lowest).max(axis=1)
        chasers = (to_come & (others >= chaser[:, np.newaxis] - self.close)).sum(axis=1)
        useful = situations.useful_bank(self._terms)
        left = (
            self._terms.rounds + 1 - situations.round if self._terms.rounds else NEVER + 0 * useful
        )
        return View(situations.score, situations.rival, chaser, chasers, useful, left)

    def _points(self, steps: int) -> str:
        return f"{steps * self._terms.step:,}"

    def _banking(self) -> list[Row]:
        """The rows that a card chooses from, for a bank that stays short of the target."""
        goal, lowest = self._terms.goal, self._terms.lowest

        def late(rivals: int, own: int = lowest) -> Row:
            words = f"Your rival has {self._points(rivals)}+"
            if own > lowest:
                words += f", and banking gives you {self._points(own)}+"
            return Row(words, lambda view, t: (view.rival >= rivals) & (view.score + t >= own))

        def trails_by(gap: int) -> Row:
            words = f"You trail by {self._points(gap)}+"
            return Row(words, lambda view, _: view.rival - view.score >= gap)

        def leads_by(gap: int) -> Row:
            words = f"You lead by {self._points(gap)}+"
            return Row(words, lambda view, _: view.score - view.rival >= gap)

        def in_last(rounds: int, row: Row) -> Row:
            words = f"{row.words}, in the last {rounds} rounds"
            return Row(words, lambda view, t: row.fits(view, t) & (view.rounds_left <= rounds))

        def in_steps(*turns: float) -> list[int]:
            steps = dict.fromkeys(round(each * self.turn) for each in turns)
            return [each for each in steps if 0 < each < goal]

        rows = []
        for rival_needs in in_steps(0.6, 1, 2, 3, 4):
            rows += [late(goal - rival_needs, goal - left) for left in in_steps(0.2, 0.6, 1, 2, 4)]
            rows.append(late(goal - rival_needs))
        gaps = in_steps(6, 4, 2, 1)
        for left in (n for n in (2, 3, 5) if n <= self._terms.rounds):
            rows += [in_last(left, row) for row in (*map(trails_by, gaps), *map(leads_by, gaps))]
        rows += [*map(trails_by, gaps), *map(leads_by, gaps)]
        return [*rows, Row("Otherwise", lambda view, _: True)]

    def _finishing(self) -> list[Row]:
        """The rows for a bank after which others get just one more turn."""

        def by_chasers(words: str, fits: Callable[[View], Any], most: int) -> list[Row]:
            if self._players == 2:
                return [Row(words, lambda view, _: fits(view))] if most else []
            counts = range(1, min(most, _MOST_CHASERS) + 1)
            return [with_chasers(words, fits, count, most) for count in counts]

        def with_chasers(words: str, fits: Callable[[View], Any], count: int, most: int) -> Row:
            more = "+" if count == _MOST_CHASERS < most else ""
            return Row(
                f"{words}, with {count}{more} {'chaser' if count == 1 else 'chasers'}",
                lambda view, _: fits(view) & (np.minimum(view.chasers, _MOST_CHASERS) == count),
            )

        goal, rivals, gap = self._terms.goal, self._players - 1, self.turn
        far_behind, rows = f"You began {self._points(gap)}+ behind", []
        if self._terms.rounds:
            ahead = "Last round, and you began it ahead"
            rows = [
                Row(ahead, lambda view, _: (view.rounds_left == 1) & (view.score >= view.rival))
            ]
            rows += by_chasers("Last round", lambda view: view.rounds_left == 1, rivals)
        if not self._terms.has_last_turns:
            return rows
        return [
            *rows,
            *by_chasers("Your last turn", lambda view: view.rival >= goal, rivals - 1),
            Row("You began this turn ahead", lambda view, _: view.score > view.rival),
            *by_chasers(far_behind, lambda view: view.rival - view.score >= gap, rivals),
            *by_chasers("Otherwise", lambda view: True, rivals),
        ]

    def _keeping(self) -> list[Row]:
        """The rows of bonuses. Dice are worth less as the total that they put at risk grows."""

        def below(limit: int) -> Row:
            words = f"Your total would be under {self._points(limit)}"
            return Row(words, lambda _, total: total < limit)

        late = max(1, self._terms.goal - self.turn)
        return [
            Row(f"Your rival has {self._points(late)}+", lambda view, _: view.rival >= late),
            *(below(turns * self.turn) for turns in (1, 2, 4)),
            Row("Otherwise", lambda view, _: True),
        ]


@lru_cache(maxsize=8)
def _round_turn(rules: Rules) -> int:
    """The round number of points that is nearest to a turn's mean, in steps."""
    terms = terms_of(rules)
    mean = min(max(PointsPolicy(rules).mean_points(), terms.step), rules.target / 2)
    round_numbers = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
    nearest = min(round_numbers, key=lambda points: abs(math.log(points / mean)))
    return max(1, round(nearest / terms.step))
