"""A throw, or the dice that are left, as people type them: with a loadout or without."""

import re
from collections.abc import Iterable
from itertools import combinations

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.rulebook.dice import Loadout, Placed
from sim.rulebook.loadouts import LoadoutLike, placed, read_loadout, read_throw
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Dice, Throw


def loadout(given: LoadoutLike, rules: Rules) -> Loadout:
    """Read a loadout and fill it up with ordinary dice. It is empty if none was given."""
    named = read_loadout(given)
    return named and named.filled(rules.dice)


def faces(dice: str | Iterable[object], rules: Rules, own: Loadout) -> Dice:
    """Read the faces of a throw, which with a loadout are in its order."""
    if own:
        return read_throw(dice, own)
    if isinstance(dice, str) and re.fullmatch(r"[\d\s,]*([xj][\d\s,]*)+", dice.lower()):
        raise InputError("x for a die set aside, and j for a joker, need a --loadout")
    return scorer(rules).read(dice).dice


def throw(dice: str | Iterable[object], rules: Rules, given: LoadoutLike = None) -> Throw:
    """Read and score one throw."""
    own = loadout(given, rules)
    return scorer(rules.alone().with_dice(own.kinds)).throw(faces(dice, rules, own))


def real_throw(text: str, count: int) -> Dice:
    """The faces of so many fair dice, which a person has just thrown."""
    dice = parse.faces(text)
    _require_count(len(dice), count)
    return dice


def real_loaded_throw(text: str, own: Loadout, places: list[int]) -> Placed:
    """The faces of the loaded dice in these places, which a person has just thrown.

    They are typed in order. The dice that are set aside are left out, or each is x.
    """
    marks = parse.marks(text.lower())
    shown = [place for place, mark in enumerate(marks) if mark != "x"]
    _require_count(len(shown), len(places))
    if "x" in marks and (shown != places or len(marks) != len(own)):
        pattern = prose.spell("?" if place in places else "x" for place in range(len(own)))
        raise InputError(f"other dice are set aside: type the throw as {pattern}, or with no x")
    return placed(own, {place: marks[n] for place, n in zip(places, shown, strict=True)})


def _require_count(typed: int, in_hand: int) -> None:
    if typed != in_hand:
        are = prose.count(in_hand, "die is", "dice are")
        raise InputError(f"{are} in hand, and you typed {typed}")


def places_left(throwing: object, rules: Rules, own: Loadout) -> tuple[int, ...]:
    """The places in a loadout of the dice that are left to throw.

    They are typed as o for each that is left and x for the others, or as a count that says as much.
    """
    marks = re.sub(r"[\s,]", "", str(throwing)).lower()
    if not own and re.fullmatch("[ox]+", marks):
        raise InputError(f"--throwing {marks} needs a --loadout; without one, give a count")
    if not own or parse.number(str(throwing)) is not None:
        return _any_of(parse.whole(throwing, "throwing", 1, rules.dice), own)
    if not re.fullmatch(f"[ox]{{{len(own)}}}", marks):
        raise InputError(f"{_how_to_say(own, len(own) - 1)}, not {throwing!r}")
    if "o" not in marks:
        raise InputError(f"after hot dice all are thrown again: give --throwing {len(own)}")
    return tuple(place for place, mark in enumerate(marks) if mark == "o")


def _any_of(count: int, own: Loadout) -> tuple[int, ...]:
    if len(set(combinations(own.kinds, count))) > 1:
        left = prose.count(count, "die", "dice")
        raise InputError(f"it matters which {left} of {own} you have: {_how_to_say(own, count)}")
    return tuple(range(count))


def _how_to_say(own: Loadout, count: int) -> str:
    return (
        "--throwing takes o for a die that is left and x for one set aside, in the loadout's "
        f"order, such as {('o' * count).ljust(len(own), 'x')}"
    )
