"""A few games at one table, timed to foretell how long a run of many tables will take."""

import timeit
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sim.base.limits import cores
from sim.bot.kinds import Bot
from sim.simulator.field import Conditions
from sim.simulator.simulation import prepared_field

_TRIAL_GAMES = 10_000


class Timing(NamedTuple):
    """In seconds: to prepare one bot, and to play all the games of one table."""

    preparing: float
    playing: float

    def of_run(self, bots: int, tables: int) -> float:
        return self.preparing * bots + self.playing * tables / cores()


def timed_trial(table: Sequence[Bot], conditions: Conditions, *, typical: int) -> Timing | None:
    """The first `typical` bots stand for those that the run will prepare.

    None if there is a player class, which could remember the extra games.
    """
    seats, games = np.arange(len(table))[np.newaxis], range(min(conditions.games, _TRIAL_GAMES))
    field = prepared_field(table, seats, conditions)
    if field.player_classes:
        return None
    preparing = _seconds(lambda: prepared_field(table[:typical], seats[:, :typical], conditions))
    playing = _seconds(lambda: field.play(field.one_round, games, seats, False))
    return Timing(preparing / typical, playing * conditions.games / len(games))


def _seconds(step: Callable[[], object]) -> float:
    """The better of two tries, as the first may load kernels."""
    return min(timeit.repeat(step, number=1, repeat=2))
