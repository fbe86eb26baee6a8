"""What each move of a choice is worth: exactly where that is quick, and else as an estimate."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows
from sim.base.columns import BadRow
from sim.base.progress import progress, waiting
from sim.model.classes import first_highest
from sim.model.course import terms_of
from sim.model.situations import Situations
from sim.policy.described import hopeless_lead
from sim.policy.points import PointsPolicy
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.questions.advice.asked import Asked
from sim.questions.advice.choice import BANK, Choice, Destinations, Options
from sim.questions.advice.goal import Goal
from sim.questions.advice.result import RatedMove
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver import exactness
from sim.solver.perfect.optimal import (
    OptimalPolicy,
    ThreePolicy,
    in_time_policy,
    optimal_policy,
    optimal_three,
)
from sim.solver.turns import goals

if TYPE_CHECKING:  # what only some questions need is imported for those, as it takes long to load
    from sim.questions.advice.estimated_chances import Estimator
    from sim.solver.perfect.alone import AlonePolicy

_TURNS_AT_ONCE = 32


class Adviser:
    """Rates the legal moves, best first. Ties go to a bank, the default keep or a fresh turn."""

    def __init__(self, rules: Rules, within: float, solved: OptimalPolicy | None = None) -> None:
        """`within` is the sampling error that an estimate may have."""
        self._rules, self._terms, self._within = rules, terms_of(rules), within
        self._solved, self._has_win_chances = (
            solved,
            cache(partial(exactness.has_win_chances, rules)),
        )

    def by_goal(self, goal: Goal, choice: Choice) -> list[RatedMove]:
        if goal.name == "win":
            return self.by_win_chance(choice)
        moves = choice.moves()
        worth = self._by_turn(goal, choice.situation.take(0 * moves.total), moves, 0 * moves.total)
        return self._best_first(choice, worth, lowest=goal.name == "turns")

    def by_win_chance(self, choice: Choice) -> list[RatedMove]:
        moves, table = choice.moves(), self._told_apart(choice.situation)
        if not self._is_exact(table)[0]:
            with waiting("playing games on from this turn"):
                found = self._estimator.estimate(table, moves, self._within)
            return self._best_first(choice, *found)
        return self._best_first(choice, self._win_chances(table.take(0 * moves.total), moves))

    def by_points(self, choice: Choice) -> list[RatedMove]:
        """In the long run: unlike the goal of points, this weighs what a farkle may cost later."""
        if rated := self.by_deciding_points(choice):
            return rated
        moves = choice.moves()
        turns = choice.situation.take(0 * moves.total)
        worth = _worth(PointsPolicy(self._rules), turns, moves)
        return self._best_first(choice, worth * self._terms.step)

    def by_deciding_points(self, choice: Choice) -> list[RatedMove]:
        """The moves in points where one total decides the game, and otherwise none.

        That is so where a bank would win, and in a last turn in which every bank would lose. A move
        is then worth that total times its chance of making it.
        """
        terms, table, moves = self._terms, self._told_apart(choice.situation), choice.moves()
        best_bank = int(moves.total[moves.bank.astype(bool)].max(initial=0))
        winning, useful = int(table.winning_bank(terms)[0]), int(table.useful_bank(terms)[0])
        is_beaten = table.stakes(terms)[1][0] > table.score[0]
        if best_bank >= winning:
            aim = winning
        elif is_beaten and best_bank < useful:
            aim = useful
        else:
            return []
        goal, rows = Goal("reach", aim * terms.step), 0 * moves.total
        chance = self._by_turn(goal, table.take(rows), moves, rows)
        return self._best_first(choice, chance * max(aim, best_bank) * terms.step)

    def in_bulk(self, goal: Goal, asked: Asked, legal: Options) -> tuple[Floats, Ints]:
        """Each legal move's exact worth, and each position's best move, or -1 if it has none."""
        best, moves = (
            np.full(len(asked.rows), -1),
            Destinations(legal.total, legal.hand, legal.action == BANK),
        )
        if not len(legal.position):
            return np.empty(0), best
        rows, turns = asked.rows[legal.position], asked.situations.take(legal.position)
        if goal.name == "win":
            turns = self._told_apart(turns)
            if len(estimated := rows[~self._is_exact(turns)]):
                raise BadRow(estimated[0], exactness.why_estimated(self._rules, turns.players))
            worth = self._win_chances(turns, moves)
        else:
            worth = self._by_turn(goal, turns, moves, rows)
        movers, starts, owner = np.unique(legal.position, return_index=True, return_inverse=True)
        rating = -worth if goal.name == "turns" else worth
        is_best = rating == np.maximum.reduceat(rating, starts)[owner]
        best[movers] = first_highest(is_best * (2.0 - _yields(moves.bank, worth)), owner, starts)
        return worth, best

    def _told_apart(self, turns: Situations) -> Situations:
        """The same turns, with every hopeless lead as the least of them."""
        if turns.scores.max() < self._terms.goal:
            return turns
        return replace(turns, scores=np.minimum(turns.scores, hopeless_lead(self._rules)))

    def _is_exact(self, turns: Situations) -> Bools:
        """Whether the win chances of each turn are at hand. Those of a last turn always are."""
        is_last = turns.is_last_turn(self._terms)
        return is_last | (is_last.all() or self._has_win_chances(turns.players))

    def _win_chances(self, turns: Situations, moves: Destinations) -> Floats:
        """The exact worth of each move in its turn."""
        if turns.players == 1:
            return _worth(in_time_policy(self._rules), turns, moves)
        if turns.players == 2:
            return _worth(self._perfect, turns, moves)
        from sim.solver.table.last_turns import LastTurnPolicy

        worth, is_last = np.empty(len(turns)), turns.is_last_turn(self._terms)
        for which in (each for each in (is_last, ~is_last) if each.any()):
            policy = LastTurnPolicy(self._rules) if which is is_last else self._three
            worth[which] = _worth(policy, turns.take(which), moves.take(which))
        return worth

    def _by_turn(self, goal: Goal, turns: Situations, moves: Destinations, rows: Ints) -> Floats:
        """The worth of each move for a goal that takes no notice of rivals or of the clock."""
        turns = turns.without_rivals().without_clock()
        if goal.name == "turns":
            self._require_a_finish(turns, rows)
        worth, (first, which) = np.empty(len(rows)), distinct_rows(turns.score, turns.farkles)
        with progress("solving turns", len(first), "turns") as advance:
            for start in range(0, len(first), _TURNS_AT_ONCE):
                batch = turns.take(first[start : start + _TURNS_AT_ONCE])
                here = (which >= start) & (which < start + _TURNS_AT_ONCE)
                total, hand, banks = moves.take(here)
                bank, roll = self._values(goal, batch, int(total.max()))
                at = which[here] - start, np.minimum(total, bank.shape[1] - 1), hand
                worth[here] = np.where(banks, bank[at], roll[at])
                advance(len(batch.score))
        return 1 - worth if goal.name == "turns" else worth.clip(0, 1) if goal.points else worth

    def _values(self, goal: Goal, turns: Situations, total: int) -> TurnValues:
        if goal.name == "turns":
            return self._alone.values(turns)
        if goal.points is None:
            return goals.for_points(self._rules, turns, total)
        return goals.for_reaching(self._rules, turns, goal.points)

    def _require_a_finish(self, turns: Situations, rows: Ints) -> None:
        left = self._alone.turns[turns.score - self._terms.lowest, turns.farkles]
        if np.isinf(left).any():
            n = np.isinf(left).argmax()
            raise BadRow(
                rows[n],
                f"there are no turns to count: from {turns.score[n] * self._terms.step:,}, a "
                f"player alone can never make exactly {self._rules.target:,}",
            )

    def _best_first(
        self, choice: Choice, worth: Floats, *intervals: Floats, lowest: bool = False
    ) -> list[RatedMove]:
        step, hands = self._terms.step, scorer(self._rules).hands
        figures = zip(choice.options, *(each.tolist() for each in (worth, *intervals)), strict=True)
        rated = [
            RatedMove(keep, action, total * step, hands[hand], *rest)
            for (keep, action, total, hand), *rest in figures
        ]
        sign = 1 if lowest else -1
        return sorted(rated, key=lambda each: (sign * each.worth, _yields(each.banks, each.worth)))

    @cached_property
    def _perfect(self) -> OptimalPolicy:
        return self._solved or optimal_policy(self._rules)

    @cached_property
    def _alone(self) -> AlonePolicy:
        from sim.solver.perfect.alone import alone_policy

        return alone_policy(self._rules)

    @cached_property
    def _three(self) -> ThreePolicy:
        return optimal_three(self._rules)

    @cached_property
    def _estimator(self) -> Estimator:
        from sim.questions.advice.estimated_chances import Estimator

        return Estimator(self._perfect)


def _yields(banks: Any, worth: Any) -> Any:
    """Whether a move gives way to others of the same worth.

    A bank that is worth 0 gives up, while a throw may have a hope too small for floats.
    """
    return banks == (worth == 0)


def _worth(policy: ValuePolicy, turns: Situations, moves: Destinations) -> Floats:
    bank, roll = policy.worth(turns, moves.total, moves.hand)
    # A legal bank that is a certain loss is barred to a policy, and worth 0 here.
    return np.where(moves.bank, np.maximum(bank, 0), roll)
