"""The `turns` command and its result: what a bot's single turns score."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import options
from sim.base.options import Count
from sim.base.prose import count, percent
from sim.best_turn.cutoffs import reach
from sim.bot.kinds import Bot
from sim.bot.seating import dice_to_mind
from sim.game.dice import chosen_seed
from sim.model.course import terms_of
from sim.model.moves import FARKLE, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Result, Table
from sim.pages.statistics import Z95
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import simulation
from sim.simulator.dispatch import runner
from sim.simulator.field import Conditions
from sim.simulator.tally import Tally
from sim.solver.matches.exact_chances import exact_policy
from sim.solver.turns.results import results_in
from sim.solver.turns.walking import NEGLIGIBLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_STARTS = np.array([0, 0.5, 1, 2, 4, 8])
"""The multiples of a round number at which the bands of the printed histogram start."""
_TURNS, _PLAYER_CLASS_TURNS = 1_000_000, 20_000


def turns(
    bot: naming.BotLike,
    *,
    turns: Count | None = None,
    exact: bool = False,
    rules: RulesLike = None,
    seed: Count | None = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> TurnsResult:
    """What a bot scores in the first turn of a game: simulated, or as an `exact` distribution."""
    rules, jobs, chosen = Rules.load(rules), options.jobs(jobs), naming.Resolver().one(bot)
    with options.working(jobs, no_cache):
        if exact:
            options.refuse("with --exact", turns=turns, seed=seed)
            return _exact(chosen, rules)
        default = _PLAYER_CLASS_TURNS if chosen.is_player else _TURNS
        count = default if turns is None else options.games(turns, "turns")
        return _simulated(chosen, rules, count, chosen_seed(seed), jobs)


def _simulated(bot: Bot, rules: Rules, turns: int, seed: int, jobs: int | None) -> TurnsResult:
    """Simulate turns as games of the bot against itself that stop after one turn."""
    tally, gains = Tally.empty(np.array([[0, 1]]), 2, turns), Counter[int]()
    conditions = Conditions(rules.alone(), players=2, games=turns, tables=1, seed=seed, max_turns=1)
    field = simulation.prepared_field([bot, bot], tally.tables, conditions)
    for _, rows in runner.run(field, tally, jobs, keep_games=True):
        found = np.unique(rows["scores"][:, 0] + rows["scores"][:, 1], return_counts=True)
        gains.update(dict(zip(*(column.tolist() for column in found), strict=True)))
    shares = pd.Series(gains).sort_index() / turns
    return _result(bot, rules, turns, seed, int(tally.farkles.sum()) / turns, shares)


def _exact(bot: Bot, rules: Rules) -> TurnsResult:
    minded = dice_to_mind(bot, rules, [bot])  # as when simulated
    policy = exact_policy(bot, rules.alone(), 2, minded)
    opening = replace(Situations.of_two(0, 0, 0, 0, 1, 1), streak=np.zeros(1, np.int64))
    ends = results_in(policy, opening, reach(policy.rules, NEGLIGIBLE))
    farkle_rate = float(ends.endings[0, THROWN_ENDINGS.index(FARKLE)])
    banked = pd.Series(ends.banked, ends.least_gain[0] + np.arange(len(ends.banked)))
    shares = pd.concat([pd.Series([1 - banked.sum()]), banked[banked > 0]])
    return _result(bot, rules, None, None, farkle_rate, shares)


def _result(
    bot: Bot,
    rules: Rules,
    turns: int | None,
    seed: int | None,
    farkle_rate: float,
    by_gain: pd.Series[float],
) -> TurnsResult:
    points, shares = by_gain.index.to_numpy() * terms_of(rules).step, by_gain.to_numpy()
    mean = float(points @ shares)
    margin = float(Z95 * np.sqrt((points - mean) ** 2 @ shares / turns)) if turns else 0.0
    histogram = pd.DataFrame({"points": points, "share": shares})
    return TurnsResult(bot.label, rules, turns, seed, farkle_rate, histogram, mean, margin)


@dataclass(frozen=True, repr=False, eq=False)
class TurnsResult(Result):
    """What single turns score. `histogram` has the `share` of turns for each number of `points`."""

    bot: str
    rules: Rules
    turns: int | None
    """How many turns were played; None for an exact result."""
    seed: int | None
    farkle_rate: float
    histogram: pd.DataFrame
    mean: float
    margin: float
    """Half the width of the mean's 95% interval."""

    def plot_turn_scores(self, ax: Axes | None = None) -> Axes:
        from sim.questions.tournament import plots

        return plots.turn_scores(self.histogram.set_index("points")["share"].to_frame(self.bot), ax)

    def to_dict(self) -> dict[str, Any]:
        names = "bot", "turns", "seed", "mean", "margin", "farkle_rate"
        figures = {name: getattr(self, name) for name in names}
        return figures | {"rules": self.rules.to_dict(), "histogram": records(self.histogram)}

    def _page(self) -> list[Block]:
        points, shares = self.histogram["points"], self.histogram["share"]
        unit = max(2.0, float(f"{self.mean:.0e}"))
        starts = [0, 1, *(int(start) for start in unit * _BAND_STARTS[1:] if start > 1)]
        rows = []
        for low, high in zip(starts, [*starts[1:], np.inf], strict=True):
            share = shares[(points >= low) & (points < high)].sum()
            band = f"{low:,} or more" if high == np.inf else f"{low:,} to {high - 1:,}"
            rows.append([band if low else "0", percent(share, 1), "#" * round(40 * share)])
        margin = f" (give or take {self.margin:.1f})" if self.turns else ""
        how = f"{count(self.turns, 'turn')} with seed {self.seed}" if self.turns else "Exact"
        return [
            Finding(
                f"{self.bot} scores {self.mean:,.1f} points a turn{margin}, and farkles in "
                f"{percent(self.farkle_rate, 1)} of its turns."
            ),
            f"{how}, under {rules_name(self.rules)}.",
            Table("Points banked", ["points", "turns", ""], rows, (0, 2)),
        ]
