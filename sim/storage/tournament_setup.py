"""A tournament's setup: everything that its results depend on."""

import dataclasses
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sim.base.errors import Failure
from sim.base.progress import notice
from sim.game.dice import STREAM_VERSION
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules, RulesFile, as_saved, file_of, from_saved, with_file
from sim.simulator.field import Conditions
from sim.simulator.schedule import Round
from sim.storage import corrections, saved_dice
from sim.storage.layout import home_of

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_IN_OLDER_RUNS = {
    "python": None,
    "scores": None,
    "precision": None,
    "earlier_games": 0,
    "uncorrected": True,
}
"""What a field stands at in a run that was saved before there was such a field."""


class Entry(NamedTuple):
    """A bot as a saved run records it."""

    bot: str
    fingerprint: str
    file: Path | None
    dice: Loadout | None
    """The bot's loadout; None in a run that was saved without it."""

    def to_dict(self, out: Path) -> dict[str, Any]:
        dice = None if self.dice is None else saved_dice.write(self.dice)
        return self._asdict() | {"file": _seen_from(out, self.file), "dice": dice}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], out: Path) -> "Entry":
        dice = None if saved.get("dice") is None else saved_dice.read(saved["dice"])
        return cls(saved["bot"], saved["fingerprint"], saved["file"] and out / saved["file"], dice)


@dataclass(frozen=True)
class Setup:
    """A tournament's rules, bots and options, as its manifest and its progress hold them."""

    rules: Rules
    bots: list[Entry]
    players: int
    games: int | None
    """The games at each table; None if the results are exact."""
    tables: int | None
    """How many tables were drawn; None for all."""
    seed: int | None
    max_turns: int
    keep_games: bool
    left_out: list[Failure]
    command: str
    dice_stream: int = STREAM_VERSION
    python: str | None = PYTHON
    """The version of Python that made the fingerprints; None for those of format 1."""
    scores: list[int] | None = None
    """The points that each bot starts from; None if all start from 0."""
    precision: float | None = None
    """The margin that the intervals must reach, if `games` grows round by round until they do."""
    earlier_games: int = 0
    """The games at each table before the round that is under way."""
    uncorrected: bool = False
    """Whether the run was begun before the changes to dice, `zilch`, the card and `all-rivals`."""

    @property
    def names(self) -> list[str]:
        return [entry.bot for entry in self.bots]

    @property
    def dice(self) -> dict[str, Loadout]:
        """The loadouts that were saved, by the names of their bots."""
        return {entry.bot: entry.dice for entry in self.bots if entry.dice}

    def with_command(self, command: str) -> "Setup":
        if self.uncorrected:
            command = corrections.repeating(command, self.rules, self.names)
        return dataclasses.replace(self, command=command)

    def mention_old_dice(self) -> None:
        if self.uncorrected and (weights := corrections.old_weights_in(self.names)):
            notice(f"dice have been corrected since this run began, and it keeps {weights}")

    def round(self, tables: int) -> Round:
        return Round(tables, self.games or 1, self.earlier_games)

    def conditions(self, tables: int, time_limit: int | None = None) -> Conditions:
        played = self.games or 0, tables, self.seed or 0, self.max_turns
        return Conditions(self.rules, self.players, *played, time_limit, tuple(self.scores or ()))

    def to_dict(self, out: Path) -> dict[str, Any]:
        """The setup as JSON. Bots' paths are relative to `out`, so that both can move together."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if file := file_of(self.rules):
            fields["rules_file"] = file.as_saved()
        return fields | {
            "rules": as_saved(self.rules),
            "bots": [entry.to_dict(home_of(out)) for entry in self.bots],
            "left_out": [failure._asdict() for failure in self.left_out],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], out: Path) -> "Setup":
        saved = _IN_OLDER_RUNS | saved
        fields = {field.name: saved[field.name] for field in dataclasses.fields(cls)}
        file = RulesFile(**saved["rules_file"]) if "rules_file" in saved else None
        fields["rules"] = with_file(from_saved(saved["rules"]), file)
        fields["left_out"] = [Failure(**failure) for failure in saved["left_out"]]
        fields["bots"] = [Entry.from_dict(bot, home_of(out)) for bot in saved["bots"]]
        return cls(**fields).with_command(saved["command"])

    def difference_from(self, saved: "Setup") -> str | None:
        """The first rule, name or option in which this run differs from the saved one."""
        then, now = saved.rules.to_dict(), self.rules.to_dict()
        for key in then | now:
            if getattr(saved.rules, key) != getattr(self.rules, key):
                return f"the rule {key} has changed from {then.get(key)} to {now.get(key)}"
        old, new = (dict.fromkeys(each.names) for each in (saved, self))
        for name in old | new:
            if (name in old) != (name in new):
                return f"the bot {name} {'is new' if name in new else 'is missing'}"
        if list(old) != list(new):
            return "the bots are in another order"
        length = ["precision"] if self.precision else ["precision", "games"]
        for name in ("players", *length, "tables", "seed", "max_turns", "keep_games", "scores"):
            if getattr(self, name) != getattr(saved, name):
                flag = f"--{name.replace('_', '-')}"
                return f"{flag} has changed from {getattr(saved, name)} to {getattr(self, name)}"
        return "the dice stream has changed" if self.dice_stream != saved.dice_stream else None


def _seen_from(out: Path, file: Path | None) -> str | None:
    if file is None:
        return None
    try:
        return Path(os.path.relpath(file.resolve(), out.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()
