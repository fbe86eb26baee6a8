"""The result of `replay`: one game, throw by throw."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.base import prose
from sim.game.game import Game
from sim.game.record import transcript
from sim.results.formatting import records
from sim.results.page import Block, Finding, Listing, Result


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
        """One row for each throw: turn, player, dice, keep, action, and total and score after."""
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
