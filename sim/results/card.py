"""The card to print and take to the table."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base import cache
from sim.base.progress import waiting
from sim.base.prose import percent
from sim.bot.kinds import Bot, PolicyBot
from sim.model.course import NEVER
from sim.results.formatting import interval, records, rules_name
from sim.results.page import Block, Finding, Listing, Result, Table
from sim.results.statistics import wilson
from sim.rulebook.ruleset import Rules
from sim.rulebook.words import bank_rule, keeping, score_sheet
from sim.simulator.simulation import simulate
from sim.solver.duel import match
from sim.solver.duel.card import CardPolicy, bands, columns, fitted, turns_of_two
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.solver.table.typical_turns import typical_turns

_GAMES = 1_000_000
_GAMES_WITH_LAST_TURNS = 20_000
"""Each last turn of `all-rivals` is solved as it comes up."""


class Card(Result):
    def __init__(
        self,
        perfect: OptimalPolicy,
        rules: Rules | None = None,
        players: int = 2,
        jobs: int | None = None,
    ) -> None:
        made = cache.cached("card", (perfect.rules, players), lambda: _made(perfect, players, jobs))
        policy = CardPolicy(perfect.rules, players, made["lines"], made["take_lines"])
        self._policy = policy
        self.rules: Rules = rules or perfect.rules
        self.players = players
        step, dice = policy.terms.step, columns(self.rules)
        scores = pd.Index([band.words for band in bands(self.rules)], name="scores")
        hands = [alike[0] for alike in dice.values()]
        lines = np.where(policy.lines == NEVER, np.nan, policy.lines * step)[:, hands]
        self.bank_at = pd.DataFrame(lines, scores, [f"dice_{n}" for n in dice]).astype("Int64")
        """The total to bank from, by the scores and the dice to throw; missing for never."""
        self.bonus = dict(zip(dice, policy.bonus[hands].astype(int).tolist(), strict=True))
        """What dice in hand add to a keep's points, when choosing what to keep."""
        takes = [None if line == NEVER else int(line) * step for line in policy.take_lines[hands]]
        self.take_at = dict(zip(dice, takes, strict=True)) if self.rules.piggyback else None
        """Under `piggyback`, the total to take an offer from, by its dice; None for never."""
        self.win_rate, self.ci_low, self.ci_high = map(float, made["win_rate"])
        """For someone who follows the card: exact for two, and otherwise with a 95% interval."""

    @property
    def bot(self) -> Bot:
        return _bot_of(self._policy)

    def to_dict(self) -> dict[str, Any]:
        lines = records(self.bank_at.reset_index())
        names = "players", "win_rate", "ci_low", "ci_high", "bonus"
        offers = {"take_at": self.take_at} if self.take_at else {}
        return {name: getattr(self, name) for name in names} | {"bank_at": lines} | offers

    def _promise(self) -> str:
        name, rate = rules_name(self.rules), percent(self.win_rate)
        if self.players == 2:
            rival = "against a perfect player"
            return f"A card for {name}. Follow it and you win {rate} of games {rival}."
        return (
            f"A card for a table of {self.players} under {name}. Follow it among all-rivals bots "
            f"and you win about {rate} of games (95% interval {interval(self.ci_low, self.ci_high)}"
            f"; an even share is {percent(1 / self.players)})."
        )

    def _line(self, total: Any, never: str = "go on") -> str:
        return (
            never if pd.isna(total) else "any" if total <= self._policy.terms.step else f"{total:,}"
        )

    def _notes(self) -> list[str]:
        """The notes that apply to this card and these rules."""
        terms, target = self._policy.terms, f"{self.rules.target:,}"
        notes = [
            "On your last turn, throw until you are ahead, and then bank."
            if terms.final_round
            else f"If a keep takes you to exactly {target}, bank it. No keep may take you past."
            if terms.exact
            else "If you can bank enough to win, do so."
        ]
        if self.players > 2:
            notes.append("Your rival is whichever of the others has the most points.")
            if terms.final_round:
                notes.append("It pays to go further with others close behind and still to play.")
        if self.bank_at.isna().to_numpy().any():
            notes.append('Where the table says "go on", throw those dice whatever your total.')
        notes.append(f"Hot dice count as {self.rules.dice} dice.")
        if len(self.bonus) > self.rules.dice:
            notes.append('Use a "+set" column if those dice could add to a set that is open.')
        if terms.entry > 1 or not self._policy.hands.allows.all():
            notes.append("Throw on wherever the rules do not let you bank.")
        if self.rules.may_bank:
            notes.append(bank_rule(self.rules))
        return notes

    def _taking(self) -> list[Block]:
        if self.take_at is None:
            return []
        short = ", if it leaves you short of the target" * self.rules.exact_target
        header = ["Dice left to throw:", *map(str, self.take_at)]
        row = ["Take an offer from", *(self._line(n, "never") for n in self.take_at.values())]
        return [Table(f"When to take an offer: from this total on{short}", header, [row])]

    def _keeping(self) -> list[Block]:
        if self.rules.must_keep:  # the keeps that it leaves have the same points and dice
            return []
        title = (
            "What to keep: the keep with the most points, counting this bonus if you would throw "
            "on after it"
        )
        row = ["Bonus", *(f"+{points:,}" for points in self.bonus.values())]
        return [Table(title, ["Dice left to throw:", *map(str, self.bonus)], [row])]

    def _page(self) -> list[Block]:
        dice = list(map(str, self.bonus))
        lines = [
            [str(scores), *map(self._line, totals)] for scores, totals in self.bank_at.iterrows()
        ]
        scores = [f"{name}: {points}" for name, points in score_sheet(self.rules)]
        return [
            Finding(self._promise()),
            Table(
                "When to bank: from this total on, in the first row that fits",
                ["Dice left to throw:", *dice],
                lines,
            ),
            *self._taking(),
            *self._keeping(),
            Listing("When to go for the win", self._notes()),
            Listing("What scores", [*scores, *keeping(self.rules)]),
        ]


def _made(perfect: OptimalPolicy, players: int, jobs: int | None) -> dict[str, Any]:
    with waiting("making the card"):
        perfect.prepare(np.inf)
        turns = turns_of_two(perfect) if players == 2 else typical_turns(perfect, players)
        policy = fitted(perfect, turns)
        policy.prepare(np.inf)
        win_rate = np.array(_measured(policy, perfect, players, jobs))
    return {"lines": policy.lines, "take_lines": policy.take_lines, "win_rate": win_rate}


def _measured(
    policy: CardPolicy, perfect: OptimalPolicy, players: int, jobs: int | None
) -> tuple[float, float, float]:
    if players == 2:
        return (float(match.win_chances(policy, perfect)[0].mean()),) * 3
    rival = PolicyBot.of("all-rivals", "", AllRivalsPolicy(perfect))
    bots, table = [_bot_of(policy), *[rival] * (players - 1)], np.arange(players)[np.newaxis]
    games = _GAMES_WITH_LAST_TURNS if perfect.rules.final_round else _GAMES
    wins = simulate(bots, table, perfect.rules, games, 0, jobs).wins[0, 0]
    low, high = wilson(wins, games)
    return float(wins / games), float(low), float(high)


def _bot_of(policy: CardPolicy) -> Bot:
    return PolicyBot.of("card", "Follows the card.", policy)
