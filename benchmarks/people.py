"""What bots that behave like people cost, and logs of their games."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import sim
from benchmarks.baselines import Yardstick
from benchmarks.known_values import wavering
from benchmarks.measuring import Comparison, in_a_process, seconds
from benchmarks.workloads import CHASER, DUEL, ONE_GAME, against_games, games_per_second


def superstitious(turn: sim.Turn) -> bool:
    behind = max(turn.scores[1:]) - turn.scores[0]
    return turn.total + 100 * turn.streak + 5 * turn.round >= 450 + behind // 10


def people(yardstick: Yardstick | None) -> Iterator[Comparison]:
    if not yardstick:
        return
    in_c = "C", yardstick.games_per_second
    for what, bot, games, least in [
        ("a chance of banking", wavering, 10**6, 0.5),
        ("casual~0.1", "casual~0.1", 10**6, 0.5),
        ("a bot that reads scores, round and streak", superstitious, 10**6, 0.1),
        ("softmax:0.01", "softmax:0.01", 200_000, 0.02),
    ]:
        games_per_second([bot, DUEL[0]], 1000)
        ours = partial(games_per_second, [bot, DUEL[0]], games)
        yield Comparison(f"{what} v threshold:300", "games/s", ours, *in_c, least)
    for what, grade, least in ("record", False, 0.02), ("record, graded", True, 0.005):
        _recorded_per_second(10, grade)
        yield Comparison(
            what, "games/s", partial(_recorded_per_second, 100_000, grade), *in_c, least
        )


def _recorded_per_second(games: int, grade: bool) -> float:
    return games / seconds(lambda: sim.record(DUEL, games=games, grade=grade, seed=1, jobs=1))


_WEIGHTS = np.random.default_rng(1).normal(size=(14, 12)).astype(np.float32)


def untrained(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """A network of one layer, which is among the slowest to follow as it often throws on."""
    return np.where(masks, observations @ _WEIGHTS, -np.inf).argmax(axis=1)


_BY_LENGTH = [
    ("four all-rivals under playmonster", ["all-rivals"] * 4, "playmonster"),
    ("optimal v threshold:300", ["optimal", DUEL[0]], "classic"),
    ("chaser v threshold:300", [CHASER, DUEL[0]], "classic"),
]


def cliffs(yardstick: Yardstick | None) -> Iterator[Comparison]:
    if not yardstick:
        return
    work = "sim.tournament('catch-up:1..20..1', games=10, seed=1, jobs=1)"
    yield against_games("a tournament of catch-up:1..20..1, ten games a table", work, 3, yardstick)
    in_function = []

    def timed(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        found: list[np.ndarray] = []
        in_function.append(seconds(lambda: found.append(untrained(observations, masks))))
        return found[0]

    def evaluating() -> float:
        in_function.clear()
        bots, rules = [sim.action_bot(timed), DUEL[0]], sim.Rules(target=2000)
        return seconds(lambda: sim.evaluate(bots, rules=rules, jobs=1)) - sum(in_function)

    what = "evaluating an action_bot at target 2,000, without its own time"
    yield against_games(what, "", 6, yardstick)._replace(ours=evaluating)
    for name, bots, rules in _BY_LENGTH:
        yield Comparison(
            f"the costliest run of 10 to 10,000 games of {name}",
            "CPU s",
            partial(_costliest_run, bots, rules, 10, 39, 400, 3000, 10_000),
            "200,000 games",
            partial(_costliest_run, bots, rules, 200_000),
            at_most=1,
        )


def _costliest_run(bots: list[str], rules: str, *lengths: int) -> float:
    """Each run is a process of its own, and finds on disk whatever a long run leaves there."""
    table = {"players": len(bots), "rules": rules, "seed": 1, "jobs": 1}
    sim.tournament(bots, games=20_000, **table)
    runs = (f"sim.tournament({bots}, games={games}, **{table})" for games in lengths)
    return max(in_a_process(run, ONE_GAME)["cpu"] for run in runs)
