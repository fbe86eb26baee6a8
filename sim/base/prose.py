"""Dice, amounts and users' text as they are shown."""

from collections.abc import Iterable


def spell(dice: Iterable[int]) -> str:
    """Dice as they are shown: 1 1 5."""
    return " ".join(map(str, dice))


def count(amount: int, one: str, many: str = "") -> str:
    """An amount with its noun: 1 die, 2 dice."""
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
