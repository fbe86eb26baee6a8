"""A forward pass over a policy's turns: every decision that comes up, with its chance."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.jit import inline, lean_kernel
from sim.model.classes import Classes
from sim.model.course import NEVER, least_bank, room, useful_bank, winning_bank
from sim.model.hands import FRESH
from sim.model.moves import ASK, FARKLE, POINTS_SHIFT, SIX_ALIKE, STOP, TAKE, unpack
from sim.policy.playbook import Playbook
from sim.policy.policy import Policy, Questions
from sim.policy.situations import Situations

BATCH = 512
_DECISIONS_PER_TOTAL = 500_000
NEGLIGIBLE = 1e-17
"""A position less likely than this within its turn is dropped, which ends an endless turn."""


class Decisions(NamedTuple):
    """The throws at one total: in which turn, of what class, how likely, and the move made."""

    turn: Ints
    number: Ints
    chance: Floats
    move: Ints


class Bounds(NamedTuple):
    """By turn, the totals that matter to the engine."""

    useful: Ints
    """From here it lets a policy bank."""
    winning: Ints
    """From here it banks for it."""
    room: Ints


class Walk:
    """Follows a batch of turns. Iterating gives each total's decisions, and fills in `banked`
    and `endings` with the chances of how the turns end."""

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
        self._others = others
        self._offered = np.zeros((0, 0, 0)) if offered is None else offered
        self._policy, self._situations, self._classes = policy, situations, classes
        self.banked = np.zeros((len(situations.score), most + 1))
        self.endings = np.zeros((len(situations.score), SIX_ALIKE + 1))
        """By [turn, packed ending]."""

    def __iter__(self) -> Iterator[tuple[int, Decisions]]:
        policy, situations, classes = self._policy, self._situations, self._classes
        turns, hands = len(self.banked), len(policy.hands.dice)
        limits = bounds(policy, situations, self._others)
        playbook, plans = policy.playbook_in(situations, self._others)
        own_class = frozen(policy.classes.of_throw[classes.example], np.uint64)
        # A ring of totals: no keep reaches further ahead than its length.
        ahead = np.zeros((1 << int(classes.keeps.points.max()).bit_length(), turns, hands))
        taken = np.zeros_like(self._offered)
        yield from self._answer_offers(taken)
        ahead[0, :, FRESH] = 1 - taken.sum(axis=(1, 2)) if taken.size else 1
        size = turns * len(classes.chance)
        space = Decisions(*(np.empty(size, kind) for kind in ("u4", "u4", "f8", "i8")))
        total, furthest = 0, max(0, taken.shape[1] - 1)
        while total <= furthest:
            now = ahead[total % len(ahead)]
            if total < taken.shape[1]:
                now += taken[:, total]
            count = _decide(playbook, classes, own_class, plans, limits, total, now, space)
            if count:
                decisions = Decisions._make(column[:count] for column in space)
                if not decisions.move.all():
                    self._ask(total, decisions)
                gain = _pass_on(total, decisions, limits.useful, ahead, self.banked, self.endings)
                furthest = max(furthest, total + gain)
                yield total, decisions
            total += 1

    def _answer_offers(self, taken: Floats) -> Iterator[tuple[int, Decisions]]:
        for total in range(taken.shape[1]):
            turn, hand = np.nonzero(self._offered[:, total] > NEGLIGIBLE)
            if len(turn):
                chance, number = self._offered[turn, total, hand], self._classes.first[-1] + hand
                decisions = Decisions(
                    turn.astype("u4"), number.astype("u4"), chance, 0 * turn + ASK
                )
                self._ask(total, decisions)
                taken[turn, total, hand] = chance * (decisions.move == TAKE)
                yield total, decisions

    def _ask(self, total: int, decisions: Decisions) -> None:
        asked = np.flatnonzero(decisions.move == ASK)
        situations = self._situations.take(decisions.turn[asked])
        throws = self._classes.example[decisions.number[asked]]
        others = None if self._others is None else self._others[decisions.turn[asked]]
        questions = Questions(situations, np.full(len(asked), total), throws, others)
        decisions.move[asked] = self._policy.moves_for(questions)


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
def _decide(
    playbook: Playbook,
    classes: Classes,
    own_class: Ints,
    plans: Ints,
    limits: Bounds,
    total: int,
    now: Floats,
    out: Decisions,
) -> int:
    """List this total's decisions, and clear its place in the ring."""
    count = uint64(0)
    for turn in range(uint64(len(plans))):
        to_win, room_left = limits.winning[turn] - total, limits.room[turn] - total
        for hand in range(now.shape[1]):
            chance, now[turn, hand] = now[turn, hand], 0.0
            if chance < NEGLIGIBLE:
                continue
            row = uint64(playbook.rows[plans[turn] + min(total, playbook.width)])
            for number in range(uint64(classes.first[hand]), uint64(classes.first[hand + 1])):
                move = playbook.moves[row + own_class[number]]
                out.turn[count], out.number[count] = turn, number
                out.chance[count] = chance * classes.chance[number]
                out.move[count] = helped(classes, number, move, to_win, room_left)
                count += uint64(1)
    return int(np.int64(count))


@lean_kernel
def _pass_on(
    total: int, decisions: Decisions, useful: Ints, ahead: Floats, banked: Floats, endings: Floats
) -> int:
    """Move each decision's chance to where it leads. Returns the largest gain that goes on."""
    furthest, ring, most = 0, len(ahead) - 1, banked.shape[1] - 1
    for place in range(uint64(len(decisions.move))):
        turn, move, chance = decisions.turn[place], decisions.move[place], decisions.chance[place]
        gain, hand, stop = unpack(move)
        if not gain:
            endings[turn, uint64(move)] += chance
        elif stop and total + gain >= useful[turn]:
            banked[turn, uint64(min(total + gain, most))] += chance
        else:
            decisions.move[place] = move & ~STOP
            ahead[uint64(total + gain & ring), turn, uint64(hand)] += chance
            furthest = max(furthest, gain)
    return furthest
