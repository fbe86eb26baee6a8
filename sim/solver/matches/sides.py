"""What a given policy's turns on a board come to, given what they lead to.

There are three ways to find out, from the quickest to the most general:

- A turn that starts afresh is summed up once, by the chances of its endings.
- A policy that plays for payoffs of its own carries the real ones through its backward pass.
- Any other turn that may start on an offer has its moves written out and followed.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, distinct_rows, frozen
from sim.base.progress import counted
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.cutoffs import highest_total
from sim.best_turn.throw_tree import default_first_tree, tree_of
from sim.kernels.jit import inline, lean_kernel
from sim.model.hands import FRESH
from sim.model.moves import FARKLE_COLUMN, THROWN_ENDINGS
from sim.policy.grid import grid_of
from sim.policy.policy import Policy
from sim.policy.value_policy import TablePolicy, ValuePolicy
from sim.solver.board import Board, Digits, after_bank
from sim.solver.outlook import NONE, Offers, Outlook, row_of, worth_of, worths_of
from sim.solver.turns import following
from sim.solver.turns.branches import KnownBranches
from sim.solver.turns.results import TurnResults, played_alike, results_in

_TURNS_PER_BATCH, _MOVES_PER_BATCH = 512, 2**24
_REMEMBERED_BYTES = 2**28
_BRANCHES_BY_CHANCE = 16
_results: WeakKeyDictionary[Policy, dict[object, TurnResults]] = WeakKeyDictionary()


class Lines(NamedTuple):
    """What some turns come to. To *stay* is to pass the same scores on, in a circle of farkles."""

    values: Floats
    """By [turn, total to start on, hand, channel]: the prizes apart from staying, and last the
    chance of not staying. With no offers, there is only the fresh start."""
    takes: Array | None = None
    """By [turn, total, hand]: the chance that such an offer is taken."""

    @property
    def fresh(self) -> Floats:
        return self.values[:, 0, FRESH]

    def write_offers(
        self, offers: Offers, numbers: Ints, if_staying: Floats, *, for_rival: bool = False
    ) -> None:
        """Write down the worth of each offer, once that of staying is known by [turn, channel]."""
        if self.takes is not None:
            tables = frozen(self.values), frozen(self.takes, float), frozen(if_staying)
            _write_offers(offers, frozen(numbers, np.int64), *tables, for_rival)


class Side:
    """A policy whose turns start afresh. They are summed up once, unless it sees the table."""

    def __init__(self, policy: Policy, board: Board) -> None:
        self.policy, self.board = policy, board
        self.results: TurnResults | None = None
        self._kinds: Ints | None = None
        """With `board.listed`: the situations that may share the rows of their offers."""
        if type(self) is Side and not policy.sees_table:
            self.results = results_on(board, policy)

    def lines(self, numbers: Ints, after: Outlook, prizes: Floats, in_circles: bool) -> Lines:
        """These turns, where `after` is for when the next side is to move."""
        results, kinds = self.results, numbers
        if results is None:
            most = highest_total(self.board.rules)
            results = results_in(self.policy, self.board.situations(numbers), most)
            kinds = np.arange(len(numbers))
        values, board = np.empty((len(numbers), 1, 1, prizes.shape[1] + 1)), self.board
        turns = frozen(numbers), frozen(results.kind[kinds])
        outlook = frozen(after.fresh), frozen(prizes)
        _write_lines(board.digits, board.exits, results, *turns, *outlook, in_circles, values)
        return Lines(values)

    def blank_offers(self, channels: int) -> Offers:
        return Offers.blank(self.board, channels, self._kinds)

    def batches(self, numbers: Ints) -> Iterator[Ints]:
        """These turns, as many at a time as `lines` should get."""
        size = self.turns_per_batch
        return (numbers[start : start + size] for start in range(0, len(numbers), size))

    @property
    def turns_per_batch(self) -> int:
        return _TURNS_PER_BATCH if self.results is None else self.board.size

    def write_closing(self, outlook: Outlook, prizes: Floats) -> None:
        """Write down the turns that end the game, each kind of which is followed only once."""
        closing = alike = self.board.order.closing
        if self._kinds is not None:
            kinds = self._kinds[np.searchsorted(self.board.listed, closing)]
            _, first, which = np.unique(kinds, return_index=True, return_inverse=True)
            alike = closing[first][which]
        batches = list(self.batches(np.union1d(alike, outlook.offers.one_of_each(closing))))
        for batch in counted(f"following the last turns of {self.policy.name}", batches, "batches"):
            lines = self.lines(batch, outlook, prizes, in_circles=False)
            outlook.fresh[batch] = lines.fresh[:, :-1]
            lines.write_offers(outlook.offers, batch, outlook.fresh[batch])
        outlook.fresh[closing] = outlook.fresh[alike]

    def _worths(
        self, numbers: Ints, after: Outlook, top: Ints, prizes: Floats, in_circles: bool
    ) -> Payoffs:
        """What each ending comes to, in the channels of `Lines`."""
        worths = worths_of(self.board, after, numbers, top, prizes)
        worths.endings[self.board.staying(numbers, in_circles)] = 0
        return worths


class CarryingSide(Side):
    """A policy that plays each turn for its own payoffs."""

    policy: ValuePolicy

    def __init__(self, policy: ValuePolicy, board: Board) -> None:
        super().__init__(policy, board)
        # A solution for three was found with the usual tree's ties, and its chances rest on them.
        self._tree = (tree_of if policy.sees_table else default_first_tree)(
            policy.rules, policy.detail
        )
        if not policy.sees_table:
            self._kinds = _kinds_with_offers(policy, board)

    def lines(self, numbers: Ints, after: Outlook, prizes: Floats, in_circles: bool) -> Lines:
        order = np.argsort(self.board.exits["score"][numbers], kind="stable")  # fastest this way
        own = self.policy.payoffs(self.board.situations(numbers[order]))
        real = self._worths(numbers[order], after, own.top, prizes, in_circles)
        shape = np.broadcast_shapes(own.bank.shape, real.bank.shape[:-1])
        bank = np.empty((*shape, 1 + real.bank.shape[-1]))
        bank[..., 0], bank[..., 1:] = own.bank, real.bank
        endings = np.concatenate([own.endings[..., np.newaxis], real.endings], axis=-1)
        both, back = Payoffs(bank, own.top, endings), np.argsort(order)
        if not self.board.has_offers:
            return Lines(start_values(self._tree, both)[back, np.newaxis, np.newaxis, 1:])
        roll = roll_values(self._tree, both)
        return Lines(roll[back, ..., 1:], (roll[..., 0] > roll[:, :1, FRESH, :1])[back])

    def blank_offers(self, channels: int) -> Offers:
        return Offers.blank(self.board, channels, self._kinds, up_to_top=True)


class FollowedSide(Side):
    """A policy whose turns may start on an offer."""

    def __init__(self, policy: Policy, board: Board) -> None:
        super().__init__(policy, board)
        self._kinds = _kinds_with_offers(policy, board)
        self._offers = self.blank_offers(0)
        self._moves: dict[bytes, following.Moves] = {}
        self._bytes, self._known = 0, KnownBranches()

    def lines(self, numbers: Ints, after: Outlook, prizes: Floats, in_circles: bool) -> Lines:
        moves = self.moves(numbers)
        worths = self._worths(numbers, after, moves.top, prizes, in_circles)
        return Lines(following.values_of(moves, worths), moves.takes)

    @property
    def turns_per_batch(self) -> int:
        policy = self.policy
        branches = _BRANCHES_BY_CHANCE if policy.has_chance else 1
        moves = highest_total(policy.rules) * len(policy.classes.chance) * branches
        return max(1, _MOVES_PER_BATCH // moves)

    def moves(self, numbers: Ints) -> following.Moves:
        """Its moves in these turns. Falling scores take many sweeps, so as many as fit are kept."""
        if (moves := self._moves.get(numbers.tobytes())) is None:
            situations, largest = self.board.situations(numbers), self._offers.largest(numbers)
            moves = following.moves_in(self.policy, situations, largest, self._known)
            if self.board.leads_back and self._bytes < _REMEMBERED_BYTES:
                self._moves[numbers.tobytes()] = moves
                self._bytes += sum(each.nbytes for each in moves)
        return moves


def _kinds_with_offers(policy: Policy, board: Board) -> Ints:
    """With `board.listed`, for a policy that sees only the leading rival: `Side._kinds`."""
    # The worth of a turn that closes the game depends only on its play and on its exits.
    every, exits = board.situations(board.listed), board.exits[board.listed]
    closes = every.closes_game(board.terms)
    stakes = [exits["passes"], exits["behind"], *exits["thrown"].T]
    columns = board.listed * ~closes, *(column * closes for column in stakes)
    return distinct_rows(*columns, played_alike(policy, every)[1])[1]


def is_carried(policy: Policy, players: int) -> TypeGuard[ValuePolicy]:
    """Whether a policy's side carries its payoffs, and so needs no playbook.

    Without offers, a duel's turns are better summed up once, which then serves every match.
    """
    if not isinstance(policy, ValuePolicy) or policy.slip:
        return False
    if isinstance(policy, TablePolicy):
        return True
    return policy.plays_a_duel and players == 2 and policy.terms.has_offers


def side_of(policy: Policy, board: Board) -> Side:
    """The quickest kind of side that serves for this policy."""
    if is_carried(policy, board.players):
        return CarryingSide(policy, board)
    return FollowedSide(policy, board) if board.has_offers else Side(policy, board)


def results_on(board: Board, policy: Policy) -> TurnResults:
    """How a policy's turn ends in every situation, if it sees only the leading rival."""
    known, most = _results.setdefault(policy, {}), highest_total(board.rules)
    key = board.shape, board.is_limited, most
    if key not in known:
        examples, which = _views(board)
        results = results_in(policy, board.situations(examples), most)
        known[key] = results._replace(kind=frozen(results.kind[which]))
    return known[key]


@lru_cache(maxsize=2)
def _views(board: Board) -> tuple[Ints, Ints]:
    """Examples of the situations that such a policy is played in, and each one's example."""
    if board.players < 3:
        return board.listed, board.listed
    seen = board.each(grid_of(board.rules).number, board.listed)
    first, alike = distinct_rows(seen, *(board.exits[n][board.listed] for n in ("least", "wins")))
    which = np.zeros(board.size, np.int32)
    which[board.listed] = alike
    return board.listed[first], which


@lean_kernel
def _write_offers(
    offers: Offers, numbers: Ints, values: Floats, takes: Floats, staying: Floats, for_rival: bool
) -> None:
    """Set the rows of these situations from their `Lines`, whose last total serves all above it."""
    _, totals, hands = takes.shape
    channels = uint64(staying.shape[1])
    for turn in range(uint64(len(numbers))):
        number, kind = numbers[turn], offers.kind[numbers[turn]]
        if kind == NONE:
            continue
        for channel in range(channels):
            stays = staying[turn, channel]
            fresh = values[turn, 0, FRESH, channel] + (1 - values[turn, 0, FRESH, channels]) * stays
            for total in range(offers.least[kind], offers.most[kind] + 1):
                row, given = uint64(row_of(offers, number, total)), uint64(min(total, totals - 1))
                for hand in range(uint64(hands)):
                    line, chance = values[turn, given, hand], takes[turn, given, hand]
                    worth = chance * (line[channel] + (1 - line[channels]) * stays)
                    worth += (1 - chance) * fresh
                    offers.table[row, hand, channel] = 1 - worth if for_rival else worth


@lean_kernel
def _write_lines(
    digits: Digits,
    exits: Array,
    results: TurnResults,
    numbers: Ints,
    kinds: Ints,
    after: Floats,
    prizes: Floats,
    in_circles: bool,
    lines: Floats,
) -> None:
    for turn in range(len(numbers)):
        line = lines[turn, 0, FRESH]
        write_line(
            digits, exits[numbers[turn]], results, kinds[turn], after, prizes, in_circles, line
        )


@inline
def write_line(
    digits: Digits,
    exits: Any,
    results: TurnResults,
    kind: Any,
    after: Floats,
    prizes: Floats,
    in_circles: bool,
    line: Floats,
) -> None:
    """Write the channels of `Lines` for one turn that ends as this kind of `results` does."""
    first, end = results.first[kind], results.first[kind + 1]
    least = results.least_gain[kind] - first
    for channel in range(uint64(prizes.shape[1])):
        prize, leaves = 0.0, 0.0
        for place in range(first, end):
            chance, reached = (
                results.banked[uint64(place)],
                after_bank(digits, exits, least + place),
            )
            prize, leaves = (
                prize + chance * worth_of(reached, after, prizes, channel),
                leaves + chance,
            )
        for column in range(len(THROWN_ENDINGS)):
            chance, reached = results.endings[kind, column], exits.thrown[column]
            if not in_circles or reached != exits.thrown[FARKLE_COLUMN]:
                prize += chance * worth_of(reached, after, prizes, channel)
                leaves += chance
        line[channel], line[len(line) - 1] = prize, leaves if in_circles else 1.0
