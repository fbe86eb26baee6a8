"""The turn that maximises points, with no target in sight.

Under a farkle penalty a turn also moves the farkle count, so the aim is the long-run mean: each
count is given a relative worth, found by relative value iteration.

What an ending costs comes from `after_turn`. A loss that grows with the score, as a wipe's does,
has no size in the long run, so that ending costs only the turn's total.

Under rules that differ near the goal, the policy solves each score's turn by what is legal there.
Its figures for a turn still have no target in sight.
"""

import math
from functools import lru_cache

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows
from sim.base.errors import NotConverged
from sim.base.limits import require_memory
from sim.base.progress import waiting
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.cutoffs import reach
from sim.best_turn.throw_tree import ThrowTree, points_tree
from sim.game.game import Game
from sim.model.classes import finest_needed
from sim.model.course import NEVER, Terms, after_turn, room, terms_of
from sim.model.hands import FRESH, hands_of
from sim.model.moves import THROWN_ENDINGS
from sim.model.situations import Situations
from sim.policy.value_policy import GridPolicy, TurnValues
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import points_scorer

_NEGLIGIBLE = 1e-15
_DAMPING = 0.8
"""Where nearly every turn farkles, full steps would go round the three counts for ever."""
_COST_LEVELS = 20
"""Near the lowest score an ending costs less. At most this many sizes of cost are told apart."""
_CLEAR = NEVER // 4
"""A score from which no cost reaches the lowest."""


class PointsPolicy(GridPolicy):
    """Plays for the most points in the long run. `depth` limits how many throws it looks ahead."""

    def __init__(self, rules: Rules, depth: int | None = None) -> None:
        rules = rules.with_dice(rules.kinds)
        super().__init__("expected-value", rules, finest_needed(rules))
        terms, self._depth = self.terms, depth
        self._cost = max(_fixed_costs(terms).values())
        by_score = self._cost or terms.near_goal_differs
        self.aspects = frozenset({"score", "farkles"} if by_score else {"entered"})
        self._grain = max(1, math.ceil(self._cost / _COST_LEVELS))
        self._shape = math.ceil(self._cost / self._grain) + 1, terms.farkle_counts, 2
        with waiting("solving the turn for points"):
            self._values, self._payoffs = _solved(rules, depth, self._grain, self._shape, True)

    def values(self, situations: Situations) -> TurnValues:
        terms, kind = self.terms, self._kind(situations)
        if not terms.near_goal_differs:
            return TurnValues(*(table[kind] for table in self._values))
        top = np.minimum(
            room(terms, situations.score), max(self._payoffs.top[0], terms.goal - terms.lowest)
        )
        bank = np.arange(top.max() + 1.0).reshape(1, -1, 1).repeat(len(top), axis=0)
        payoffs = Payoffs(bank, top, self._payoffs.endings[kind]).barred(
            self.rules, situations.score
        )
        roll = _roll_values(points_tree(self.rules, self.detail), payoffs, self._depth)
        return TurnValues.of(self.hands, payoffs.bank, roll)

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        # From the target on, `may_bank` is not asked, so no score needs a turn solved for it.
        is_past = (situations.score + total >= self.terms.goal).all()
        if self.rules.may_bank and is_past and not self.terms.exact:
            bank, roll = _solved(self.rules, self._depth, self._grain, self._shape, False)[0]
            at = self._kind(situations), np.minimum(total, bank.shape[1] - 1), hand
            return bank[at], roll[at]
        return super().worth(situations, total, hand)

    def _identity(self) -> object:
        return "most points", self.rules, self._depth

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        score = situations.score * self.terms.near_goal_differs
        return distinct_rows(score, self._kind(situations))

    def mean_points(self) -> float:
        """Points per turn in the long run, once on the board and clear of the lowest score.

        It is infinite for dice that never fail.
        """
        if never_fails(self.rules):
            return math.inf
        return float(self._ordinary().roll[0, FRESH] * self.terms.step)

    def bank_at(self) -> dict[int, int | None]:
        """For each number of fair dice to throw, the lowest total that is banked."""
        totals, dice = self.bank_at_by_hand(), range(1, self.rules.dice + 1)
        return {each: totals[int(self.hands.with_dice(each))] for each in dice}

    def bank_at_by_hand(self) -> list[int | None]:
        """The lowest total that is banked; None for never, or for none that a turn can reach."""
        bank, roll = self._ordinary()
        banks = (bank >= roll - 1e-9) & (not never_fails(self.rules))
        return [int(each.argmax()) * self.terms.step if each.any() else None for each in banks.T]

    def _ordinary(self) -> TurnValues:
        kind = np.ravel_multi_index((self._shape[0] - 1, 0, 1), self._shape)
        return TurnValues(*(table[kind] for table in self._values))

    def _kind(self, situations: Situations) -> Ints:
        terms = self.terms
        level = -(np.minimum(situations.score - terms.lowest, self._cost) // -self._grain)
        entered = (situations.score > 0) | (terms.entry == terms.min_bank)
        return np.ravel_multi_index((level, situations.farkles, entered), self._shape)

    def _totals_reached(self, situations: Situations) -> Ints:
        most = self._values.bank.shape[1]
        return np.asarray(np.minimum(room(self.terms, situations.score), most))


def takes_for_points(game: Game) -> bool:
    """Whether the offer is worth more points than a fresh turn: what a bot does by default."""
    return _prepared(game.rules).take(game)


@lru_cache(maxsize=4)
def _prepared(rules: Rules) -> PointsPolicy:
    policy = PointsPolicy(rules)
    policy.prepare(np.inf)
    return policy


def _fixed_costs(terms: Terms) -> dict[int, int]:
    """The most that each thrown ending costs, for those whose cost does not grow with the score."""
    score, farkles = np.array([[_CLEAR], [2 * _CLEAR]]), np.arange(terms.farkle_counts)
    costs = {e: score - after_turn(terms, score, farkles, e, 0)[0] for e in THROWN_ENDINGS}
    return {e: int(cost.max()) for e, cost in costs.items() if (cost[0] == cost[1]).all()}


@lru_cache(maxsize=4)
def _solved(
    rules: Rules, depth: int | None, grain: int, shape: tuple[int, ...], is_short: bool
) -> tuple[TurnValues, Payoffs]:
    """Values for every (size of cost, farkle count, entered), and the payoffs behind them.

    No target is in sight. The turns stay short of it, where `may_bank` is asked, or are past it.
    """
    terms, hands = terms_of(rules), hands_of(rules)
    tree = points_tree(rules, finest_needed(rules)).without_ceiling()
    valid = _furthest_choice(rules)
    top = valid + (0 if never_fails(rules) else reach(rules, _NEGLIGIBLE, True))
    level, farkles, entered = (axis.ravel() for axis in np.indices(shape))
    require_memory(20 * len(hands.dice) * top * max(32, len(level)), "solving the turn")
    total = np.arange(top + 1)
    bank = np.where(
        total >= np.where(entered, terms.min_bank, terms.entry)[:, np.newaxis], total, -np.inf
    )[..., None]
    if terms.near_goal_differs and is_short:
        allowed = hands.allows.take(total, axis=0, mode="clip") | (total == top)[:, np.newaxis]
        bank = np.where(allowed, bank, -np.inf)
    score = np.where(level == shape[0] - 1, _CLEAR, terms.lowest + level * grain)
    ends = {ending: after_turn(terms, score, farkles, ending, 0) for ending in _fixed_costs(terms)}
    payoffs = Payoffs(bank, np.full(len(bank), top), np.zeros((len(bank), len(THROWN_ENDINGS))))
    relative = np.zeros(shape[:2])
    for _ in range(1000):
        for ending, (left, count) in ends.items():
            payoffs.endings[:, THROWN_ENDINGS.index(ending)] = left - score + relative[level, count]
        # With one farkle count there is nothing to weigh, and loaded dice make a pass slow.
        start = start_values(tree, payoffs).reshape(shape)[:, :, 1] if shape[1] > 1 else relative
        step = start - start[:, :1] - relative
        relative, change = relative + _DAMPING * step, float(abs(step).max())
        if change <= 1e-12 * max(1, abs(start).max()):
            roll = _roll_values(tree, payoffs, depth)
            return TurnValues.of(hands, bank[:, : valid + 1], roll[:, : valid + 1]), payoffs
    raise NotConverged(change)


def _furthest_choice(rules: Rules) -> int:
    """A total past which every throw with any risk is a bad one, and which no turn reaches."""
    if never_fails(rules):
        return reach(rules, _NEGLIGIBLE)
    terms, odds = terms_of(rules), map(points_scorer(rules).odds, points_scorer(rules).hands)
    risks = [(row.farkle + row.wipe, row.mean_points / terms.step) for row in odds]
    turning = max(math.ceil(gain / risk) for risk, gain in risks if risk)
    turning *= not rules.kinds  # with loaded dice it can lie millions of points past any turn
    return max(2 * turning, terms.entry) + reach(rules, _NEGLIGIBLE, True)


def _roll_values(tree: ThrowTree, payoffs: Payoffs, depth: int | None) -> Floats:
    """The worth of throwing on. With a depth, the total counts as safe after so many throws."""
    if depth is None:
        return roll_values(tree, payoffs)
    bank = np.where(tree.bankable, payoffs.bank, -np.inf)
    after = np.broadcast_to(np.arange(float(bank.shape[1]))[:, np.newaxis], bank.shape)
    for _ in range(depth):
        roll = roll_values(tree, payoffs._replace(bank=after), may_go_on=False)
        after = np.maximum(roll, bank)
    return roll
