"""How far a bot is from perfect, and where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base import prose
from sim.base.errors import InputError
from sim.base.prose import percent
from sim.bot.kinds import Bot
from sim.model.course import terms_of
from sim.pages.dice import Sides, dice_name
from sim.pages.formatting import interval, records, rules_name
from sim.pages.page import Block, Finding, Listing
from sim.pages.report import Report
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAP_CELLS = 20
RIVALS_IN_ORDER = ["next_score", "last_score"]


@dataclass(repr=False, eq=False)
class Audit(Report):
    """A bot's grade and mistakes. A simulated audit has no `losses` and no best response."""

    bot: str
    rules: Rules
    command: str
    win_rate_vs_optimal: float
    ci_low: float
    ci_high: float
    mistakes: pd.DataFrame
    """The costliest 1,000 mistakes. `does` and `better` say where the two moves leave the turn,
    and `loss` is the win chance lost in a game. The other columns give the costliest position.
    A simulated audit lists what happened in its own games. With three players, `next_score` and
    `last_score` are the rivals' scores in playing order."""
    perfect_win_rate: float
    """What perfect play would win with the bot's dice. Its losses add up to the gap to this."""
    sides: Sides
    losses: pd.DataFrame | None = None
    """The win chance lost in all decisions, by own score and the rival's."""
    win_rate_vs_best_response: float | None = None
    best_response: Bot | None = None
    """The bot that does best against this one."""
    games: int | None = None
    seed: int | None = None
    players: int = 2
    unfinished: int = 0
    """The games that reached the turn limit. The interval allows for all they could still lose."""

    @property
    def exact(self) -> bool:
        return self.games is None

    def plot_losses(self, ax: Axes | None = None) -> Axes:
        from sim.questions.audit import plots

        if self.losses is None:
            raise InputError("a simulated audit does not know where the win chance is lost")
        terms = terms_of(self.rules)
        cell = -(terms.goal // -_MAP_CELLS) * terms.step
        frame = self.losses.loc[
            :, : (terms.goal - 1) * terms.step + 2 * cell * terms.has_last_turns
        ]
        for _ in range(2):
            frame = frame.groupby(frame.index // cell * cell + cell / 2).sum().T
        return plots.losses(frame, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "bot", "win_rate_vs_optimal", "ci_low", "ci_high", "win_rate_vs_best_response"
        run = "perfect_win_rate", "exact", "players", "games", "seed", "unfinished"
        return {name: getattr(self, name) for name in (*names, *run)} | {
            "rules": self.rules.to_dict(),
            **self.sides.flags(),
            "total_loss": None if self.losses is None else float(self.losses.to_numpy().sum()),
            "mistakes": records(self.mistakes.head(20)),
        }

    def _layout(self) -> layout.Layout:
        return layout.AUDIT if self.exact else layout.SIMULATED_AUDIT

    def _tables(self) -> dict[str, pd.DataFrame]:
        if self.losses is None:
            return {"mistakes": self.mistakes}
        losses = self.losses.melt(ignore_index=False, value_name="loss").reset_index()
        return {"mistakes": self.mistakes, "losses": losses[losses["loss"] > 0]}

    def _page(self, *, full: bool = False) -> list[Block]:
        rivals = "a perfect player" if self.players == 2 else "two perfect players"
        perfect, share = "Perfect play", f"{100 / self.players:.4g}%"
        if not self.sides.are_fair:
            rivals += f" with {dice_name(self.sides.rival)}"
            perfect, share = "Perfect play with its dice", percent(self.perfect_win_rate)
        finding = f"{self.bot} wins {percent(self.win_rate_vs_optimal)} against {rivals}"
        under = f"under {rules_name(self.rules)}. {perfect} would win {share}."
        shown = self.mistakes.head(15 if full else 5)
        sentences = [f"{n}. {_sentence(m)}" for n, m in enumerate(shown.to_dict("records"), 1)]
        listed = percent(shown["loss"].sum())
        if self.win_rate_vs_best_response is None:
            title = f"Its costliest mistakes in these games, where they lost {listed} a game"
            cut_short = (
                f"{prose.count(self.unfinished, 'game')} reached the turn limit, so the win rate "
                "may be too high. The interval allows for that."
            )
            return [
                Finding(f"{finding} (95% interval: {interval(self.ci_low, self.ci_high)})."),
                f"Estimated from what its decisions lost in {prose.count(self.games or 0, 'game')} "
                f"with seed {self.seed}, {under}",
                *([cut_short] if self.unfinished else []),
                Listing(title, sentences) if sentences else "It made no mistakes in these games.",
            ]
        gap = self.perfect_win_rate - self.win_rate_vs_optimal
        title = f"Its costliest mistakes: {listed} of the {percent(gap)} it loses"
        return [
            Finding(
                f"{finding}, and {percent(self.win_rate_vs_best_response)} against the best "
                "response to it."
            ),
            f"Exact, with seats balanced, {under}",
            Listing(title, sentences) if sentences else "It makes no mistakes.",
        ]


def _sentence(m: dict[Any, Any]) -> str:
    in_order = [m[name] for name in RIVALS_IN_ORDER if name in m] or [m["rival"]]
    rivals = " and ".join(f"{score:,}" for score in in_order)
    position = f", with {m['total']:,} this turn and {m['dice']} thrown" if m["dice"] else ""
    return (
        f"Costs {percent(m['loss'], 3)} a game: it {m['does']}, where the better move "
        f"{m['better']}. Worst on {m['score']:,} against {rivals}{position}: "
        f"it would {m['move']}, but should "
        f"{m['better_move']} ({percent(m['gap'])} better)."
    )
