"""The sets with the fewest turns among those that were tried.

Each set first gets a lower bound, and is solved only if that leaves it a chance of a place.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from sim.base.errors import InputError
from sim.base.limits import cores, require_memory
from sim.base.threads import in_order
from sim.kernels.vectors import WIDTH
from sim.model.course import terms_of
from sim.rulebook.dice import FAIR, Kinds
from sim.rulebook.ruleset import Rules
from sim.solver.loadouts.bounds import bounds_hold, least_turns
from sim.solver.loadouts.fewest_turns import fewest_turns
from sim.solver.loadouts.lanes import Lanes
from sim.solver.loadouts.seats import is_allowed, seat_of, weights_are_allowed
from sim.solver.loadouts.shapes import Shape, shape_of
from sim.solver.perfect.alone import alone_policy

T = TypeVar("T")

_DIGITS = 10
"""Sets whose turns agree this far are tied."""
_ROUNDING = 1e-9
_BYTES_PER_POSITION = 2000
_MOST_STATES = 200_000_000
"""Within the limit of `alone_policy`, so that it refuses only sets that cannot finish."""


class Ranked(NamedTuple):
    turns: float
    dice: Kinds

    def order(self) -> tuple[float, int, Kinds]:
        """Of tied sets, that with the most ordinary dice comes first."""
        return round(self.turns, _DIGITS), -self.dice.count(FAIR), self.dice


class Ranking:
    """It can be read at any time, also after Ctrl-C."""

    def __init__(self, rules: Rules, places: int) -> None:
        self.rules, self.places = rules, places
        self.bounds: dict[Kinds, float] = {}
        """Of every set that was tried. Infinite for one that the rules refuse."""
        self.advance: Callable[[int], object] = int
        """Told of every so many sets that are tried."""
        self._solved: list[Ranked] = []
        self._settled: set[Kinds] = set()
        self._shapes: dict[Kinds, Shape] = {}

    @property
    def leaders(self) -> list[Ranked]:
        """With their exact turns, the fewest first."""
        return self._solved[: self.places]

    @property
    def cutoff(self) -> float:
        """A set that needs more turns has no place."""
        is_full = len(self._solved) >= self.places
        return self._solved[self.places - 1].turns + _ROUNDING if is_full else math.inf

    @property
    def left_out(self) -> list[Kinds]:
        return [dice for dice, bound in self.bounds.items() if bound == math.inf]

    def screen(self, sets: Iterable[Kinds], most: float) -> None:
        """Find the bounds of those that have none. They are close up to `most` turns."""
        new = [dice for dice in dict.fromkeys(sets) if dice not in self.bounds]
        refused = [dice for dice in new if not is_allowed(self.rules, dice)]
        self.bounds |= dict.fromkeys(refused, math.inf)
        self.advance(len(refused))
        blocks = _blocks([dice for dice in new if dice not in self.bounds], 2 * WIDTH)
        for block, bounds in self._each(partial(least_turns, self.rules, most=most), blocks):
            self.bounds.update(zip(block, bounds[0].tolist(), strict=False))
            self.advance(len(block))

    def settle(self, most: float) -> None:
        """Solve sets, the most promising first, until no other that was tried can have a place."""
        while hopeful := self._hopeful():
            # Until there is a cutoff, more work at once would be wasted on hopeless sets.
            blocks = _blocks(hopeful if self.cutoff < math.inf else hopeful[: self.places], WIDTH)
            solve = partial(
                fewest_turns, self.rules, most=min(most, self.cutoff), cutoff=self.cutoff
            )
            for block, (turns, exact) in self._each(solve, blocks[: cores()]):
                for dice, own, is_exact in zip(block, turns.tolist(), exact, strict=False):
                    self._enter(dice, own, is_exact)
                self.advance(0)

    def _hopeful(self) -> list[Kinds]:
        most = self.cutoff if bounds_hold(self.rules) else math.inf
        hopeful = (dice for dice, bound in self.bounds.items() if bound < most)
        return sorted(set(hopeful) - self._settled, key=lambda dice: (self.bounds[dice], dice))

    def _enter(self, dice: Kinds, turns: float, is_exact: bool) -> None:
        self._settled.add(dice)
        if turns > self.cutoff:
            return
        if not weights_are_allowed(self.rules, dice):
            self.bounds[dice] = math.inf
            return
        if not is_exact:
            try:
                table = alone_policy(seat_of(self.rules, dice)).turns
            except InputError:  # it all but never finishes
                self.bounds[dice] = math.inf
                return
            turns = float(table[-terms_of(self.rules).lowest, 0])
        bisect.insort(self._solved, Ranked(turns, dice), key=Ranked.order)

    def _each(
        self, work: Callable[[Lanes], T], blocks: list[list[Kinds]]
    ) -> Iterator[tuple[list[Kinds], T]]:
        """Each block with what the work makes of it, on all cores."""

        def run(job: tuple[Shape, list[Kinds]]) -> T:
            return work(Lanes.of(*job))

        jobs = ((self._shape(block[0]), block) for block in blocks)
        return zip(blocks, in_order(run, jobs), strict=True)

    def _shape(self, dice: Kinds) -> Shape:
        if (stand_ins := shape_of(dice)) not in self._shapes:
            shape, terms = Shape(self.rules, stand_ins), terms_of(self.rules)
            scores = terms.goal - terms.lowest
            positions = max(scores, terms.entry) * len(shape.fair_hand)
            if (states := positions * scores * terms.farkle_counts) > _MOST_STATES:
                raise InputError(
                    f"a set has {states:,} states, past the limit of {_MOST_STATES:,}; lower the "
                    "target, or use scores with a larger common divisor"
                )
            require_memory(positions * _BYTES_PER_POSITION * cores(), "ranking sets")
            self._shapes[stand_ins] = shape
        return self._shapes[stand_ins]


def _blocks(sets: list[Kinds], size: int) -> list[list[Kinds]]:
    """Sets of one shape, so many at most, in the order of each block's first."""
    blocks: list[list[Kinds]] = []
    latest: dict[Kinds, list[Kinds]] = defaultdict(list)
    for dice in sets:
        shape = shape_of(dice)
        if len(latest[shape]) in (0, size):
            latest[shape] = []
            blocks.append(latest[shape])
        latest[shape].append(dice)
    return blocks
