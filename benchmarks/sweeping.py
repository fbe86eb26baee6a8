"""What a second core gives to exact sweeps and tuning."""

from collections.abc import Callable, Iterator
from functools import partial

import sim
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, seconds


def sweeps(yardstick: Yardstick | None) -> Iterator[Comparison]:
    thresholds = partial(sim.sweep, "threshold:100..2000..25")
    by_dice = partial(sim.sweep, "dice-threshold:three=300..700..50,four=600..1500..100")
    tuning = partial(sim.tune, "dice-threshold", trials=60, seed=1)
    sim.sweep("threshold:200..300..100")  # compiles, and solves the opponent
    for what, run, least in [
        ("an exact sweep of 77 thresholds", thresholds, 1.7),
        ("an exact sweep of 90 pairs of thresholds", by_dice, 1.7),
        ("60 exact trials of tune", tuning, None),
    ]:
        two, one = (partial(_per_minute, run, jobs) for jobs in (2, 1))
        yield Comparison(f"{what}, --jobs 2", "runs/min", two, "--jobs 1", one, least)


def _per_minute(run: Callable[..., object], jobs: int) -> float:
    return 60 / seconds(lambda: run(jobs=jobs))
