"""Writing a playbook: choosing each throw's move from a policy's answers about single keeps.

A plan's totals are chosen for side by side, as the lanes of a vector.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, distinct_rows, frozen
from sim.kernels.jit import inline, lean_kernel, part
from sim.kernels.vectors import WIDTH, all_of, new_rows, row, row_from, set_row, where_greater
from sim.model.classes import Classes
from sim.model.course import Terms, may_bank_with, room
from sim.model.hands import Hands
from sim.model.moves import ASK, DECLINE, FARKLE, FIRST_KEEP, POINTS_SHIFT, TAKE, pack
from sim.policy.grid import Grid
from sim.policy.playbook import Playbook
from sim.policy.row_pool import RowPool, add_rows, place_of

UNKNOWN = -1
"""In place of an answer on banking; NaN does the same for a rating."""

_MOST_POINTS = 2**31 - 1 >> POINTS_SHIFT
"""A playbook's moves have 32 bits, so a keep that is worth more steps is asked about."""
_HIGHEST_RATING = float(np.finfo(float).max)
_SPAN = 64
"""The points of the options that share a strip differ by less. It divides `_MOST_POINTS` + 1."""


class Answers(NamedTuple):
    """Ratings, or choices to bank or to take, by [table, total after the keep, view of the keep].

    A view is what is seen of a keep, such as the hand that it leaves. The last total serves all
    above it. For offers, each hand stands for a keep.
    """

    values: Array
    view_of_keep: Ints
    table_of_plan: Ints


NO_OFFERS = Answers(np.zeros((0, 0, 0), np.int8), np.zeros(0, np.int64), np.zeros(0, np.int64))


class KeepTree(NamedTuple):
    """The keeps of all classes as a tree, in which a tie goes to a class's earlier keep.

    Node n adds `option[n]` to the options of `parent[n]`, and class c has those of `leaf[c]`. Node
    0 is empty. Keeps that look alike are one option, of which `keep` holds an example.
    """

    parent: Ints
    option: Ints
    leaf: Ints
    keep: Ints


def keep_tree(classes: Classes, look: Ints | None = None, *, first_only: bool = False) -> KeepTree:
    """Keeps look alike if they have the same points, hand and `look`."""
    keeps = classes.keeps
    examples, option_of = distinct_rows(
        keeps.points, keeps.hand, keeps.hand if look is None else look
    )
    nodes: dict[tuple[int, int], int] = {(0, 0): 0}
    leaves = []
    options = option_of.tolist()
    for first, end in itertools.pairwise(keeps.first.tolist()):
        node = 0
        for option in options[first : min(end, first + 1) if first_only else end][::-1]:
            node = nodes.setdefault((node, option + 1), len(nodes))
        leaves.append(node)
    parent, option = np.array(list(nodes)).T
    columns = parent, np.maximum(option - 1, 0), leaves, examples
    return KeepTree._make(frozen(column, np.uint32) for column in columns)


class _Strips(NamedTuple):
    """One plan's answers by the total after a keep, for options that differ only in their points.

    So an option's answers at successive totals are a row.
    """

    ratings: Floats
    moves: Floats
    """The strips end to end. A move is packed with that total in place of the keep's points."""
    layout: Ints
    """By strip: its place, its options' least and most points, their hand, and their two views."""
    of_node: Ints
    """Where the answers for a node's option start."""


class _Choices(NamedTuple):
    """Rows with a lane for each total."""

    best: Floats
    chosen: Floats
    """By node: the highest rating, and the move that has it."""
    made: Floats
    """By [totals, class]: the moves of the last plan that went so far."""
    changed: Floats


class PlaybookWriter:
    """Collects plans, batch by batch."""

    def __init__(
        self, terms: Terms, classes: Classes, tree: KeepTree, plans: int, width: int
    ) -> None:
        self._terms, self._classes, self._tree, self._width = terms, classes, tree, width
        self._rows = np.zeros((plans + 1, width + 1), np.uint32)
        self._pool = RowPool.starting_with(classes.ending, plans * width)
        made = new_rows(width // WIDTH + 1, len(tree.leaf))
        best, chosen = new_rows(2, len(tree.parent))
        self._choices = _Choices(best, chosen, made, np.zeros(WIDTH))
        best[0] = -np.inf
        self._plans = self._used = 1

    def add(
        self, ratings: Answers, banks: Answers, takes: Answers, scores: Ints, widths: Ints
    ) -> None:
        """Add a plan for each width: the number of totals that it must cover.

        The plans' scores matter only under rules that differ near the goal.
        """
        widths = np.minimum(widths, self._width)
        self._pool = self._pool.with_room(self._used, int(widths.sum()))
        tables = ratings.table_of_plan, banks.table_of_plan
        self._used = _write_plans(
            self._terms,
            self._classes.hands,
            self._tree,
            (frozen(ratings.values), frozen(banks.values)),
            Answers(*map(frozen, takes)),
            frozen(np.column_stack([*tables, scores, widths]), np.int64),
            self._strips(ratings.view_of_keep, banks.view_of_keep),
            self._choices,
            self._rows[self._plans : self._plans + len(widths)],
            self._pool,
            self._used,
            int(self._classes.first[-1]),
        )
        self._plans += len(widths)

    def join(self, other: "PlaybookWriter") -> None:
        """Add another writer's plans, with the same result as if they had been written here."""
        self._pool = self._pool.with_room(self._used, other._used)
        places, rows = np.empty(other._used, np.uint32), other._rows[1 : other._plans]
        self._used = add_rows(other._pool.moves, places, self._pool, self._used)
        classes = np.uint32(len(self._tree.leaf))
        self._rows[self._plans : self._plans + len(rows)] = (places * classes).take(rows // classes)
        self._plans += len(rows)

    @property
    def moves_written(self) -> int:
        return self._used * len(self._classes.chance)

    def finish(self, grid: Grid, plan_of_situation: Ints) -> Playbook:
        plans = np.append(plan_of_situation + 1, 0) * (self._width + 1)
        rows, moves = self._rows.ravel(), self._pool.moves[: self._used].ravel().copy()
        return Playbook(
            grid.axes, frozen(plans, np.uint32), frozen(rows), frozen(moves), self._width
        )

    def _strips(self, rating_view: Ints, bank_view: Ints) -> _Strips:
        keeps, keep = self._classes.keeps, self._tree.keep
        points, looks = keeps.points[keep], (keeps.hand[keep], rating_view[keep], bank_view[keep])
        first, strip = distinct_rows(points // _SPAN, *looks)
        least, most = points[first], points[first]
        np.minimum.at(least, strip, points)
        np.maximum.at(most, strip, points)
        place = np.cumsum(np.append(0, most - least + self._width + WIDTH))
        layout = np.column_stack([place[:-1], least, most, *(look[first] for look in looks)])
        of_node = (place[strip] + points - least[strip])[self._tree.option]
        ratings, moves = np.zeros((2, place[-1]))
        return _Strips(ratings, moves, layout.astype(np.int64), of_node)


@lean_kernel
def _write_plans(
    terms: Terms,
    hands: Hands,
    tree: KeepTree,
    answers: tuple[Floats, Ints],
    takes: Answers,
    plans: Ints,
    strips: _Strips,
    choices: _Choices,
    rows: Ints,
    pool: RowPool,
    used: int,
    first_offer: int,
) -> int:
    """Choose the move for every total and class of each plan. Returns the pool's new size.

    A plan is its tables of ratings and of banks, its score and its width.
    """
    classes, known = len(tree.leaf), 0
    for plan in range(len(plans)):
        score, width = plans[plan, 2], plans[plan, 3]
        ratings, banks = answers[0][plans[plan, 0]], answers[1][plans[plan, 1]]
        _fill_strips(terms, hands, ratings, banks, score, width, strips)
        for total in range(width):
            lane = total % WIDTH
            if not lane:
                _choose(tree, strips, total, choices)
            # Neighbouring plans mostly agree.
            if total < known and not choices.changed[lane] and first_offer == classes:
                rows[plan, total] = rows[plan - 1, total]
                continue
            moves, made = pool.moves[used], choices.made[total // WIDTH]
            for number in range(uint64(classes)):
                move = np.int64(made[number, uint64(lane)])
                move -= (total << POINTS_SHIFT) * (move >= FIRST_KEEP)
                moves[number] = move | pool.moves[0, number]  # the first row has the endings
            for hand in range(classes - first_offer):
                offer = min(total, takes.values.shape[1] - 1), takes.view_of_keep[hand]
                answer = takes.values[takes.table_of_plan[plan], offer[0], offer[1]]
                moves[first_offer + hand] = (
                    ASK if answer == UNKNOWN else TAKE if answer else DECLINE
                )
            place = place_of(used, pool)
            rows[plan, total] = place * classes
            used += place == used
        known = width
    return used


@part
def _fill_strips(
    terms: Terms,
    hands: Hands,
    ratings: Floats,
    banks: Ints,
    score: int,
    width: int,
    strips: _Strips,
) -> None:
    room_left = room(terms, score)
    for strip in range(len(strips.layout)):
        place, least, most, hand, rating_view, bank_view = strips.layout[strip]
        for after in range(least, most + width):
            rating = ratings[uint64(min(after, len(ratings) - 1)), uint64(rating_view)]
            bank = banks[uint64(min(after, len(banks) - 1)), uint64(bank_view)]
            may_bank = hands.bankable[uint64(hand)]
            if terms.near_goal_differs:
                may_bank = may_bank_with(terms, hands, score, after, hand)
            move = pack(after, hand, bank * may_bank)
            if rating != rating or bank * may_bank == UNKNOWN or least > _MOST_POINTS:
                move = ASK
            # An unknown rating outranks every known one, so that the throw is asked about.
            rating = np.inf if rating != rating else min(rating, _HIGHEST_RATING)
            if after > room_left:  # it ranks below all other keeps, and makes a farkle of its own
                rating, move = -np.inf, FARKLE
            elif terms.exact and rating == -np.inf:
                rating = -_HIGHEST_RATING
            strips.ratings[uint64(place)], strips.moves[uint64(place)] = rating, move
            place += 1


@inline
def _choose(tree: KeepTree, strips: _Strips, total: int, choices: _Choices) -> None:
    """Update `made` for a row of totals. A tie goes to the deeper node: the earlier keep."""
    best, chosen, made = choices.best, choices.chosen, choices.made[total // WIDTH]
    for node in range(uint64(1), uint64(len(best))):
        parent, place = tree.parent[node], strips.of_node[node] + total
        own, other = row_from(strips.ratings, place), row(best, parent)
        move = where_greater(other, own, row(chosen, parent), row_from(strips.moves, place))
        set_row(best, node, where_greater(other, own, other, own))
        set_row(chosen, node, move)
    changed, yes = all_of(0.0), all_of(1.0)
    for number in range(uint64(len(made))):
        new, old = row(chosen, tree.leaf[number]), row(made, number)
        changed = where_greater(new, old, yes, where_greater(old, new, yes, changed))
        set_row(made, number, new)
    set_row(choices.changed, 0, changed)
