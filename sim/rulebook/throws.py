"""A throw and its keeps."""

import math
from collections import Counter, defaultdict
from collections.abc import Container
from enum import Enum
from functools import cache, lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from sim.rulebook.dice import Kinds, faces_of, places_of

Dice = tuple[int, ...]


class Ending(Enum):
    """How a throw can end a turn with no move to make."""

    FARKLE = "farkle"
    WIPE = "wipe"
    SIX_ALIKE = "six alike"


class _KeepFields(NamedTuple):
    dice: Dice
    points: int
    left: int = 0


class Keep(_KeepFields):
    """Dice to set aside, their points, and how many dice would be thrown next.

    A rule's function makes one as `Keep([5], 100)`, and the game fills in `left`. After one that is
    made with `must_roll=True`, the player has to throw on.
    """

    __slots__ = ()
    must_roll = False

    def __new__(cls, dice: Dice, points: int, left: int = 0, must_roll: bool = False) -> "Keep":
        return tuple.__new__(_KeepToRollOn if must_roll else cls, (dice, points, left))

    def __eq__(self, other: object) -> bool:
        # With a loadout, the same faces on other dice are another keep.
        places = places_of(other.dice) if isinstance(other, Keep) else ()
        is_alike = isinstance(other, tuple) and tuple(self) == tuple(other)
        is_alike = is_alike and self.must_roll == getattr(other, "must_roll", False)
        return is_alike and places_of(self.dice) == places

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(tuple(self))


class _KeepToRollOn(Keep):
    __slots__ = ()
    must_roll = True

    def __repr__(self) -> str:
        return f"Keep(dice={self.dice!r}, points={self.points}, left={self.left}, must_roll=True)"


class Throw(NamedTuple):
    """A throw with either its keeps, the default one first, or the way it ends the turn."""

    dice: Dice
    keeps: tuple[Keep, ...]
    ending: Ending | None

    @property
    def points(self) -> int:
        return self.keeps[0].points if self.keeps else 0

    def within(self, room: float) -> "Throw":
        """The throw without keeps of more than `room` points. With none left, it is a farkle."""
        if self.points <= room:
            return self
        keeps = tuple(keep for keep in self.keeps if keep.points <= room)
        return Throw(self.dice, keeps, self.ending or (None if keeps else Ending.FARKLE))


def ranked(
    points_by_dice: dict[Dice, int], thrown: int, dice_in_game: int, must_roll: Container[Dice] = ()
) -> tuple[Keep, ...]:
    """A throw's keeps in order: the most points first, and then the most dice to throw."""
    keeps = (
        Keep(dice, points, thrown - len(dice) or dice_in_game, dice in must_roll)
        for dice, points in points_by_dice.items()
    )
    return tuple(sorted(keeps, key=lambda keep: (-keep.points, -keep.left, keep.dice)))


def face_counts(dice: Dice) -> tuple[int, ...]:
    """How many of the dice show each face, with the jokers at 0."""
    return tuple(map(dice.count, range(7)))


@cache
def chances(dice: int) -> dict[Dice, float]:
    """Every sorted throw of so many dice, with its chance."""
    return {
        throw: math.factorial(dice)
        // math.prod(map(math.factorial, Counter(throw).values()))
        / 6**dice
        for throw in combinations_with_replacement(range(1, 7), dice)
    }


@lru_cache(maxsize=1024)
def loaded_chances(kinds: Kinds) -> dict[Dice, float]:
    """Every sorted throw that dice of these kinds can show, with its chance."""
    if not kinds:
        return {(): 1.0}
    found: dict[Dice, float] = defaultdict(float)
    for dice, chance in loaded_chances(kinds[1:]).items():
        for face in faces_of(kinds[0]):
            found[tuple(sorted((face, *dice)))] += chance * (kinds[0][face] / sum(kinds[0]))
    return dict(found)
