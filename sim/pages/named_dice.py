"""Dice in frames and in JSON, where those of a loadout say which they are."""

from typing import Any

from sim.rulebook.dice import Placed
from sim.rulebook.throws import Dice


def dice_fields(name: str, dice: Dice, *, with_loadout: bool) -> dict[str, Any]:
    """The faces, and with a loadout each one's position, from 1, and its die's name."""
    fields: dict[str, Any] = {name: tuple(face or "j" for face in dice)}
    if not with_loadout:
        return fields
    positions: tuple[int, ...] | None = None if dice else ()
    names: tuple[str, ...] | None = None if dice else ()
    if isinstance(dice, Placed):
        positions = tuple(place + 1 for place in dice.places)
        names = tuple(dice.loadout[place].name for place in dice.places)
    return fields | {f"{name}_positions": positions, f"{name}_names": names}
