"""What each move of a choice is worth: exactly where that is quick, and else as an estimate."""

from functools import cached_property
from typing import Any

import numpy as np

from sim.api.shared.choice import Choice
from sim.api.shared.estimated_chances import Estimator, Moves
from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.model.course import terms_of
from sim.policy.points import PointsPolicy
from sim.policy.situations import Situations
from sim.policy.table_policy import Tables
from sim.policy.value_policy import ChoosingByValue, TurnValues
from sim.results.advice import RatedMove
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver import goals
from sim.solver.alone import alone_policy
from sim.solver.duel.optimal import OptimalPolicy, optimal_policy
from sim.solver.table import three
from sim.solver.table.final_round import LastTurnPolicy


class Adviser:
    """Rates the legal moves, best first. Ties go to a bank, the default keep or a fresh turn."""

    def __init__(self, rules: Rules, within: float, solved: OptimalPolicy | None = None) -> None:
        """`within` is the sampling error that an estimate may have."""
        self._rules, self._terms, self._within = rules, terms_of(rules), within
        self._solved = solved

    def by_goal(self, goal: goals.Goal, choice: Choice) -> list[RatedMove]:
        if goal.name == "win":
            return self.by_win_chance(choice)
        rules, turn, moves = self._rules, choice.alone(), _moves(choice)
        if goal.name == "turns":
            worth = 1 - _looked_up(self._alone(turn), moves)
        elif goal.points is None:
            worth = _looked_up(goals.for_points(rules, turn, int(moves.total.max())), moves)
        else:
            worth = _looked_up(goals.for_reaching(rules, turn, goal.points), moves).clip(0, 1)
        return self._best_first(choice, worth, lowest=goal.name == "turns")

    def by_win_chance(self, choice: Choice) -> list[RatedMove]:
        moves, table = _moves(choice), Tables(choice.scores[np.newaxis])
        if len(choice.scores) == 2:
            worth = _worth(self._perfect, choice.against_the_leader(), moves)
        elif choice.scores.max() >= self._terms.goal:
            worth = _worth(LastTurnPolicy(self._rules), table, moves)
        elif len(choice.scores) == 3 and self._three:
            worth = _worth(self._three, table, moves)
        else:
            found = self._estimator.estimate(choice.scores, choice.farkles, moves, self._within)
            return self._best_first(choice, *found)
        return self._best_first(choice, worth)

    def by_points(self, choice: Choice) -> list[RatedMove]:
        """In the long run: unlike the goal of points, this weighs what a farkle may cost later."""
        worth = _worth(PointsPolicy(self._rules), choice.against_the_leader(), _moves(choice))
        return self._best_first(choice, worth * self._terms.step)

    def _alone(self, turn: Situations) -> TurnValues:
        policy, score = alone_policy(self._rules), int(turn.score[0])
        if np.isinf(policy.turns[score - self._terms.lowest, turn.farkles[0]]):
            raise InputError(
                f"there are no turns to count: from {score * self._terms.step:,}, a player alone "
                f"can never make exactly {self._rules.target:,}"
            )
        return policy.values(turn)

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
        # A bank that is worth 0 gives up, while a throw may have a hope too small for floats.
        return sorted(rated, key=lambda each: (sign * each.worth, each.banks == (each.worth == 0)))

    @cached_property
    def _perfect(self) -> OptimalPolicy:
        return self._solved or optimal_policy(self._rules)

    @cached_property
    def _three(self) -> three.ThreePolicy | None:
        return three.optimal_three(self._rules) if three.is_at_hand(self._rules) else None

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._perfect)


def _moves(choice: Choice) -> Moves:
    return Moves(*np.array([(o.total, o.hand, o.action == "bank") for o in choice.options]).T)


def _worth(policy: ChoosingByValue[Any], turn: Situations | Tables, moves: Moves) -> Floats:
    bank, roll = policy.worth(turn.take(0 * moves.total), moves.total, moves.hand)
    # A legal bank that is a certain loss is barred to a policy, and worth 0 here.
    return np.where(moves.bank, np.maximum(bank, 0), roll)


def _looked_up(turn: TurnValues, moves: Moves) -> Floats:
    at = 0, np.minimum(moves.total, turn.bank.shape[1] - 1), moves.hand
    return np.asarray(np.where(moves.bank, turn.bank[at], turn.roll[at]))
