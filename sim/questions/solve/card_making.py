"""Making a card: fitting its figures, and measuring how often it wins."""

from typing import Any

import numpy as np

from sim.base import cache
from sim.base.progress import waiting
from sim.bot.kinds import PolicyBot
from sim.pages.statistics import wilson
from sim.questions.solve.card import Card
from sim.rulebook.ruleset import Rules
from sim.simulator.simulation import simulate
from sim.solver.card.fitting import fitted
from sim.solver.card.policy import CardPolicy, Figures
from sim.solver.matches import chain
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.all_rivals import all_rivals_policy

_GAMES = 1_000_000
_GAMES_WITH_LAST_TURNS = 20_000
"""The card is asked about its endgame, and under some rules `all-rivals` solves its last turns."""


def card_for(perfect: OptimalPolicy, rules: Rules, players: int, jobs: int | None) -> Card:
    """The card for a table of this size, made once and then found on disk."""
    made = cache.cached("card", (perfect.rules, players), lambda: _made(perfect, players, jobs))
    figures = Figures._make(made[name] for name in Figures._fields)
    return Card(CardPolicy(perfect.rules, players, figures), rules, *made["win_rate"].tolist())


def _made(perfect: OptimalPolicy, players: int, jobs: int | None) -> dict[str, Any]:
    with waiting("making the card"):
        perfect.prepare(np.inf)
        policy = CardPolicy(perfect.rules, players, fitted(perfect, players))
        return policy.figures._asdict() | {"win_rate": np.array(_measured(policy, perfect, jobs))}


def _measured(
    policy: CardPolicy, perfect: OptimalPolicy, jobs: int | None
) -> tuple[float, float, float]:
    """The card's win rate, and the ends of its interval."""
    if (players := policy.players) == 2:
        policy.prepare(np.inf)
        return (float(chain.win_chances([policy, perfect])[0].mean()),) * 3
    rival = PolicyBot.of("all-rivals", "", all_rivals_policy(perfect))
    bots = [PolicyBot.of("card", "", policy), *[rival] * (players - 1)]
    table = np.arange(players)[np.newaxis]
    games = _GAMES_WITH_LAST_TURNS if len(policy.figures.lead_at) else _GAMES
    wins = simulate(bots, table, perfect.rules, games, 0, jobs).wins[0, 0]
    low, high = wilson(wins, games)
    return float(wins / games), float(low), float(high)
