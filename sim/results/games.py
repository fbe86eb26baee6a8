"""Results about single positions and games: advice, a replay, and a review."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.game.game import Game
from sim.game.record import Move, transcript
from sim.model.scoring import Throw
from sim.results.basics import ENDINGS
from sim.results.page import Block, Finding, Listing, Result, Table, percent
from sim.results.report import records

APPROXIMATE = "With more than two players, these are the chances against the leading rival alone."


class RatedMove(NamedTuple):
    move: Move
    total: int
    left: int
    worth: float


@dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """`moves` has `keep`, `action`, `total`, `dice` (to throw) and `win_chance`, best first."""

    _throw: Throw
    _rated: list[RatedMove]
    exact: bool

    @property
    def moves(self) -> pd.DataFrame:
        rows = [(m.move.keep, m.move.action, m.total, m.left, m.worth) for m in self._rated]
        return pd.DataFrame(rows, columns=["keep", "action", "total", "dice", "win_chance"])

    def to_dict(self) -> dict[str, Any]:
        ending = self._throw.ending and self._throw.ending.value
        return {"moves": records(self.moves), "exact": self.exact, "ending": ending}

    def _page(self) -> list[Block]:
        dice = prose.spell(self._throw.dice)
        if self._throw.ending:
            return [Finding(f"{dice} {ENDINGS[self._throw.ending]}. There is no move to make.")]
        best = self._rated[0]
        rows = [
            [
                str(move),
                f"{total:,}",
                "-" if move.bank else str(left),
                percent(worth),
                percent(best.worth - worth) if move != best.move else "",
            ]
            for move, total, left, worth in self._rated
        ]
        return [
            Finding(f"From {dice}, {best.move}: you then win {percent(best.worth)} of games."),
            Table("Every move", ["move", "total", "dice to throw", "win chance", "costs"], rows),
            *[APPROXIMATE] * (not self.exact),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """One game, throw by throw. `players` are in seat order."""

    game: Game
    players: list[str]

    @property
    def winner(self) -> str | None:
        return None if self.game.winner is None else self.players[self.game.winner]

    @property
    def turns(self) -> int:
        return self.game.turns

    @property
    def throws(self) -> pd.DataFrame:
        """turn, player, dice, keep, action, and the total and score afterwards."""
        steps = map(dataclasses.asdict, self.game.history)
        return pd.DataFrame([step | {"player": self.players[step["player"]]} for step in steps])

    def to_dict(self) -> dict[str, Any]:
        return {
            "winner": self.winner,
            "turns": self.turns,
            "players": self.players,
            "scores": self.game.scores,
            "throws": records(self.throws),
        }

    def _finding(self) -> Finding:
        pairs = zip(self.players, self.game.scores, strict=True)
        scores = ", ".join(f"{name} {score:,}" for name, score in pairs)
        result = f"{self.winner} wins" if self.winner else "The game is unfinished"
        return Finding(f"{result} after {prose.count(self.turns, 'turn')}: {scores}.")

    def _page(self) -> list[Block]:
        turns = transcript(self.game.history, self.players)
        return [*(Listing(*turn) for turn in turns), self._finding()]


class Slip(NamedTuple):
    turn: int
    player: str
    dice: str
    move: str
    better_move: str
    cost: float


@dataclass(frozen=True, repr=False, eq=False)
class Review(Replay):
    """A game that people played, with what their mistakes cost."""

    _slips: list[Slip]
    decisions: int
    measure: str
    """What costs are counted in: "win chance", or "points" for rules that are slow to solve."""

    @property
    def mistakes(self) -> pd.DataFrame:
        """turn, player, dice, move, better_move and cost."""
        return pd.DataFrame(self._slips, columns=list(Slip._fields))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"measure": self.measure, "mistakes": records(self.mistakes)}

    def _page(self) -> list[Block]:
        if not self._slips:
            perfect = f"No mistakes in {prose.count(self.decisions, 'decision')}."
            return [self._finding(), *[perfect] * bool(self.decisions)]
        costs = self.mistakes.groupby("player", sort=False)["cost"].sum()
        totals = ", ".join(
            f"{name} {worth_text(cost, self.measure)}" for name, cost in costs.items()
        )
        rows = [
            [
                f"{s.turn}. {s.player}",
                s.dice,
                s.move,
                s.better_move,
                worth_text(s.cost, self.measure),
            ]
            for s in self._slips
        ]
        title = f"{prose.count(len(rows), 'mistake')} in {prose.count(self.decisions, 'decision')}"
        return [
            self._finding(),
            Table(title, ["turn", "dice", "played", "better", "cost"], rows, (0, 2, 3)),
            f"Cost in {self.measure}, in all: {totals}.",
            *[APPROXIMATE] * (self.game.players > 2 and self.measure != "points"),
        ]


def worth_text(worth: float, measure: str) -> str:
    return f"{worth:,.0f}" if measure == "points" else percent(worth)
