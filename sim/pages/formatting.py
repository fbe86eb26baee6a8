"""Rules, rates, dice and frames, as results put them in words and in JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sim.base.prose import percent
from sim.rulebook.dice import Placed
from sim.rulebook.ruleset import Rules, RulesFile, changes, file_of, function_names, nearest_preset
from sim.rulebook.throws import Dice, Ending

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = {
    Ending.FARKLE: "is a farkle: nothing scores",
    Ending.WIPE: "is a wipe: four 2s end the turn and take a positive score back to 0",
    Ending.SIX_ALIKE: "wins the game at once",
}


def rules_name(rules: Rules) -> str:
    """A name for the rules: their file or the nearest preset, with what differs from it."""
    origin = file_of(rules) or nearest_preset(rules)
    name = origin if isinstance(origin, str) else origin.name
    settings = ", ".join(settings_of(rules, origin))
    return f"{name} rules with {settings}" if settings else f"{name} rules"


def settings_of(rules: Rules, origin: str | RulesFile) -> list[str]:
    """What differs from a preset or a file: keys as `--set` takes them, and functions by name."""
    names = function_names(rules)
    return [
        f"{key}={names.get(key) or str(value).lower().replace(' ', '')}"
        for key, value in changes(rules, origin).items()
    ]


def throw_chances(rules: Rules) -> dict[str, str]:
    """The fields of `Odds` that are chances under these rules, with their headings."""
    wipe = {"wipe": "wipe"} if rules.four_twos_wipe else {}
    return {"farkle": "farkle", **wipe, "hot_dice": "hot dice"}


def interval(low: float, high: float, *, digits: int = 2) -> str:
    return f"{percent(low, digits).removesuffix('%')} to {percent(high, digits)}"


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A frame's rows as JSON holds them, with null for what is missing."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return list(json.loads(json.dumps(rows, default=str)))


def dice_fields(name: str, dice: Dice, *, with_loadout: bool) -> dict[str, Any]:
    """Dice as fields of a row: their faces, and with a loadout their positions and names."""
    fields: dict[str, Any] = {name: tuple(face or "j" for face in dice)}
    if not with_loadout:
        return fields
    positions: tuple[int, ...] | None = None if dice else ()
    names: tuple[str, ...] | None = None if dice else ()
    if isinstance(dice, Placed):
        positions = tuple(place + 1 for place in dice.places)
        names = tuple(dice.loadout[place].name for place in dice.places)
    return fields | {f"{name}_positions": positions, f"{name}_names": names}
