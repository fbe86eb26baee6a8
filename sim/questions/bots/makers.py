"""The functions that make a bot: from a batched function, or from a solution."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from sim.base import options, parse
from sim.base.errors import InputError
from sim.base.options import Count
from sim.bot.kinds import Bot, PolicyBot
from sim.policy.networks.network_policies import ActionPolicy, EstimatePolicy
from sim.policy.points import PointsPolicy
from sim.policy.policy import Policy
from sim.policy.softmax import SoftmaxPolicy
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.perfect.optimal import optimal_policy, optimal_three
from sim.solver.table.all_rivals import all_rivals_policy

_DEEPEST = 100
_COLDEST = 1e-9


def action_bot(function: Callable[..., Any], *, name: str = "actions", players: Count = 2) -> Bot:
    """A bot from `function(observations, masks) -> actions`, on batches as the environments give.

    In place of each action it may return a row with the chance of every action.
    `players` is the size of table that it observes. With 2, it sees the leading rival alone.
    """
    seats = options.players(players)
    make = partial(ActionPolicy, function, seats)
    return PolicyBot(name, "A batched policy.", make, ("actions", function, seats))


def value_bot(function: Callable[..., Any], *, name: str = "values") -> Bot:
    """A bot from `function(positions) -> win chances`, which makes the move that rates highest.

    Each row of `positions` is (score, rival, total, dice, farkles, rival_farkles), for a player
    who is about to throw. Under `grow_sets`, the open set's face and size follow, or 0 and 0.
    """
    make = partial(EstimatePolicy, function)
    return PolicyBot(name, "A batched estimate.", make, ("values", function))


def most_points(rules: RulesLike = None, depth: Count | None = None) -> Bot:
    """The bot that maximises a turn's expected points, looking `depth` throws ahead or all."""
    depth = None if depth is None else parse.whole(depth, "depth", 1, _DEEPEST)
    about = "Maximises the expected points of each turn."
    return PolicyBot.of("most-points", about, PointsPolicy(Rules.load(rules), depth))


def most_wins(rules: RulesLike = None, *, players: Count | None = None) -> Bot:
    """The bot that plays to win at any table, or perfectly and only at a table of 2 or 3 `players`.

    Nothing is solved until it sits down.
    """
    rules = Rules.load(rules)
    seats = None if players is None else parse.whole(players, "players", 2, 3)
    make = partial(_to_win, seats)
    return PolicyBot("most-wins", "Plays to win.", make, ("most wins", rules, seats), rules)


def softmax_of(rules: RulesLike, temperature: float) -> Bot:
    """The bot whose chance of each legal move goes by exp(its win chance / temperature)."""
    if not _COLDEST <= temperature < math.inf:
        raise InputError(
            f"a temperature is at least {_COLDEST:g}, such as 0.01, not {temperature!r}; "
            "optimal plays as at 0"
        )
    rules = Rules.load(rules)
    make, about = partial(_softmax, float(temperature)), "Is likelier to make the better moves."
    return PolicyBot("softmax", about, make, ("softmax", rules, temperature), rules)


def _softmax(temperature: float, rules: Rules, players: int) -> Policy:
    return SoftmaxPolicy(optimal_policy(rules), temperature)


def _to_win(seats: int | None, rules: Rules, players: int) -> Policy:
    if seats not in (None, players):
        raise InputError(
            f"perfect play for {seats} cannot sit at a table of {players}; all-rivals plays at any"
        )
    if seats == 3:
        return optimal_three(rules)
    return optimal_policy(rules) if players == 2 else all_rivals_policy(optimal_policy(rules))
