"""What a game's rules and loadouts come to for each player, worked out once for all its like."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sim.base.errors import InputError
from sim.game.legal import banks_freely
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import LoadoutLike, read_loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Scorer, scorer
from sim.rulebook.throws import Dice, Throw


class PlainThrows(dict[Dice, Throw]):
    """The throws of fair dice by their faces, under rules in which nothing else matters to them."""

    def __init__(self, scoring: Scorer) -> None:
        self._scorer = scoring

    def __missing__(self, dice: Dice) -> Throw:
        throw = self[dice] = self._scorer.throw(dice)
        return throw


class Seats(NamedTuple):
    """Each player's full loadout, with the rules and the scorer for those dice."""

    loadouts: tuple[Loadout, ...]
    rules: tuple[Rules, ...]
    scorers: tuple[Scorer, ...]
    banks_freely: bool
    plain_throws: PlainThrows | None
    """None if a throw's keeps depend on more than its faces."""


def seats_of(rules: Rules, players: int, given: Sequence[LoadoutLike] | None) -> Seats:
    """The seats of so many players, from the loadouts as a user gives them."""
    loadouts = [None] * players if given is None else given
    if isinstance(loadouts, str) or not isinstance(loadouts, Sequence) or len(loadouts) != players:
        raise InputError(f"loadouts must be a list of {players}, with None for ordinary dice")
    return _seats(rules, tuple(map(read_loadout, loadouts)))


@lru_cache(maxsize=32)
def _seats(rules: Rules, given: tuple[Loadout, ...]) -> Seats:
    loadouts = tuple(each.filled(rules.dice) for each in given)
    own = tuple(rules.with_dice(each.kinds) for each in loadouts)
    scorers = tuple(map(scorer, own))
    is_plain = not (rules.exact_target or rules.grow_sets or any(each.kinds for each in own))
    throws = _plain_throws(scorers[0]) if is_plain else None
    return Seats(loadouts, own, scorers, banks_freely(rules.with_dice()), throws)


_plain_throws = lru_cache(maxsize=32)(PlainThrows)
