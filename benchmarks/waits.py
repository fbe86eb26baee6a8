"""How long a command keeps its user waiting."""

from collections.abc import Iterator
from functools import partial

from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, command_seconds, in_a_process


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
