"""What the win rates of pairs say about a field as a whole: its equilibrium and its cycles."""

from collections import defaultdict

import numpy as np
import pandas as pd

from sim.base.arrays import Floats
from sim.base.errors import RunError
from sim.base.progress import progress

_BOTS_A_ROUND = 100
_TIE = 1e-9
"""Exact win rates that differ by less are equal but for rounding."""


def equilibrium(win_rates: Floats) -> Floats:
    """Shares of the bots in a mixture that none of them beats, from win rates by [bot, opponent].

    A duel is a symmetric game of zero sum, worth 0 to both sides. So the shares `x` are any
    solution of `edges @ x <= 0`, where an edge is a bot's wins less its losses.
    """
    edges = np.nan_to_num(win_rates - win_rates.T)
    bots, unbeaten = len(edges), np.flatnonzero((edges <= _TIE).all(axis=0))
    shares = np.zeros(bots)
    if len(unbeaten):
        shares[unbeaten] = 1 / len(unbeaten)
        return shares
    edges /= edges.max()  # the solver's tolerance is absolute, and close bots have small edges
    # Most bots get no share. So the strongest come first, then those that beat the mixture so far.
    tried, beats_it = np.zeros(bots, bool), edges.mean(axis=1)
    with progress("finding the equilibrium", None, "rounds") as advance:
        while not tried.any() or (beats_it[~tried] > _TIE).any():
            strongest = np.argsort(np.where(tried, np.inf, -beats_it))[:_BOTS_A_ROUND]
            tried[strongest] = True
            shares[tried] = _unbeaten_mixture(edges[np.ix_(tried, tried)])
            beats_it = edges @ shares
            advance(1)
    return shares


def _unbeaten_mixture(edges: Floats) -> Floats:
    """The shares of a mixture that none of these bots beats, by a linear program."""
    from scipy.optimize import linprog

    nothing, everyone = np.zeros(len(edges)), np.ones((1, len(edges)))
    found = linprog(nothing, edges, nothing, everyone, [1], method="highs-ipm")
    if not found.success:
        raise RunError(f"no equilibrium was found: {found.message}")
    shares = np.where(found.x > _TIE, found.x, 0)
    return np.asarray(shares / shares.sum())


def cycles(pairs: pd.DataFrame, names: list[str]) -> list[tuple[str, str, str]]:
    """The triples in which each bot beats the next, and the last beats the first.

    A bot beats another if its interval at their tables lies wholly above the other's. Each triple
    starts with the bot that comes first in `names`.
    """
    rank = {name: number for number, name in enumerate(names)}
    theirs = pairs[["bot", "opponent", "ci_high"]].set_axis(["opponent", "bot", "to_beat"], axis=1)
    wins = pairs.merge(theirs)
    wins = wins[wins["ci_low"] > wins["to_beat"] + _TIE]
    victims: dict[int, set[int]] = defaultdict(set)
    victors: dict[int, set[int]] = defaultdict(set)
    for winner, loser in zip(wins["bot"].map(rank), wins["opponent"].map(rank), strict=True):
        victims[winner].add(loser)
        victors[loser].add(winner)
    found = sorted(
        (first, second, third)
        for first in range(len(names))
        for third in victors[first]
        if third > first
        for second in victims[first] & victors[third]
        if second > first
    )
    return [(names[first], names[second], names[third]) for first, second, third in found]
