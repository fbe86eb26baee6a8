"""Writing a playbook: choosing each throw's move from a policy's answers about single keeps."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, distinct_rows, frozen
from sim.jit import inline, kernel
from sim.model.classes import Classes
from sim.model.course import Terms, may_bank_with, room
from sim.model.moves import ASK, DECLINE, FARKLE, POINTS_SHIFT, TAKE, pack
from sim.policy.playbook import Playbook
from sim.policy.situations import Grid

UNKNOWN = -1
"""In place of an answer on banking; NaN does the same for a rating."""

_MOST_POINTS = 2**31 - 1 >> POINTS_SHIFT
"""A playbook's moves have 32 bits, so a keep that is worth more steps is asked about."""
_HIGHEST_RATING = float(np.finfo(float).max)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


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


class PlaybookWriter:
    """Collects plans, batch by batch."""

    def __init__(
        self, terms: Terms, classes: Classes, tree: KeepTree, plans: int, width: int
    ) -> None:
        self._terms, self._classes, self._tree, self._width = terms, classes, tree, width
        self._rows = np.zeros((plans + 1, width + 1), np.uint32)
        self._moves = classes.ending[np.newaxis].copy()
        self._hashes = np.zeros(1, np.uint64)
        self._slots: Ints = np.zeros(1, np.uint32)
        self._plans = self._used = 1

    def add(
        self, ratings: Answers, banks: Answers, takes: Answers, scores: Ints, widths: Ints
    ) -> None:
        """Add a plan for each width: the number of totals that it must cover.

        The plans' scores matter only under rules that differ near the goal.
        """
        widths = np.minimum(widths, self._width)
        self._reserve(self._used + int(widths.sum()))
        self._used = _write_plans(
            self._terms,
            self._classes,
            self._tree,
            Answers(*map(frozen, ratings)),
            Answers(*map(frozen, banks)),
            Answers(*map(frozen, takes)),
            frozen(scores, np.int64),
            widths,
            self._rows[self._plans : self._plans + len(widths)],
            (self._moves, self._hashes, self._slots),
            self._used,
        )
        self._plans += len(widths)

    @property
    def moves_written(self) -> int:
        return self._used * len(self._classes.chance)

    def finish(self, grid: Grid, plan_of_situation: Ints) -> Playbook:
        plans = np.append(plan_of_situation + 1, 0) * (self._width + 1)
        rows, moves = self._rows.ravel(), self._moves[: self._used].ravel().copy()
        return Playbook(
            grid.axes, frozen(plans, np.uint32), frozen(rows), frozen(moves), self._width
        )

    def _reserve(self, rows: int) -> None:
        if rows <= len(self._moves):
            return
        size = 1 << rows.bit_length()
        moves = np.empty((size, self._moves.shape[1]), np.int32)
        moves[: self._used] = self._moves[: self._used]
        self._moves, self._hashes = moves, np.resize(self._hashes, size)
        self._slots = _slots_for(self._hashes[: self._used], 2 * size)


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
def _choose(tree: KeepTree, rating: Floats, move: Ints, best: Floats, chosen: Ints) -> None:
    """The best option at each node. A tie goes to the deeper one, which is the earlier keep."""
    for node in range(uint64(1), uint64(len(best))):
        parent, option = tree.parent[node], tree.option[node]
        own, other, own_move, other_move = (
            rating[option],
            best[parent],
            move[option],
            chosen[parent],
        )
        best[node] = own if own > other else other
        chosen[node] = own_move ^ (own_move ^ other_move) & -np.int32(own < other)


@inline
def _drop_overshoots(points: Ints, room_left: int, rating: Floats, move: Ints) -> None:
    """They rank below all other keeps, and make a farkle where there is none."""
    for option in range(uint64(len(points))):
        fits = points[option] <= room_left
        rating[option] = max(rating[option], -_HIGHEST_RATING) if fits else -np.inf
        move[option] = move[option] if fits else FARKLE


@inline
def _write_offers(takes: Answers, plan: int, total: int, moves: Ints) -> None:
    for hand in range(len(moves)):
        at = min(total, takes.values.shape[1] - 1), takes.view_of_keep[hand]
        answer = takes.values[takes.table_of_plan[plan]][at]
        moves[hand] = ASK if answer == UNKNOWN else TAKE if answer else DECLINE


@kernel
def _write_plans(
    terms: Terms,
    classes: Classes,
    tree: KeepTree,
    ratings: Answers,
    banks: Answers,
    takes: Answers,
    scores: Ints,
    widths: Ints,
    rows: Ints,
    pool: tuple[Ints, Ints, Ints],
    used: int,
) -> int:
    """Choose the move for every total and class of each plan. Returns the pool's new size."""
    moves, hashes, slots = pool
    points, left = classes.keeps.points[tree.keep], classes.keeps.hand[tree.keep]
    rolled = np.array([pack(points[n], left[n], 0) for n in range(len(left))], np.int32)
    bankable = classes.hands.bankable[left]
    rating_view, bank_view = ratings.view_of_keep[tree.keep], banks.view_of_keep[tree.keep]
    weights = np.cumprod(np.full(len(tree.leaf), _HASH_FACTOR))
    rating, move = np.empty(len(points)), np.empty(len(points), np.int32)
    best, chosen = np.full(len(tree.parent), -np.inf), np.zeros(len(tree.parent), np.int32)
    for plan in range(len(widths)):
        rating_of = ratings.values[ratings.table_of_plan[plan]]
        bank_of = banks.values[banks.table_of_plan[plan]]
        for total in range(widths[plan]):
            if terms.near_goal_differs:
                for option in range(uint64(len(points))):
                    at = scores[plan], total + points[option], left[option]
                    bankable[option] = may_bank_with(terms, classes.hands, *at)
            for option in range(uint64(len(points))):
                after = total + points[option]
                rated = rating_of[
                    uint64(min(after, len(rating_of) - 1)), uint64(rating_view[option])
                ]
                bank = bank_of[uint64(min(after, len(bank_of) - 1)), uint64(bank_view[option])]
                bank = bank if bankable[option] else 0
                # An unknown rating outranks every known one, so that the throw is asked about.
                rating[option] = np.inf if np.isnan(rated) else min(rated, _HIGHEST_RATING)
                unknown = np.isnan(rated) or bank == UNKNOWN or points[option] > _MOST_POINTS
                move[option] = ASK if unknown else rolled[option] | bank
            if terms.exact:
                _drop_overshoots(points, room(terms, scores[plan]) - total, rating, move)
            _choose(tree, rating, move, best, chosen)
            for number in range(uint64(len(weights))):
                moves[uint64(used), number] = chosen[tree.leaf[number]] | classes.ending[number]
            _write_offers(takes, plan, total, moves[used, classes.first[-1] :])
            place = _place_of(used, moves, hashes, slots, weights)
            rows[plan, total] = place * len(weights)
            used += place == used
    return used
