"""What advice costs."""

from collections.abc import Callable, Iterator
from functools import partial

import sim
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, command_seconds, in_a_process, seconds
from benchmarks.workloads import CHASER

_ASKED = {
    "the solution": "",
    "catch-up": "bot='catch-up', goal=None",
    "a user's bot and the solution": f"bot={CHASER!r}",
}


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


def bulk_advice(yardstick: Yardstick | None) -> Iterator[Comparison]:
    """Each in a new process, so that a bot is made ready within the time."""
    if not yardstick:
        return
    games = "C, 5 million games", lambda: 5e6 / yardstick.games_per_second()
    before = "positions = sim.training_data(100_000, seed=1).frame"
    for who, keywords in _ASKED.items():
        work = partial(in_a_process, f"sim.advise(positions, {keywords})", before)
        work()
        what = f"100,000 positions from play, put to {who}"
        yield Comparison(what, "s", partial(_seconds_of, work), *games, at_most=1)


def _seconds_of(work: Callable[[], dict[str, float]]) -> float:
    return work()["seconds"]


def advice_wait(yardstick: Yardstick | None) -> Iterator[Comparison]:
    imports = "import numba, pandas", partial(command_seconds, "-c", "import numba, pandas")
    ours = partial(command_seconds, "-m", "sim", "advise", "112335", "--scores", "2000", "3500")
    ours()
    yield Comparison("advise, once solved", "s", ours, *imports, at_most=1.5)
