"""A policy's moves as a table: situation -> plan, plan and total -> row, row and class -> move.

Equal plans and equal rows are stored once, which keeps even perfect play small enough to look up
quickly. Whatever the table does not hold reads as `ASK`, and is put to the policy itself.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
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
    bank_chances: Floats = frozen(np.empty((0, 0, 0)))
    """If not empty, a bank in `moves` is made with this chance, and otherwise thrown on. It is by
    [table, total after the keep, hand], where the last total serves all above it."""
    chance_tables: Ints = frozen(np.empty(0, np.int64))
    """Each plan's table of `bank_chances`."""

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

    def chance_table_of(self, plans: Ints) -> Ints:
        return self.chance_tables[plans // (self.width + 1)]

    def chance_of_banking(self, plans: Ints, totals: Ints, hands: Ints) -> Floats:
        """The `bank_chances` of these plans, for keeps that come to these totals and hands."""
        totals = np.minimum(totals, self.bank_chances.shape[1] - 1)
        return np.asarray(self.bank_chances[self.chance_table_of(plans), totals, hands])

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Playbook":
        tables: Any = {name: frozen(arrays[name]) for name in cls._fields}
        return cls(**tables | {"width": int(arrays["width"])})


def blank_playbook(classes: Classes) -> Playbook:
    """A playbook that asks about every throw that has a keep."""
    nothing = frozen([0], np.uint32)
    axes = frozen(np.zeros((len(AXES), 4), np.int64))
    return Playbook(axes, nothing, nothing, classes.ending, 0)
