"""A policy's moves as a table: situation -> plan, plan and total -> row, row and class -> move.

Equal plans and equal rows are stored once, which keeps even perfect play small enough to look up
quickly. Whatever the table does not hold reads as `ASK`, and is put to the policy itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, frozen
from sim.jit import inline, kernel
from sim.model.classes import Classes, Ladder
from sim.model.course import Terms
from sim.model.moves import ASK, LEFT_SHIFT, POINTS_SHIFT
from sim.policy.situations import Grid, Offsets, Situations, offset_of

UNKNOWN = -1
"""In place of an answer on banking; NaN does the same for a rating."""

_HIGHEST_RATING = float(np.finfo(float).max)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Playbook(NamedTuple):
    """`plans` points into `rows`, and `rows` into `moves`. The first plan and row only ask."""

    offsets: Offsets
    plans: Ints
    rows: Ints
    moves: Ints
    width: int
    """Each plan has a row for every total below this, and then one that asks."""

    def plan_of(self, terms: Terms, situations: Situations) -> Ints:
        return self.plans.take(offset_of(self.offsets, terms.lowest, situations), mode="clip")

    def look_up(self, plans: Ints, totals: Ints, classes: Ints) -> Ints:
        return np.asarray(self.moves[self.rows[plans + np.minimum(totals, self.width)] + classes])

    def to_arrays(self) -> dict[str, Any]:
        return {**self.offsets._asdict(), **dict(zip(self._fields[1:], self[1:], strict=True))}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Playbook":
        offsets = Offsets(*(frozen(arrays[name]) for name in Offsets._fields))
        plans, rows, moves = (frozen(arrays[name]) for name in ("plans", "rows", "moves"))
        return cls(offsets, plans, rows, moves, int(arrays["width"]))


class Verdicts(NamedTuple):
    """Answers by [sheet, total after the keep, view of the keep]; the last total serves all above.

    A view is what is seen of a keep, such as the dice that it leaves.
    """

    answers: Array
    view_of_keep: Ints
    sheet_of_plan: Ints


class PlaybookWriter:
    """Collects plans, batch by batch."""

    def __init__(
        self, terms: Terms, classes: Classes, ladder: Ladder, plans: int, width: int
    ) -> None:
        self._classes, self._ladder, self._width = classes, ladder, width
        self._never_banked = terms.dice if terms.forced_hot_dice else 0
        self._rows = np.zeros((plans + 1, width + 1), np.uint32)
        self._moves = classes.ending[np.newaxis].copy()
        self._hashes = np.zeros(1, np.uint64)
        self._slots: Ints = np.zeros(1, np.uint32)
        self._plans = self._used = 1

    def add(self, ratings: Verdicts, banks: Verdicts, widths: Ints) -> None:
        """Add a plan for each width: the number of totals that it must cover."""
        widths = np.minimum(widths, self._width)
        self._reserve(self._used + int(widths.sum()))
        self._used = _write_plans(
            self._classes,
            self._ladder,
            Verdicts(*map(frozen, ratings)),
            Verdicts(*map(frozen, banks)),
            self._never_banked,
            widths,
            self._rows[self._plans : self._plans + len(widths)],
            (self._moves, self._hashes, self._slots),
            self._used,
        )
        self._plans += len(widths)

    def finish(self, grid: Grid, plan_of_situation: Ints) -> Playbook:
        plans = np.append(plan_of_situation + 1, 0) * (self._width + 1)
        rows, moves = self._rows.ravel(), self._moves[: self._used].ravel().copy()
        return Playbook(grid.offsets, frozen(plans), frozen(rows), frozen(moves), self._width)

    def _reserve(self, rows: int) -> None:
        if rows <= len(self._moves):
            return
        size = 1 << rows.bit_length()
        moves = np.empty((size, self._moves.shape[1]), np.int32)
        moves[: self._used] = self._moves[: self._used]
        self._moves, self._hashes = moves, np.resize(self._hashes, size)
        self._slots = _slots_for(self._hashes[: self._used], 2 * size)


def blank_playbook(classes: Classes) -> Playbook:
    """A playbook that asks about every throw that has a keep."""
    nothing = frozen([0], np.int64)
    offsets = Offsets(nothing, nothing, nothing, nothing)
    return Playbook(offsets, nothing, frozen([0], np.uint32), classes.ending, 0)


@inline
def _first_slot(digest: Any, slots: int) -> int:
    return int(np.int64(digest >> np.uint64(32))) & (slots - 1)


@kernel
def _slots_for(hashes: Ints, size: int) -> Ints:
    slots = np.zeros(size, np.uint32)
    for row in range(1, len(hashes)):
        slot = _first_slot(hashes[row], size)
        while slots[slot]:
            slot = (slot + 1) & (size - 1)
        slots[slot] = row
    return slots


@inline
def _place_of(row: int, moves: Ints, hashes: Ints, slots: Ints, weights: Ints) -> int:
    """Where an equal row already stands, or else this row's own place, now entered in `slots`."""
    digest = np.uint64(0)
    for number in range(uint64(len(weights))):
        digest += uint64(moves[uint64(row), number]) * weights[number]
    slot = _first_slot(digest, len(slots))
    while slots[slot]:
        other = int(slots[slot])
        if hashes[other] == digest:
            differences = 0
            for number in range(uint64(len(weights))):
                differences |= moves[uint64(other), number] ^ moves[uint64(row), number]
            if not differences:
                return other
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot], hashes[row] = row, digest
    return row


@inline
def _climb(ladder: Ladder, rating: Floats, move: Ints, best: Floats, chosen: Ints) -> None:
    """The best option on each rung. A tie goes to the higher one, and so to the default keep."""
    for rung in range(uint64(1), uint64(len(best))):
        below, option = ladder.below[rung], ladder.option[rung]
        own, other, own_move, other_move = rating[option], best[below], move[option], chosen[below]
        best[rung] = own if own > other else other
        chosen[rung] = own_move ^ (own_move ^ other_move) & -np.int32(own < other)


@kernel
def _write_plans(
    classes: Classes,
    ladder: Ladder,
    ratings: Verdicts,
    banks: Verdicts,
    never_banked: int,
    widths: Ints,
    rows: Ints,
    pool: tuple[Ints, Ints, Ints],
    used: int,
) -> int:
    """Choose the move for every total and class of each plan. Returns the pool's new size."""
    moves, hashes, slots = pool
    points, left = classes.keeps.points[ladder.keep], classes.keeps.left[ladder.keep]
    rolled = (points << POINTS_SHIFT | left << LEFT_SHIFT).astype(np.int32)
    rating_view, bank_view = ratings.view_of_keep[ladder.keep], banks.view_of_keep[ladder.keep]
    weights = np.cumprod(np.full(len(ladder.top), _HASH_FACTOR))
    rating, move = np.empty(len(points)), np.empty(len(points), np.int32)
    best, chosen = np.full(len(ladder.below), -np.inf), np.zeros(len(ladder.below), np.int32)
    for plan in range(len(widths)):
        rating_of = ratings.answers[ratings.sheet_of_plan[plan]]
        bank_of = banks.answers[banks.sheet_of_plan[plan]]
        for total in range(widths[plan]):
            for option in range(uint64(len(points))):
                after = total + points[option]
                rated = rating_of[
                    uint64(min(after, len(rating_of) - 1)), uint64(rating_view[option])
                ]
                bank = bank_of[uint64(min(after, len(bank_of) - 1)), uint64(bank_view[option])]
                bank = 0 if left[option] == never_banked else bank
                # An unknown rating outranks every known one, so that the throw is asked about.
                rating[option] = np.inf if np.isnan(rated) else min(rated, _HIGHEST_RATING)
                move[option] = ASK if np.isnan(rated) or bank == UNKNOWN else rolled[option] | bank
            _climb(ladder, rating, move, best, chosen)
            for number in range(uint64(len(weights))):
                moves[uint64(used), number] = chosen[ladder.top[number]] | classes.ending[number]
            place = _place_of(used, moves, hashes, slots, weights)
            rows[plan, total] = place * len(weights)
            used += place == used
    return used
