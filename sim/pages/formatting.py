"""Rules, rates and frames, as results put them in words and in JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sim.base.prose import percent
from sim.rulebook.ruleset import Rules, RulesFile, changes, file_of, function_names, nearest_preset
from sim.rulebook.throws import Ending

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
    return f"{name} rules" + (f" with {settings}" if settings else "")


def settings_of(rules: Rules, origin: str | RulesFile) -> list[str]:
    """What differs from a preset or a file: keys as `--set` takes them, and functions by name."""
    names = function_names(rules)
    return [
        f"{key}={names.get(key) or str(value).lower().replace(' ', '')}"
        for key, value in changes(rules, origin).items()
    ]


def interval(low: float, high: float, *, digits: int = 2) -> str:
    return f"{percent(low, digits).removesuffix('%')} to {percent(high, digits)}"


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON holds them, with null for what is missing."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return list(json.loads(json.dumps(rows, default=str)))
