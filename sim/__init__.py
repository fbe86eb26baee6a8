"""dice10000: a simulator, exact solver and research toolkit for the dice game 10000.

Names are imported when they are first used, so that small commands start at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.base.version import __version__

if TYPE_CHECKING:
    from sim.api.advise import advise
    from sim.api.audit import audit
    from sim.api.bot_makers import action_bot, most_points, value_bot
    from sim.api.bots import bots
    from sim.api.evaluate import evaluate
    from sim.api.learn import learn
    from sim.api.play import play
    from sim.api.replay import replay
    from sim.api.report import report
    from sim.api.rules import rules
    from sim.api.score import score
    from sim.api.solve import solve
    from sim.api.sweep import sweep
    from sim.api.tournament import tournament
    from sim.api.training_data import training_data
    from sim.api.tune import tune
    from sim.api.turns import turns
    from sim.base.errors import BotError, IllegalMove, InputError, RunError
    from sim.bot.kinds import Bot, prepared, strategy
    from sim.game.game import Game
    from sim.game.record import Move
    from sim.game.turn import Turn
    from sim.learning.learner import Learner
    from sim.rulebook.ruleset import Rules

_HOMES = {
    "api.catalogue": "bots",
    "api.exact": "advise audit evaluate most_points solve",
    "api.examples": "training_data",
    "api.playing": "play",
    "api.quick": "rules score",
    "api.research": "action_bot learn value_bot",
    "api.saved": "replay report",
    "api.single_turns": "turns",
    "api.sweeping": "sweep",
    "api.tournaments": "tournament",
    "api.tuning": "tune",
    "base.errors": "BotError IllegalMove InputError RunError",
    "game.record": "Move",
    "game.game": "Game",
    "learning.learner": "Learner",
    "bot.kinds": "Bot prepared strategy",
    "game.turn": "Turn",
    "rulebook.ruleset": "Rules",
}

__all__ = [
    "Bot", "BotError", "Game", "IllegalMove", "InputError", "Learner", "Move", "Rules", "RunError",
    "Turn", "__version__", "action_bot", "advise", "audit", "bots", "evaluate", "learn",
    "most_points", "play", "prepared", "replay", "report", "rules", "score", "solve", "strategy",
    "sweep", "tournament", "training_data", "tune", "turns", "value_bot",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "rl":
        return importlib.import_module("sim.rl")
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f"sim.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
