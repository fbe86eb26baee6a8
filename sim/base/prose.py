"""Dice, amounts and users' text as they are shown."""

from collections.abc import Iterable


def spell(dice: Iterable[int | str]) -> str:
    """Dice as they are shown: 1 1 5."""
    return " ".join(map(str, dice))


def count(amount: int, one: str, many: str = "") -> str:
    """An amount with its noun: 1 die, 2 dice."""
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def percent(rate: float, digits: int = 2) -> str:
    """A rate as a percentage, which rounding never makes look certain or impossible."""
    if rate != rate:
        return "-"
    text, unit = f"{rate:.{digits}%}", 10.0 ** -(digits + 2)
    if rate < 1 and float(text[:-1]) == 100:
        return f">{1 - unit:.{digits}%}"
    return f"<{unit:.{digits}%}" if rate > 0 and float(text[:-1]) == 0 else text


def duration(seconds: float) -> str:
    """A rough span of time, in the largest unit of which there are two or more."""
    units = {"year": 31_557_600, "day": 86_400, "hour": 3600, "minute": 60}
    unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "second")
    return count(round(float(f"{seconds / units.get(unit, 1):.2g}")), unit)


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
