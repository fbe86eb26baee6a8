"""Numbers, names and dice as people type them."""

import difflib
import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import groupby

from sim.base.errors import InputError

_NUMBER = re.compile(
    r"(?P<digits>[+-]?(?:\d+(?:_\d+)*|[1-9]\d{0,2}(?P<mark>[, ])\d{3}(?:(?P=mark)\d{3})*))"
    r"(?P<fraction>\.\d+)?(?:e(?P<exponent>[+-]?\d{1,2})|(?P<unit>[km]))?",
    re.IGNORECASE | re.ASCII,
)
_UNITS = {"k": 3, "m": 6}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LONGEST_NUMBER = 40
_STRAIGHT_QUOTES = {0x201C: '"', 0x201D: '"'}
_ALIKE = 0.75
"""How alike, from 0 to 1, a word must be to another to count as a slip for it."""


def plain(text: str) -> str:
    """Text without the no-break spaces, curly quotes and wide letters that pasting brings.

    Symbols stay. As plain digits, a raised 4 or a half would be another number.
    """
    runs = groupby(text, lambda character: unicodedata.category(character) in ("No", "So"))
    forms = (unicodedata.normalize("NFC" if stays else "NFKC", "".join(run)) for stays, run in runs)
    return "".join(forms).translate(_STRAIGHT_QUOTES)


def number(text: str) -> Decimal | None:
    """Read 1000000, 1_000_000, 1,000,000, 1e6, 1M or 0.5; None if it is no number."""
    bare = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    match = _NUMBER.fullmatch(re.sub(r"^([+-]?)\.", r"\g<1>0.", bare))
    if not match or len(bare) > _LONGEST_NUMBER:
        return None
    power = match["exponent"] or _UNITS.get((match["unit"] or "").lower(), 0)
    return Decimal(f"{re.sub('[_, ]', '', match['digits'])}{match['fraction'] or ''}e{power}")


def whole(value: object, name: str, least: int, most: int) -> int:
    """A whole number within bounds, from a number or from text."""
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?[1-9]\d{0,2}(\.\d{3})+\s*", value):
        raise InputError(
            f"{name} is ambiguous: the dot in {value.strip()} could mark decimals or thousands; "
            "write the number without it"
        )
    exact = _integer(value)
    if exact is None:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not least <= exact <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {exact:,}")
    return exact


def _integer(value: object) -> int | None:
    if isinstance(value, str):
        read = number(value)
        return int(read) if read is not None and read == int(read) else None
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    try:
        return None if isinstance(value, bool) else operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        return None


def flag(value: object, name: str) -> bool:
    """True or false, from a boolean or a word."""
    word = str(value).strip().lower()
    if word not in _FLAGS:
        raise InputError(f"{name} must be true or false, not {value!r}")
    return _FLAGS[word]


def fold(name: str) -> str:
    """The form in which names are compared: any letter case, with - or _."""
    return name.strip().casefold().replace("-", "_")


def choose(
    name: object, valid: Iterable[str], kind: str, synonyms: Mapping[str, str] | None = None
) -> str:
    """The valid name that was typed, or an error that suggests the one that was meant."""
    names = list(valid)
    if isinstance(name, str) and name in names:
        return name
    folded = {fold(known): known for known in names}
    if fold(str(name)) in folded:
        return folded[fold(str(name))]
    raise InputError(f"unknown {kind} {name!r}; {suggestion(str(name), names, synonyms)}")


def suggestion(name: str, valid: Iterable[str], synonyms: Mapping[str, str] | None = None) -> str:
    """What to offer in place of an unknown name: the one that was meant, or else all."""
    names = list(dict.fromkeys(valid))
    if meant := nearest(name, names, synonyms):
        return f"did you mean {meant!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"


def nearest(
    name: str, valid: Iterable[str], synonyms: Mapping[str, str] | None = None
) -> str | None:
    """The valid name of which this is a synonym, a slip or a part. None if there is any doubt.

    `synonyms` has, for some valid names, the other words for them, with spaces between. Names are
    compared word by word, as three_ones is spelled much like three_pairs and is no slip for it.
    """
    typed, names = _words(name), list(valid)
    others = {word: each for each in names for word in (synonyms or {}).get(each, "").split()}
    meanings = others | {each: each for each in names}
    likeness = {known: _likeness(typed, _words(known)) for known in meanings}
    best = max([_ALIKE, *likeness.values()])
    meant = {meanings[known] for known in meanings if likeness[known] == best}
    if not meant and typed:
        meant = {each for each in names if set(typed) <= set(_words(each))}
    return meant.pop() if len(meant) == 1 else None


def _words(name: str) -> list[str]:
    return fold(name).replace("_", " ").split()


def _likeness(typed: list[str], known: list[str]) -> float:
    """How alike two names are, from 0 to 1: as much as their most different words."""
    if "".join(typed) == "".join(known):
        return 1
    if len(typed) != len(known):
        return 0
    pairs = zip(typed, known, strict=True)
    return min(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)


def faces(dice: str | Iterable[object]) -> tuple[int, ...]:
    """Sorted faces from [1, 1, 5], "1 1 5", "115" or "1,1,5"."""
    return tuple(sorted(whole(die, "a die", 1, 6) for die in marks(dice)))


def marks(dice: str | Iterable[object]) -> list[object]:
    """Typed or listed dice as a list with one item for each die, not yet checked."""
    if isinstance(dice, str):
        dice = list(re.sub(r"[\s,]", "", dice))
    if not isinstance(dice, Iterable) or isinstance(dice, Mapping):
        raise InputError(f"dice must be a list of faces such as [1, 1, 5], not {dice!r}")
    return list(dice)
