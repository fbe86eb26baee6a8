"""What exact methods cost."""

from collections.abc import Iterator

from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, in_a_process
from benchmarks.workloads import CHASER, WARM_UP, against_games, memory


def solver(yardstick: Yardstick | None) -> Iterator[Comparison]:
    for what, work, millions in [
        ("solving classic", "sim.solve(no_cache=True).to_dict()", 4),
        ("auditing chaser", f"sim.audit({CHASER!r}, no_cache=True)", 20),
        ("solving playmonster", "sim.solve('playmonster', no_cache=True).to_dict()", 30),
    ]:
        if yardstick:
            yield against_games(what, work, millions, yardstick)


def facebook(yardstick: Yardstick | None) -> Iterator[Comparison]:
    if yardstick:
        yield against_games(
            "solving facebook", "sim.solve('facebook', no_cache=True)", 400, yardstick
        )
    play = "sim.tournament(['optimal', 'threshold'], rules='facebook', games=10**6, no_cache=True)"
    yield memory("solving and then playing facebook", play)


def three(yardstick: Yardstick | None) -> Iterator[Comparison]:
    solve = "sim.solve('{}', players=3, no_cache=True)".format
    what, runs = "solving classic for three", []

    def classic() -> dict[str, float]:
        """One solve gives both the time and the memory."""
        runs.append(in_a_process(solve("classic"), WARM_UP))
        return runs[-1]

    if yardstick:
        yield against_games("solving quick for three", solve("quick"), 50, yardstick)
        yield against_games(what, "", 800, yardstick)._replace(ours=lambda: classic()["cpu"])
    yield memory(what, "")._replace(ours=lambda: (runs.pop() if runs else classic())["mebibytes"])


def loadouts(yardstick: Yardstick | None) -> Iterator[Comparison]:
    twelve = "weighted odd lucky pie strip devils-head favourable grimy painted kings monks even"
    choose = "sim.loadout({!r}, rules=sim.Rules.load('kingdom-come', target={}), no_cache=True)"
    for what, work, millions in [
        ("all 2,510 sets of twelve dice", choose.format(twelve.split(), 2000), 60),
        ("the best of all dice", choose.format("all", 4000), 300),
    ]:
        if yardstick:
            yield against_games(what, work, millions, yardstick)
