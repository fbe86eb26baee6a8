"""Loadouts and their throws as people type them."""

import difflib
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from sim.base import parse
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.rulebook.dice import (
    JOKER,
    Die,
    Kind,
    Kinds,
    Loadout,
    Placed,
    faces_of,
    read_faces,
    read_weights,
)
from sim.rulebook.dice_file import SUFFIXES, Listed, die_named, loosely, read_dice_file

LoadoutLike = Loadout | PathLike | Sequence[str | Sequence[float]] | None

_KNOWN_DICE = Path(__file__).with_name("kingdom-come-dice.csv")
_FIRST = "ordinary", "devils-head", "unlucky"
"""The names that are preferred among known dice with equal weights."""
_MOST_OF_A_DIE = 999
_COUNT = re.compile(r"(\d+) *[x\N{MULTIPLICATION SIGN}*] *(.*)", re.IGNORECASE | re.DOTALL)
_SUFFIX = "|".join(map(re.escape, SUFFIXES))
_IN_A_FILE = re.compile(rf"(.*?(?:{_SUFFIX}))(?::(.*))?", re.IGNORECASE | re.DOTALL)
_WORKBOOK = re.compile(r"\.(xlsx?|ods|numbers)(:|$)", re.IGNORECASE)


def read_loadout(given: LoadoutLike) -> Loadout:
    """Read a loadout from dice joined by +, or a list of dice, each by name or by its weights."""
    if given is None or isinstance(given, Loadout):
        return given or Loadout()
    if not isinstance(given, str | os.PathLike | Iterable) or isinstance(given, Mapping):
        raise InputError(f"a loadout is text such as 2xweighted+odd, not {given!r}")
    parts = [given] if isinstance(given, str | os.PathLike) else given
    texts = (each for part in parts for each in _as_text(part).split("+"))
    return Loadout(die for text in texts for die in _dice_in(text.strip(), given))


def looks_like_dice(text: str) -> bool:
    """Whether text is a loadout, or so near to one that it is surely a slip."""
    names = [loosely(name) for each in known_dice() for name in (each.title, each.die.name)]
    parts = [re.sub(r"^\s*\d+ *x", "", part) for part in text.split("+")]
    return bool(re.search(rf"{_SUFFIX}|\d%?/\d.*/", text, re.IGNORECASE)) or any(
        difflib.get_close_matches(loosely(part), names, cutoff=0.8) for part in parts
    )


@cache
def known_dice() -> list[Listed]:
    """The dice of Kingdom Come: Deliverance II, which can be named without a file."""
    return read_dice_file(_KNOWN_DICE)


@lru_cache(maxsize=256)
def loadout_of(kinds: Kinds) -> Loadout:
    """Dice of these kinds, each by the name of a known one or else by its weights."""
    if not kinds:
        return Loadout()
    names = {each.die.kind: each.die.name for each in reversed(known_dice())}
    names |= {each.die.kind: each.die.name for each in known_dice() if each.die.name in _FIRST}
    return Loadout(Die(names.get(kind) or _weights_text(kind), kind) for kind in kinds)


def is_dice_file(given: object) -> bool:
    """Whether a user's text or path names a whole file of dice and nothing else."""
    text = str(given) if isinstance(given, str | os.PathLike) else ""
    is_one_part = "+" not in text and not _COUNT.fullmatch(text)
    return text.lower().endswith(SUFFIXES) and (is_one_part or os.path.isfile(as_path(text)))  # noqa: PTH113


def without_file(name: str) -> str:
    """A die's name without the file that it came from."""
    in_file = _IN_A_FILE.fullmatch(name)
    return (in_file and in_file[2]) or name


def read_throw(given: str | Iterable[object], loadout: Loadout) -> Placed:
    """Read a throw in the loadout's order, with x or None for a die set aside and j for a joker."""
    if isinstance(given, Placed):
        given = [given.by_place().get(place) for place in range(len(loadout))]
    marks = parse.marks(given)
    if len(marks) != len(loadout):
        raise InputError(
            f"with a loadout, a throw has a face or x for each of the {len(loadout)} dice, in "
            f"their order, and this has {len(marks)}"
        )
    thrown = {n: mark for n, mark in enumerate(marks) if str(mark).lower() not in ("x", "none")}
    if not thrown:
        raise InputError("a throw needs at least one die that is not set aside")
    return placed(loadout, thrown)


def placed(loadout: Loadout, mark_by_place: Mapping[int, object]) -> Placed:
    """The faces that a user gave for some dice of a loadout, refused if a die has no such face."""
    faces = {}
    for place, mark in mark_by_place.items():
        face = faces[place] = read_faces([mark])[0]
        if face not in faces_of(loadout[place].kind):
            shown = "a joker" if face == JOKER else f"a {face}"
            raise InputError(f"die {place + 1}, {loadout[place].name}, cannot show {shown}")
    return Placed.of(loadout, faces)


def _as_text(part: object) -> str:
    if isinstance(part, str | os.PathLike):
        return str(part)
    if not isinstance(part, Iterable):
        raise InputError(f"a die is a name or a list of weights, not {part!r}")
    weights = list(part)
    if all(isinstance(weight, numbers.Rational) for weight in weights):
        scale = math.lcm(*(weight.denominator for weight in weights))
        weights = [weight * scale for weight in weights]
    return "/".join(map(str, weights)).replace("e+", "e")


def _dice_in(part: str, whole: object) -> list[Die]:
    count = 1
    if (counted := _COUNT.fullmatch(part)) and not os.path.isfile(part.partition(":")[0]):  # noqa: PTH113
        count, part = parse.whole(counted[1], f"the count in {part}", 1, _MOST_OF_A_DIE), counted[2]
    if not part:
        raise InputError(f"the loadout {whole!r} has a part with no die")
    if in_file := _IN_A_FILE.fullmatch(part):
        listed = read_dice_file(as_path(in_file[1]))
        chosen = [die_named(in_file[2], listed)] if in_file[2] else [each.die for each in listed]
        return [die._replace(name=f"{in_file[1]}:{die.name}") for die in chosen] * count
    if _WORKBOOK.search(part):
        raise InputError(f"{part} is a workbook; save its sheet of dice as CSV")
    if "/" in part:
        kind = read_weights(part.split("/"), part)
        return [Die(_weights_text(kind), kind)] * count
    return [die_named(part, known_dice())] * count


def _weights_text(kind: Kind) -> str:
    return "/".join(map(str, Die("", kind).weights[: 7 if kind[JOKER] else 6]))
