"""The result of `evaluate` for one bot: its mean number of turns to the target."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.base.limits import MAX_MEAN_TURNS
from sim.base.prose import count, percent
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Result
from sim.rulebook.ruleset import Rules


@dataclass(frozen=True, repr=False, eq=False)
class LoneEvaluation(Result):
    """One bot alone. `turns` is exact, or None if the bot may never finish, or all but never."""

    rules: Rules
    bot: str
    turns: float | None
    scores: tuple[int, ...]
    """The one score that it starts on."""
    reach: float | None = None
    """Under `rounds`, and in place of `turns`: its exact chance of reaching the target in time."""

    @property
    def results(self) -> pd.DataFrame:
        """One row, with `bot` and `turns`, or under `rounds` with `reach`."""
        if self.reach is not None:
            return pd.DataFrame({"bot": [self.bot], "reach": [self.reach]})
        return pd.DataFrame({"bot": [self.bot], "turns": pd.Series([self.turns], dtype=float)})

    def to_dict(self) -> dict[str, Any]:
        own = {"bot": self.bot, "scores": list(self.scores), "turns": self.turns, "exact": True}
        own |= {} if self.reach is None else {"reach": self.reach}
        return {"rules": self.rules.to_dict(), **own, "results": records(self.results)}

    def _page(self) -> list[Block]:
        who, target = f"Alone under {rules_name(self.rules)}, {self.bot}", f"{self.rules.target:,}"
        if any(self.scores):
            target += f" from {self.scores[0]:,}"
        seen = "It plays as against one rival who never scores: turn.rival is 0."
        if self.reach is not None:
            within = (
                f"within {count(self.rules.rounds, 'round')} in {percent(self.reach, 4)} of games"
            )
            return [Finding(f"{who} reaches {target} {within}."), seen]
        if self.turns is None:
            return [
                Finding(f"{who} may never reach {target}, or all but never."),
                f"No mean is given: it can come to a score from which that is over "
                f"{MAX_MEAN_TURNS:,} turns.",
                seen,
            ]
        return [Finding(f"{who} reaches {target} in {self.turns:,.4f} turns on average."), seen]
