"""The playbooks of many policies end to end, so that one look-up serves whoever is to move."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import uint32

from sim.base.arrays import Array, Floats, Ints, frozen
from sim.kernels.jit import inline
from sim.kernels.rolling import roll_of
from sim.model.classes import Classes, Detail, classes_of
from sim.model.moves import POINTS_SHIFT, SIX_ALIKE, unpack
from sim.model.rolls import ALWAYS
from sim.policy.chance import LegalKeeps
from sim.policy.playbook import Playbook
from sim.policy.policy import Policy
from sim.simulator.engine.memory import Record

_PLANS_IN_CACHE = 512


class Tables(NamedTuple):
    """As in a `Playbook` and its `Classes`, with rolls and classes numbered across the shelf.

    `rows` is by total and then plan, so that the low totals, which come up most, lie together.
    """

    plans: Ints
    rows: Ints
    moves: Ints
    class_of_roll: Ints
    best_points: Ints
    fitting_points: Ints
    row_of_room: Ints
    """It points into `fitting_points`, which has its rows end to end."""
    cut: Ints
    alias: Ints
    as_one: Ints
    width: int
    plan_count: int


class Draws(NamedTuple):
    """What the bots on a shelf leave to chance. Each pair is empty if none of them needs it."""

    bank_chances: Floats
    chance_tables: Ints
    """As in a `Playbook`, by the shelf's plans."""
    legal_keeps: LegalKeeps
    class_of_roll: Ints
    """For slips, which tell more throws apart than a playbook does."""


class Numbering(NamedTuple):
    """Of a playbook's situations on the shelf."""

    first: int
    situations: int
    beyond: int
    """The number of any that is off its grid."""


@inline
def row_at(tables: Tables, plan: Any, total: Any) -> Any:
    """Where `rows` has this plan's row for this total."""
    return uint32(plan + min(uint32(total), uint32(tables.width)) * uint32(tables.plan_count))


@inline
def roll_in(lanes: Record, lane: Any, tables: Tables) -> Any:
    """The roll that a lane has thrown, by its number on the shelf."""
    first, rolls = lanes.first_roll[lanes.seat_hand[lane]], lanes.rolls[lanes.seat_hand[lane]]
    return roll_of(lanes.word[lane], first, rolls, tables.cut, tables.alias)


class Shelf:
    """The playbooks of some policies, as the engine reads them."""

    def __init__(self, policies: Iterable[Policy]) -> None:
        self._policies = list(dict.fromkeys(policies))
        kinds = list({id(each.classes): each.classes for each in self._policies}.values())
        books = [each.playbook for each in self._policies]
        first_class, classes = _starts(len(each.chance) for each in kinds)
        first_roll, _ = _starts(len(each.of_roll) for each in kinds)
        kind_of = {id(each): number for number, each in enumerate(kinds)}
        kind = [kind_of[id(each.classes)] for each in self._policies]
        rows = [book.rows.reshape(-1, book.width + 1) for book in books]
        first_column, plans = _starts(map(len, rows))
        width = max(book.width for book in books)
        first_plan, _ = _starts(len(book.plans) for book in books)
        # Pad `moves`, so that a row's offset minus its first class is never negative.
        first_move = _starts(len(book.moves) for book in books)[0] + classes
        self.tables = Tables(
            _joined([book.plans // (book.width + 1) for book in books], first_column),
            _by_total(rows, first_move - first_class[kind], width),
            frozen(np.concatenate([np.zeros(classes, np.int32), *(book.moves for book in books)])),
            frozen(_joined([each.of_roll for each in kinds], first_class), _narrowest(classes)),
            frozen(np.concatenate([each.best_bank >> POINTS_SHIFT for each in kinds]), np.int32),
            *_fitting(kinds, classes),
            *_aliases(kinds, first_roll),
            frozen(np.concatenate([book.as_one.ravel() for book in books])),
            width,
            plans,
        )
        chances = _bank_chances(books, [len(each) for each in rows], kinds)
        self.draws = Draws(*chances, *_legal_keeps(self._policies))
        first_as_one, _ = _starts(book.as_one.size for book in books)
        self.first_as_one = dict(zip(self._policies, first_as_one.tolist(), strict=True))
        self._in_plans, self._in_rows = {}, {}
        starts = zip(self._policies, first_plan.tolist(), first_column.tolist(), strict=True)
        for policy, first, column in starts:
            situations = len(policy.playbook.plans) - 1
            self._in_plans[policy] = Numbering(first, situations, first + situations)
            if _has_a_plan_each(policy.playbook):
                self._in_rows[policy] = Numbering(column + (situations > 0), situations, column)
        self.first_roll = dict(zip(self._policies, first_roll[kind].tolist(), strict=True))

    def numberings(self, policies: list[Policy]) -> tuple[bool, list[Numbering]]:
        """Whether a table of these needs `plans`. If not, its numbers are plans already."""
        shares = any(each not in self._in_rows for each in policies)
        return shares, [(self._in_plans if shares else self._in_rows)[each] for each in policies]

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self._policies,)


def _has_a_plan_each(book: Playbook) -> bool:
    """Whether its situations have its plans in order, after the first, which asks."""
    return np.array_equal(book.plans, np.roll(np.arange(len(book.plans)), -1) * (book.width + 1))


def _starts(lengths: Iterable[int]) -> tuple[Ints, int]:
    ends = np.cumsum([0, *lengths])
    return ends[:-1], int(ends[-1])


def _joined(parts: list[Ints], shifts: Ints) -> Ints:
    joined, (starts, _) = np.concatenate(parts), _starts(map(len, parts))
    for part, shift in zip(np.split(joined, starts[1:]), shifts.tolist(), strict=True):
        part += shift
    return frozen(joined)


def _by_total(books: list[Ints], shifts: Ints, width: int) -> Ints:
    """A narrow playbook's last row, which asks, serves for the further totals."""
    starts, plans = _starts(map(len, books))
    joined = np.empty((width + 1, plans), np.uint32)
    for rows, start, shift in zip(books, starts.tolist(), shifts.tolist(), strict=True):
        for first in range(0, len(rows), _PLANS_IN_CACHE):
            part = rows[first : first + _PLANS_IN_CACHE] + shift
            columns = joined[:, start + first : start + first + len(part)]
            columns[: part.shape[1]], columns[part.shape[1] :] = part.T, part[:, -1]
    return frozen(joined.ravel())


def _bank_chances(
    books: list[Playbook], plans: list[int], kinds: list[Classes]
) -> tuple[Floats, Ints]:
    """All tables of chances in one shape, after one for sure banks, and the table of each plan."""
    if not any(book.bank_chances.size for book in books):
        return books[0].bank_chances, frozen([], np.uint32)
    totals = max(book.bank_chances.shape[1] for book in books)
    # The moves that are no keeps read as the first few hands.
    hands = max(1 + unpack(SIX_ALIKE)[1], *(len(each.hands.dice) for each in kinds))
    tables, of_plan = [np.ones((1, totals, hands))], []
    for book, count in zip(books, plans, strict=True):
        own = book.bank_chances
        of_plan.append(book.chance_tables + sum(map(len, tables)) if own.size else np.zeros(count))
        if own.size:
            missing = (0, 0), (0, totals - own.shape[1]), (0, hands - own.shape[2])
            tables.append(np.pad(own, missing, "edge"))
    return frozen(np.concatenate(tables)), frozen(np.concatenate(of_plan), np.uint32)


def _legal_keeps(policies: list[Policy]) -> tuple[LegalKeeps, Ints]:
    """The keeps that a slip is drawn among, and the class of each roll on the shelf."""
    if not any(policy.slip for policy in policies):
        return LegalKeeps.none(), frozen([], np.uint32)
    one_of_each = {id(policy.classes): policy for policy in policies}.values()
    kinds = [classes_of(policy.rules, Detail.ALL_MOVES) for policy in one_of_each]
    first_class, _ = _starts(len(each.chance) for each in kinds)
    return LegalKeeps.of(*kinds), _joined([each.of_roll for each in kinds], first_class)


def _narrowest(count: int) -> type:
    return np.uint16 if count <= 2**16 else np.uint32


def _fitting(kinds: list[Classes], classes: int) -> tuple[Ints, Ints]:
    """Other dice have keeps of other sizes, so a row starts wherever one of any kind's does."""
    rooms = np.unique(
        np.concatenate([np.unique(k.row_of_room, return_index=True)[1] for k in kinds])
    )
    rows = [k.fitting[k.row_of_room.take(rooms, mode="clip")] for k in kinds if k.fitting.size]
    row_of_room = np.searchsorted(rooms, range(rooms[-1] + 1), "right") - 1
    points = np.hstack(rows).ravel() >> POINTS_SHIFT if rows else rooms[:0]
    return frozen(points, np.int32), frozen(row_of_room * classes, np.int32)


def _aliases(kinds: list[Classes], first_roll: Ints) -> tuple[Array, Array]:
    """Alias tables, empty if all dice are fair. Else a fair roll's cut is one no draw exceeds."""
    loaded = [(each.hands, first) for each, first in zip(kinds, first_roll, strict=True)]
    loaded = [(hands, first) for hands, first in loaded if len(hands.cut)]
    size = sum(len(each.of_roll) for each in kinds) if loaded else 0
    cut, alias = np.full(size, ALWAYS, np.uint32), np.zeros(size, np.uint32)
    for hands, first in loaded:
        rolls = slice(first, first + len(hands.cut))
        cut[rolls], alias[rolls] = hands.cut, hands.alias + first
    return frozen(cut), frozen(alias)
