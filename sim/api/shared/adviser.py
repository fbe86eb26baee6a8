"""What each move of a throw is worth: exactly where that is quick, and otherwise as an estimate."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sim.api.shared.estimated_chances import Estimator, Moves
from sim.base.arrays import Floats, Ints
from sim.game.game import Game, bar_to_banking
from sim.game.record import Move
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.policy.points import PointsPolicy
from sim.policy.situations import Situations
from sim.policy.table_policy import Tables
from sim.policy.value_policy import ChoosingByValue
from sim.results.advice import RatedMove
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import Keep
from sim.solver.duel.optimal import OptimalPolicy, optimal_policy
from sim.solver.table import three
from sim.solver.table.final_round import LastTurnPolicy


class Choice(NamedTuple):
    """A throw's keeps, and all else that the choice depends on: in steps and in playing order."""

    scores: Ints
    farkles: Ints
    total: int
    keeps: Sequence[Keep]

    @classmethod
    def of_game(cls, game: Game) -> "Choice":
        step = terms_of(game.rules).step
        scores, farkles = np.roll([game.scores, game.farkles], -game.player, axis=1)
        return cls(scores // step, farkles, game.total // step, game.keeps())

    def against_the_leader(self) -> Situations:
        pair = [0, 1 + int(self.scores[1:].argmax())]
        return Situations.one(*self.scores[pair], *self.farkles[pair])


class Adviser:
    """Rates the legal moves, best first. Ties go to banking, and then to the default keep."""

    def __init__(self, rules: Rules, within: float, solved: OptimalPolicy | None = None) -> None:
        """`within` is the sampling error that an estimate may have."""
        self._rules, self._terms, self._within = rules, terms_of(rules), within
        self._solved = solved

    def by_win_chance(self, choice: Choice) -> list[RatedMove]:
        legal, moves = self._legal(choice)
        table = Tables(choice.scores[np.newaxis])
        if len(choice.scores) == 2:
            worth = _worth(self._perfect, choice.against_the_leader(), moves)
        elif choice.scores.max() >= self._terms.goal:
            worth = _worth(LastTurnPolicy(self._rules), table, moves)
        elif len(choice.scores) == 3 and self._three:
            worth = _worth(self._three, table, moves)
        else:
            found = self._estimator.estimate(choice.scores, choice.farkles, moves, self._within)
            return _best_first(legal, *found)
        return _best_first(legal, worth)

    def by_points(self, choice: Choice) -> list[RatedMove]:
        legal, moves = self._legal(choice)
        worth = _worth(PointsPolicy(self._rules), choice.against_the_leader(), moves)
        return _best_first(legal, worth * self._terms.step)

    def _legal(self, choice: Choice) -> tuple[list[RatedMove], Moves]:
        step = self._terms.step
        score, before = int(choice.scores[0]) * step, choice.total * step
        legal = [
            RatedMove(Move(keep.dice, bank), before + keep.points, keep.left, 0.0)
            for keep in choice.keeps
            for bank in (False, True)
            if not (bank and bar_to_banking(self._rules, score, before + keep.points, keep.left))
        ]
        total, left, bank = np.array([(m.total // step, m.left, m.move.bank) for m in legal]).T
        return legal, Moves(total, hands_of(self._rules).with_dice(left), bank)

    @cached_property
    def _perfect(self) -> OptimalPolicy:
        return self._solved or optimal_policy(self._rules)

    @cached_property
    def _three(self) -> three.ThreePolicy | None:
        return three.optimal_three(self._rules) if three.is_at_hand(self._rules) else None

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._perfect)


def _worth(policy: ChoosingByValue[Any], turn: Situations | Tables, moves: Moves) -> Floats:
    bank, roll = policy.worth(turn.take(0 * moves.total), moves.total, moves.hand)
    # A legal bank that is a certain loss is barred to a policy, and worth 0 here.
    return np.where(moves.bank, np.maximum(bank, 0), roll)


def _best_first(legal: list[RatedMove], worth: Floats, *intervals: Floats) -> list[RatedMove]:
    figures = zip(legal, worth.tolist(), *(each.tolist() for each in intervals), strict=True)
    rated = [RatedMove(move.move, move.total, move.left, *rest) for move, *rest in figures]
    return sorted(rated, key=lambda each: (-each.worth, not each.move.bank))
