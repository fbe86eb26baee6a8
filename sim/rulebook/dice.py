"""Dice with weights, and the loadout of them that a player brings."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple, Self

from sim.base import parse, prose
from sim.base.errors import InputError

JOKER = 0
"""The face that stands for any other. It is counted in `thrown[0]`."""

Kind = tuple[int, ...]
"""A die's weights by face, from the joker up, in lowest terms. Dice of one kind are alike."""
Kinds = tuple[Kind, ...]
FAIR: Kind = (0, 1, 1, 1, 1, 1, 1)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


class Die(NamedTuple):
    """One die: what the user calls it, and its weights."""

    name: str
    kind: Kind

    @property
    def weights(self) -> tuple[int, ...]:
        """The weights in the order in which they are typed: the faces 1 to 6, then the joker."""
        return *self.kind[1:], self.kind[JOKER]


ORDINARY = Die("ordinary", FAIR)


class Loadout(tuple[Die, ...]):
    """A player's dice in the order in which they were named. Missing ones are ordinary."""

    __slots__ = ()

    def filled(self, dice: int) -> "Loadout":
        """The loadout with ordinary dice added, up to the number that the game has."""
        if len(self) > dice:
            raise InputError(f"the loadout {self} has {len(self)} dice, and the game has {dice}")
        return Loadout([*self, *[ORDINARY] * (dice - len(self))])

    @property
    def kinds(self) -> Kinds:
        """The sorted kinds of the dice, or none at all if every die is fair."""
        if all(die.kind == FAIR for die in self):
            return ()
        return tuple(sorted(die.kind for die in self))

    def __str__(self) -> str:
        named = list(self)
        while named[1:] and named[-1] == ORDINARY:
            named.pop()
        return in_short((die.name, len(list(run))) for die, run in groupby(named or [ORDINARY]))

    def __repr__(self) -> str:
        return f"<loadout {self}>"


class Placed(tuple[int, ...]):
    """Sorted faces that know which of a loadout's dice show them.

    They are equal if their faces are. Where it matters which dice, compare `places_of` too.
    """

    loadout = Loadout()
    places: tuple[int, ...] = ()
    """For each face, the place of its die in the loadout, from 0."""

    @classmethod
    def of(cls, loadout: Loadout, face_by_place: Mapping[int, int]) -> Self:
        pairs = sorted((face, place) for place, face in face_by_place.items())
        dice = cls(face for face, _ in pairs)
        dice.loadout, dice.places = loadout, tuple(place for _, place in pairs)
        return dice

    @property
    def kinds(self) -> Kinds:
        return tuple(sorted(self.loadout[place].kind for place in self.places))

    def by_place(self) -> dict[int, int]:
        return dict(sorted(zip(self.places, self, strict=True)))

    def by_kind(self) -> list[tuple[Kind, int, int]]:
        """The kind, face and place of each die, sorted."""
        return sorted((self.loadout[p].kind, face, p) for p, face in self.by_place().items())


def in_short(counts: Iterable[tuple[str, int]]) -> str:
    """Names of dice with how many there are of each, as a loadout is typed: 2xweighted+odd."""
    return "+".join(f"{count}x{name}" if count > 1 else name for name, count in counts)


def places_of(dice: object) -> tuple[int, ...]:
    """Which of a loadout's dice show these faces. Plain faces name none."""
    return dice.places if isinstance(dice, Placed) else ()


def same_kinds(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether two keeps have the same faces, and if both say which dice, on dice that are alike."""
    if isinstance(one, Placed) and isinstance(other, Placed):
        return (tuple(one), one.kinds) == (tuple(other), other.kinds)
    return one == other


def faces_of(kind: Kind) -> list[int]:
    """The faces that a die of this kind can show."""
    return [face for face, weight in enumerate(kind) if weight]


def read_weights(typed: Sequence[str], die: str) -> Kind:
    """The kind of a die from the weights of its faces 1 to 6, and perhaps of a joker."""
    if len(typed) not in (6, 7):
        has = prose.count(len(typed), "weight")
        raise InputError(f"the die {die} has {has}; give 6, or 7 with the joker's last")
    texts = [text.strip() for text in [*typed, "0"][:7]]
    weights = {text: _weight(text, die) for text in texts}
    if not any(weights.values()):
        raise InputError(f"the weights of the die {die} are all 0")
    _require_one_scale({text: weight for text, weight in weights.items() if weight}, die)
    scale = math.lcm(*(weight.denominator for weight in weights.values()))
    *faces, joker = [int(weights[text] * scale) for text in texts]
    return tuple(weight // math.gcd(joker, *faces) for weight in (joker, *faces))


def _weight(text: str, die: str) -> Fraction:
    """Read a weight such as 3, 0.25, 0,25, 25% or 1/4."""
    if fraction := re.fullmatch(r"([0-9]{1,9}) */ *([1-9][0-9]{0,8})", text):
        return Fraction(int(fraction[1]), int(fraction[2]))
    number = parse.number(re.sub(r"^(\d+),(\d+)$", r"\1.\2", text.removesuffix("%").strip()))
    if number is None or number < 0:
        problem = "is no number" if number is None else "is negative"
        raise InputError(f"the weight {text!r} of the die {die} {problem}")
    return Fraction(number)


def _require_one_scale(weights: dict[str, Fraction], die: str) -> None:
    """Refuse weights whose mix of notations could be misread.

    One notation alone cannot be, as only the ratios count.
    """
    if len({text.endswith("%") for text in weights}) > 1:
        raise InputError(f"only some weights of the die {die} have a %; give it to all or none")
    for text in weights:
        if _could_be_thousands(text, weights):
            raise InputError(
                f"the weight {text} of the die {die} is ambiguous, as its mark could be for "
                "decimals or thousands; write it as in 1.5, 1.1250 or 1500"
            )


def _could_be_thousands(text: str, weights: dict[str, Fraction]) -> bool:
    """Whether a weight such as 1.125 could mean 1125, going by the other weights of its die."""
    if not (doubtful := _MAYBE_THOUSANDS.fullmatch(text)):
        return False
    mark = doubtful[1]
    others = [each for each in weights if not (_MAYBE_THOUSANDS.fullmatch(each) and mark in each)]
    if not others or any(each.count(mark) == 1 for each in others):
        return False  # all are on one scale, or another shows that the mark is for decimals
    # Beside 1 and 2, nobody means 1125. Beside 900, they may.
    is_small = any("," in each or weights[each] > 10 * weights[text] for each in others)
    return mark == "," or text.endswith("0") or is_small


def is_joker(mark: object) -> bool:
    return str(mark).lower() in ("j", str(JOKER))


def read_faces(dice: str | Iterable[object]) -> tuple[int, ...]:
    """Sorted faces from dice as people type them, with j or 0 for a joker."""
    marks = parse.marks(dice)
    real = parse.faces([mark for mark in marks if not is_joker(mark)])
    return (JOKER,) * (len(marks) - len(real)) + real


def spell(dice: Iterable[int]) -> str:
    """Dice as they are shown and typed: 1 1 5, or with a loadout 1 x 5 3 x j."""
    shown: Iterable[int | None] = dice
    if isinstance(dice, Placed) and dice:
        shown = map(dice.by_place().get, range(len(dice.loadout)))
    return prose.spell("x" if face is None else face or "j" for face in shown)


def spell_kept(dice: Iterable[int]) -> str:
    """Kept dice as they are shown, with the name of each die where there is a loadout."""
    if not (isinstance(dice, Placed) and dice):
        return spell(dice)
    return f"{spell(dice)} ({', '.join(dice.loadout[place].name for place in dice.by_place())})"
