"""The card to print and take to the table."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Ints
from sim.base.prose import count, percent
from sim.bot.kinds import Bot, PolicyBot
from sim.model.course import NEVER
from sim.pages.formatting import interval, records, rules_name
from sim.pages.page import Block, Finding, Listing, Result, Table
from sim.rulebook.ruleset import Rules
from sim.rulebook.words import bank_rule, keeping, score_sheet
from sim.solver.card.policy import CardPolicy
from sim.solver.card.rows import Row, columns

NO_CARD = "the printed card is for fair dice on both sides, so there is none for this match"


class Card(Result):
    """A way to play that fits on one page. Its tables have a column for the dice left to throw."""

    def __init__(
        self, policy: CardPolicy, rules: Rules, win_rate: float, ci_low: float, ci_high: float
    ) -> None:
        self._policy, self.rules, self.players = policy, rules, policy.players
        figures, rows, step = policy.figures, policy.rows, policy.terms.step
        self.bank_at = self._frame(self._policy.bank_rows, figures.bank_at, step)
        """The total to bank from, short of the target; missing for never."""
        self.lead_at = self._frame(rows.finishing, figures.lead_at, step)
        """Under a final round, the lead to bank from once at the target. Otherwise it is empty."""
        self.bonus = self._frame(rows.keeping, figures.bonus, 1)
        """What the dice left add to a keep's points, when choosing what to keep."""
        self.take_at: dict[int | str, int | None] | None = None
        """Under `piggyback`, the total to take an offer from, by its dice; None for never."""
        if self.rules.piggyback:
            lines = {n: int(figures.take_at[0, h[0]]) for n, h in columns(self.rules).items()}
            self.take_at = {n: None if line == NEVER else line * step for n, line in lines.items()}
        self.win_rate, self.ci_low, self.ci_high = win_rate, ci_low, ci_high
        """For someone who follows the card: exact for two, and otherwise with a 95% interval."""

    @property
    def bot(self) -> Bot:
        """The bot that plays exactly what is printed."""
        return PolicyBot.of("card", "Follows the card.", self._policy)

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("players", "win_rate", "ci_low", "ci_high")}
        for name in "bank_at", "lead_at", "bonus":
            found[name] = records(getattr(self, name).reset_index())
        if self.take_at:
            found["take_at"] = self.take_at
        return found

    def _frame(self, rows: list[Row], figures: Ints, unit: int) -> pd.DataFrame:
        dice = columns(self.rules)
        numbers = np.where(figures == NEVER, np.nan, figures * unit)[
            :, [h[0] for h in dice.values()]
        ]
        cases = pd.Index([row.words for row in rows], name="scores")
        return pd.DataFrame(numbers, cases, [f"dice_{n}" for n in dice]).astype("Int64")

    def _table(self) -> pd.DataFrame:
        """All of the card's tables in one, for `card.csv`."""
        frames = {"bank_at": self.bank_at, "lead_at": self.lead_at, "bonus": self.bonus}
        if self.take_at:
            offers = pd.Index(["Any offer"], name="scores")
            lines = [list(self.take_at.values())]
            frames["take_at"] = pd.DataFrame(lines, offers, self.bank_at.columns, "Int64")
        named = [frame.assign(table=name) for name, frame in frames.items() if len(frame)]
        return pd.concat(named).reset_index()

    def _pdf(self) -> bytes:
        from sim.pages.printing import as_pdf  # slow to import

        return as_pdf(self._page())

    def _page(self) -> list[Block]:
        scores = [f"{name}: {points}" for name, points in score_sheet(self.rules)]
        limit = f" in {count(self.rules.rounds, 'round')} at most" if self.rules.rounds else ""
        return [
            Finding("Farkle: when to stop, and what to keep"),
            f"A card for {rules_name(self.rules)}: {self.players} players, playing to "
            f"{self.rules.target:,}{limit}. {self._promise()}",
            *self._banking(),
            *self._finishing(),
            *self._keeping(),
            *self._taking(),
            Listing("Good to know", self._notes()),
            Listing("What scores", [*scores, *keeping(self.rules)]),
        ]

    def _promise(self) -> str:
        rate = percent(self.win_rate)
        if self.players == 2:
            return f"Follow it and you win {rate} of games against a perfect player."
        return (
            f"Follow it among our strongest bots and you win about {rate} of games (95% interval "
            f"{interval(self.ci_low, self.ci_high)}; an even share is {percent(1 / self.players)})."
        )

    def _shown(self, title: str, rows: dict[str, list[str]]) -> Table:
        header = ["Dice left to throw:", *map(str, columns(self.rules))]
        return Table(title, header, [[words, *cells] for words, cells in rows.items()])

    def _lines(self, frame: pd.DataFrame) -> dict[str, list[str]]:
        return {str(words): list(map(self._line, lines)) for words, lines in frame.iterrows()}

    def _line(self, points: Any, never: str = "go on") -> str:
        if pd.isna(points):
            return never
        return "any" if points <= self._policy.terms.step else f"{points:,}"

    def _banking(self) -> list[Block]:
        title = "When to stop: bank once this turn's total is at least"
        if self._policy.terms.has_last_turns:
            title = f"When to stop, short of {self.rules.target:,}: bank a turn's total of at least"
        blocks: list[Block] = [self._shown(title, self._lines(self.bank_at))]
        if self.rules.entry:
            zero = "0 or below" if self._policy.terms.lowest else "0"
            blocks.append(
                f"Getting on the board: while your score is {zero}, you also need "
                f"{self.rules.entry:,} in one turn before you may bank."
            )
        return blocks

    def _finishing(self) -> list[Block]:
        if self.lead_at.empty:
            return []
        target = f"{self.rules.target:,}"
        title = f"The finish: if you would reach {target}, bank only with a lead of at least"
        if self.rules.rounds:
            when = f", or if you would reach {target}" if self._policy.terms.has_last_turns else ""
            title = (
                f"The finish: in round {self.rules.rounds}{when}, bank only with a lead of at least"
            )
        if self.rules.rounds and self.players == 2:
            how = (
                "If your rival gets no turn after yours, throw until you are ahead, and then bank."
            )
        elif self.rules.equal_turns and self.players == 2:
            how = (
                "That is for the player who started, whose rival then gets one last turn. The "
                f"other banks as soon as that gives them {target} and the lead."
            )
        elif self.players == 2:
            how = (
                f"Your rival then gets one last turn. If they reach {target} first, throw until "
                "you are ahead, and then bank."
            )
        else:
            close = self._policy.rows.close * self._policy.terms.step
            how = (
                "Look only at those who would still get a turn after you. Count your lead over the "
                f"best of them. That player is a chaser, and so is any other within {close:,} of "
                "them. On your last turn you must also pass the leader; if nobody plays after you, "
                "bank as soon as you do."
            )
        return [self._shown(title, self._lines(self.lead_at)), how]

    def _keeping(self) -> list[Block]:
        if self.rules.must_keep:  # the keeps that it leaves have the same points and dice
            return []
        rows = {str(words): [f"+{n:,}" for n in row] for words, row in self.bonus.iterrows()}
        return [
            self._shown("What to keep: the most points, with this bonus for the dice left", rows),
            "A keep gets no bonus if you would bank after it. In a tie, keep the most points.",
        ]

    def _taking(self) -> list[Block]:
        if self.take_at is None:
            return []
        title = "When to take an offer: from this total on"
        if self.rules.exact_target:
            title += ", if it leaves you short of the target"
        lines = [self._line(total, "never") for total in self.take_at.values()]
        return [self._shown(title, {"Take an offer from": lines})]

    def _notes(self) -> list[str]:
        """The notes that apply to this card and these rules."""
        rules = self.rules
        notes = ["In each table, use the first row that fits. Scores are those before your turn."]
        if self.players > 2:
            notes.append("Your rival is whichever of the others has the most points.")
        if rules.exact_target:
            notes.append(
                f"If a keep takes you to exactly {rules.target:,}, bank it. No keep may take you "
                "past."
            )
        elif not self._policy.terms.has_last_turns:
            notes.append("If you can bank enough to win, do so.")
        if pd.concat([self.bank_at, self.lead_at]).isna().to_numpy().any():
            notes.append('Where a table says "go on", throw those dice whatever your total.')
        notes.append(f"With every die kept (hot dice), you have {rules.dice} dice left to throw.")
        if len(columns(rules)) > rules.dice:
            notes.append('Use a "+set" column if those dice could add to a set that is open.')
        if self._policy.terms.entry > 1 or not self._policy.hands.allows.all():
            notes.append("Throw on wherever the rules do not let you bank.")
        if rules.may_bank:
            notes.append(bank_rule(rules))
        return notes
