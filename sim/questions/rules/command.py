"""The `rules` command and its result. Showing it loads neither pandas nor numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base.prose import percent
from sim.pages.formatting import rules_name, throw_chances
from sim.pages.page import Block, Listing, Result, Table
from sim.rulebook.combinations import chances_by_key
from sim.rulebook.presets import PRESETS
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import Odds, odds
from sim.rulebook.words import in_words, title_of

if TYPE_CHECKING:
    import pandas as pd


def rules(rules: RulesLike = None) -> RuleSheet:
    """A rule set in words, with the odds for each number of dice."""
    rules = Rules.load(rules)
    return RuleSheet(rules, odds(rules), chances_by_key(rules))


@dataclass(frozen=True, repr=False)
class RuleSheet(Result):
    """A rule set in words, with its odds."""

    rules: Rules
    _odds: tuple[Odds, ...]
    _combinations: dict[str, list[float]]

    @property
    def odds(self) -> pd.DataFrame:
        """The chances of a farkle, a wipe and hot dice, and the mean points, by dice thrown."""
        import pandas as pd

        return pd.DataFrame(self._odds).set_index("dice")

    @property
    def combinations(self) -> pd.DataFrame:
        """The `chance` that a throw of so many `dice` holds the combination of each `key`.

        Dice alike count for every smaller set too, so `three_of_a_kind` is three or more.
        """
        import pandas as pd

        return pd.DataFrame(self._combination_rows(), columns=["key", "dice", "chance"])

    def _combination_rows(self) -> list[dict[str, Any]]:
        return [
            {"key": key, "dice": dice, "chance": chance}
            for key, by_dice in self._combinations.items()
            for dice, chance in enumerate(by_dice, 1)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_dict(),
            "words": in_words(self.rules),
            "odds": [row._asdict() for row in self._odds],
            "combinations": self._combination_rows(),
            "presets": {name: preset.about for name, preset in PRESETS.items()},
        }

    def _page(self) -> list[Block]:
        chances = throw_chances(self.rules)
        rows = [
            [str(row.dice), *(percent(getattr(row, c)) for c in chances), f"{row.mean_points:,.1f}"]
            for row in self._odds
        ]
        presets = [[name, preset.about] for name, preset in PRESETS.items()]
        return [
            Listing(f"The {rules_name(self.rules)}", in_words(self.rules)),
            Table("One throw", ["dice", *chances.values(), "mean points"], rows, ()),
            *self._combinations_table(),
            Table("Presets, for --rules", ["name", "what it is"], presets, (0, 1)),
        ]

    def _combinations_table(self) -> list[Block]:
        title = "The chance that a throw holds each combination, by dice thrown"
        if self.rules.edit_keeps:
            title += " (before edit_keeps)"
        rows = [
            [title_of(key), *(percent(chance) if chance else "-" for chance in by_dice)]
            for key, by_dice in self._combinations.items()
        ]
        header = ["combination", *map(str, range(1, self.rules.dice + 1))]
        return [Table(title, header, rows)] if rows else []
