"""Win rates at tables whose other seats are each drawn evenly from a pool of bots."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.base.limits import MAX_TABLES
from sim.bot.kinds import Bot
from sim.questions.sweep.win_rates import Judge, Rates

_MOST_DRAWS = 1024
"""If there are more ways to fill the other seats, so many of them are sampled."""


def rates_against(judge: Judge, settings: list[Bot], pool: list[Bot], seed: int) -> list[Rates]:
    """The settings' win rates against the pool: for each seat if the judge tells them apart."""
    seats = judge.players - 1
    ways, most = len(pool) ** seats, max(_MOST_DRAWS, len(pool))
    draws = list(itertools.product(range(len(pool)), repeat=seats)) if ways <= most else []

    def tables_with(opponents: Sequence[Iterable[int]]) -> list[list[Bot]]:
        if len(settings) * len(opponents) > MAX_TABLES:
            raise InputError(
                f"{len(settings):,} settings at {len(opponents):,} tables each pass the limit of "
                f"{MAX_TABLES:,} tables"
            )
        return [[setting, *(pool[n] for n in each)] for setting in settings for each in opponents]

    if not draws:
        judge.simulate_because(f"the pool fills a table of {judge.players} in {ways:,} ways")
    if judge.exact:
        weights = Counter(tuple(sorted(draw)) for draw in draws)
        rates = judge.all_exact_rates(tables_with(list(weights)))
    if judge.games is None:
        by_table = rates.T.reshape(-1, len(settings), len(weights))
        return [Rates(each @ np.array(list(weights.values())) / ways, None) for each in by_table]

    # Each table plays at least one rotation of the seats, so few games allow few tables.
    most = min(most, max(2, math.ceil(judge.games / judge.players)))
    opponents = draws if ways <= most else _sampled(len(pool), most, seats, seed)
    rates, games = judge.sampled_rates(tables_with(opponents), seed, len(opponents))
    by_table = rates.T.reshape(-1, len(settings), len(opponents))
    if ways <= most:
        return [Rates(each.mean(axis=1), games * ways) for each in by_table]
    return [Rates(each.mean(axis=1), _worth_in_games(each, games)) for each in by_table]


def _sampled(pool: int, tables: int, seats: int, seed: int) -> list[list[int]]:
    """The opponents at so many tables. All have each place equally often, give or take one."""
    rng = np.random.default_rng(seed)
    places = [rng.permutation(np.resize(rng.permutation(pool), tables)) for _ in range(seats)]
    return list(np.transpose(places).tolist())


def _worth_in_games(rates: Floats, games: int) -> Floats:
    """How many independent games each setting's mean is as sure as, from rates by [setting, table].

    A table's games share their opponents, so they are worth less than their number by as much as
    the tables differ beyond luck.
    """
    tables, mean = rates.shape[1], rates.mean(axis=1)
    variance = np.maximum(rates.var(axis=1, ddof=1) / tables, np.finfo(float).tiny)
    return np.asarray(np.clip(mean * (1 - mean) / variance, tables, tables * games))
