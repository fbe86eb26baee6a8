"""Everything that is measured, in groups."""

from collections.abc import Callable, Iterator

from benchmarks import advising, people, playing, scale, serving, solving, sweeping, waits
from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison

Group = Callable[[Yardstick | None], Iterator[Comparison]]

_QUICK: list[Group] = [
    playing.scorer,
    playing.turns,
    playing.games,
    playing.house_rules,
    playing.loaded_dice,
    playing.all_rivals,
    playing.environments,
    people.people,
    people.cliffs,
    solving.solver,
    solving.clocks,
    advising.advice,
    advising.bulk_advice,
    advising.advice_wait,
    serving.page,
    scale.scaling,
    scale.player_classes,
    sweeping.sweeps,
    waits.start_up,
]
_SLOW: list[Group] = [solving.facebook, solving.three, solving.loadouts]
GROUPS = {group.__name__.replace("_", "-"): group for group in (*_QUICK, *_SLOW)}
SLOW = [group.__name__ for group in _SLOW]
