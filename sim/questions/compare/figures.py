"""The figures of a comparison, which know their own uncertainty, and the frames of them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base.arrays import Array, Ints
from sim.pages.statistics import Z95, wilson
from sim.rulebook.ruleset import Rules

_LEAST_TURNS = 0.005
"""The least exact difference that is reported. A smaller one would be shown as 0.00 turns."""
TAIL = 0.025
"""The chance that lies outside a 95% interval on each side."""


class Rate(NamedTuple):
    """A figure that is a share of independent games."""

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
    """Estimate a function of `size` and the `sums`, each added up over independent batches.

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
    (low, high), (others_low, others_high) = one.bounds(tail), other.bounds(tail)
    gap = one.value - other.value
    below = math.hypot(one.value - low, others_high - other.value)
    return gap, gap - below, gap + math.hypot(high - one.value, other.value - others_low)


class Figure(NamedTuple):
    """How a figure is put in words."""

    heading: str
    title: str
    meaning: str
    less: str
    more: str
    """The words for less and for more of the figure, each with a place for "slightly"."""
    is_rate: bool = True


FIGURES = {
    "turns": Figure(
        "turns",
        "How long a game lasts",
        "mean turns of all players together",
        "{}shorter games",
        "{}longer games",
        is_rate=False,
    ),
    "spread": Figure(
        "spread",
        "How much the length varies",
        "standard deviation of a game's turns",
        "{}less spread in length",
        "{}more spread in length",
        is_rate=False,
    ),
    "first_seat": Figure(
        "first seat",
        "The first seat's edge",
        "win rate of whoever starts",
        "{}fewer wins for the first seat",
        "{}more wins for the first seat",
    ),
    "skill": Figure(
        "skill",
        "How much skill counts",
        "win rate of one all-rivals among the others",
        "{}less reward for skill",
        "{}more reward for skill",
    ),
    "comeback": Figure(
        "comeback",
        "The chance of a comeback",
        "win rate from a quarter of the target, with the others on half",
        "{}fewer comebacks",
        "{}more comebacks",
    ),
    "farkle_rate": Figure(
        "farkles",
        "How often one farkles",
        "share of turns that end in a farkle",
        "{}fewer farkles",
        "{}more farkles",
    ),
    "wait": Figure(
        "wait",
        "Getting on the board",
        "a player's mean turns up to and including the first bank",
        "a {}shorter wait to get on the board",
        "a {}longer wait to get on the board",
        is_rate=False,
    ),
}


class Measured(NamedTuple):
    """What was found for one rule set."""

    figures: dict[str, Estimate]
    lengths: Ints
    """How many games took each number of turns."""
    unfinished: dict[str, int]
    """How many of the games behind `turns`, `skill` and `comeback` were not finished."""

    def games(self, figure: str) -> int:
        rate = self.figures["first_seat" if figure == "turns" else figure]
        return rate.games if isinstance(rate, Rate) else 0


def rows_of(measured_by_name: dict[str, Measured]) -> pd.DataFrame:
    """The frame of `Comparison.rows`: each rule set's figures with their intervals."""
    rows = []
    for name, measured in measured_by_name.items():
        row: dict[str, Any] = {"rules": name}
        for figure in FIGURES:
            low, high = (estimate := measured.figures[figure]).bounds()
            high = min(high, 1) if FIGURES[figure].is_rate else high
            row |= {figure: estimate.value, f"{figure}_low": low, f"{figure}_high": high}
        row["wait_exact"] = _is_exact(measured.figures["wait"])
        row["games"], row["skill_games"] = measured.games("turns"), measured.games("skill")
        rows.append(row | {"unfinished": measured.unfinished["turns"] / row["games"]})
    return pd.DataFrame(rows)


def differences_of(measured: dict[str, Measured], rule_sets: dict[str, Rules]) -> pd.DataFrame:
    """The frame of `Comparison.differences`: each figure less the first rule set's."""
    (_, first), *others = measured.items()
    pairs = [
        (name, figure, each.figures[figure], first.figures[figure], each is first)
        for name, each in others
        for figure in FIGURES
        if not math.isnan(each.figures[figure].value + first.figures[figure].value)
    ]
    sampled = {
        (rule_sets[name], figure)
        for name, figure, one, other, same in pairs
        if not (same or _is_exact(one, other))
    }
    rows, tail = [], TAIL / (len(sampled) or 1)
    for name, figure, one, other, same in pairs:
        gap, low, high = (0, 0, 0) if same else difference(one, other, tail)
        exact = same or _is_exact(one, other)
        differs = abs(gap) >= _LEAST_TURNS if exact else low > 0 or high < 0
        rows.append((name, figure, gap, low, high, exact, differs))
    columns = {"rules": str, "figure": str, "difference": float, "ci_low": float}
    columns |= {"ci_high": float, "exact": bool, "differs": bool}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def game_lengths_of(measured: dict[str, Measured]) -> pd.DataFrame:
    """The frame of `Comparison.game_lengths`: how many games took each number of turns."""
    frames = [
        pd.DataFrame({"rules": name, "turns": turns, "games": each.lengths[turns]})
        for name, each in measured.items()
        for turns in each.lengths.nonzero()
    ]
    return pd.concat(frames, ignore_index=True)


def _is_exact(*estimates: Estimate) -> bool:
    return all(isinstance(each, Amount) and each.error == 0 for each in estimates)
