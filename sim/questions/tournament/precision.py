"""How many games a tournament needs for intervals of a given width."""

import math
import numbers

import numpy as np

from sim.base import parse
from sim.base.arrays import Array, Ints
from sim.base.errors import InputError
from sim.base.limits import MAX_GAMES
from sim.pages.statistics import Z95, wilson

_FIRST_LOOK = 10
"""A bot's games in the first round, times the precision. A run that could stop sooner would
stop on a few unlucky games, and its intervals would be too narrow."""
_LEAST_GROWTH = 1.02


def checked_precision(given: object) -> float:
    """A precision from a number, or from text such as 0.001, 1e-3 or 0.1%."""
    value: object = given
    if isinstance(given, str):
        read = parse.number(given.strip().removesuffix("%"))
        value = None if read is None else float(read / (100 if "%" in given else 1))
    if not (isinstance(value, numbers.Real) and 0 < float(value) < 0.5):
        raise InputError(
            "precision must be above 0 and below 0.5, such as 0.001 or 0.1% for a tenth of a "
            f"percentage point on each side, not {given!r}"
        )
    return float(value)


class Precision:
    """How many games each table needs for a margin, in whole rotations of the seats."""

    def __init__(self, margin: float, tables: Ints) -> None:
        self._margin, self._players = margin, int(tables.shape[1])
        self._tables_by_bot = np.bincount(tables.ravel())
        if margin < 1 / MAX_GAMES or self.most() * len(tables) > MAX_GAMES:
            raise InputError(
                f"--precision {margin:g} may take more than the limit of {MAX_GAMES:,} games; "
                "half the margin takes four times the games, so ask for less"
            )

    def most(self) -> int:
        """The games that are enough whatever the win rates are."""
        return self._enough_for(np.array(0.5))

    def likely(self) -> int:
        """The games that are enough if the bots are evenly matched."""
        return max(self.first(), self._enough_for(np.array(1 / self._players)))

    def first(self) -> int:
        """The games of the first round."""
        return min(self._at_a_table(np.array(_FIRST_LOOK / self._margin)), self.most())

    def next(self, wins: Array, games: int) -> int | None:
        """The games to play up to, given each bot's wins in so many; None if they are enough."""
        played = games * self._tables_by_bot
        rates, (low, high) = wins / played, wilson(wins, played)
        if max((high - rates).max(), (rates - low).max()) <= self._margin:
            return None
        # Aim low, by the end of each interval that needs fewer games: more can follow.
        enough = self._enough_for(np.where(rates < 0.5, low, high))
        more = min(max(enough, self._rotations(games * _LEAST_GROWTH)), self.most())
        return max(more, games + self._players)

    def _enough_for(self, rates: Array) -> int:
        """The games that are enough if the bots have these win rates.

        A Wilson interval ends where the gap to the rate is `Z95` standard errors of that end.
        """
        inner_end = np.minimum(np.minimum(rates, 1 - rates) + self._margin, 0.5)
        return self._at_a_table(inner_end * (1 - inner_end) * (Z95 / self._margin) ** 2)

    def _at_a_table(self, games_by_bot: Array) -> int:
        return self._rotations((games_by_bot / self._tables_by_bot).max())

    def _rotations(self, games: float) -> int:
        return math.ceil(games / self._players) * self._players
