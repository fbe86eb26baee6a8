"""What advice costs."""

from collections.abc import Iterator
from functools import partial

import sim
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, seconds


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
