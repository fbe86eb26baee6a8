"""Everyone's chance of winning at the start of a turn: exact where it can be, or else estimated."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sim.base.progress import waiting
from sim.model.course import terms_of
from sim.pages.statistics import wilson
from sim.policy.points import PointsPolicy
from sim.policy.policy import Policy, situation_of
from sim.questions.play.coach import Coach, choice_in
from sim.questions.play.game_log import GameLog
from sim.rulebook.ruleset import Rules
from sim.simulator.engine.lanes import Starts
from sim.simulator.rollouts import Rollouts
from sim.solver.exactness import has_win_chances
from sim.solver.perfect.alone import alone_policy
from sim.solver.perfect.optimal import optimal_policy, optimal_three
from sim.solver.table.all_rivals import all_rivals_policy

_GAMES, _DECISIONS = 4000, 1e6


class Forecast(NamedTuple):
    """Each player's chance, by place. An estimate has a 95% margin, and says how it was played."""

    by_place: list[float]
    margin: float = 0.0
    played: str = ""


class Forecaster:
    """Gives the chances in one game, by the same measure as its coaches where that is exact."""

    def __init__(self, coaches: Sequence[Coach]) -> None:
        self._coaches, self._stand_in = coaches, cache(_stand_in)
        self._is_solved = all(coach.measure == "win chance" for coach in coaches)

    def chances(self, log: GameLog) -> Forecast:
        game = log.game
        if game.over:
            return Forecast([float(place == game.winner) for place in range(game.players)])
        if self._is_solved and game.players == 2:
            own = self._coaches[game.player].rated(choice_in(log), "win chance")[0].worth
            found = Forecast([own, 1 - own])
        elif self._is_solved and not game.offer and has_win_chances(game.rules, game.players):
            found = Forecast(optimal_three(game.rules).win_chances(situation_of(game))[0].tolist())
        else:
            with waiting("playing games on from each turn"):
                found = self._estimate(log)
        return found._replace(by_place=np.roll(found.by_place, game.player).tolist())

    def _estimate(self, log: GameLog) -> Forecast:
        """The chances in playing order from the mover, from games that are played on."""
        game, turn, offers = log.game, situation_of(log.game), None
        policies = []
        for place in np.roll(range(game.players), -game.player):
            measure = self._coaches[place].measure
            if measure == "win chance" and not self._is_solved:
                measure = "points"
            policies.append(
                self._stand_in(game.rules.with_dice(game.loadouts[place].kinds), measure)
            )
        if game.offer:
            take = choice_in(log).options[-1]
            offers = np.array([take.total]), np.array([take.hand])
        clock = (game.seat, game.round) if terms_of(game.rules).has_clock else (1, 1)
        starts = Starts(turn.scores, turn.all_farkles, np.array([_GAMES]), True, offers, clock)
        wins = Rollouts(*policies).play(starts, 0, game.turns)[0][0]
        low, high = wilson(wins, _GAMES)
        rates = wins / _GAMES
        margin = float(np.maximum(high - rates, rates - low).max())
        return Forecast(
            rates.tolist(), margin, "as all-rivals" if self._is_solved else "with no eye on rivals"
        )


def _stand_in(rules: Rules, measure: str) -> Policy:
    """The bot that plays on for someone with these dice, whose moves have this measure."""
    policy: Policy
    if measure == "win chance":
        policy = all_rivals_policy(optimal_policy(rules))
    else:
        policy = PointsPolicy(rules) if measure == "points" else alone_policy(rules)
    policy.prepare(np.inf if measure == "win chance" else _DECISIONS)
    return policy
