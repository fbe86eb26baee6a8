"""The work and the kinds of comparison that several groups share."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import sim
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, in_a_process, seconds

DUEL = ["threshold:300", "threshold:500"]
CHASER = f"{Path(__file__).with_name('chaser.py')}:chaser"
PLAIN = "plain Python"
WARM_UP = """
sim.audit('threshold', rules=sim.Rules(target=300), no_cache=True)
sim.solve(sim.Rules(target=300, piggyback=True), no_cache=True)
sim.solve(sim.Rules(target=300), players=3, no_cache=True)
"""
ONE_GAME = "sim.tournament(['threshold'] * 2, games=1, jobs=1)"
_LIMIT_MIB = 2048.0


def games_per_second(bots: list[Any], games: int, *, throws: bool = False, **options: Any) -> float:
    """Of one whole call, with its preparation and statistics."""
    results = []
    options = {"jobs": 1, "seed": 1, "games": games, "players": len(bots)} | options
    took = seconds(lambda: results.append(sim.tournament(bots, **options)))
    stats = results[0].turn_stats
    return float(stats["turns"] @ stats["throws_per_turn"] if throws else games) / took


def python_rate(play: Callable[[random.Random], object], times: int) -> float:
    rng = random.Random(1)
    return times / seconds(lambda: [play(rng) for _ in range(times)])


def against_games(
    what: str, work: str, millions: float, yardstick: Yardstick, before: str = WARM_UP
) -> Comparison:
    return Comparison(
        what,
        "CPU s",
        lambda: in_a_process(work, before)["cpu"],
        f"C, {millions} million games",
        lambda: millions * 1e6 / yardstick.games_per_second(),
        at_most=1,
    )


def in_games(
    what: str, work: Callable[[int], object], most: float, yardstick: Yardstick
) -> Comparison:
    """The CPU time of one step or game, in games of the yardstick. `work` makes so many."""

    def microseconds(count: int = 10_000) -> float:
        started = time.process_time()
        work(count)
        return 1e6 * (time.process_time() - started) / count

    return Comparison(
        what,
        "CPU us",
        microseconds,
        "a game in C",
        lambda: 1e6 / yardstick.games_per_second(),
        at_most=most,
    )


def against_throws(
    what: str,
    bots: list[str],
    rules: sim.Rules,
    yardstick: Any,
    least: float,
    games: int = 3_000_000,
) -> Comparison:
    sim.tournament(bots, rules=rules, games=10)
    ours = partial(games_per_second, bots, games, throws=True, rules=rules)
    return Comparison(what, "throws/s", ours, "C", yardstick.throws_per_second, least)


def memory(what: str, work: str) -> Comparison:
    peak = partial(in_a_process, work)
    return Comparison(
        what, "MiB", lambda: peak()["mebibytes"], "2 GiB", lambda: _LIMIT_MIB, at_most=1
    )
