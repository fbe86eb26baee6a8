"""Which win rates cannot be told from the best of many, by Gupta's subset selection."""

import numpy as np

from sim.base.arrays import Bools, Floats
from sim.pages.statistics import Z95

_CONFIDENCE = 0.95
TIE = 1e-10


def too_close(rates: Floats, best: Floats | float, games: Floats | int | None) -> Bools:
    """Whether each setting's rate may be as good as `best`, which was picked from as many.

    Each rate is as sure as `games` games of its own. With None they are exact, and only ties
    count.
    """
    margin: Floats | float = TIE
    if games is not None:
        # Pooled, as a rate of 0 or 1 from a few games would otherwise look certain.
        pooled = (rates + best) / 2
        margin += standard_errors(len(rates)) * np.sqrt(2 * pooled * (1 - pooled) / games)
    return np.asarray(abs(best - rates) <= margin)


def standard_errors(settings: int) -> float:
    """How far one of so many equal settings trails the luckiest, in 95% of runs at most.

    It is in standard errors of a difference, and never less than for one pair by itself.
    """
    from scipy.optimize import brentq
    from scipy.special import ndtr

    own_luck = np.linspace(-8, 8, 801)
    weights = np.exp(-(own_luck**2) / 2)

    def surplus(gap: float) -> float:
        none_further_ahead = ndtr(own_luck + np.sqrt(2) * gap) ** (settings - 1)
        return float(np.average(none_further_ahead, weights=weights)) - _CONFIDENCE

    return Z95 if surplus(Z95) >= 0 else float(brentq(surplus, Z95, 10))
