"""Numbers for every way in which a turn can start on a board, and the payoffs that follow.

The numbers come in *channels*, such as one win chance for each player.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, frozen
from sim.base.limits import require_memory
from sim.best_turn.backward import Payoffs
from sim.kernels.jit import inline, lean_kernel
from sim.model.course import WON, may_take
from sim.model.hands import hands_of
from sim.model.moves import THROWN_ENDINGS
from sim.model.situations import Situations
from sim.rulebook.ruleset import Rules
from sim.solver.board import Board, Digits, after_bank

NONE = -1


class Offers(NamedTuple):
    """Numbers for the turns that start with an offer.

    Situations of one kind share their rows of `table`: one for each total that is offered.
    """

    kind: Ints
    """By situation; `NONE` if it starts with no offer. Empty on a board without offers."""
    first: Ints
    least: Ints
    most: Ints
    """By kind: its first row, and the totals of its first and its last."""
    table: Floats
    """By [row, hand, channel]."""

    @classmethod
    def blank(
        cls, board: Board, channels: int, kinds: Ints | None = None, *, up_to_top: bool = False
    ) -> "Offers":
        """All zeros. `kinds` go with `board.listed`. A turn's top may serve for all above it."""
        terms, hands = board.terms, len(hands_of(board.rules).dice)
        if not board.has_offers:
            nothing = frozen([], np.int64)
            return cls(nothing, nothing, nothing, nothing, np.zeros((0, hands, channels)))
        every = board.situations(board.listed)
        banker, has_banked = every.scores[:, -1], every.all_farkles[:, -1] == 0
        has_any = may_take(terms, every.score) & has_banked & (banker > terms.lowest)
        # A lead that is cut off at the highest score can come from one step more.
        most = banker - terms.lowest + terms.has_last_turns
        if up_to_top:
            most = np.minimum(most, board.exits["top"][board.listed])
        least = np.clip(banker - terms.goal + 1, 1, most)
        shared = board.listed if kinds is None else kinds
        offered = np.unique(shared[has_any], return_inverse=True)[1]
        kind = np.full(board.size, NONE)
        kind[board.listed[has_any]] = offered
        low, high = np.full(kind.max() + 1, most.max()), np.zeros(kind.max() + 1, np.int64)
        np.minimum.at(low, offered, least[has_any])
        np.maximum.at(high, offered, most[has_any])
        first = np.cumsum(np.append(0, high - low + 1))
        require_memory(2 * 8 * hands * channels * float(first[-1]), "keeping every offer apart")
        layout = (frozen(each, np.int64) for each in (kind, first, low, high))
        return cls._make([*layout, np.zeros((first[-1], hands, channels))])

    def largest(self, numbers: Ints) -> Ints:
        """The highest total that each of these situations has a row for, or 0."""
        return np.append(self.most, 0)[self.kind[numbers]]

    def one_of_each(self, numbers: Ints) -> Ints:
        """One of these situations for each kind among them."""
        if not len(self.kind):
            return numbers[:0]
        kinds, first = np.unique(self.kind[numbers], return_index=True)
        return np.asarray(numbers[first[kinds != NONE]])

    def read(self, numbers: Ints, totals: int) -> Floats:
        """The first channel of these situations by [turn, total, hand]; 0 with no offer."""
        values = np.zeros((len(numbers), totals, self.table.shape[1]))
        for turn, kind in enumerate(self.kind[numbers].tolist()):
            if kind != NONE:
                rows = self.table[self.first[kind] : self.first[kind + 1], :, 0]
                values[turn, self.least[kind] : self.most[kind] + 1] = rows
        return values


class Outlook(NamedTuple):
    """Numbers for each situation in which one side is to move: with no offer, and with each."""

    fresh: Floats
    """By [situation, channel]."""
    offers: Offers

    def in_all(self) -> Floats:
        """How often each situation comes up, if the first channel says so for each way to start."""
        offers = self.offers
        if not offers.table.size:
            return self.fresh[:, 0]
        by_kind = np.add.reduceat(offers.table[..., 0].sum(axis=1), offers.first[:-1])
        return np.asarray(self.fresh[:, 0] + np.append(by_kind, 0)[offers.kind])

    def without_offers(self) -> "Outlook":
        return Outlook(self.fresh, self.offers._replace(kind=self.offers.kind[:0]))


def prizes_by_place(players: int, channels: int, mover: int = 0) -> Floats:
    """Prizes by [winner's place after the mover, channel], for a channel to each player's win.

    The mover's channel is the one given. The last row is for a game that nobody wins.
    """
    wins = np.roll(np.eye(players), mover, axis=1)
    return frozen(np.vstack([wins, np.zeros(players)])[:, :channels])


def payoffs_of(
    board: Board, rules: Rules, after: Outlook, situations: Situations, prizes: Floats
) -> Payoffs:
    """What each ending is worth to a mover who plays for the first channel of `after`.

    Banks that are illegal or a certain loss are barred. `rules` hold the mover's dice.
    """
    exits = board.exits_of(situations)
    bank, top, endings = _filled(board, after, exits, exits["top"], prizes, 1, bars=True)
    return Payoffs(bank[..., 0], top, endings[..., 0]).barred(rules, situations.score)


def worths_of(board: Board, after: Outlook, numbers: Ints, top: Ints, prizes: Floats) -> Payoffs:
    """What each ending of these turns leads to in every channel, with no bank barred.

    A last channel is 1 for them all.
    """
    channels = prizes.shape[1] + 1
    worths = _filled(board, after, board.exits[numbers], top, prizes, channels, bars=False)
    worths.bank[..., -1] = worths.endings[..., -1] = 1
    return worths


def _filled(
    board: Board, after: Outlook, exits: Array, top: Ints, prizes: Floats, channels: int, bars: bool
) -> Payoffs:
    hands = after.offers.table.shape[1] if board.has_offers else 1
    bank = np.empty((len(top), top.max() + 1, hands, channels))
    endings = np.empty((len(top), len(THROWN_ENDINGS), channels))
    after = Outlook(frozen(after.fresh), after.offers)
    _fill(board.digits, after, frozen(exits), bars, frozen(prizes), bank, endings)
    return Payoffs(bank, top.astype(np.int64), endings)


@lean_kernel
def _fill(
    digits: Digits,
    after: Outlook,
    exits: Any,
    bars: bool,
    prizes: Floats,
    bank: Floats,
    endings: Floats,
) -> None:
    for turn in range(uint64(len(bank))):
        least = exits[turn].least if bars else 0
        fill_turn(digits, after, exits[turn], least, prizes, bank[turn], endings[turn])


@inline
def fill_turn(
    digits: Digits, after: Outlook, exits: Any, least: int, prizes: Floats, bank: Any, endings: Any
) -> None:
    """Write one turn's payoffs, with `bank` by [total, hand, channel] and barred below `least`."""
    totals, hands, channels = bank.shape
    for channel in range(uint64(min(channels, after.fresh.shape[1]))):
        for total in range(totals):
            worth = worth_of(after_bank(digits, exits, total), after.fresh, prizes, channel)
            bank[uint64(total), 0, channel] = -np.inf if total < least and not channel else worth
        for total in range(totals if hands > 1 or len(after.offers.kind) else 0):
            row = row_of(after.offers, after_bank(digits, exits, total), total)
            is_fresh, fresh = row == NONE or total < least, bank[total, 0, channel]
            for hand in range(hands):
                bank[total, hand, channel] = (
                    fresh if is_fresh else after.offers.table[row, hand, channel]
                )
        for kind in range(len(THROWN_ENDINGS)):
            endings[kind, channel] = worth_of(exits.thrown[kind], after.fresh, prizes, channel)


@inline
def worth_of(reached: Any, after: Floats, prizes: Floats, channel: Any) -> Any:
    """What a turn leaves in one channel, given the number that it leads to."""
    if reached >= 0:
        return after[uint64(reached), channel]
    return prizes[uint64(WON - reached), channel]


@inline
def row_of(offers: Offers, number: Any, total: Any) -> Any:
    """The row of an offer in a situation, or `NONE`, as it also is once the game is over."""
    kind = offers.kind[number] if number >= 0 and len(offers.kind) else NONE
    if kind == NONE:
        return NONE
    least = offers.least[kind]
    return offers.first[kind] + max(least, min(total, offers.most[kind])) - least
