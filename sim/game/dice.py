"""The dice of one game, which depend on nothing but (seed, table, game).

The generator is SplitMix64 (Steele, Lea and Flood). One 64-bit number makes one throw: the high
word of its product with 6**dice, read in base 6. No throw is favoured by more than 3 parts in
10**15. The kernels in `sim.kernels.rolling` are the same arithmetic.
"""

import secrets
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np

from sim.base import parse
from sim.base.errors import InputError
from sim.base.limits import MAX_SEED
from sim.model.rolls import faces_drawn
from sim.rulebook.dice import Kinds, Loadout, Placed
from sim.rulebook.loadouts import placed
from sim.rulebook.throws import Dice, chances

STREAM_VERSION = 1
"""The version of the dice and the seating, which saved runs record. Any change needs a new one."""

GAMMA = 0x9E3779B97F4A7C15
MIX_1 = 0xBF58476D1CE4E5B9
MIX_2 = 0x94D049BB133111EB
_WORD = 2**64 - 1
_ROLLS_ALIKE: list[int] = [6 ** (6 - dice) for dice in range(7)]
"""By number of dice: how many rolls of six start with any one roll of so many."""
_GAMES_AT_ONCE, _ROLLS_AT_ONCE = 8, 128

CHOOSING, SLIPPING, OFFER_LUCK = 0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3
"""What sets a bot's two draws for a decision apart from the dice, and an offer's from a throw's."""


def chosen_seed(seed: object) -> int:
    """The user's seed, or a fresh one."""
    return secrets.randbelow(2**32) if seed is None else parse.whole(seed, "seed", 0, MAX_SEED)


def branch(key: int, number: int) -> int:
    """Output `number` of the generator seeded with `key`, itself fit to seed another."""
    return int(_mix((key + (number + 1) * GAMMA) & _WORD))


def _mix(z: Any) -> Any:
    z = ((z ^ z >> 30) * MIX_1) & _WORD
    z = ((z ^ z >> 27) * MIX_2) & _WORD
    return z ^ z >> 31


def share(luck: int, purpose: int) -> float:
    """A number from 0 up to 1, drawn from a decision's luck for `CHOOSING` or for `SLIPPING`."""
    return int(_mix(luck ^ purpose) >> 11) * 2.0**-53


@lru_cache(maxsize=8)
def table_keys(seed: int, table: int) -> tuple[int, int]:
    """The keys from which a table's dice and its seatings branch."""
    key = branch(branch(seed, 0), table)
    return branch(key, 0), branch(key, 1)


@cache
def _throws(dice: int) -> list[Dice]:
    """The sorted faces of each roll, whose digits in base 6 are its dice."""
    shared = {throw: throw for throw in chances(dice)}  # so that they stay in the CPU's cache
    return [shared[tuple(sorted(roll))] for roll in product(range(1, 7), repeat=dice)]


@lru_cache(maxsize=16)
def _rolls_of_six(table_key: int, batch: int, first: int) -> Any:
    """The rolls from the `first` on, by [game of the batch, throw]. One at a time takes longer."""
    games = range(batch * _GAMES_AT_ONCE, (batch + 1) * _GAMES_AT_ONCE)
    keys = np.array([[branch(table_key, game)] for game in games], np.uint64)
    words = _mix(keys + np.arange(first + 1, first + 1 + _ROLLS_AT_ONCE, dtype=np.uint64) * GAMMA)
    low, high = (words & 2**32 - 1) * 6**6, (words >> 32) * 6**6
    return high + (low >> 32) >> 32


class DiceStream:
    """The throws of one game. Tables and games count from 0 here."""

    def __init__(self, seed: int, table: int = 0, game: int = 0) -> None:
        self._table_key, self._game = table_keys(seed, table)[0], game
        self._key = branch(self._table_key, game)
        self._thrown = self._forks = 0
        self._rolls: list[int] = []

    def throw(self, dice: int) -> Dice:
        """Throw so many fair dice. They are the leading digits of a roll of six."""
        try:
            roll = self._rolls[self._thrown]
        except IndexError:
            batch, row = divmod(self._game, _GAMES_AT_ONCE)
            self._rolls += _rolls_of_six(self._table_key, batch, len(self._rolls))[row].tolist()
            return self.throw(dice)
        self._thrown += 1
        return _throws(dice)[roll // _ROLLS_ALIKE[dice]]

    __call__ = throw

    def loaded(self, kinds: Kinds) -> list[int]:
        """Throw dice of these kinds, and give the face of each."""
        self._thrown += 1
        return faces_drawn(kinds, branch(self._key, self._thrown - 1))

    def luck(self, *, for_offer: bool) -> int:
        """The word behind a bot's chance: for the last throw, or for an offer before the next."""
        counter = self._key + (self._thrown + for_offer) * GAMMA & _WORD
        return counter ^ OFFER_LUCK if for_offer else counter

    def game_check(self, turns: int, scores: Iterable[int]) -> int:
        """A hash of the game on these dice: its throws, turns, and scores in steps by seat."""
        check = self._key + self._thrown * GAMMA + turns
        for score in scores:
            check = check * GAMMA + score
        return int(_mix(check & _WORD))

    def fork(self) -> "DiceStream":
        """A stream for a copy of the game, which is seeded too but tells nothing of this one."""
        self._forks += 1
        return DiceStream(branch(self._key, -1 - self._forks))


def thrown(loadout: Loadout, places: list[int], dice: Callable[[int], Iterable[int]]) -> Placed:
    """Throw the loaded dice in these places, by a stream or by a user's function."""
    if isinstance(dice, DiceStream):
        places = sorted(places, key=lambda place: loadout[place].kind)
        faces = dice.loaded(tuple(loadout[place].kind for place in places))
        return Placed.of(loadout, dict(zip(places, faces, strict=True)))
    marks = [mark for mark in parse.marks(dice(len(places))) if mark not in ("x", "X")]
    if len(marks) != len(places):
        raise InputError(f"{len(places)} dice are in hand, but {len(marks)} were thrown")
    return placed(loadout, dict(zip(places, marks, strict=True)))


def seating(seed: int, table: int, game: int, players: int) -> list[int]:
    """Who sits in each seat. Every `players` games are the rotations of one drawn order."""
    key = branch(table_keys(seed, table)[1], game // players)
    order = list(range(players))
    for place in range(players - 1, 1, -1):
        other = 1 + (branch(key, place) * place >> 64)
        order[place], order[other] = order[other], order[place]
    return order[game % players :] + order[: game % players]
