"""Confidence intervals for rates and losses, and Elo ratings."""

import math
from typing import Any

import numpy as np

from sim.base.arrays import Array, Bools, Floats, Ints
from sim.base.errors import RunError
from sim.base.progress import progress

Z95 = 1.959963984540054
_TAIL = 0.025
ELO_PER_LOGIT = 400 / math.log(10)
MEAN_RATING = 1500
_PRIOR_PRECISION = 1 / (1000 / ELO_PER_LOGIT) ** 2
"""A normal prior of 1,000 Elo points: weak, but enough to give a winless bot a rating."""
_FULL_COVARIANCE_BOTS = 1000


def wilson(wins: Any, games: Any) -> tuple[Floats, Floats]:
    """The 95% Wilson score interval of a rate."""
    centre = (wins + Z95**2 / 2) / (games + Z95**2)
    half = Z95 / (games + Z95**2) * np.sqrt(wins * (1 - wins / games) + Z95**2 / 4)
    return np.where(wins == 0, 0, centre - half), np.where(wins == games, 1, centre + half)


def loss_margins(mean: float, variance: float, games: int) -> tuple[float, float]:
    """How far the expected loss may lie below and above the mean of so many games, at 95%.

    Losses are never negative and mostly small, so their mean is taken to be gamma distributed.
    That knows only the games that were seen. Some share of all games may be unlike any of them,
    and be expected to lose anything from nothing to a whole win.
    """
    from scipy.special import gammaincinv

    unseen, below, above = 1 - _TAIL ** (1 / games), 0.0, 0.0
    if mean > 0 and variance > 0:
        shape = games * mean**2 / variance
        below, above = mean * (gammaincinv(shape, [_TAIL, 1 - _TAIL]) / shape - 1)
    return math.hypot(below, unseen * mean), math.hypot(above, unseen)


class Ratings:
    """The Bradley-Terry-Luce fit: at a table, each bot wins in proportion to exp(strength)."""

    def __init__(self, tables: Ints, wins: Array, bots: int) -> None:
        self._tables, self._wins, self._bots = tables, wins.astype(float), bots
        self._decided = self._wins.sum(axis=1, keepdims=True)
        self._strength = self._fit()
        self.elo: Floats = MEAN_RATING + ELO_PER_LOGIT * (self._strength - self._strength.mean())

    def too_close(self, some: Ints, others: Ints) -> Bools:
        """Whether the gap within each pair of bots is inside its 95% interval."""
        shares = self._shares(self._strength)
        information = self._own_information(shares)
        variance = 1 / information[some] + 1 / information[others]
        if self._bots <= _FULL_COVARIANCE_BOTS:  # in a larger field the covariances hardly count
            matrix = np.zeros((self._bots, self._bots))
            for place in range(self._tables.shape[1]):
                shared = self._decided * shares[:, [place]] * shares
                np.subtract.at(matrix, (self._tables[:, [place]], self._tables), shared)
            np.fill_diagonal(matrix, information)
            spread = np.linalg.inv(matrix)
            variance = spread[some, some] + spread[others, others] - 2 * spread[some, others]
        return np.asarray((self._strength[some] - self._strength[others]) ** 2 < Z95**2 * variance)

    def _fit(self) -> Floats:
        """Find the strengths by Newton's method, with no matrix of all bots ever formed."""
        strength = np.zeros(self._bots)
        with progress("fitting the ratings", None, "steps") as advance:
            for _ in range(200):
                step = self._newton_step(strength)
                strength += step / max(1, abs(step).max())
                if abs(step).max() < 1e-7:
                    return strength
                advance(1)
        raise RunError("the ratings did not converge")

    def _newton_step(self, strength: Floats) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        shares, shape = self._shares(strength), (self._bots, self._bots)
        expected, own = self._decided * shares, self._own_information(shares)

        def curvature(direction: Floats) -> Floats:
            moved = direction[self._tables]
            moved = moved - (shares * moved).sum(axis=1, keepdims=True)
            return self._by_bot(expected * moved) + _PRIOR_PRECISION * direction

        slope = self._by_bot(self._wins - expected) - _PRIOR_PRECISION * strength
        scale = LinearOperator(shape, lambda v: v / own, dtype=float)
        system = LinearOperator(shape, curvature, dtype=float)
        step: Floats = cg(system, slope - slope.mean(), M=scale, rtol=1e-4, maxiter=200)[0]
        return np.asarray(step - step.mean())

    def _shares(self, strength: Floats) -> Floats:
        weights = np.exp(strength[self._tables])
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _own_information(self, shares: Floats) -> Floats:
        return self._by_bot(self._decided * shares * (1 - shares)) + _PRIOR_PRECISION

    def _by_bot(self, by_place: Floats) -> Floats:
        return np.bincount(self._tables.ravel(), by_place.ravel(), self._bots).astype(float)
