"""What exact methods cost."""

import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, command_seconds, in_a_process
from benchmarks.workloads import CHASER, WARM_UP, against_games, memory

_ONE_CORE = "no_cache=True, jobs=1"
_PIGGYBACK = f"sim.evaluate('optimal', 'casual', rules=sim.Rules(piggyback=True), {_ONE_CORE})"


def solver(yardstick: Yardstick | None) -> Iterator[Comparison]:
    in_a_process(WARM_UP)
    for what, work, millions in [
        ("solving classic", f"sim.solve({_ONE_CORE}).to_dict()", 1.5),
        ("auditing catch-up", f"sim.audit('catch-up', {_ONE_CORE})", 10),
        ("auditing chaser", f"sim.audit({CHASER!r}, {_ONE_CORE})", 20),
        ("solving playmonster", f"sim.solve('playmonster', {_ONE_CORE}).to_dict()", 30),
        ("evaluating optimal against casual under piggyback", _PIGGYBACK, 20),
    ]:
        if yardstick:
            yield against_games(what, work, millions, yardstick)
    for what, call in [
        ("solving classic", "solve('classic'"),
        ("solving playmonster", "solve('playmonster'"),
        ("evaluating optimal against casual", "evaluate('optimal', 'casual'"),
        ("auditing casual", "audit('casual'"),
    ]:
        yield _on_two_cores(what, call)
    yield from _saving()


def clocks(yardstick: Yardstick | None) -> Iterator[Comparison]:
    solve = f"sim.solve(sim.Rules.load({{}}), {_ONE_CORE}{{}})".format

    def cpu(key: str) -> float:
        return in_a_process(solve(f"{key}=True", ""), WARM_UP)["cpu"]

    ours, theirs = partial(cpu, "equal_turns"), partial(cpu, "final_round")
    yield Comparison(
        "solving classic with equal_turns", "CPU s", ours, "final_round", theirs, None, 3
    )
    for what, work, millions in [
        ("solving classic with rounds=10", solve("rounds=10", ""), 15),
        ("the same alone, under facebook", solve("'facebook', rounds=10", ", players=1"), 2),
    ]:
        if yardstick:
            yield against_games(what, work, millions, yardstick)


def _on_two_cores(what: str, call: str) -> Comparison:
    def per_minute(jobs: int) -> float:
        return 60 / in_a_process(f"sim.{call}, no_cache=True, jobs={jobs})", WARM_UP)["seconds"]

    two, one = (partial(per_minute, jobs) for jobs in (2, 1))
    return Comparison(f"{what}, --jobs 2", "runs/min", two, "--jobs 1", one, at_least=1.7)


def _saving() -> Iterator[Comparison]:
    def saving(*, again: bool) -> float:
        with tempfile.TemporaryDirectory() as folder:
            solve = partial(command_seconds, "-m", "sim", "solve", DICE10000_CACHE=folder)
            out = "--out", f"{folder}/out"
            solve(*(out if again else ()))
            return solve(*out, "--force") if again else solve(*out)

    imports = "import numba, pandas", partial(command_seconds, "-c", "import numba, pandas")
    first, later = (partial(saving, again=again) for again in (False, True))
    first()
    yield Comparison("the first solve --out, once solved", "s", first, *imports, at_most=4)
    yield Comparison("a later solve --out", "s", later, *imports, at_most=4)


def facebook(yardstick: Yardstick | None) -> Iterator[Comparison]:
    if yardstick:
        yield against_games(
            "solving facebook", f"sim.solve('facebook', {_ONE_CORE})", 70, yardstick
        )
    yield _on_two_cores("solving facebook", "solve('facebook'")
    play = "sim.tournament(['optimal', 'threshold'], rules='facebook', games=10**6, no_cache=True)"
    yield memory("solving and then playing facebook", play)


def three(yardstick: Yardstick | None) -> Iterator[Comparison]:
    solve = f"sim.solve('{{}}', players=3, {_ONE_CORE})".format
    what, runs = "solving classic for three", []

    def classic() -> dict[str, float]:
        """One solve gives both the time and the memory."""
        runs.append(in_a_process(solve("classic"), WARM_UP))
        return runs[-1]

    if yardstick:
        yield against_games("solving quick for three", solve("quick"), 50, yardstick)
        yield against_games(what, "", 800, yardstick)._replace(ours=lambda: classic()["cpu"])
    yield memory(what, "")._replace(ours=lambda: (runs.pop() if runs else classic())["mebibytes"])
    yield _on_two_cores("solving quick for three", "solve('quick', players=3")


def loadouts(yardstick: Yardstick | None) -> Iterator[Comparison]:
    twelve = "weighted odd lucky pie strip devils-head favourable grimy painted kings monks even"
    choose = "sim.loadout({!r}, rules=sim.Rules.load('kingdom-come', target={}), no_cache=True)"
    six = ["2xweighted", "pie", "odd", "lucky", "strip"]
    own = f"sim.loadout({six}, rules='kingdom-come', {_ONE_CORE})"
    for what, work, millions in [
        ("the 48 sets of six dice, with three win chances", own, 15),
        ("all 2,510 sets of twelve dice", choose.format(twelve.split(), 2000), 60),
        ("the best of all dice", choose.format("all", 4000), 300),
    ]:
        if yardstick:
            yield against_games(what, work, millions, yardstick)
