"""How long a tournament will take, if it has so many bots that its first game is a long way off."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sim.api.shared.tournaments.precision import Precision
from sim.base.errors import BotError
from sim.base.limits import cores
from sim.base.progress import announce
from sim.bot.kinds import Bot
from sim.simulator import schedule
from sim.simulator.simulation import prepared_field
from sim.storage.tournament_setup import Setup

_MANY_BOTS, _TRIAL_GAMES = 500, 10_000


def announce_length(bots: list[Bot], setup: Setup, time_limit: int | None) -> None:
    """Judge by one table from across the field. A player class is spared the extra games."""
    players, ordinary = setup.players, [bot for bot in bots if not bot.is_player]
    if len(ordinary) < _MANY_BOTS:
        return
    if setup.precision:
        tables = schedule.tables_for(len(bots), players, setup.tables, setup.seed or 0)
        setup = replace(setup, games=Precision(setup.precision, tables).likely())
    conditions = setup.conditions(
        schedule.check_tables(len(bots), players, setup.tables), time_limit
    )
    sample = [ordinary[len(ordinary) * (2 * n + 1) // (2 * players)] for n in range(players)]
    table, games = np.arange(players)[np.newaxis], range(min(conditions.games, _TRIAL_GAMES))
    with suppress(BotError):  # which is for the run itself to find
        for _ in ("to load the kernels", "to be timed"):
            started = time.monotonic()
            field = prepared_field(sample, table, conditions._replace(scores=()))
            if field.player_classes:
                return
            prepared = time.monotonic()
            field.play(field.one_round, games, table, False)
        at_a_table = (time.monotonic() - prepared) * conditions.games / len(games)
        preparing = (prepared - started) * len(bots) / players
        announce("this tournament", preparing + at_a_table * conditions.tables / cores())
