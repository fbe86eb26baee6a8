"""Learned policies as bots, and the reference learner."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sim.api import options
from sim.api.options import Count
from sim.base.progress import progress
from sim.bot.kinds import Bot, PolicyBot
from sim.game.dice import chosen_seed
from sim.learning import learner
from sim.learning.learner import Learner
from sim.policy.networks.network_policies import ActionPolicy, EstimatePolicy
from sim.rulebook.ruleset import Rules, RulesLike

LEARNING_GAMES = 10_000_000


def action_bot(function: Callable[..., Any], *, name: str = "actions", players: Count = 2) -> Bot:
    """A bot from `function(observations, masks) -> actions`, on batches as the environments give.

    `players` is the size of table that it observes. One for 2 meets the leading rival at any table.
    """
    seats = options.players(players)
    make = partial(ActionPolicy, function, seats)
    return PolicyBot(name, "A batched policy.", make, ("actions", function, seats))


def value_bot(function: Callable[..., Any], *, name: str = "values") -> Bot:
    """A bot from `function(positions) -> win chances`, which takes the move of the highest.

    Each row of `positions` is (score, rival, total, dice, farkles, rival_farkles), for a player
    who is about to throw.
    """
    make = partial(EstimatePolicy, function)
    return PolicyBot(name, "A batched estimate.", make, ("values", function))


def learn(
    rules: RulesLike = None, *, games: Count = LEARNING_GAMES, seed: Count | None = None
) -> Learner:
    """Learn by temporal differences in so many games of self-play, on one core."""
    rules, games = Rules.load(rules), options.games(games)
    with progress("learning", games, "games") as advance:
        return learner.train(rules, chosen_seed(seed), games, advance)
