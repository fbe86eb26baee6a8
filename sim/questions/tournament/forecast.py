"""How long a tournament will take, if it has so many bots that its first game is a long way off."""

from contextlib import suppress
from dataclasses import replace

from sim.base.errors import BotError
from sim.base.progress import announce
from sim.bot.kinds import Bot
from sim.questions.tournament.precision import Precision
from sim.questions.trial_timing import timed_trial
from sim.simulator import schedule
from sim.storage.tournament_setup import Setup

_MANY_BOTS = 500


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
    with suppress(BotError):  # which is for the run itself to find
        if timing := timed_trial(sample, conditions._replace(scores=()), typical=players):
            announce("this tournament", timing.of_run(len(bots), conditions.tables))
