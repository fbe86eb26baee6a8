"""One bot's trial, as the process that `screening` starts for it."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from sim.base import cache
from sim.base.errors import BotError, InputError, RunError
from sim.base.files import write_text
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, seat_rules
from sim.roster import naming, specs
from sim.roster.listing import entry_of
from sim.rulebook.dice import Die, Loadout
from sim.rulebook.ruleset import Rules, from_saved
from sim.usercode import watchdog

_GAMES, _PLAYER_CLASS_GAMES, _TURNS = 20_000, 100, 300
"""Enough games that a bot's whole table is written, which puts every position to it."""


def main() -> None:
    task, notes, lock = json.loads(sys.argv[2]), {}, threading.Lock()

    def note(**more: Any) -> None:
        with lock:
            notes.update(more)
            write_text(Path(task["notes"]), json.dumps(notes))

    watchdog.report_stalls(lambda where: note(where=where))
    saved_dice = {
        bot: Loadout(Die(name, tuple(kind)) for name, kind in dice)
        for bot, dice in task["saved_dice"].items()
    }
    try:
        bots = naming.Resolver(saved_dice).bots(task["name"])
        # A range is tried by its first setting.
        bots = bots[:1] if specs.parse(task["name"]).name else bots
        bot = bots[task["place"]]
        note(bot=bot.label, count=len(bots))
        with cache.bypassed(task["no_cache"]):
            play_some_games(bot, from_saved(task["rules"]), task["players"])
        note(entry=entry_of(bot, [])._asdict())
    except BotError as error:
        note(failure=error.problem)
    except (InputError, RunError) as error:
        note(failure=f"cannot be used: {error}")
    os._exit(0)  # whatever threads the bot has left running


def play_some_games(bot: Bot, rules: Rules, players: int) -> None:
    import numpy as np

    from sim.simulator.simulation import simulate

    ready = bot.ready(seat_rules(bot, rules))
    table = [ready @ dice_of(bot, rules), *[naming.Resolver().one("threshold:300")] * (players - 1)]
    games = _PLAYER_CLASS_GAMES if table[0].is_player else _GAMES
    simulate(table, np.arange(players)[np.newaxis], rules, games, 0, 1, max_turns=_TURNS)
