"""How long a simulated sweep will take, if its first game is a long way off."""

import timeit
from collections.abc import Sequence

import numpy as np

from sim.base.limits import DEFAULT_MAX_TURNS, cores
from sim.base.progress import announce
from sim.bot.kinds import Bot
from sim.rulebook.ruleset import Rules
from sim.simulator.field import Conditions
from sim.simulator.simulation import prepared_field

_MANY_SETTINGS, _TRIAL_GAMES = 500, 10_000


def announce_length(tables: Sequence[Sequence[Bot]], rules: Rules, games: int) -> None:
    """Judge by the middle setting. Fewer are soon prepared, and their games give the estimate."""
    settings, table = len({table[0] for table in tables}), tables[len(tables) // 2]
    if settings < _MANY_SETTINGS:
        return
    conditions = Conditions(rules, len(table), games, 1, 0, DEFAULT_MAX_TURNS)
    seats, trial = np.arange(len(table))[np.newaxis], range(min(games, _TRIAL_GAMES))
    field = prepared_field(table, seats, conditions)
    if field.player_classes:  # which could remember the extra games
        return
    # Each is timed twice, as the first time may load kernels.
    preparing, playing = (
        min(timeit.repeat(step, number=1, repeat=2))
        for step in (
            lambda: prepared_field(table[:1], seats[:, :1], conditions),
            lambda: field.play(field.one_round, trial, seats, False),
        )
    )
    seconds = preparing * settings + playing * games / len(trial) * len(tables) / cores()
    announce(f"the sweep at a table of {len(table)}", seconds)
