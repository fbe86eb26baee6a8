"""The results of the quick commands, which load neither pandas nor numba to be shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base import prose
from sim.base.errors import Failure
from sim.model.scoring import Ending, Throw, odds
from sim.results.page import Block, Finding, Listing, Result, Table, percent
from sim.roster.listing import BotEntry
from sim.rulebook.presets import PRESETS
from sim.rulebook.ruleset import Rules, RulesFile, changes, file_of, nearest_preset
from sim.rulebook.words import in_words

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = {
    Ending.FARKLE: "is a farkle: nothing scores",
    Ending.WIPE: "is a wipe: four 2s end the turn and take a positive score back to 0",
    Ending.SIX_ALIKE: "wins the game at once",
}


def rules_name(rules: Rules) -> str:
    """Their file, or else the nearest preset, with what differs from it."""
    origin = file_of(rules) or nearest_preset(rules)
    name = origin if isinstance(origin, str) else origin.name
    settings = ", ".join(settings_of(rules, origin))
    return f"{name} rules" + (f" with {settings}" if settings else "")


def settings_of(rules: Rules, origin: str | RulesFile) -> list[str]:
    """What `--set` would need to make these rules from a preset or a file."""
    changed = changes(rules, origin)
    return [f"{key}={str(value).lower().replace(' ', '')}" for key, value in changed.items()]


@dataclass(frozen=True, repr=False)
class ScoredThrow(Result):
    throw: Throw

    def to_dict(self) -> dict[str, Any]:
        return {
            "dice": self.throw.dice,
            "points": self.throw.points,
            "ending": self.throw.ending and self.throw.ending.value,
            "keeps": [keep._asdict() for keep in self.throw.keeps],
        }

    def _page(self) -> list[Block]:
        dice, keeps, ending = self.throw
        if ending:
            return [Finding(f"{prose.spell(dice)} {ENDINGS[ending]}.")]
        rows = [
            [prose.spell(k.dice), f"{k.points:,}", f"{k.left}{' (hot dice)' * (k.dice == dice)}"]
            for k in keeps
        ]
        return [
            Finding(f"{prose.spell(dice)} scores {self.throw.points:,}."),
            Table("Keeps", ["keep", "points", "dice to throw"], rows),
        ]


@dataclass(frozen=True, repr=False)
class RuleSheet(Result):
    """A rule set in words, with its odds."""

    rules: Rules

    @property
    def odds(self) -> pd.DataFrame:
        """By dice: the chances of a farkle, a wipe and hot dice, and the mean points."""
        import pandas as pd

        return pd.DataFrame(odds(self.rules)).set_index("dice")

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_dict(),
            "words": in_words(self.rules),
            "odds": [row._asdict() for row in odds(self.rules)],
            "presets": {name: preset.about for name, preset in PRESETS.items()},
        }

    def _page(self) -> list[Block]:
        wipes = ["wipe"] * self.rules.four_twos_wipe
        rows = [
            [
                str(row.dice),
                *map(percent, [row.farkle, *[row.wipe] * len(wipes), row.hot_dice]),
                f"{row.mean_points:,.1f}",
            ]
            for row in odds(self.rules)
        ]
        presets = [[name, preset.about] for name, preset in PRESETS.items()]
        return [
            Listing(f"The {rules_name(self.rules)}", in_words(self.rules)),
            Table("One throw", ["dice", "farkle", *wipes, "hot dice", "mean points"], rows, ()),
            Table("Presets, for --rules", ["name", "what it is"], presets, (0, 1)),
        ]


def failures_listing(title: str, failures: list[Failure]) -> list[Block]:
    return [Listing(title, [f"{bot} {reason}" for bot, reason in failures])] if failures else []


@dataclass(frozen=True, repr=False)
class BotList(Result):
    """Bots that can play, and those that cannot."""

    entries: list[BotEntry]
    failures: list[Failure]

    @property
    def bots(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.entries, columns=list(BotEntry._fields))

    def to_dict(self) -> dict[str, Any]:
        return {
            "bots": [entry._asdict() for entry in self.entries],
            "failures": [failure._asdict() for failure in self.failures],
        }

    def _page(self) -> list[Block]:
        rows = [
            [
                "\nor ".join([entry.bot, *entry.aliases]),
                " ".join(f"{name}={value}" for name, value in entry.parameters.items()),
                entry.about,
            ]
            for entry in self.entries
        ]
        table: list[Block] = [Table("Bots", ["name", "parameters", "plays"], rows, (0, 1, 2))]
        return table * bool(rows) + failures_listing("Cannot play", self.failures)
