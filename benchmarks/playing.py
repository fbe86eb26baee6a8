"""How fast throws, turns and games are played."""

from collections.abc import Iterator
from functools import partial

import llvmlite.binding
import numpy as np

import sim
from benchmarks import baselines
from benchmarks.baselines import Yardstick
from benchmarks.known_values import one_or_two_dice, two_fives
from benchmarks.measuring import Comparison, in_a_process, seconds
from benchmarks.workloads import (
    CHASER,
    DUEL,
    ONE_GAME,
    PLAIN,
    against_games,
    against_throws,
    games_per_second,
    in_games,
    memory,
    python_rate,
)

_AVX2 = "x86-64-v3"


def scorer(yardstick: Yardstick | None) -> Iterator[Comparison]:
    throws = np.random.default_rng(1).integers(1, 7, (10_000_000, 6), np.int8)
    some = throws[:200_000].tolist()
    sim.score(throws[:1])
    yield Comparison(
        "scoring six dice",
        "throws/s",
        lambda: len(throws) / seconds(lambda: sim.score(throws)),
        PLAIN,
        lambda: len(some) / seconds(lambda: list(map(baselines.best_keep, some))),
    )


def turns(yardstick: Yardstick | None) -> Iterator[Comparison]:
    play = partial(sim.turns, "threshold:300", seed=1, jobs=1)
    play(turns=1)
    yield Comparison(
        "turns of threshold:300",
        "turns/s",
        lambda: 10**7 / seconds(lambda: play(turns=10**7)),
        PLAIN,
        partial(python_rate, partial(baselines.turn, 300), 100_000),
    )


def games(yardstick: Yardstick | None) -> Iterator[Comparison]:
    sim.tournament(["optimal", "expected-value"], games=100_000)
    duel = partial(games_per_second, DUEL, 4_000_000)
    in_python = partial(python_rate, partial(baselines.game, [300, 500]), 3000)
    yield Comparison("threshold:300 v threshold:500", "games/s", duel, PLAIN, in_python)
    if yardstick:
        by_games, by_throws = ("C", yardstick.games_per_second), ("C", yardstick.throws_per_second)
        four = partial(games_per_second, ["expected-value"] * 4, 1_500_000, throws=True)
        retail = partial(games_per_second, DUEL, 3_000_000, throws=True, rules="playmonster")
        perfect = partial(games_per_second, ["optimal"] * 2, 2_000_000)
        users = partial(games_per_second, [CHASER, DUEL[0]], 4_000_000)
        yield Comparison("threshold:300 v threshold:500", "games/s", duel, *by_games, 3)
        yield from _with_avx2_alone(yardstick)
        yield Comparison("expected-value at a table of 4", "throws/s", four, *by_throws, 1.2)
        yield Comparison("the same duel under playmonster", "throws/s", retail, *by_throws, 1.2)
        yield Comparison("optimal v itself", "games/s", perfect, *by_games, 1.5)
        yield Comparison("chaser, from a file, v threshold:300", "games/s", users, *by_games, 1.5)


def _with_avx2_alone(yardstick: Yardstick) -> Iterator[Comparison]:
    if not llvmlite.binding.get_host_cpu_features().get("avx2"):
        return
    play, games = f"sim.tournament({DUEL}, jobs=1, seed=1, games={{}})".format, 4_000_000
    numba = {"NUMBA_CPU_NAME": _AVX2, "NUMBA_CPU_FEATURES": ""}
    yield Comparison(
        "the same, both compiled for AVX2 alone",
        "games/s",
        lambda: games / in_a_process(play(games), play(9), **numba)["seconds"],
        "C",
        yardstick.compiled_for(_AVX2).games_per_second,
        2.5,
    )


def house_rules(yardstick: Yardstick | None) -> Iterator[Comparison]:
    doubled = dict.fromkeys(["four_of_a_kind", "five_of_a_kind", "six_of_a_kind"], "double")
    changes: dict[str, dict[str, object]] = {
        "full_house": {"full_house": 1500},
        **{key: {key: True} for key in ("must_keep", "exact_target", "piggyback")},
        "grow_sets": {"grow_sets": True, **doubled},
        "edit_keeps and may_bank": {"edit_keeps": two_fives, "may_bank": one_or_two_dice},
    }
    for what, keys in changes.items() if yardstick else ():
        yield against_throws(f"the duel under {what}", DUEL, sim.Rules.load(**keys), yardstick, 1)
    what, work = (
        "solving classic with piggyback",
        "sim.solve(sim.Rules(piggyback=True), no_cache=True).to_dict()",
    )
    if yardstick:
        yield against_games(what, work, 20, yardstick)
    yield memory(what, work)


def loaded_dice(yardstick: Yardstick | None) -> Iterator[Comparison]:
    one, other = (
        "weighted+odd+lucky+pie+strip+devils-head",
        "favourable+grimy+painted+kings+monks+even",
    )
    if yardstick:
        duel, rules = [f"{DUEL[0]}@{one}", f"{DUEL[1]}@{other}"], sim.Rules.load("kingdom-come")
        what = "six different dice a side"
        yield against_throws(f"the duel with {what}", duel, rules, yardstick, 0.5, 8_000_000)
        work = f"sim.solve('kingdom-come', loadout={one!r}, rival_loadout={other!r}, no_cache=True)"
        yield against_games(f"solving a match of {what}", work, 30, yardstick)


def all_rivals(yardstick: Yardstick | None) -> Iterator[Comparison]:
    tables = (3, "classic", 10**6), (5, "classic", 10**6), (5, "playmonster", 10**6)
    for players, rules, games in tables:
        rate = partial(games_per_second, rules=rules)
        theirs = partial(rate, ["optimal"] * players, 10**6)
        theirs()
        ours = partial(rate, ["all-rivals"] * players, games)
        what = f"all-rivals at a table of {players} under {rules}"
        yield Comparison(what, "games/s", ours, "optimal", theirs, 0.25)
    play = "sim.tournament(['all-rivals'] * 4, players=4, rules='playmonster', games={}, jobs=1)"
    for games, millions in [(200_000, 2.4), (2000, 1)] if yardstick else ():
        what = f"{games:,} games of four all-rivals under playmonster, with its tables cached"
        yield against_games(what, play.format(games), millions, yardstick, ONE_GAME)


def environments(yardstick: Yardstick | None) -> Iterator[Comparison]:
    from sim.rl import GameEnv, GameVectorEnv, self_play

    single = GameEnv()

    def single_steps(steps: int = 10_000) -> float:
        def play() -> None:
            info = single.reset(seed=1)[1]
            for _ in range(steps):
                mask = info["action_mask"]
                info = single.step(11 - mask[::-1].argmax())[4] if mask.any() else single.reset()[1]

        return steps / seconds(play)

    def vector_steps(vector: GameVectorEnv, steps: int = 1500) -> float:
        def play() -> None:
            info = vector.reset(seed=1)[1]
            for _ in range(steps):
                info = vector.step(11 - info["action_mask"][:, ::-1].argmax(axis=1))[4]

        return steps * vector.num_envs / seconds(play)

    vector, itself = (partial(vector_steps, env) for env in (GameVectorEnv(1024), self_play(1024)))
    vector(1)
    yield Comparison(
        "vector environment, 1,024 games", "steps/s", vector, "single", single_steps, 10
    )
    if yardstick:
        yield in_games("a step of the single environment", single_steps, 60, yardstick)
    yield Comparison("self-play, 1,024 games", "steps/s", itself, "vector environment", vector, 0.5)
