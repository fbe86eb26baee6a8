"""The result of `advise`: every legal move, with what it is worth for some goal."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.base import prose
from sim.base.prose import percent
from sim.game.legal import room_to_keep
from sim.game.record import Move, Offer
from sim.pages.formatting import ENDINGS, dice_fields, interval
from sim.pages.page import Block, Finding, Result, Table
from sim.questions.advice.goal import Goal
from sim.rulebook.dice import Loadout, places_of, spell
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice, Throw

if TYPE_CHECKING:
    import pandas as pd

ESTIMATED = (
    "These are estimates with 95% intervals, from games in which everyone plays on as all-rivals."
)
_RANKING = "The moves share those games, so their order and costs are surer than their chances."
_NOTES = {
    "points": "Points are the mean change in your score by this turn, played for that alone and "
    "with no {ignored} in sight.",
    "turns": "Turns are those of perfect play alone, whatever any rival has.",
    "reach": "The turn is played for that alone, with no {ignored} in sight.",
}


class Position(NamedTuple):
    """What advice is asked about, in points."""

    rules: Rules
    score: int
    total: int
    hand: Hand
    dice: Dice
    """Empty before a throw."""
    is_offer: bool
    loadout: Loadout
    rival_loadout: Loadout
    """Each is empty if none was given."""
    places: Sequence[int]
    """Those of the hand's dice in the loadout."""
    is_alone: bool

    def throw(self) -> Throw:
        """With all its keeps, whether they fit or not."""
        return scorer(self.rules).throw(self.dice, self.hand.open_set)

    def room(self) -> float:
        return room_to_keep(self.rules, self.score, self.total)

    def __str__(self) -> str:
        if self.dice:
            return f"From {spell(self.dice)}{_adding(self.hand)}"
        names = ", ".join(
            die.name for place, die in enumerate(self.loadout) if place in self.places
        )
        turn = f"{'Offered' if self.is_offer else 'On'} {Offer(self.total, *self.hand[:2])}"
        return f"{turn} ({names})" if names else turn


def _adding(hand: Hand) -> str:
    return f" ({prose.spell(hand.open_set)} open)" if hand.open_set else ""


class RatedMove(NamedTuple):
    keep: Dice
    """Empty where no dice are showing."""
    action: str
    total: int
    hand: Hand
    worth: float
    interval: Sequence[float] = ()
    """Only an estimate has the two intervals."""
    cost_interval: Sequence[float] = ()

    @property
    def banks(self) -> bool:
        return self.action == "bank"

    @property
    def move(self) -> Move:
        return Move(self.keep, self.banks)

    def __str__(self) -> str:
        return str(self.move) if self.keep else self.action

    def is_estimate(self) -> bool:
        return len(set(self.interval)) > 1

    def chance_text(self) -> str:
        """Only a bank can be certain. Floats may lose a throw's last risk, or its last hope."""
        may_be_certain = self.banks and not self.is_estimate()
        return percent(self.worth if may_be_certain else _uncertain(self.worth))

    def interval_text(self) -> str:
        return interval(*map(_uncertain, self.interval)) if self.is_estimate() else "exact"

    def caveat(self) -> str:
        return f" (an estimate: {self.interval_text()})" if self.is_estimate() else ""


def _as_json(row: dict[str, Any]) -> dict[str, Any]:
    plain = {key: list(cell) if isinstance(cell, tuple) else cell for key, cell in row.items()}
    return {key: None if cell == math.inf else cell for key, cell in plain.items()}


def _uncertain(chance: float) -> float:
    return min(max(chance, math.ulp(0)), math.nextafter(1, 0))


class BotsMove(NamedTuple):
    """A bot's keep and action, if there is a move to make. It has a seed if it uses chance."""

    bot: str
    move: tuple[Dice, str] | None
    seed: int | None
    is_player: bool


@dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """The `moves`, best first: `keep`, `action`, `total`, `dice` to throw and `value`.

    `value` is in the goal's unit; for winning it is also `win_chance`. Unless it is `exact`,
    `ci_low` and `ci_high` are its interval. Under `grow_sets`, each move has the `open_set` that
    it leaves. With a loadout, `keep_positions` (from 1) and `keep_names` say which die shows each
    face of the `keep`, where a joker is "j".

    Where a bot was asked, `bot_move` is its row of `moves`, and `bot_cost` how far that falls short
    of the best. Both are None otherwise, and where there is no move to make.
    """

    _position: Position
    _rated: list[RatedMove]
    _goal: Goal
    _asked: BotsMove | None = None

    @property
    def goal(self) -> str:
        return str(self._goal)

    @property
    def exact(self) -> bool:
        return not any(each.interval for each in self._rated)

    @property
    def moves(self) -> pd.DataFrame:
        import pandas as pd

        columns = self._row(RatedMove((), "", 0, self._position.hand, 0))
        return pd.DataFrame(map(self._row, self._rated), columns=list(columns))

    @property
    def bot_move(self) -> pd.Series[Any] | None:
        return self.moves.iloc[self._rated.index(self._made)] if self._made else None

    @property
    def bot_cost(self) -> float | None:
        return self._cost(self._made) if self._made else None

    @property
    def _made(self) -> RatedMove | None:
        made = self._asked and self._asked.move
        if not made:
            return None
        alike = (each for each in self._rated if each[:2] == made)
        return next((each for each in alike if places_of(each.keep) == places_of(made[0])), None)

    def _cost(self, move: RatedMove) -> float:
        return abs(self._rated[0].worth - move.worth)

    def _row(self, move: RatedMove) -> dict[str, Any]:
        row = dice_fields("keep", move.keep, with_loadout=bool(self._position.loadout))
        row |= {"action": move.action, "total": move.total, "dice": move.hand.dice}
        if self._position.rules.grow_sets:
            row["open_set"] = move.hand.open_set
        if self._goal.name == "win":
            row["win_chance"] = move.worth
        row["value"] = move.worth
        if not self.exact:
            row["ci_low"], row["ci_high"] = move.interval or (move.worth, move.worth)
        return row

    def _bot_fields(self, asked: BotsMove) -> dict[str, Any]:
        made = self._made
        found = _as_json({"bot": asked.bot, "bot_cost": self.bot_cost})
        found["bot_move"] = made and _as_json(self._row(made))
        if made and made.cost_interval:
            found["bot_cost_ci_low"], found["bot_cost_ci_high"] = made.cost_interval
        return found | ({} if asked.seed is None else {"seed": asked.seed})

    def to_dict(self) -> dict[str, Any]:
        position, moves = self._position, [_as_json(self._row(each)) for each in self._rated]
        ending = position.throw().within(position.room()).ending if position.dice else None
        found = {"goal": self.goal, "moves": moves, "exact": self.exact}
        found["ending"] = ending.value if ending else None
        if position.rules.exact_target:
            found["overshoot"] = bool(ending and position.throw().keeps)
        if position.rules.grow_sets:
            found["open_set"] = list(position.hand.open_set)
        if self._asked:
            found |= self._bot_fields(self._asked)
        loadouts = {"loadout": position.loadout, "rival_loadout": position.rival_loadout}
        return found | {key: str(dice) for key, dice in loadouts.items() if dice}

    def _page(self) -> list[Block]:
        if not self._rated:
            dice = spell(self._position.dice) + _adding(self._position.hand)
            return [Finding(f"{dice} {self._ending_text()}. There is no move to make.")]
        best, estimated = self._rated[0], not self.exact
        rows = [
            [
                str(each),
                f"{each.total:,}",
                self._left_text(each),
                self._value_text(each),
                *([each.interval_text()] if estimated else []),
                self._amount(self._cost(each)) if each is not best else "",
            ]
            for each in self._rated
        ]
        unit, outlook = self._words(self._value_text(best))
        header = [
            "move",
            "total",
            "dice to throw",
            unit,
            *(["95% interval"] if estimated else []),
            "costs",
        ]
        note = f"{ESTIMATED} {_RANKING}" if estimated else self._note()
        return [
            Finding(f"{self._position}, {best}: {outlook}{best.caveat()}."),
            *(self._bot_blocks(self._asked, self._made) if self._asked and self._made else []),
            Table("Every move", header, rows),
            *([note] if note else []),
        ]

    def _bot_blocks(self, asked: BotsMove, made: RatedMove) -> list[Block]:
        doing = {"take": "take it", "fresh": "start afresh"}.get(made.action, str(made))
        finding = Finding(f"{asked.bot} would {doing}{self._verdict(made)}.")
        if asked.seed is None:
            return [finding]
        doubt = f"{asked.bot} leaves moves to chance. This is one answer, with seed {asked.seed}"
        if asked.is_player:
            doubt = (
                f"{asked.bot} is a player class, which may use chance or memory. This is one answer"
                f", with seed {asked.seed}, from a player who has seen nothing of the game so far"
            )
        if not (self._position.dice or self._position.is_offer):
            doubt += ", after a throw that was drawn from those which could have led here"
        return [finding, f"{doubt}."]

    def _verdict(self, made: RatedMove) -> str:
        cost, name = self._cost(made), self._goal.name
        if made is self._rated[0]:
            return " too"
        if math.isinf(cost):
            return ", and so could never reach the target"
        if not cost:
            return ", which is as good"
        unit = {"win": "of games", "reach": "of such turns"}.get(name, name)
        doubt = f" (an estimate: {interval(*made.cost_interval)})" if made.cost_interval else ""
        return f", which costs {self._amount(cost)} {unit}{doubt}"

    def _ending_text(self) -> str:
        position, rules = self._position, self._position.rules
        if ending := position.throw().ending:
            return ENDINGS[ending]
        keeps = "you must keep the most points, which go" if rules.must_keep else "every keep goes"
        fits = f"only {position.room():,} more would fit" if position.room() > 0 else "nothing fits"
        return f"is a farkle: {keeps} past the target of {rules.target:,}, as {fits}"

    def _left_text(self, move: RatedMove) -> str:
        """A bank's dice matter only if they are offered on."""
        matters = self._position.rules.piggyback or not move.banks
        return f"{move.hand.dice}{_adding(move.hand)}" if matters else "-"

    def _note(self) -> str:
        rules = self._position.rules
        ignored = "rival" if rules.exact_target or rules.may_bank else "target or rival"
        return _NOTES.get(self._goal.name, "").format(ignored=ignored)

    def _words(self, value: str) -> tuple[str, str]:
        """The heading of the values, and what one of them means."""
        name, points = self._goal
        if name == "win" and self._position.is_alone:
            return "chance", f"you then reach the target in time in {value} of games"
        if name == "win":
            return "win chance", f"you then win {value} of games"
        if name == "points":
            return "expected points", f"the turn is then worth {value} points on average"
        if name == "turns":
            return "turns", f"you then reach the target in {value} turns on average, with this one"
        return f"chance of {points:,}", f"you then bank {points:,} or more in {value} of such turns"

    def _value_text(self, move: RatedMove) -> str:
        is_chance = self._goal.name in ("win", "reach")
        return move.chance_text() if is_chance else self._amount(move.worth)

    def _amount(self, value: float) -> str:
        if math.isinf(value):
            return "never"
        digits = {"points": 2, "turns": 3}.get(self._goal.name)
        return percent(value) if digits is None else f"{value:,.{digits}f}"
