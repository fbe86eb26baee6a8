"""How long a simulated sweep will take, if its first game is a long way off."""

from collections.abc import Sequence

from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.progress import announce
from sim.bot.kinds import Bot
from sim.questions.trial_timing import timed_trial
from sim.rulebook.ruleset import Rules
from sim.simulator.field import Conditions

_MANY_SETTINGS = 500


def announce_length(tables: Sequence[Sequence[Bot]], rules: Rules, games: int) -> None:
    """Judge by the middle setting. Fewer are soon prepared, and their games give the estimate."""
    settings, table = len({table[0] for table in tables}), tables[len(tables) // 2]
    if settings < _MANY_SETTINGS:
        return
    conditions = Conditions(rules, len(table), games, 1, 0, DEFAULT_MAX_TURNS)
    if timing := timed_trial(table, conditions, typical=1):
        announce(f"the sweep at a table of {len(table)}", timing.of_run(settings, len(tables)))
