"""How far a bot is from perfect, and where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import prose
from sim.base.arrays import Array, Floats
from sim.base.errors import InputError
from sim.bot.kinds import Bot
from sim.model import moves
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.policy.situations import grid_of
from sim.results.formatting import interval, percent, records, rules_name
from sim.results.page import Block, Finding, Listing
from sim.results.report import Report
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LISTED = 1000
_MAP_CELLS = 20
_COLUMNS = ["does", "better", "loss", "per_game", "score", "rival", "total", "dice"]
_COLUMNS += ["move", "better_move", "gap"]


@dataclass(repr=False, eq=False)
class Audit(Report):
    """A bot's grade and mistakes. A simulated audit has only the win rate and its interval."""

    bot: str
    rules: Rules
    command: str
    win_rate_vs_optimal: float
    ci_low: float
    ci_high: float
    mistakes: pd.DataFrame
    """The costliest 1,000 mistakes. `does` and `better` say where the two moves leave the turn,
    and `loss` is the win chance lost in a game. The other columns give the costliest position."""
    losses: pd.DataFrame | None = None
    """The win chance lost in all decisions, by own score and the rival's."""
    win_rate_vs_best_response: float | None = None
    best_response: Bot | None = None
    """The bot that does best against this one."""
    games: int | None = None
    seed: int | None = None

    def plot_losses(self, ax: Axes | None = None) -> Axes:
        from sim.plots import analysis

        if self.losses is None:
            raise InputError("a simulated audit does not know where the win chance is lost")
        terms = terms_of(self.rules)
        cell = -(terms.goal // -_MAP_CELLS) * terms.step
        frame = self.losses.loc[:, : (terms.goal - 1) * terms.step + 2 * cell * terms.final_round]
        for _ in range(2):
            frame = frame.groupby(frame.index // cell * cell + cell / 2).sum().T
        return analysis.losses(frame, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "bot", "win_rate_vs_optimal", "ci_low", "ci_high", "win_rate_vs_best_response"
        return {name: getattr(self, name) for name in (*names, "games", "seed")} | {
            "rules": self.rules.to_dict(),
            "total_loss": None if self.losses is None else float(self.losses.to_numpy().sum()),
            "mistakes": records(self.mistakes.head(20)),
        }

    def _layout(self) -> layout.Layout:
        return layout.SIMULATED_AUDIT if self.losses is None else layout.AUDIT

    def _tables(self) -> dict[str, pd.DataFrame]:
        if self.losses is None:
            return {}
        losses = self.losses.melt(ignore_index=False, value_name="loss").reset_index()
        return {"mistakes": self.mistakes, "losses": losses[losses["loss"] > 0]}

    def _page(self, *, full: bool = False) -> list[Block]:
        finding = f"{self.bot} wins {percent(self.win_rate_vs_optimal)} against a perfect player"
        under = f"under {rules_name(self.rules)}"
        if self.win_rate_vs_best_response is None:
            return [
                Finding(f"{finding} (95% interval: {interval(self.ci_low, self.ci_high)})."),
                f"{self.games:,} games with seed {self.seed}, {under}.",
            ]
        shown = self.mistakes.head(15 if full else 5)
        sentences = [
            f"{rank}. Costs {percent(m['loss'], 3)} a game: it {m['does']}, where the better move "
            f"{m['better']}. Worst on {m['score']:,} against {m['rival']:,}, with {m['total']:,} "
            f"this turn and {m['dice']} thrown: it would {m['move']}, but should "
            f"{m['better_move']} ({percent(m['gap'])} better)."
            for rank, m in enumerate(shown.to_dict("records"), 1)
        ]
        gap = 0.5 - self.win_rate_vs_optimal
        title = (
            f"Its costliest mistakes: {percent(shown['loss'].sum())} of the {percent(gap)} it loses"
        )
        return [
            Finding(
                f"{finding}, and {percent(self.win_rate_vs_best_response)} against the best "
                "response to it."
            ),
            f"Exact, with seats balanced, {under}. Perfect play would win 50%.",
            Listing(title, sentences) if sentences else "It makes no mistakes.",
        ]


def losses_frame(rules: Rules, by_situation: Floats) -> pd.DataFrame:
    grid = grid_of(rules)
    score, rival = (pd.Index(axis * grid.terms.step) for axis in grid.values[:2])
    lost = by_situation.reshape(grid.shape).sum(axis=(2, 3))
    return pd.DataFrame(lost, score.rename("score"), rival.rename("rival"))


def mistakes_frame(rules: Rules, mistakes: Array | None = None) -> pd.DataFrame:
    grid, step = grid_of(rules), terms_of(rules).step
    rows = []
    for mistake in () if mistakes is None else mistakes[:_LISTED]:
        situation = grid.situations(np.array([mistake["situation"]]))
        position = [int(v) * step for v in (situation[0][0], situation[1][0], mistake["total"])]
        throw = int(mistake["throw"])
        dice = throws_of(rules).each[throw].dice
        made, better = (
            _in_words(rules, throw, position[2], int(mistake[which]))
            for which in ("made", "better")
        )
        costs = [made[0], better[0], mistake["loss"], mistake["often"]]
        rows.append([*costs, *position, prose.spell(dice), made[1], better[1], mistake["gap"]])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _in_words(rules: Rules, throw: int, before: int, packed: int) -> tuple[str, str]:
    """Where a move leaves the turn, and the move itself with these dice."""
    steps, hand, bank = moves.unpack(packed)
    total = steps * terms_of(rules).step
    keep = throws_of(rules).keep_of(throw, total - before, hand)
    in_hand = prose.count(keep.left, "die", "dice")
    does = f"banks {total:,} with {in_hand} left" if bank else f"throws {in_hand} on {total:,}"
    return does, f"keep {prose.spell(keep.dice)} and {'bank' if bank else 'roll'}"
