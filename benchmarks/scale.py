"""More cores, more games and more bots."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import baselines
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, in_a_process
from benchmarks.workloads import DUEL, PLAIN, games_per_second, in_games, memory, python_rate

CAUTIOUS = f"{Path(__file__).with_name('cautious.py')}:Cautious"


def scaling(yardstick: Yardstick | None) -> Iterator[Comparison]:
    duel = partial(games_per_second, DUEL, 10_000_000)
    yield Comparison("--jobs 2", "games/s", partial(duel, jobs=2), "--jobs 1", duel, 1.8)

    def run(games: int, figure: str) -> float:
        work = f"sim.tournament({DUEL}, games={games}, jobs=1)"
        return in_a_process(work, f"sim.tournament({DUEL}, games=9)")[figure]

    for figure, unit, most in [("seconds", "s", 10.5), ("mebibytes", "MiB", 1.1)]:
        many, few = partial(run, 20_000_000, figure), partial(run, 2_000_000, figure)
        yield Comparison("20 million games", unit, many, "2 million", few, at_most=most)
    for players in (2, 12):
        options = f"players={players}, tables=10**4, games=24"
        work = f"str(sim.tournament('threshold:1..5000..1', {options}))"
        yield memory(f"5,000 bots at 10,000 tables of {players}", work)


def player_classes(yardstick: Yardstick | None) -> Iterator[Comparison]:
    plain = partial(python_rate, partial(baselines.game, (300, 500)), 5_000)
    for name, player in [("a user's player class", CAUTIOUS), ("random", "random")]:
        table = partial(games_per_second, [player, "threshold:300"])
        table(10)
        what = f"{name} against threshold:300"
        yield Comparison(what, "games/s", partial(table, 5_000), PLAIN, plain, 0.5)
        if yardstick and player == CAUTIOUS:
            yield in_games(f"a game of {what}", table, 300, yardstick)
        one, every = partial(table, 40_000), partial(table, 40_000, jobs=-1)
        yield Comparison(f"{what}, every core", "games/s", every, "one core", one, 1.5)
