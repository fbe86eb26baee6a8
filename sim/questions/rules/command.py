"""The `rules` command and its result. Showing it loads neither pandas nor numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base.prose import percent
from sim.pages.formatting import rules_name, throw_chances
from sim.pages.page import Block, Listing, Result, Table
from sim.rulebook.presets import PRESETS
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import Odds, odds
from sim.rulebook.words import in_words

if TYPE_CHECKING:
    import pandas as pd


def rules(rules: RulesLike = None) -> RuleSheet:
    """A rule set in words, with the odds for each number of dice."""
    rules = Rules.load(rules)
    return RuleSheet(rules, odds(rules))


@dataclass(frozen=True, repr=False)
class RuleSheet(Result):
    """A rule set in words, with its odds."""

    rules: Rules
    _odds: tuple[Odds, ...]

    @property
    def odds(self) -> pd.DataFrame:
        """The chances of a farkle, a wipe and hot dice, and the mean points, by dice thrown."""
        import pandas as pd

        return pd.DataFrame(self._odds).set_index("dice")

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_dict(),
            "words": in_words(self.rules),
            "odds": [row._asdict() for row in self._odds],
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
            Table("Presets, for --rules", ["name", "what it is"], presets, (0, 1)),
        ]
