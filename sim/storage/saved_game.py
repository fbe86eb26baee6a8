"""A game that people have played, or a part of one, as JSON that holds no code."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sim.base.errors import InputError
from sim.base.version import __version__
from sim.game.dice import STREAM_VERSION
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules, RulesFile, as_saved, file_of, from_saved, with_file
from sim.storage import saved_dice

FORMAT = 2
_KIND = "dice10000 game"


class Player(NamedTuple):
    """A person or a bot in a saved game."""

    name: str
    loadout: Loadout
    is_bot: bool = False
    built_in: str | None = None
    """What makes this bot again, if it is a built-in one: `threshold:300`."""


class Verdict(NamedTuple):
    """What a decision cost, beside the best move. An exact cost is its own interval."""

    best_move: str
    cost: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class SavedGame:
    """A game as its file holds it. People have the first places, and bots the rest."""

    rules: Rules
    players: list[Player]
    seed: int
    real_dice: bool
    first: int | None
    """The place that moves first; None where a roll-off with the seeded dice decides."""
    entries: list[str] = field(default_factory=list)
    """All that happened: "throw 1 1 2 3 3 5", "roll 1", "bank 1 1 5", "take" or "fresh", and
    turns by their result: "+600", "+600/3", "farkle", "wipe" or "six alike"."""
    undone: list[str] = field(default_factory=list)
    """The entries that came after `entries`, until they were undone."""
    estimates: dict[int, Verdict] = field(default_factory=dict)
    """Estimated verdicts by the number of their entry, kept because they take time."""
    scores: list[int] = field(default_factory=list)
    """The scores that the players began with, unless all began on 0."""

    def to_bytes(self) -> bytes:
        file = file_of(self.rules)
        saved = {"kind": _KIND, "format": FORMAT, "version": __version__, **vars(self)} | {
            "rules": as_saved(self.rules),
            "rules_file": file and file.as_saved(),
            "players": [
                p._asdict() | {"loadout": saved_dice.write(p.loadout)} for p in self.players
            ],
            "estimates": {str(n): verdict._asdict() for n, verdict in self.estimates.items()},
            "dice_stream": STREAM_VERSION,
        }
        return json.dumps(saved | {"checksum": _checksum(saved)}, indent=1).encode() + b"\n"

    @classmethod
    def from_bytes(cls, content: bytes, path: Path) -> "SavedGame":
        saved = _unsealed(content, path)
        try:
            file = saved["rules_file"] and RulesFile(**saved["rules_file"] | {"path": None})
            return cls(
                with_file(from_saved(saved["rules"]), file),
                [
                    Player(**p | {"loadout": saved_dice.read(p["loadout"])})
                    for p in saved["players"]
                ],
                estimates={int(n): Verdict(**each) for n, each in saved["estimates"].items()},
                scores=saved["scores"] if saved["format"] > 1 else [],
                **{key: saved[key] for key in ("seed", "real_dice", "first", "entries", "undone")},
            )
        except InputError as error:  # as from a rule that a later version has added
            raise InputError(f"{path}, from version {saved.get('version')}: {error}") from None
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{path} is damaged") from None


def _unsealed(content: bytes, path: Path) -> dict[str, Any]:
    if _KIND.encode() not in content:
        raise InputError(f"{path} is not a saved game")
    try:
        saved: dict[str, Any] = json.loads(content)
        is_newer = saved["format"] > FORMAT or saved["dice_stream"] > STREAM_VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged or cut short") from None
    if is_newer:
        raise InputError(
            f"{path} is in a newer format, from version {saved.get('version')}; upgrade dice10000"
        )
    if saved.pop("checksum", None) != _checksum(saved):
        raise InputError(f"{path} is damaged or has been edited: its checksum does not match")
    return saved


def _checksum(saved: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(saved, sort_keys=True).encode()).hexdigest()
