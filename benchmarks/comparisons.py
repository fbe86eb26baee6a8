"""Everything that is measured, in groups, with its target."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sim
from benchmarks import baselines
from benchmarks.baselines import Yardstick
from benchmarks.known_values import one_or_two_dice, two_fives
from benchmarks.measuring import Comparison, command_seconds, in_a_process, seconds

DUEL = ["threshold:300", "threshold:500"]
CHASER = f"{Path(__file__).with_name('chaser.py')}:chaser"
_PLAIN = "plain Python"
_WARM_UP = """
sim.audit('threshold', rules=sim.Rules(target=300), no_cache=True)
sim.solve(sim.Rules(target=300, piggyback=True), no_cache=True)
sim.solve(sim.Rules(target=300), players=3, no_cache=True)
"""
_LIMIT_MIB = 2048.0

Group = Callable[[Yardstick | None], Iterator[Comparison]]


def games_per_second(bots: list[str], games: int, *, throws: bool = False, **options: Any) -> float:
    """Of one whole call, with its preparation and statistics."""
    results = []
    options = {"jobs": 1, "seed": 1, "games": games, "players": len(bots)} | options
    took = seconds(lambda: results.append(sim.tournament(bots, **options)))
    stats = results[0].turn_stats
    return float(stats["turns"] @ stats["throws_per_turn"] if throws else games) / took


def python_rate(play: Callable[[random.Random], object], times: int) -> float:
    rng = random.Random(1)
    return times / seconds(lambda: [play(rng) for _ in range(times)])


def scorer(yardstick: Yardstick | None) -> Iterator[Comparison]:
    throws = np.random.default_rng(1).integers(1, 7, (10_000_000, 6), np.int8)
    some = throws[:200_000].tolist()
    sim.score(throws[:1])
    yield Comparison(
        "scoring six dice",
        "throws/s",
        lambda: len(throws) / seconds(lambda: sim.score(throws)),
        _PLAIN,
        lambda: len(some) / seconds(lambda: list(map(baselines.best_keep, some))),
    )


def turns(yardstick: Yardstick | None) -> Iterator[Comparison]:
    play = partial(sim.turns, "threshold:300", seed=1, jobs=1)
    play(turns=1)
    yield Comparison(
        "turns of threshold:300",
        "turns/s",
        lambda: 10**7 / seconds(lambda: play(turns=10**7)),
        _PLAIN,
        partial(python_rate, partial(baselines.turn, 300), 100_000),
    )


def games(yardstick: Yardstick | None) -> Iterator[Comparison]:
    sim.tournament(["optimal", "expected-value"], games=100_000)
    duel = partial(games_per_second, DUEL, 4_000_000)
    in_python = partial(python_rate, partial(baselines.game, [300, 500]), 3000)
    yield Comparison("threshold:300 v threshold:500", "games/s", duel, _PLAIN, in_python)
    if yardstick:
        by_games, by_throws = ("C", yardstick.games_per_second), ("C", yardstick.throws_per_second)
        four = partial(games_per_second, ["expected-value"] * 4, 1_500_000, throws=True)
        retail = partial(games_per_second, DUEL, 3_000_000, throws=True, rules="playmonster")
        perfect = partial(games_per_second, ["optimal"] * 2, 2_000_000)
        users = partial(games_per_second, [CHASER, DUEL[0]], 4_000_000)
        yield Comparison("threshold:300 v threshold:500", "games/s", duel, *by_games, 2)
        yield Comparison("expected-value at a table of 4", "throws/s", four, *by_throws, 1.2)
        yield Comparison("the same duel under playmonster", "throws/s", retail, *by_throws, 1.2)
        yield Comparison("optimal v itself", "games/s", perfect, *by_games, 0.4)
        yield Comparison("chaser, from a file, v threshold:300", "games/s", users, *by_games, 0.4)


def _against_games(what: str, work: str, millions: int, yardstick: Yardstick) -> Comparison:
    return Comparison(
        what,
        "CPU s",
        lambda: in_a_process(work, _WARM_UP)["cpu"],
        f"C, {millions} million games",
        lambda: millions * 1e6 / yardstick.games_per_second(),
        at_most=1,
    )


def _memory(what: str, work: str) -> Comparison:
    peak = partial(in_a_process, work)
    return Comparison(
        what, "MiB", lambda: peak()["mebibytes"], "2 GiB", lambda: _LIMIT_MIB, at_most=1
    )


def solver(yardstick: Yardstick | None) -> Iterator[Comparison]:
    for what, work, millions in [
        ("solving classic", "sim.solve(no_cache=True).to_dict()", 4),
        ("auditing chaser", f"sim.audit({CHASER!r}, no_cache=True)", 20),
        ("solving playmonster", "sim.solve('playmonster', no_cache=True).to_dict()", 30),
    ]:
        if yardstick:
            yield _against_games(what, work, millions, yardstick)


def house_rules(yardstick: Yardstick | None) -> Iterator[Comparison]:
    doubled = dict.fromkeys(["four_of_a_kind", "five_of_a_kind", "six_of_a_kind"], "double")
    changes: dict[str, dict[str, object]] = {
        "full_house": {"full_house": 1500},
        **{key: {key: True} for key in ("must_keep", "exact_target", "piggyback")},
        "grow_sets": {"grow_sets": True, **doubled},
        "edit_keeps and may_bank": {"edit_keeps": two_fives, "may_bank": one_or_two_dice},
    }
    for what, keys in changes.items() if yardstick else ():
        yield _against_throws(f"the duel under {what}", DUEL, sim.Rules.load(**keys), yardstick, 1)
    what, work = (
        "solving classic with piggyback",
        "sim.solve(sim.Rules(piggyback=True), no_cache=True).to_dict()",
    )
    if yardstick:
        yield _against_games(what, work, 20, yardstick)
    yield _memory(what, work)


def loaded_dice(yardstick: Yardstick | None) -> Iterator[Comparison]:
    one, other = (
        "weighted+odd+lucky+pie+strip+devils-head",
        "favourable+grimy+painted+kings+monks+even",
    )
    if yardstick:
        duel, rules = [f"{DUEL[0]}@{one}", f"{DUEL[1]}@{other}"], sim.Rules.load("kingdom-come")
        what = "six different dice a side"
        yield _against_throws(f"the duel with {what}", duel, rules, yardstick, 0.5, 8_000_000)
        work = f"sim.solve('kingdom-come', loadout={one!r}, rival_loadout={other!r}, no_cache=True)"
        yield _against_games(f"solving a match of {what}", work, 30, yardstick)


def _against_throws(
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


def advice(yardstick: Yardstick | None) -> Iterator[Comparison]:
    six = partial(sim.advise, "112335", scores=[0] * 6)
    moves, what = six().moves, "advice for six level players"
    if yardstick:
        games = "C, 3 million games", lambda: 3e6 / yardstick.games_per_second()
        yield Comparison(what, "s", partial(seconds, six), *games, at_most=1)
    widest = 50 * float((moves["ci_high"] - moves["ci_low"]).max())
    yield Comparison(
        "half its widest interval", "points", lambda: widest, "half a point", lambda: 0.5, at_most=1
    )


def facebook(yardstick: Yardstick | None) -> Iterator[Comparison]:
    if yardstick:
        yield _against_games(
            "solving facebook", "sim.solve('facebook', no_cache=True)", 400, yardstick
        )
    play = "sim.tournament(['optimal', 'threshold'], rules='facebook', games=10**6, no_cache=True)"
    yield _memory("solving and then playing facebook", play)


def three(yardstick: Yardstick | None) -> Iterator[Comparison]:
    solve = "sim.solve('{}', players=3, no_cache=True)".format
    what, runs = "solving classic for three", []

    def classic() -> dict[str, float]:
        """One solve gives both the time and the memory."""
        runs.append(in_a_process(solve("classic"), _WARM_UP))
        return runs[-1]

    if yardstick:
        yield _against_games("solving quick for three", solve("quick"), 50, yardstick)
        yield _against_games(what, "", 800, yardstick)._replace(ours=lambda: classic()["cpu"])
    yield _memory(what, "")._replace(ours=lambda: (runs.pop() if runs else classic())["mebibytes"])


def loadouts(yardstick: Yardstick | None) -> Iterator[Comparison]:
    twelve = "weighted odd lucky pie strip devils-head favourable grimy painted kings monks even"
    choose = "sim.loadout({!r}, rules=sim.Rules.load('kingdom-come', target={}), no_cache=True)"
    for what, work, millions in [
        ("all 2,510 sets of twelve dice", choose.format(twelve.split(), 2000), 60),
        ("the best of all dice", choose.format("all", 4000), 300),
    ]:
        if yardstick:
            yield _against_games(what, work, millions, yardstick)


def all_rivals(yardstick: Yardstick | None) -> Iterator[Comparison]:
    tables = (3, "classic", 10**6), (5, "classic", 10**6), (5, "playmonster", 2000)
    for players, rules, games in tables:
        rate = partial(games_per_second, rules=rules)
        theirs = partial(rate, ["optimal"] * players, 10**6)
        theirs()
        ours = partial(rate, ["all-rivals"] * players, games)
        what = f"all-rivals at a table of {players} under {rules}"
        yield Comparison(what, "games/s", ours, "optimal", theirs, 0.25)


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
        yield _memory(f"5,000 bots at 10,000 tables of {players}", work)


def start_up(yardstick: Yardstick | None) -> Iterator[Comparison]:
    imports = "import numba, pandas", partial(command_seconds, "-c", "import numba, pandas")
    for words in ("--help", "score 1 1 5", "rules"):
        ours = partial(command_seconds, "-m", "sim", *words.split())
        yield Comparison(words, "s", ours, *imports, at_most=0.5)
    counting = """
from numba.core import event
from sim.solver.duel import optimal
count, solve = 0, optimal._solve
def counted(*arguments):
    global count
    count += 1
    return solve(*arguments)
optimal._solve = counted
"""
    work = """
with event.install_recorder("numba:compile") as compiles:
    str(sim.tournament())
count += len(compiles.buffer)
"""
    in_a_process(work, counting)
    again = partial(in_a_process, work, counting)
    what = "a second default tournament"
    yield Comparison(
        what, "compiles and solves", lambda: again()["count"], "one", lambda: 1, at_most=0
    )


def environments(yardstick: Yardstick | None) -> Iterator[Comparison]:
    from sim.rl import GameEnv, GameVectorEnv

    single, vector = GameEnv(), GameVectorEnv(1024)

    def single_steps(steps: int = 10_000) -> float:
        def play() -> None:
            info = single.reset(seed=1)[1]
            for _ in range(steps):
                mask = info["action_mask"]
                info = single.step(11 - mask[::-1].argmax())[4] if mask.any() else single.reset()[1]

        return steps / seconds(play)

    def vector_steps(steps: int = 1500) -> float:
        def play() -> None:
            info = vector.reset(seed=1)[1]
            for _ in range(steps):
                info = vector.step(11 - info["action_mask"][:, ::-1].argmax(axis=1))[4]

        return steps * vector.num_envs / seconds(play)

    vector_steps(1)
    yield Comparison(
        "vector environment, 1,024 games", "steps/s", vector_steps, "single", single_steps, 50
    )


_QUICK: tuple[Group, ...] = scorer, turns, games, house_rules, loaded_dice, all_rivals, solver
_QUICK += advice, scaling, start_up, environments
GROUPS: dict[str, Group] = {
    group.__name__.replace("_", "-"): group for group in (*_QUICK, facebook, three, loadouts)
}
SLOW = ["facebook", "three", "loadouts"]
