"""A policy's moves as a table: situation -> plan, plan and total -> row, row and class -> move.

Equal plans and equal rows are stored once, which keeps even perfect play small enough to look up
quickly. Whatever the table does not hold reads as `ASK`, and is put to the policy itself.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.model.classes import Classes
from sim.model.situations import Situations
from sim.policy.grid import AXES, number_on


class Playbook(NamedTuple):
    """`plans` points into `rows`, and `rows` into `moves`. The first plan and row only ask."""

    axes: Ints
    """Those of the grid that numbers the situations."""
    plans: Ints
    rows: Ints
    moves: Ints
    width: int
    """Each plan has a row for every total below this, and then one that asks."""
    as_one: Ints = frozen(np.empty((0, 0), np.int32))
    """If not empty, the plan is not for the leading rival. The other scores are folded into one,
    in playing order, by this table; all three count from the lowest on the rival's axis."""

    def plan_of(self, situations: Situations) -> Ints:
        if situations.players > 2 and self.as_one.size:
            lowest = self.axes[1, 0]
            places = np.minimum(situations.scores.T[1:] - lowest, len(self.as_one) - 1)
            rival = reduce(lambda one, other: self.as_one[one, other], places)
            situations = situations.against(rival + lowest)
        return np.asarray(self.plans.take(number_on(self.axes, situations), mode="clip"), np.int64)

    def look_up(self, plans: Ints, totals: Ints, classes: Ints) -> Ints:
        rows = self.rows[plans + np.minimum(totals, self.width)]
        return np.asarray(self.moves[rows + classes], np.int64)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Playbook":
        tables: Any = {name: frozen(arrays[name]) for name in cls._fields}
        return cls(**tables | {"width": int(arrays["width"])})


def blank_playbook(classes: Classes) -> Playbook:
    """A playbook that asks about every throw that has a keep."""
    nothing = frozen([0], np.uint32)
    axes = frozen(np.zeros((len(AXES), 4), np.int64))
    return Playbook(axes, nothing, nothing, classes.ending, 0)
