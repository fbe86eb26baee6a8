"""A number for each offer that a situation of the game of two can start with."""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.base.limits import require_memory
from sim.kernels.jit import inline, lean_kernel
from sim.model.course import may_take, terms_of
from sim.model.hands import FRESH, hands_of
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import board_of

NONE = -1


class Offers(NamedTuple):
    """Situations of one kind share their rows of `table`: one for each total that is offered."""

    kind: Ints
    """By situation; `NONE` if it starts with no offer. Empty under rules without offers."""
    first: Ints
    least: Ints
    most: Ints
    """By kind: its first row, and the totals of its first and its last."""
    table: Floats
    """By [row, hand]."""

    @classmethod
    def blank(cls, rules: Rules, kinds: Ints | None = None, tops: Ints | None = None) -> "Offers":
        """`kinds` are by situation, and so are `tops`: totals that serve all above them."""
        terms, hands = terms_of(rules), len(hands_of(rules).dice)
        if not terms.has_offers:
            nothing = frozen([], np.int64)
            return cls(nothing, nothing, nothing, nothing, np.zeros((0, hands)))
        score, rival, _, rival_farkles = board_of(rules).situations
        has_any = may_take(terms, score) & (rival_farkles == 0) & (rival > terms.lowest)
        # A lead that is cut off at the highest score can come from one step more.
        most = rival - terms.lowest + terms.final_round
        most = most if tops is None else np.minimum(most, tops)
        least = np.clip(rival - terms.goal + 1, 1, most)
        kind = np.full(len(score), NONE)
        shared = np.arange(len(score)) if kinds is None else kinds
        kind[has_any] = np.unique(shared[has_any], return_inverse=True)[1]
        low, high = np.full(kind.max() + 1, most.max()), np.zeros(kind.max() + 1, np.int64)
        np.minimum.at(low, kind[has_any], least[has_any])
        np.maximum.at(high, kind[has_any], most[has_any])
        first = np.cumsum(np.append(0, high - low + 1))
        require_memory(2 * 8 * hands * float(first[-1]), "keeping every offer apart")
        layout = (frozen(each, np.int64) for each in (kind, first, low, high))
        return cls._make([*layout, np.zeros((first[-1], hands))])

    def largest(self, numbers: Ints) -> Ints:
        """The highest total that each of these situations has a row for, or 0."""
        return np.append(self.most, 0)[self.kind[numbers]]

    def one_of_each(self, numbers: Ints) -> Ints:
        """One of these situations for each kind among them."""
        kinds, first = np.unique(self.kind[numbers], return_index=True)
        return np.asarray(numbers[first[kinds != NONE]])


@inline
def row_of(offers: Offers, number: Any, total: Any) -> Any:
    """The row of an offer in a situation, or `NONE`. So is the number of a game that is over."""
    kind = offers.kind[number] if number >= 0 and len(offers.kind) else NONE
    if kind == NONE:
        return NONE
    least = offers.least[kind]
    return offers.first[kind] + max(least, min(total, offers.most[kind])) - least


@lean_kernel
def write(offers: Offers, numbers: Ints, values: Floats) -> None:
    """Set the rows of these situations, from [turn, total, hand]. The last total serves above."""
    for turn in range(len(numbers)):
        number, kind = numbers[turn], offers.kind[numbers[turn]]
        if kind != NONE:
            for total in range(offers.least[kind], offers.most[kind] + 1):
                row, given = row_of(offers, number, total), min(total, values.shape[1] - 1)
                for hand in range(values.shape[2]):
                    offers.table[row, hand] = values[turn, given, hand]


@lean_kernel
def write_choices(offers: Offers, numbers: Ints, rolls: Floats, for_rival: bool) -> None:
    """For a mover who takes the better of an offer and a fresh turn, from its `roll_values`."""
    for turn in range(len(numbers)):
        write_choice(offers, numbers[turn], rolls[turn], for_rival)


@inline
def write_choice(offers: Offers, number: Any, roll: Floats, for_rival: bool) -> None:
    """`roll` is by [total, hand, channel]."""
    kind = offers.kind[number]
    for total in range(offers.least[kind], offers.most[kind] + 1):
        row = row_of(offers, number, total)
        for hand in range(roll.shape[1]):
            best = max(roll[min(total, len(roll) - 1), hand, 0], roll[0, FRESH, 0])
            offers.table[row, hand] = 1 - best if for_rival else best


def sums(offers: Offers, situations: int) -> Floats:
    """The sum of each situation's rows."""
    if not offers.table.size:
        return np.zeros(situations)
    by_kind = np.add.reduceat(offers.table.sum(axis=1), offers.first[:-1])
    return np.append(by_kind, 0)[offers.kind]


def read(offers: Offers, numbers: Ints, totals: int) -> Floats:
    """The rows of these situations, by [turn, total, hand], with 0 where there is no offer."""
    values = np.zeros((len(numbers), totals, offers.table.shape[1]))
    for turn, kind in enumerate(offers.kind[numbers].tolist()):
        if kind != NONE:
            rows = offers.table[offers.first[kind] : offers.first[kind + 1]]
            values[turn, offers.least[kind] : offers.most[kind] + 1] = rows
    return values
