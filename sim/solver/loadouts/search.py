"""Which sets to try: all of them, or those that swapping dice leads to.

Dice are never judged alone, since one that is poor among ordinary dice can be strong among its
like. So every die starts a climb, in the company of the dice that are most like it.
"""

from itertools import islice

from sim.base.progress import progress
from sim.rulebook.dice import Kinds
from sim.solver.loadouts.owned import Owned
from sim.solver.loadouts.ranking import Ranking

_CLIMBERS = 6
_SETS_AT_ONCE = 4096
_MOST_TURNS = 100.0
"""Bounds are close up to here until something better is known."""


def rank(ranking: Ranking, owned: Owned, *, exhaustive: bool) -> None:
    """Good sets come first either way: they rule out the most, and Ctrl-C finds them there."""
    with progress("trying the likeliest sets", None, "sets") as ranking.advance:
        ranking.screen([owned.ordinary], _MOST_TURNS)
        most = 1.1 * ranking.bounds[owned.ordinary]
        # Sets of one kind have small tables, so there is soon something to show.
        plain, mixed = ([*map(pick, owned.counts)] for pick in (owned.only, owned.around))
        ranking.screen(plain, most)
        ranking.settle(most)
        ranking.screen(mixed, most)
        _climb(ranking, owned, plain + mixed, most)
        ranking.settle(most)
        if not exhaustive:
            _surround_leaders(ranking, owned, most)
    if exhaustive:
        _try_all(ranking, owned, most)


def _climb(ranking: Ranking, owned: Owned, starts: list[Kinds], most: float) -> None:
    """From the best starts, take the swap with the lowest bound for as long as one is lower."""

    def bound(dice: Kinds) -> tuple[float, Kinds]:
        return ranking.bounds[dice], dice

    climbers = sorted(set(starts), key=bound)[:_CLIMBERS]
    while climbers:
        swaps = {dice: owned.swaps(dice) for dice in climbers}
        ranking.screen((each for own in swaps.values() for each in own), most)
        steps = {min([dice, *own], key=bound) for dice, own in swaps.items()}
        climbers = sorted(steps - swaps.keys())


def _surround_leaders(ranking: Ranking, owned: Owned, most: float) -> None:
    """Go on until no swap in any leader gives a set that would have a place."""
    tried = 0
    while tried < len(ranking.bounds):
        tried = len(ranking.bounds)
        swaps = (each for _, dice in ranking.leaders for each in owned.swaps(dice))
        ranking.screen(swaps, min(most, ranking.cutoff))
        ranking.settle(most)


def _try_all(ranking: Ranking, owned: Owned, most: float) -> None:
    """These have their own estimate: with a cutoff and full lanes, they go far faster."""
    sets, others = owned.every_set(), owned.sets - len(ranking.bounds)
    with progress("trying all other sets", others, "sets") as ranking.advance:
        while some := list(islice(sets, _SETS_AT_ONCE)):
            ranking.screen(some, min(most, ranking.cutoff))
            ranking.settle(most)
