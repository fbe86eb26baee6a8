"""The card to print and take to the table."""

from typing import Any

import numpy as np
import pandas as pd

from sim.bot.kinds import Bot, PolicyBot
from sim.model.course import NEVER
from sim.results.formatting import percent, records, rules_name
from sim.results.page import Block, Finding, Listing, Result, Table
from sim.rulebook.ruleset import Rules
from sim.rulebook.words import score_sheet
from sim.solver.duel import match
from sim.solver.duel.card import CardPolicy, bands
from sim.solver.duel.optimal import OptimalPolicy


class Card(Result):
    def __init__(self, perfect: OptimalPolicy, rules: Rules | None = None) -> None:
        perfect.prepare(np.inf)
        policy = self._policy = CardPolicy(perfect)
        policy.prepare(np.inf)
        self.rules: Rules = rules or perfect.rules
        step, dice = policy.terms.step, range(1, self.rules.dice + 1)
        scores = pd.Index([band.words for band in bands(self.rules)], name="scores")
        hands = policy.hands.with_dice(np.array(dice))
        lines = np.where(policy.lines == NEVER, np.nan, policy.lines * step)[:, hands]
        self.bank_at = pd.DataFrame(lines, scores, [f"dice_{n}" for n in dice]).astype("Int64")
        """The total to bank from, by the scores and the dice to throw; missing for never."""
        self.bonus = dict(zip(dice, policy.bonus[hands].astype(int).tolist(), strict=True))
        """What dice in hand add to a keep's points, when choosing what to keep."""
        self.win_rate = float(match.win_chances(policy, perfect)[0].mean())
        """The exact win chance against `optimal` of someone who follows the card."""

    @property
    def bot(self) -> Bot:
        return PolicyBot.of("card", "Follows the card.", self._policy)

    def to_dict(self) -> dict[str, Any]:
        lines = records(self.bank_at.reset_index())
        return {"win_rate": self.win_rate, "bank_at": lines, "bonus": self.bonus}

    def _line(self, total: Any) -> str:
        return (
            "go on"
            if pd.isna(total)
            else "any"
            if total <= self._policy.terms.step
            else f"{total:,}"
        )

    def _notes(self) -> list[str]:
        """The notes that apply to this card and these rules."""
        terms = self._policy.terms
        notes = [
            "On your last turn, throw until you are ahead, and then bank."
            if terms.final_round
            else "If you can bank enough to win, do so."
        ]
        if self.bank_at.isna().to_numpy().any():
            notes.append('Where the table says "go on", throw those dice whatever your total.')
        notes.append(f"Hot dice count as {self.rules.dice} dice.")
        if terms.entry > 1 or not self._policy.hands.bankable.all():
            notes.append("Throw on wherever the rules do not let you bank.")
        return notes

    def _page(self) -> list[Block]:
        dice = list(map(str, self.bonus))
        lines = [
            [str(scores), *map(self._line, totals)] for scores, totals in self.bank_at.iterrows()
        ]
        return [
            Finding(
                f"A card for {rules_name(self.rules)}. Follow it and you win "
                f"{percent(self.win_rate)} of games against a perfect player."
            ),
            Table(
                "When to bank: from this total on, in the first row that fits",
                ["Dice left to throw:", *dice],
                lines,
            ),
            Table(
                "What to keep: the keep with the most points, counting this bonus if you would "
                "throw on after it",
                ["Dice left to throw:", *dice],
                [["Bonus", *(f"+{points:,}" for points in self.bonus.values())]],
            ),
            Listing("When to go for the win", self._notes()),
            Listing("What scores", [f"{name}: {pts}" for name, pts in score_sheet(self.rules)]),
        ]
