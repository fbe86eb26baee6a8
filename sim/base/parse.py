"""Numbers, names and dice as people type them."""

import difflib
import operator
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from sim.base.errors import InputError

_NUMBER = re.compile(
    r"(?P<digits>[+-]?(?:\d+(?:_\d+)*|[1-9]\d{0,2}(?P<mark>[, ])\d{3}(?:(?P=mark)\d{3})*))"
    r"(?P<fraction>\.\d+)?(?:e(?P<exponent>[+-]?\d{1,2})|(?P<unit>[km]))?",
    re.IGNORECASE | re.ASCII,
)
_UNITS = {"k": 3, "m": 6}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LONGEST_NUMBER = 40


def number(text: str) -> Decimal | None:
    """Read 1000000, 1_000_000, 1,000,000, 1e6, 1M or 0.5; None if it is no number."""
    plain = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    match = _NUMBER.fullmatch(re.sub(r"^([+-]?)\.", r"\g<1>0.", plain))
    if not match or len(plain) > _LONGEST_NUMBER:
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


def choose(name: object, valid: Iterable[str], kind: str) -> str:
    """The valid name that was meant, or an error that suggests the nearest one."""
    names = list(valid)
    if isinstance(name, str) and name in names:
        return name
    folded = {fold(known): known for known in names}
    if fold(str(name)) in folded:
        return folded[fold(str(name))]
    raise InputError(f"unknown {kind} {name!r}; {suggestion(str(name), names)}")


def suggestion(name: str, valid: Iterable[str]) -> str:
    """What to offer in place of an unknown name."""
    folded = {fold(known): known for known in valid}
    if close := difflib.get_close_matches(fold(name), folded, n=1, cutoff=0.5):
        return f"did you mean {folded[close[0]]!r}?"
    return f"choose from {', '.join(folded.values())}" if folded else "there are none"


def faces(dice: str | Iterable[object]) -> tuple[int, ...]:
    """Sorted faces from [1, 1, 5], "1 1 5", "115" or "1,1,5"."""
    return tuple(sorted(whole(die, "a die", 1, 6) for die in marks(dice)))


def marks(dice: str | Iterable[object]) -> list[object]:
    """What was given for each die, in order."""
    if isinstance(dice, str):
        dice = list(re.sub(r"[\s,]", "", dice))
    if not isinstance(dice, Iterable) or isinstance(dice, Mapping):
        raise InputError(f"dice must be a list of faces such as [1, 1, 5], not {dice!r}")
    return list(dice)
