"""A forward pass over a policy's turns: how they end, and the decisions that come up on the way.

Turns are followed side by side, as the lanes of a vector. Neighbours mostly play alike, and then
take each step together.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.jit import inline, lean_kernel, part
from sim.model.classes import Classes
from sim.model.course import NEVER, least_bank, room, useful_bank, winning_bank
from sim.model.hands import FRESH
from sim.model.moves import ASK, FARKLE, POINTS_SHIFT, SIX_ALIKE, STOP, TAKE, unpack
from sim.policy.policy import Policy, Questions
from sim.policy.situations import Situations
from sim.vectors import WIDTH, all_of, new_rows, plus, row, set_row, times

BATCH = 512
_ENDINGS = SIX_ALIKE + 1
_DECISIONS_PER_TOTAL = 500_000
NEGLIGIBLE = 1e-17
"""A position less likely than this within its turn is dropped, which ends an endless turn."""


class Decisions(NamedTuple):
    """Throws: in which turn, on what total, of what class, how likely, and the move made."""

    turn: Ints
    total: Ints
    number: Ints
    chance: Floats
    move: Ints
    usual: Ints
    """What the playbook that they are held against has there, which may be `ASK`."""


class Bounds(NamedTuple):
    """By turn, the totals that matter to the engine."""

    useful: Ints
    """From here it lets a policy bank."""
    winning: Ints
    """From here it banks for it."""
    room: Ints


class _Play(NamedTuple):
    """A playbook, as a walk reads it."""

    plans: Ints
    """By turn."""
    rows: Ints
    moves: Ints
    width: int
    own_class: Ints
    """The playbook's class for each of the walk's."""


class _Chances(NamedTuple):
    """A walk's state. Its turns are in blocks of a row each."""

    rows: Floats
    """By block: a ring of totals with a row for each hand, then the endings, then the banks. No
    keep reaches further ahead than the ring is long."""
    ring: int
    starts: Floats
    """By [block, total, hand]."""
    total: Ints
    furthest: Ints
    """By block: the next total to follow, and the last that anything has reached."""
    together: Floats
    """The chances of the lanes that take the step in hand, with 0 for the others."""
    keys: Ints
    """By lane: all that its moves on the total in hand depend on."""


class Walk:
    """Follows a batch of turns. Once it is over, `banked` and `endings` say how they end."""

    def __init__(
        self,
        policy: Policy,
        situations: Situations,
        classes: Classes,
        most: int,
        others: Ints | None = None,
        offered: Floats | None = None,
    ) -> None:
        """`classes` are the policy's or finer ones. Totals above `most` are banked as `most`.

        `others` are the other scores, at a table of more than two. `offered` is the chance that a
        turn starts with each offer, by [turn, total, hand].
        """
        self._policy, self._situations, self._classes = policy, situations, classes
        self._others, self._turns, hands = others, len(situations.score), len(policy.hands.dice)
        self._offered = np.zeros((self._turns, 1, hands)) if offered is None else offered
        blocks, totals = -(-self._turns // WIDTH), self._offered.shape[1]
        ring = 1 << int(classes.keeps.points.max()).bit_length()
        self._first_ending, self._turns_asked = ring * hands, 0
        self._chances = _Chances(
            new_rows(blocks, ring * hands + _ENDINGS + most + 1),
            ring,
            new_rows(blocks, totals, hands),
            np.zeros(blocks, np.int64),
            np.full(blocks, totals - 1),
            np.zeros(WIDTH),
            np.zeros((WIDTH, 5), np.int64),
        )

    @property
    def endings(self) -> Floats:
        """By [turn, packed ending]."""
        return self._by_turn(slice(self._first_ending, self._first_ending + _ENDINGS))

    @property
    def banked(self) -> Floats:
        """By [turn, total]."""
        return self._by_turn(slice(self._first_ending + _ENDINGS, None))

    def finish(self) -> "Walk":
        for _ in self.decisions(unless=self._policy):
            pass
        return self

    def decisions(self, unless: Policy | None = None) -> Iterator[Decisions]:
        """Some at a time, each batch good until the next. Moves that the playbook of `unless` would
        make too are left out."""
        classes, chances = self._classes, self._chances
        limits, own = bounds(self._policy, self._situations, self._others), self._play(self._policy)
        usual = own if unless is None or unless is self._policy else self._play(unless)
        yield from self._start()
        size = len(chances.rows) * WIDTH * len(classes.chance)
        space = Decisions(*(np.empty(size, kind) for kind in ("u4", "u4", "u4", "f8", "i8", "i4")))
        while count := _follow(classes, (own, usual), unless is None, limits, chances, space):
            decisions = Decisions._make(column[:count] for column in space)
            if len(asked := np.flatnonzero(decisions.move == ASK)):
                self._ask(decisions, asked)
                _follow_answers(decisions, asked, limits.useful, len(classes.hands.dice), chances)
            yield decisions

    def _play(self, policy: Policy) -> _Play:
        playbook, plans = policy.playbook_in(self._situations, self._others)
        own_class = frozen(policy.classes.of_throw[self._classes.example], np.uint64)
        return _Play(frozen(plans), playbook.rows, playbook.moves, playbook.width, own_class)

    def _start(self) -> Iterator[Decisions]:
        """Answer the offers, and start every other turn afresh."""
        starts = np.zeros_like(self._offered)
        turn, total, hand = at = np.nonzero(self._offered > NEGLIGIBLE)
        if len(turn):
            where = (each.astype("u4") for each in (turn, total, self._classes.first[-1] + hand))
            unknown = np.full(len(turn), ASK), np.full(len(turn), ASK, "i4")
            decisions = Decisions._make([*where, self._offered[at], *unknown])
            self._ask(decisions, np.arange(len(turn)))
            starts[at] = decisions.chance * (decisions.move == TAKE)
            yield decisions
        starts[:, 0, FRESH] += 1 - starts.sum(axis=(1, 2))
        block, lane = np.divmod(np.arange(self._turns), WIDTH)
        self._chances.starts[block, :, :, lane] = starts

    def _ask(self, decisions: Decisions, asked: Ints) -> None:
        turn, total = decisions.turn[asked], decisions.total[asked].astype(np.int64)
        throws = self._classes.example[decisions.number[asked]]
        others = None if self._others is None else self._others[turn]
        questions = Questions(self._situations.take(turn), total, throws, others)
        self._turns_asked += len(np.unique(turn))
        if self._turns_asked > self._turns:  # so solving them all, once, is now the cheaper way
            self._policy, self._turns_asked = self._policy.ready_for(self._situations), -NEVER
        decisions.move[asked] = self._policy.moves_for(questions)

    def _by_turn(self, places: slice) -> Floats:
        by_lane = self._chances.rows[:, places].transpose(0, 2, 1)
        return by_lane.reshape(-1, by_lane.shape[2])[: self._turns]


def batches(turns: Ints, classes: Classes) -> Iterator[Ints]:
    """As many turns as one walk should follow: fewer for mixed dice, which have many classes."""
    size = max(1, min(BATCH, _DECISIONS_PER_TOTAL // len(classes.chance)))
    return (turns[start : start + size] for start in range(0, len(turns), size))


def bounds(policy: Policy, situations: Situations, others: Ints | None = None) -> Bounds:
    terms, score, rival = policy.terms, situations.score, situations.rival
    least, winning = least_bank(terms, score), np.full(len(score), NEVER)
    if policy.assisted:
        following = rival if others is None else others[:, 0]
        least = useful_bank(terms, score, rival)
        winning = winning_bank(terms, score, rival, following)
    most = room(terms, score * terms.exact)
    return Bounds._make(frozen(each, np.int64) for each in (least, winning, most))


@inline
def helped(classes: Classes, number: Any, move: Any, to_win: int, room_left: int) -> Any:
    """A policy's move, unless the throw wins or has no keep that fits."""
    best = classes.best_bank[number]
    if len(classes.fitting):
        row = classes.row_of_room[max(0, min(room_left, len(classes.row_of_room) - 1))]
        best = classes.fitting[row, number]
        move = FARKLE if best == FARKLE else move
    return best if best >= max(to_win << POINTS_SHIFT, 0) else move


@lean_kernel
def _follow(
    classes: Classes,
    plays: tuple[_Play, _Play],
    lists_all: bool,
    limits: Bounds,
    chances: _Chances,
    out: Decisions,
) -> int:
    """Follow each block until it has to ask, or `out` is full. Returns how many it has listed.

    Those are all decisions, or the ones to ask about and those where the two plays differ.
    """
    count, (own, usual), keys = 0, plays, chances.keys
    turns, longest = len(own.plans), chances.ring
    for block in range(len(chances.rows)):
        first, asks = block * WIDTH, False
        lanes = min(WIDTH, turns - first)
        while chances.total[block] <= chances.furthest[block] and not asks:
            if count + WIDTH * len(classes.chance) > len(out.move):
                return count
            total = chances.total[block]
            for lane in range(lanes):
                turn = uint64(first + lane)
                keys[lane, 0] = own.rows[own.plans[turn] + min(total, own.width)]
                keys[lane, 1] = usual.rows[usual.plans[turn] + min(total, usual.width)]
                keys[lane, 2] = max(0, min(limits.useful[turn] - total, longest))
                keys[lane, 3] = max(0, min(limits.winning[turn] - total, longest))
                keys[lane, 4] = max(0, min(limits.room[turn] - total, longest))
            start = 0
            for end in range(1, lanes + 1):
                differs = end == lanes
                for column in range(keys.shape[1] * (end < lanes)):
                    differs |= keys[end, column] != keys[start, column]
                if differs:
                    listed = count
                    count = _step(classes, plays, lists_all, chances, block, start, end, out, count)
                    for place in range(listed, count):
                        asks |= out.move[place] == ASK
                    start = end
            chances.total[block] += 1
    return count


@part
def _step(
    classes: Classes,
    plays: tuple[_Play, _Play],
    lists_all: bool,
    chances: _Chances,
    block: int,
    start: int,
    end: int,
    out: Decisions,
    count: int,
) -> int:
    """Make the throws on one total, for a run of lanes that play alike there."""
    (own, usual), rows, together = plays, chances.rows[block], chances.together
    own_row, usual_row, to_bank, to_win, room_left = chances.keys[start]
    total, hands, furthest = chances.total[block], len(classes.first) - 1, 0
    for hand in range(hands):
        now, happens = rows[(total & chances.ring - 1) * hands + hand], False
        set_row(together, 0, all_of(0.0))
        for lane in range(uint64(start), uint64(end)):
            chance, now[lane] = now[lane], 0.0
            if total < chances.starts.shape[1]:
                chance += chances.starts[block, total, hand, lane]
            if chance >= NEGLIGIBLE:
                together[lane], happens = chance, True
        if not happens:
            continue
        often = row(together, 0)
        for number in range(uint64(classes.first[hand]), uint64(classes.first[hand + 1])):
            written = own.moves[uint64(own_row) + own.own_class[number]]
            instead = usual.moves[uint64(usual_row) + usual.own_class[number]]
            move = helped(classes, number, written, to_win, room_left)
            if move != ASK:
                place, move, gain = _led_to(len(rows), chances.ring, hands, total, move, to_bank)
                arriving = times(often, all_of(classes.chance[number]))
                set_row(rows, place, plus(row(rows, place), arriving))
                furthest = max(furthest, gain)
            if lists_all or move == ASK or written != instead:
                for lane in range(uint64(start), uint64(end)):
                    at = uint64(count)
                    out.turn[at], out.total[at] = uint64(block * WIDTH) + lane, total
                    out.number[at], out.move[at], out.usual[at] = number, move, instead
                    out.chance[at] = together[lane] * classes.chance[number]
                    count += together[lane] > 0
    chances.furthest[block] = max(chances.furthest[block], total + furthest)
    return count


@lean_kernel
def _follow_answers(
    decisions: Decisions, asked: Ints, useful: Ints, hands: int, chances: _Chances
) -> None:
    for at in asked:
        turn, total = np.int64(decisions.turn[at]), np.int64(decisions.total[at])
        block, to_bank = turn // WIDTH, useful[turn] - total
        place, decisions.move[at], gain = _led_to(
            chances.rows.shape[1], chances.ring, hands, total, decisions.move[at], to_bank
        )
        chances.rows[block, place, turn % WIDTH] += decisions.chance[at]
        chances.furthest[block] = max(chances.furthest[block], total + gain)


@inline
def _led_to(rows: int, ring: int, hands: int, total: Any, move: int, to_bank: int) -> Any:
    """The row that a move leads to, the move as it is made, and its gain if the turn goes on."""
    gain, hand, stop = unpack(move)
    if not gain:
        return ring * hands + move, move, 0
    if stop and gain >= to_bank:
        return min(ring * hands + _ENDINGS + total + gain, rows - 1), move, 0
    return (total + gain & ring - 1) * hands + hand, move & ~STOP, gain
