"""Figures that know their own uncertainty, so that the difference of two has an interval too."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.pages.statistics import Z95, wilson

TAIL = 0.025
"""On each side of a 95% interval."""


class Rate(NamedTuple):
    """A share of independent games."""

    wins: int
    games: int

    @property
    def value(self) -> float:
        return self.wins / self.games

    def bounds(self, tail: float = TAIL) -> tuple[float, float]:
        from scipy.special import ndtri

        # Wilson's interval at another level is the 95% one of fewer games.
        scale = (Z95 / ndtri(tail)) ** 2
        low, high = wilson(self.wins * scale, self.games * scale)
        return float(low), float(high)


class Amount(NamedTuple):
    """A figure that is never negative, with its standard error: 0 if it is exact."""

    value: float
    error: float = 0.0
    batches: int = 2
    at_least: bool = False
    """Whether the truth may be any amount higher."""

    def bounds(self, tail: float = TAIL) -> tuple[float, float]:
        from scipy.special import stdtrit

        margin = float(-stdtrit(self.batches - 1, tail) * self.error)
        return max(self.value - margin, 0), math.inf if self.at_least else self.value + margin


Estimate = Rate | Amount
UNKNOWN = Amount(math.nan, math.nan)


def from_batches(statistic: Callable[..., Array], size: Array, *sums: Array) -> Amount:
    """A function of `size` and the `sums`, each added up over independent batches.

    The error is the jackknife's, so whatever is counted within a batch need not be independent.
    """
    columns, batches = np.array([size, *sums], float), len(size)
    whole = columns.sum(axis=1)
    without_one = statistic(*(whole[:, np.newaxis] - columns))
    # Batches that happen to agree do not make a figure exact.
    error = max(math.sqrt((batches - 1) * without_one.var()), 2 / float(whole[0]))
    return Amount(float(statistic(*whole)), error, batches)


def mean(size: Array, total: Array) -> Array:
    return total / size


def deviation(size: Array, total: Array, squares: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(squares - total**2 / size, 0) / (size - 1)))


def difference(one: Estimate, other: Estimate, tail: float) -> tuple[float, float, float]:
    """`one` less `other`, with its bounds, by Newcombe's method. The two must be independent."""
    gap, (low, high), (others_low, others_high) = (
        one.value - other.value,
        one.bounds(tail),
        other.bounds(tail),
    )
    below = math.hypot(one.value - low, others_high - other.value)
    return gap, gap - below, gap + math.hypot(high - one.value, other.value - others_low)
