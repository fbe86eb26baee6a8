"""Simulating bots at tables, for their trials and for the commands."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from sim.base.arrays import Ints
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.bot.kinds import Bot
from sim.rulebook.ruleset import Rules
from sim.simulator.dispatch import runner
from sim.simulator.engine.compiling_ahead import compiling_ahead
from sim.simulator.field import Conditions, Field
from sim.simulator.tally import Tally


def prepared_field(
    bots: Sequence[Bot], tables: Ints, conditions: Conditions, expected: int = 0
) -> Field:
    """The bots of a run, made ready for their tables.

    `expected` is about how many games each table will have, if further rounds may follow.
    """
    each = max(conditions.games, expected)
    games = (np.bincount(tables.ravel(), minlength=len(bots)) * each).tolist()
    field = Field(dict(enumerate(bots)), dict(enumerate(games)), conditions)
    needs_engine = sum(not bot.is_player for bot in bots) >= conditions.players
    with compiling_ahead() if needs_engine else nullcontext():
        field.prepare()
    return field


def simulate(
    bots: Sequence[Bot],
    tables: Ints,
    rules: Rules,
    games: int,
    seed: int,
    jobs: int | None,
    max_turns: int = DEFAULT_MAX_TURNS,
    scores: Sequence[int] = (),
) -> Tally:
    """Play `games` games at each table. A `Bot` that is listed twice is prepared once.

    `scores` has the points that each bot starts from, as `starting_scores` gives them.
    """
    tally = Tally.empty(tables, len(bots), games)
    played = tables.shape[1], games, len(tables), seed, max_turns
    conditions = Conditions(rules, *played, scores=tuple(scores))
    for _ in runner.run(prepared_field(bots, tables, conditions), tally, jobs):
        pass
    return tally
