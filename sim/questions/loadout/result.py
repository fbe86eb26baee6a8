"""The result of `loadout`: the best sets among the dice that one owns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base.prose import count, percent
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Result, Table
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules

_RATES = "win_rate", "win_first", "win_second"


class RankedSet(NamedTuple):
    loadout: Loadout
    turns: float
    win_chances: tuple[float, float] | None
    """Moving first, and moving second."""
    never_fails: bool

    @property
    def rates(self) -> tuple[float, ...]:
        first, second = self.win_chances or (float("nan"),) * 2
        return (first + second) / 2, first, second


@dataclass(frozen=True, repr=False, eq=False)
class LoadoutRanking(Result):
    """Of all `sets`, so many were `tried`, and of those the rules `left_out` some.

    Every figure is exact. The rows are proven to be the best only if `exhaustive`, and `partial`
    says that Ctrl-C cut the work short.
    """

    rules: Rules
    rival: Loadout
    listed: list[RankedSet]
    sets: int
    tried: int
    left_out: int
    exhaustive: bool
    partial: bool

    @property
    def rows(self) -> pd.DataFrame:
        """`loadout`, `turns`, `win_rate`, `win_first`, `win_second` and `never_fails`."""
        rows = [(str(r.loadout), r.turns, *r.rates, r.never_fails) for r in self.listed]
        return pd.DataFrame(rows, columns=["loadout", "turns", *_RATES, "never_fails"])

    @property
    def best(self) -> str:
        return str(self.listed[0].loadout)

    def to_dict(self) -> dict[str, Any]:
        names = "best", "sets", "tried", "left_out", "exhaustive", "partial"
        return {
            "rules": self.rules.to_dict(),
            "rival_loadout": str(self.rival),
            **{name: getattr(self, name) for name in names},
            "exact": True,
            "rows": records(self.rows),
        }

    def _page(self) -> list[Block]:
        best = "set" if self.exhaustive else "set so far" if self.partial else "set found"
        finding = (
            f"Under {rules_name(self.rules)}, the best {best} is {self.best}: it reaches "
            f"{self.rules.target:,} in {self.listed[0].turns:,.4f} turns on average."
        )
        has_chances = any(row.win_chances for row in self.listed)
        header = ["loadout", "turns"]
        rows = [[str(row.loadout), f"{row.turns:,.4f}"] for row in self.listed]
        notes = [self._coverage(), "Dice that a set does not name are ordinary."]
        if has_chances:
            header += ["wins", "moving first", "moving second"]
            for cells, row in zip(rows, self.listed, strict=True):
                cells += map(percent, row.rates)
            notes.append(f"Wins are against {self.rival} dice, with both sides playing perfectly.")
        if self.left_out:
            sets = count(self.left_out, "set")
            notes.append(f"Left out: {sets} that these rules refuse, or that cannot finish.")
        if safe := [str(row.loadout) for row in self.listed if row.never_fails]:
            notes.append(
                f"These need never farkle, so their points are unbounded: {', '.join(safe)}."
            )
        return [Finding(finding), Table("Fewest turns", header, rows), "\n".join(notes)]

    def _coverage(self) -> str:
        sets = count(self.sets, "set")
        if self.exhaustive:
            words = f"Exhaustive: the best of {sets}."
            if self.partial:
                words += " Partial: interrupted before all win chances were found."
            return words
        if self.partial:
            return f"Partial: interrupted after trying {self.tried:,} of {sets}; better may exist."
        return (
            f"Not exhaustive: a search tried {self.tried:,} of {sets}, so a better one may exist. "
            "--exhaustive tries all."
        )
