"""The result of `tune`: the best setting that a search found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.base.prose import count, percent
from sim.pages.formatting import interval, records, rules_name
from sim.pages.page import Block, Finding, Result, Table
from sim.questions.sweep import runners_up
from sim.rulebook.ruleset import Rules


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Result):
    """The best setting found. `bot` is a name that other commands accept."""

    bot: str
    parameters: dict[str, Any]
    win_rate: float
    ci_low: float
    ci_high: float
    exact: bool
    against: list[str]
    rules: Rules
    seed: int
    trials: pd.DataFrame
    """Every setting tried, in order, starting with the bot as it was given, with its `win_rate`,
    `ci_low`, `ci_high` and `too_close`."""
    too_close: list[str]
    """The names of the other settings tried that cannot be told from the best, or tie with it."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rules": self.rules.to_dict(), "trials": records(self.trials)}

    def _page(self) -> list[Block]:
        start = self.trials.iloc[0]
        rows = [
            [name, f"{old:g}", f"{new:g}"]
            for (name, new), old in zip(self.parameters.items(), start, strict=False)
        ]
        rows.append(["win rate", percent(start["win_rate"]), percent(self.win_rate)])
        if not self.exact:
            before = interval(start["ci_low"], start["ci_high"])
            rows.append(["95% interval", before, interval(self.ci_low, self.ci_high)])
        how = (
            "Win rates are exact"
            if self.exact
            else f"Played again on fresh dice, it wins {interval(self.ci_low, self.ci_high)}"
        )
        return [
            Finding(
                f"{self.bot} wins {percent(self.win_rate)} against {', '.join(self.against)}."
                + runners_up.remark(len(self.too_close), exact=self.exact)
            ),
            f"The best of {count(len(self.trials), 'setting')} tried with seed {self.seed}, under "
            f"{rules_name(self.rules)}. {how}.",
            Table("Settings", ["parameter", "at the start", "tuned"], rows),
            *runners_up.listing(self.too_close, exact=self.exact),
            *runners_up.confidence(len(self.too_close), exact=self.exact),
        ]
