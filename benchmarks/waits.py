"""How long a command keeps its user waiting."""

import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, command_seconds, in_a_process


def start_up(yardstick: Yardstick | None) -> Iterator[Comparison]:
    imports = "import numba, pandas", partial(command_seconds, "-c", "import numba, pandas")
    for words in ("--help", "score 1 1 5", "rules"):
        ours = partial(command_seconds, "-m", "sim", *words.split())
        yield Comparison(words, "s", ours, *imports, at_most=0.5)
    tournament = partial(command_seconds, "-m", "sim", "tournament")

    def first() -> float:
        with tempfile.TemporaryDirectory() as empty:
            return tournament(NUMBA_CACHE_DIR=empty, DICE10000_CACHE=empty)

    what = "the first default tournament, with empty caches"
    yield Comparison(what, "s", first, *imports, at_most=20)
    tournament()
    yield Comparison("a later default tournament", "s", tournament, *imports, at_most=4)
    counting = """
from numba.core import event
from sim.solver.perfect import optimal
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
    again = partial(in_a_process, work, counting)
    what = "what a later one does again"
    yield Comparison(
        what, "compiles and solves", lambda: again()["count"], "one", lambda: 1, at_most=0
    )
