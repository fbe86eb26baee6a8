"""The result of `replay`: one game, throw by throw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sim.base import prose
from sim.game.game import Game
from sim.game.record import Step, transcript
from sim.pages.formatting import dice_fields, records
from sim.pages.page import Block, Finding, Listing, Result, Table, listed


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """One game, throw by throw. `players` are in seat order."""

    game: Game
    players: list[str]
    _starts: Sequence[int] = field(default=(), kw_only=True)

    @property
    def winner(self) -> str | None:
        return None if self.game.winner is None else self.players[self.game.winner]

    @property
    def turns(self) -> int:
        return self.game.turns

    @property
    def throws(self) -> pd.DataFrame:
        """One row for each throw: turn, player, dice, keep, action, and total and score after.

        With loaded dice at the table, a joker is "j", and `dice_positions`, `dice_names`,
        `keep_positions` and `keep_names` say which die shows each face. Fair dice have none.
        """
        return pd.DataFrame(map(self._row, self.game.history))

    def to_dict(self) -> dict[str, Any]:
        return {
            "winner": self.winner,
            "turns": self.turns,
            "players": self.players,
            **({"loadouts": list(map(str, self.game.loadouts))} if self._is_loaded else {}),
            **({"starts": self._starts} if self._starts else {}),
            "scores": self.game.scores,
            "throws": records(self.throws),
        }

    @property
    def _is_loaded(self) -> bool:
        return any(loadout.kinds for loadout in self.game.loadouts)

    def _row(self, step: Step) -> dict[str, Any]:
        row: dict[str, Any] = vars(step) | {"player": self.players[step.player]}
        for name in "dice", "keep":
            row |= dice_fields(name, row[name], with_loadout=self._is_loaded)
        return row

    def _finding(self) -> Finding:
        pairs = zip(self.players, self.game.scores, strict=True)
        scores = ", ".join(f"{name} {score:,}" for name, score in pairs)
        result = f"{self.winner} wins" if self.winner else "The game is unfinished"
        return Finding(f"{result} after {prose.count(self.turns, 'turn')}: {scores}.")

    def _score_sheet(self) -> list[Block]:
        """A row for each round, with the players in the order of play."""
        game, ends = self.game, {step.turn: step for step in self.game.history}
        first = game.history[0].player if game.history else game.player
        order = [(first + gap) % game.players for gap in range(game.players)]
        cells = [_cell(ends[turn + 1]) for turn in range(game.turns)]
        cells += [""] * (-len(cells) % game.players)
        starts = enumerate(range(0, len(cells), game.players), 1)
        rows = [[str(number), *cells[start:][: game.players]] for number, start in starts]
        if self._starts:
            rows.insert(0, ["start", *(f"{self._starts[player]:,}" for player in order)])
        rows.append(["score", *(f"{game.scores[player]:,}" for player in order)])
        return [Table("Score sheet", ["round", *(self.players[each] for each in order)], rows)]

    def _page(self) -> list[Block]:
        turns = transcript(self.game.history, self.players, self.game.rules)
        pairs = zip(self.players, self.game.loadouts, strict=True)
        dice = [f"{name}: {loadout}" for name, loadout in pairs if loadout.kinds]
        starts = [f"{self.players[seat]}: {score:,}" for seat, score in enumerate(self._starts)]
        return [
            *listed("Starting scores", starts),
            *listed("Dice, in the order shown", dice),
            *(Listing(*turn) for turn in turns),
            self._finding(),
        ]


class ScoreSheet(Replay):
    """A game in progress, turn by turn."""

    def _page(self) -> list[Block]:
        return self._score_sheet()


def _cell(last: Step) -> str:
    change = f"+{last.total:,}" if last.action == "bank" else last.action
    return f"({change}) {last.score:,}"
