"""The result of `rules`. Showing it loads neither pandas nor numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base.prose import percent
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Listing, Result, Table
from sim.rulebook.presets import PRESETS
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import odds
from sim.rulebook.words import in_words

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class RuleSheet(Result):
    """A rule set in words, with its odds."""

    rules: Rules

    @property
    def odds(self) -> pd.DataFrame:
        """The chances of a farkle, a wipe and hot dice, and the mean points, by dice thrown."""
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
