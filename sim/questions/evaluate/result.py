"""The result of `evaluate`: exact win chances at one table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.base.prose import percent
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Result, Table
from sim.rulebook.ruleset import Rules


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """Exact chances at one table. `results` has `bot`, `win_rate` and `by_seat`, as given."""

    rules: Rules
    results: pd.DataFrame
    scores: tuple[int, ...]
    """What each bot starts on."""

    @property
    def unfinished(self) -> float:
        """The chance that the game never ends."""
        rest = 1 - float(self.results["win_rate"].sum())
        return rest if rest > 1e-9 else 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_dict(),
            "scores": list(self.scores),
            "results": records(self.results),
            "unfinished": self.unfinished,
        }

    def _page(self) -> list[Block]:
        entries = self.results.to_dict("records")
        best = max(entries, key=lambda entry: round(entry["win_rate"], 10))
        rows = [
            [e["bot"], *(percent(rate, 4) for rate in [e["win_rate"], *e["by_seat"]])]
            for e in entries
        ]
        header = ["bot", "win rate", *(f"seat {n}" for n in range(1, len(rows) + 1))]
        start = ""
        if any(self.scores):
            header.insert(1, "starts on")
            for row, score in zip(rows, self.scores, strict=True):
                row.insert(1, f"{score:,}")
            start = f", starting on {self.scores[entries.index(best)]:,},"
        endless = f" {percent(self.unfinished, 4)} of games never end." if self.unfinished else ""
        return [
            Finding(f"{best['bot']}{start} wins {percent(best['win_rate'], 4)} of games.{endless}"),
            Table(f"Exact win chances under {rules_name(self.rules)}", header, rows),
        ]
