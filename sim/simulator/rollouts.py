"""Games that are played on from given positions."""

import numpy as np

from sim.base.arrays import Ints
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.progress import progress
from sim.policy.policy import Policy
from sim.simulator.counts import GAME_ROW, no_counts
from sim.simulator.engine.lanes import GameLanes, Starts
from sim.simulator.engine.shelf import Shelf


class Rollouts:
    """Plays games on from given starts, with one policy for all places or one for each."""

    def __init__(self, *policies: Policy) -> None:
        self._policies, self._lanes = policies, GameLanes(Shelf(policies), DEFAULT_MAX_TURNS)

    def play(self, starts: Starts, seed: int, table: int) -> tuple[Ints, float]:
        """The wins by [start, place], and the mean number of turns that a game took."""
        players, games = starts.scores.shape[1], int(starts.games.sum())
        counts = no_counts(players)._replace(rows=np.zeros(games, GAME_ROW))
        self._lanes.seat(self._policies * (players // len(self._policies)), counts, games, starts)
        # The games run side by side and mostly end late, so an estimate would be far too long.
        with progress("playing games on", None, "games") as advance:
            self._lanes.play(seed, table, range(games), lambda: False, advance)
        won = counts.rows["winner"][:, np.newaxis] == np.arange(players)
        wins = np.add.reduceat(won, starts.games.cumsum() - starts.games, dtype=np.int64)
        return wins, float(counts.rows["turns"].mean())
