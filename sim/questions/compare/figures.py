"""The figures of a comparison, as frames."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from sim.base.arrays import Ints
from sim.questions.compare.estimates import TAIL, Amount, Estimate, Rate, difference
from sim.rulebook.ruleset import Rules

_LEAST_TURNS = 0.005
"""An exact difference that would be shown as 0.00 turns is not reported as one."""


class Figure(NamedTuple):
    """How a figure is put in words."""

    heading: str
    title: str
    meaning: str
    less: str
    more: str
    """These two have a place for "slightly"."""
    is_rate: bool = True


FIGURES = {
    "turns": Figure(
        "turns",
        "How long a game lasts",
        "mean turns of all players together",
        "{}shorter games",
        "{}longer games",
        is_rate=False,
    ),
    "spread": Figure(
        "spread",
        "How much the length varies",
        "standard deviation of a game's turns",
        "{}less spread in length",
        "{}more spread in length",
        is_rate=False,
    ),
    "first_seat": Figure(
        "first seat",
        "The first seat's edge",
        "win rate of whoever starts",
        "{}fewer wins for the first seat",
        "{}more wins for the first seat",
    ),
    "skill": Figure(
        "skill",
        "How much skill counts",
        "win rate of one all-rivals among the others",
        "{}less reward for skill",
        "{}more reward for skill",
    ),
    "comeback": Figure(
        "comeback",
        "The chance of a comeback",
        "win rate from a quarter of the target, with the others on half",
        "{}fewer comebacks",
        "{}more comebacks",
    ),
    "farkle_rate": Figure(
        "farkles",
        "How often one farkles",
        "share of turns that end in a farkle",
        "{}fewer farkles",
        "{}more farkles",
    ),
    "wait": Figure(
        "wait",
        "Getting on the board",
        "a player's mean turns up to and including the first bank",
        "a {}shorter wait to get on the board",
        "a {}longer wait to get on the board",
        is_rate=False,
    ),
}


class Measured(NamedTuple):
    """What was found for one rule set."""

    figures: dict[str, Estimate]
    lengths: Ints
    """Games by their number of turns."""
    unfinished: dict[str, int]
    """Among the games behind `turns`, `skill` and `comeback`."""

    def games(self, figure: str) -> int:
        rate = self.figures["first_seat" if figure == "turns" else figure]
        return rate.games if isinstance(rate, Rate) else 0


@dataclass(repr=False, eq=False)
class ComparisonFigures:
    rule_sets: dict[str, Rules]
    left_out: dict[str, str]
    """The varied combinations that make no game, and why."""
    bot: str
    players: int
    max_turns: int
    seed: int
    command: str
    _measured: dict[str, Measured]
    _shared: str

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each rule set: `rules`, and each figure with its `_low` and `_high`.

        Then come `wait_exact`, `games`, `skill_games`, and the share of `games` `unfinished`.
        """
        rows = []
        for name, measured in self._measured.items():
            row: dict[str, Any] = {"rules": name}
            for figure in FIGURES:
                low, high = (estimate := measured.figures[figure]).bounds()
                high = min(high, 1) if FIGURES[figure].is_rate else high
                row |= {figure: estimate.value, f"{figure}_low": low, f"{figure}_high": high}
            row["wait_exact"] = _is_exact(measured.figures["wait"])
            row["games"], row["skill_games"] = measured.games("turns"), measured.games("skill")
            rows.append(row | {"unfinished": measured.unfinished["turns"] / row["games"]})
        return pd.DataFrame(rows)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each figure less the first rule set's: `rules`, `figure`, `difference`, `ci_low`,
        `ci_high`, `exact` and `differs`. The intervals hold all together, with 95% confidence.
        """
        (_, first), *others = self._measured.items()
        pairs = [
            (name, figure, each.figures[figure], first.figures[figure], each is first)
            for name, each in others
            for figure in FIGURES
            if not math.isnan(each.figures[figure].value + first.figures[figure].value)
        ]
        sampled = {
            (self.rule_sets[name], figure)
            for name, figure, one, other, same in pairs
            if not (same or _is_exact(one, other))
        }
        rows = []
        for name, figure, one, other, same in pairs:
            gap, low, high = (
                (0, 0, 0) if same else difference(one, other, TAIL / (len(sampled) or 1))
            )
            exact = same or _is_exact(one, other)
            differs = abs(gap) >= _LEAST_TURNS if exact else low > 0 or high < 0
            rows.append((name, figure, gap, low, high, exact, differs))
        columns = {"rules": str, "figure": str, "difference": float, "ci_low": float}
        columns |= {"ci_high": float, "exact": bool, "differs": bool}
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    @cached_property
    def game_lengths(self) -> pd.DataFrame:
        """`rules`, `turns` and how many `games` took so many. Unfinished ones are at the limit."""
        frames = [
            pd.DataFrame({"rules": name, "turns": turns, "games": each.lengths[turns]})
            for name, each in self._measured.items()
            for turns in each.lengths.nonzero()
        ]
        return pd.concat(frames, ignore_index=True)


def _is_exact(*estimates: Estimate) -> bool:
    return all(isinstance(each, Amount) and each.error == 0 for each in estimates)
