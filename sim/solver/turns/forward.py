"""A forward pass over a policy's turns: how they end, and the decisions on the way."""

from collections.abc import Iterator

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.kernels.vectors import WIDTH, new_rows
from sim.model.classes import Classes
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.moves import ASK, TAKE
from sim.model.situations import Situations
from sim.policy.policy import Policy, Questions
from sim.solver.turns.branches import ENDINGS, KEY, KnownBranches, Play
from sim.solver.turns.walking import (
    DIFFERENCES,
    EVERYTHING,
    NEGLIGIBLE,
    QUESTIONS,
    Bounds,
    Chances,
    Decisions,
    follow,
    follow_answers,
)

BATCH = 512
_DECISIONS_PER_TOTAL = 500_000


class Walk:
    """Follows a batch of turns. Once it is over, `banked` and `endings` say how they end."""

    def __init__(
        self,
        policy: Policy,
        situations: Situations,
        classes: Classes,
        most: int,
        offered: Floats | None = None,
        known: KnownBranches | None = None,
    ) -> None:
        """Set the turns up. `classes` are the policy's or finer ones, and a bank is `most` at most.

        `offered` is the chance that a turn starts with each offer, by [turn, total, hand]. A series
        of walks shares `known`.
        """
        self._policy, self._situations, self._classes = policy, situations, classes
        self._turns, hands = len(situations), len(policy.hands.dice)
        self._offered = np.zeros((self._turns, 1, hands)) if offered is None else offered
        blocks, totals = -(-self._turns // WIDTH), self._offered.shape[1]
        ring = 1 << int(classes.keeps.points.max()).bit_length()
        self._first_ending = hands * (ring + 1)
        self._known, self._turns_asked, self._is_ready = known or KnownBranches(), 0, False
        self._chances = Chances(
            new_rows(blocks, self._first_ending + ENDINGS + most + 1),
            ring,
            new_rows(blocks, totals, hands),
            np.zeros(blocks, np.int64),
            np.full(blocks, totals - 1),
            new_rows(hands),
            np.zeros(hands, np.int64),
            np.zeros((KEY, WIDTH), np.int64),
            np.arange(float(WIDTH)),
        )

    @property
    def endings(self) -> Floats:
        """The chance of each ending but a bank, by [turn, packed ending]."""
        return self._by_turn(slice(self._first_ending, self._first_ending + ENDINGS))

    @property
    def banked(self) -> Floats:
        """The chance of each bank, by [turn, total]."""
        return self._by_turn(slice(self._first_ending + ENDINGS, None))

    def finish(self) -> "Walk":
        for _ in self.decisions(unless=self._policy):
            pass
        return self

    def decisions(self, unless: Policy | None = None) -> Iterator[Decisions]:
        """The decisions on the way, in batches that are each good until the next.

        Moves that the playbook of `unless` would make too are left out.
        """
        classes, chances = self._classes, self._chances
        limits, own = bounds(self._policy, self._situations), self._play(self._policy)
        plays = own, own if unless is None or unless is self._policy else self._play(unless)
        listing = EVERYTHING if unless is None else QUESTIONS if plays[1] is own else DIFFERENCES
        yield from self._start()
        size, known = (
            len(chances.rows) * WIDTH * len(classes.chance),
            self._known.of(classes, plays),
        )
        kinds = "u4", "u4", "u4", "i8", "i8", "f8", "u4", "f8"
        space = Decisions._make(np.empty(size + 1, kind) for kind in kinds)
        while count := follow(classes, plays, listing, limits, chances, known, space):
            decisions = space.up_to(count)
            if len(asked := np.flatnonzero(decisions.move == ASK)):
                self._ask(decisions, asked)
                follow_answers(decisions, asked, limits.useful, len(classes.hands.dice), chances)
            yield decisions

    def _play(self, policy: Policy) -> Play:
        playbook, plans = policy.playbook_in(self._situations)
        own_class = frozen(policy.classes.of_throw[self._classes.example], np.uint64)
        return Play(frozen(plans), playbook.rows, playbook.moves, playbook.width, own_class)

    def _start(self) -> Iterator[Decisions]:
        """Answer the offers, and start every other turn afresh."""
        starts = np.zeros_like(self._offered)
        turn, total, hand = at = np.nonzero(self._offered > NEGLIGIBLE)
        if len(turn):
            where = (each.astype("u4") for each in (turn, total, self._classes.first[-1] + hand))
            unknown, chance = np.full((2, len(turn)), ASK), self._offered[at]
            singly = np.ones(len(turn)), np.arange(len(turn) + 1, dtype="u4")
            decisions = Decisions._make([*where, *unknown, *singly, chance])
            self._ask(decisions, np.arange(len(turn)))
            starts[at] = decisions.chance * (decisions.move == TAKE)
            yield decisions
        starts[:, 0, FRESH] += 1 - starts.sum(axis=(1, 2))
        block, lane = np.divmod(np.arange(self._turns), WIDTH)
        self._chances.starts[block, :, :, lane] = starts

    def _ask(self, decisions: Decisions, asked: Ints) -> None:
        turn, total = decisions.turn[asked], decisions.total[asked].astype(np.int64)
        throws = self._classes.example[decisions.number[asked]]
        questions = Questions(self._situations.take(turn), total, throws)
        if not self._is_ready:
            self._turns_asked += len(np.unique(turn))
            if self._turns_asked > self._turns:  # so solving them all, once, is now the cheaper way
                self._policy, self._is_ready = self._policy.ready_for(self._situations), True
        decisions.move[asked] = self._policy.moves_for(questions)

    def _by_turn(self, places: slice) -> Floats:
        by_lane = self._chances.rows[:, places].transpose(0, 2, 1)
        return by_lane.reshape(-1, by_lane.shape[2])[: self._turns]


def batches(turns: Ints, classes: Classes) -> Iterator[Ints]:
    """As many turns as one walk should follow: fewer for mixed dice, which have many classes."""
    size = max(1, min(BATCH, _DECISIONS_PER_TOTAL // len(classes.chance)))
    return (turns[start : start + size] for start in range(0, len(turns), size))


def bounds(policy: Policy, situations: Situations) -> Bounds:
    """The totals at which the engine steps in, for each of these turns of a policy."""
    most = room(policy.terms, situations.score * policy.terms.exact)
    return Bounds._make(frozen(each, np.int64) for each in (*policy.bounds(situations), most))
