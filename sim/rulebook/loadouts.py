"""Loadouts and their throws as people type them, and files of dice."""

import csv
import difflib
import math
import numbers
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.rulebook import rules_file
from sim.rulebook.dice import JOKER, Die, Kind, Kinds, Loadout, Placed, faces_of, read_faces

LoadoutLike = Loadout | PathLike | Sequence[str | Sequence[float]] | None

_KNOWN_DICE = Path(__file__).with_name("kingdom-come-dice.csv")
_MOST_OF_A_DIE = 999
_COUNT = re.compile(r"(\d+) *[x\N{MULTIPLICATION SIGN}*] *(.*)", re.IGNORECASE | re.DOTALL)
_IN_A_FILE = re.compile(r"(.*\.csv)(?::(.*))?", re.IGNORECASE | re.DOTALL)
_FACES = "1", "2", "3", "4", "5", "6"
_HEADER = re.compile(r'(?:^|[,;\t]) *"?name"? *(?:[,;\t]|$)', re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)")


class Listed(NamedTuple):
    """A die in a file of dice."""

    die: Die
    title: str


def read_loadout(given: LoadoutLike) -> Loadout:
    """From parts joined by +, or a list of parts: each a die's name or its weights."""
    if given is None or isinstance(given, Loadout):
        return given or Loadout()
    if not isinstance(given, str | os.PathLike | Iterable) or isinstance(given, Mapping):
        raise InputError(f"a loadout is text such as 2xweighted+odd, not {given!r}")
    parts = [given] if isinstance(given, str | os.PathLike) else given
    texts = (each for part in parts for each in _as_text(part).split("+"))
    return Loadout(die for text in texts for die in _dice_in(text.strip(), given))


def looks_like_dice(text: str) -> bool:
    """Whether text is a loadout, or so near to one that it is surely a slip."""
    names = [_folded(name) for each in known_dice() for name in (each.title, each.die.name)]
    parts = [re.sub(r"^\s*\d+ *x", "", part) for part in text.split("+")]
    return bool(re.search(r"\.csv|\d%?/\d.*/", text, re.IGNORECASE)) or any(
        difflib.get_close_matches(_folded(part), names, cutoff=0.8) for part in parts
    )


@cache
def known_dice() -> list[Listed]:
    return read_dice_file(_KNOWN_DICE)


@lru_cache(maxsize=256)
def loadout_of(kinds: Kinds) -> Loadout:
    """Dice of these kinds, each by the name of a known one or else by its weights."""
    if not kinds:
        return Loadout()
    names = {each.die.kind: each.die.name for each in reversed(known_dice())}
    names |= {each.die.kind: each.die.name for each in known_dice() if each.die.name in _FIRST}
    return Loadout(Die(names.get(kind) or _weights_text(kind), kind) for kind in kinds)


_FIRST = "ordinary", "devils-head", "unlucky"
"""Of dice with equal weights, these are the best known."""


def is_dice_file(given: object) -> bool:
    """Whether this names a whole file of dice and nothing else."""
    text = str(given) if isinstance(given, str | os.PathLike) else ""
    is_one_part = "+" not in text and not _COUNT.fullmatch(text)
    return text.lower().endswith(".csv") and (is_one_part or as_path(text).is_file())


def read_dice_file(path: Path) -> list[Listed]:
    """A CSV file with the columns name and 1 to 6, and perhaps title and joker."""
    lines = [line for line in rules_file.read_text(path).split("\n") if not _is_blank(line)]
    try:
        header, *rows = _cells(lines)
        columns = [re.sub(r"(?<=^\d)[.,]0+$", "", parse.fold(name)) for name in header]
        if missing := [name for name in ("name", *_FACES) if name not in columns]:
            raise InputError(f"its header lacks the column {missing[0]}; write name,1,2,3,4,5,6")
        for name in columns:
            parse.choose(name, ["name", "title", *_FACES, "joker"], "column")
            if columns.count(name) > 1:
                raise InputError(f"the column {name} is given twice")
        listed = [_listed(columns, row) for row in rows]
        names = [_folded(each.die.name) for each in listed]
        for each in (each for each, n in zip(listed, names, strict=True) if names.count(n) > 1):
            raise InputError(f"the die {each.die.name} is given twice")
        if names[1:] and names[-1] in ("total", "totals", "sum"):
            raise InputError(f"the line {listed[-1].die.name} is a sum, not a die; take it out")
        if not listed:
            raise InputError("it has no dice")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    return listed


def read_throw(given: str | Iterable[object], loadout: Loadout) -> Placed:
    """Faces in the loadout's order, with x or None for a die set aside and j for a joker."""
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
    """Faces that a user gave for some dice of a loadout."""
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
        chosen = [_named(in_file[2], listed)] if in_file[2] else [each.die for each in listed]
        return [die._replace(name=f"{in_file[1]}:{die.name}") for die in chosen] * count
    if "/" in part:
        kind = _kind(part.split("/"), part)
        return [Die(_weights_text(kind), kind)] * count
    return [_named(part, known_dice())] * count


def _named(name: str, listed: list[Listed]) -> Die:
    dice = {_folded(text): each.die for each in listed for text in (each.title, each.die.name)}
    if _folded(name) not in dice:
        names = [each.die.name for each in listed]
        raise InputError(f"unknown die {name!r}; {parse.suggestion(name, names)}")
    return dice[_folded(name)]


def _folded(name: str) -> str:
    """Without case, punctuation or the word "die"."""
    plain = re.sub(r"['\N{RIGHT SINGLE QUOTATION MARK}]", "", unicodedata.normalize("NFKC", name))
    words = re.findall(r"[^\W_]+", plain.casefold())
    return "".join(word for word in words if word not in ("die", "dice")) or "".join(words)


def _is_blank(line: str) -> bool:
    return not line.strip(" ,;\t") or line.lstrip().startswith("#")


def _cells(lines: list[str]) -> list[list[str]]:
    """From the header on, without a title above it or the empty columns of a spreadsheet."""
    lines = lines[next((n for n, line in enumerate(lines) if _HEADER.search(line)), 0) :]
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)) or [[]]
    used = {place for row in rows for place, cell in enumerate(row) if cell.strip()}
    return [[cell for place, cell in enumerate(row) if place in used] for row in rows]


def _listed(columns: list[str], row: list[str]) -> Listed:
    cells = dict.fromkeys(columns, "") | dict(zip(columns, map(str.strip, row), strict=False))
    # A short line may leave out the joker. If it left out the title, the weights have all moved.
    has_moved = (
        len(row) < len(columns) and parse.number(cells.get("title", "").rstrip("%")) is not None
    )
    if len(row) > len(columns) or has_moved:
        raise InputError(f"the line for {row[0]} has {len(row)} cells, not {len(columns)}")
    name = cells["name"]
    if not _folded(name) or re.search(r"[+@]", name):
        raise InputError(f"a die's name needs a letter or a digit, and no + or @: {name!r}")
    weights = [*(cells[face] for face in _FACES), cells.get("joker") or "0"]
    return Listed(Die(name, _kind(weights, name)), cells.get("title") or name)


def _kind(texts: Sequence[str], die: str) -> Kind:
    if len(texts) not in (6, 7):
        has = prose.count(len(texts), "weight")
        raise InputError(f"the die {die} has {has}; give 6, or 7 with the joker's last")
    weights = []
    for text in texts:
        bare = text.strip().removesuffix("%").strip()
        number = parse.number(re.sub(r"^(\d+),(\d+)$", r"\1.\2", bare))
        if number is None or number < 0:
            problem = "is no number" if number is None else "is negative"
            raise InputError(f"the weight {text.strip()!r} of the die {die} {problem}")
        weights.append(Fraction(number))
    if not any(weights):
        raise InputError(f"the weights of the die {die} are all 0")
    _require_one_scale([text.strip() for text, w in zip(texts, weights, strict=True) if w], die)
    scale = math.lcm(*(weight.denominator for weight in weights))
    *faces, joker = [int(weight * scale) for weight in [*weights, Fraction()][:7]]
    return tuple(weight // math.gcd(joker, *faces) for weight in (joker, *faces))


def _require_one_scale(texts: list[str], die: str) -> None:
    """Only the ratios count, so it is a mix of notations that could be misread."""
    if len({text.endswith("%") for text in texts}) > 1:
        raise InputError(f"only some weights of the die {die} have a %; give it to all or none")
    if any(text.isdecimal() for text in texts):
        for text in filter(_MAYBE_THOUSANDS.fullmatch, texts):
            raise InputError(
                f"the weight {text} of the die {die} is ambiguous, as its mark could be for "
                "decimals or thousands; write it as in 1.5 or 1500"
            )


def _weights_text(kind: Kind) -> str:
    return "/".join(map(str, Die("", kind).weights[: 7 if kind[JOKER] else 6]))
