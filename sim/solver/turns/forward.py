"""A forward pass over a policy's turns: how they end, and the decisions on the way."""

from collections.abc import Iterator

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.kernels.vectors import WIDTH, new_rows
from sim.model.classes import Classes
from sim.model.course import room
from sim.model.hands import FRESH, throws_of
from sim.model.moves import ASK, DECLINE, TAKE
from sim.model.situations import Situations
from sim.policy.chance import LegalKeeps, Mix
from sim.policy.policy import Policy, Questions
from sim.solver.turns.branches import (
    CASE_BITS,
    ENDINGS,
    KEY,
    SURE,
    Bounds,
    KnownBranches,
    Play,
    Wavering,
)
from sim.solver.turns.walking import (
    DIFFERENCES,
    EVERYTHING,
    NEGLIGIBLE,
    QUESTIONS,
    Chances,
    Decisions,
    follow,
    follow_answers,
)

BATCH = 512
_DECISIONS_PER_TOTAL = 500_000
_NO_RATINGS = frozen(np.empty((0, 0, 0, 0)))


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
        classes, chances, turns = self._classes, self._chances, self._situations
        limits, own = bounds(self._policy, turns), play_of(self._policy, turns, classes)
        is_other = unless is not None and unless is not self._policy
        plays = own, play_of(unless, turns, classes) if unless and is_other else own
        listing = EVERYTHING if unless is None else DIFFERENCES if is_other else QUESTIONS
        yield from self._start()
        size, known = len(chances.rows) * WIDTH * own.most_branches, self._known.of(classes, plays)
        kinds = "u4", "u4", "u4", "i8", "i8", "f8", "u4", "f8"
        space = Decisions._make(np.empty(size + 1, kind) for kind in kinds)
        while count := follow(classes, plays, listing, limits, chances, known, space):
            decisions = space.up_to(count)
            if len(asked := np.flatnonzero(decisions.move == ASK)):
                mix = self._ask(decisions, asked)
                if len(mix.move) == len(asked):
                    decisions.move[asked] = mix.move
                else:  # these stay unanswered, and come again with each move that they may get
                    yield decisions
                    decisions, asked = _each_move(decisions, asked, mix), np.arange(len(mix.move))
                follow_answers(decisions, asked, limits.useful, len(classes.hands.dice), chances)
            yield decisions

    def _start(self) -> Iterator[Decisions]:
        """Answer the offers, and start every other turn afresh."""
        starts = np.zeros_like(self._offered)
        turn, total, hand = at = np.nonzero(self._offered > NEGLIGIBLE)
        if len(turn):
            where = (each.astype("u4") for each in (turn, total, self._classes.first[-1] + hand))
            unknown, chance = np.full((2, len(turn)), ASK), self._offered[at]
            singly = np.ones(len(turn)), np.arange(len(turn) + 1, dtype="u4")
            offers = Decisions._make([*where, *unknown, *singly, chance])
            takes = chances_of_taking(self._policy, self._situations, turn, total, hand)
            starts[at] = chance * takes
            yield _each_move(offers, np.arange(len(turn)), Mix.either(TAKE, DECLINE, takes))
        starts[:, 0, FRESH] += 1 - starts.sum(axis=(1, 2))
        block, lane = np.divmod(np.arange(self._turns), WIDTH)
        self._chances.starts[block, :, :, lane] = starts

    def _ask(self, decisions: Decisions, asked: Ints) -> Mix:
        turn, total = decisions.turn[asked], decisions.total[asked].astype(np.int64)
        throws = self._classes.example[decisions.number[asked]]
        if not self._is_ready:
            self._turns_asked += int(np.count_nonzero(np.bincount(turn)))
            if self._turns_asked > self._turns:  # so solving them all, once, is now the cheaper way
                self._policy, self._is_ready = self._policy.ready_for(self._situations), True
        return self._policy.mix(Questions(self._situations.take(turn), total, throws))

    def _by_turn(self, places: slice) -> Floats:
        by_lane = self._chances.rows[:, places].transpose(0, 2, 1)
        return by_lane.reshape(-1, by_lane.shape[2])[: self._turns]


def _each_move(decisions: Decisions, asked: Ints, mix: Mix) -> Decisions:
    """The decisions that were asked about, each once for every move of its mix."""
    at = asked[mix.question]
    where = decisions.turn[at], decisions.total[at], decisions.number[at]
    usual, share = decisions.usual[at], decisions.share[at]
    first, chance = np.arange(len(at) + 1, dtype="u4"), decisions.chance[decisions.first[at]]
    return Decisions(*where, mix.move, usual, share, first, chance * mix.chance)


def batches(turns: Ints, classes: Classes) -> Iterator[Ints]:
    """As many turns as one walk should follow: fewer for mixed dice, which have many classes."""
    size = max(1, min(BATCH, _DECISIONS_PER_TOTAL // len(classes.chance)))
    return (turns[start : start + size] for start in range(0, len(turns), size))


def bounds(policy: Policy, situations: Situations) -> Bounds:
    """The totals at which the engine steps in, for each of these turns of a policy."""
    most = room(policy.terms, situations.score * policy.terms.exact)
    return Bounds._make(frozen(each, np.int64) for each in (*policy.bounds(situations), most))


def play_of(policy: Policy, situations: Situations, classes: Classes) -> Play:
    """A policy's playbook and chances for these turns, to be followed by these classes."""
    (playbook, plans), terms = policy.playbook_in(situations), policy.terms
    ratings, chances = policy.ratings_in(situations), playbook.bank_chances
    cases, last_total, most = np.full(len(plans), SURE), 0, len(classes.chance)
    ratings = _NO_RATINGS if ratings is None else frozen(ratings)
    if policy.slip or chances.size or ratings.size:
        table = playbook.chance_table_of(plans) if chances.size else np.arange(len(plans))
        table *= bool(chances.size or ratings.size)
        cases = (
            table << CASE_BITS | score_for_chances(policy, situations) - terms.lowest
        ) << CASE_BITS
        near_goal = terms.goal - terms.lowest + 1 if terms.near_goal_differs else 0
        last_total = max(terms.entry, near_goal, chances.shape[1], ratings.shape[1])
        most = 2 * len(classes.chance) + 2 * len(classes.keeps.points)
    legal = terms, LegalKeeps.of(classes) if policy.has_chance else LegalKeeps.none()
    wavering = Wavering(frozen(cases), last_total, *legal, float(policy.slip), chances, ratings)
    own_class = frozen(policy.classes.of_throw[classes.example], np.uint64)
    written = playbook.rows, playbook.moves, playbook.width
    return Play(frozen(plans), *written, own_class, wavering, most)


def score_for_chances(policy: Policy, situations: Situations) -> Ints:
    """For each turn, a score on which the same moves are legal, if the policy draws among those."""
    terms, score = policy.terms, situations.score
    if not policy.has_chance:
        return np.zeros_like(score)
    return score if terms.near_goal_differs else score.clip(0, int(terms.entry > terms.min_bank))


def chances_of_taking(
    policy: Policy, situations: Situations, turn: Ints, total: Ints, hand: Ints
) -> Floats:
    """A policy's chance of taking each offer, of a total and a hand in one of these turns."""
    throws, playbook = throws_of(policy.rules).first_offer + hand, policy.playbook
    plans = playbook.plan_of(situations)[turn]
    answers = playbook.look_up(plans, total, policy.classes.of_throw[throws])
    takes = (answers == TAKE).astype(float)
    if len(asked := np.flatnonzero(answers == ASK)):
        mix = policy.mix(Questions(situations.take(turn[asked]), total[asked], throws[asked]))
        takes[asked] = np.bincount(mix.question, mix.chance * (mix.move == TAKE))
    return np.asarray(takes + policy.slip * (0.5 - takes))
