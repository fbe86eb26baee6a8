"""Moves, and the record of what happened in a game."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

from sim.base import prose
from sim.rulebook.dice import places_of, read_faces, spell, spell_kept
from sim.rulebook.keys import Keys
from sim.rulebook.throws import Dice, chances
from sim.rulebook.words import fined_farkle

_SORTED = {dice: dice for count in range(1, 7) for dice in chances(count)}


@dataclass(frozen=True, init=False)
class Move:
    """Dice to keep, and then whether to bank or to throw on."""

    keep: Dice
    bank: bool

    def __init__(self, keep: str | Iterable[object], bank: bool) -> None:
        # A player class makes one at every throw, and a frozen dataclass is slow to fill.
        faces = _SORTED.get(keep) if type(keep) is tuple else None
        fields = self.__dict__
        fields["keep"], fields["bank"] = faces or _faces(keep), bank

    def __eq__(self, other: object) -> bool:
        # With a loadout, the same faces on other dice are another move.
        if not isinstance(other, Move):
            return NotImplemented
        is_alike = (self.keep, self.bank) == (other.keep, other.bank)
        return is_alike and places_of(self.keep) == places_of(other.keep)

    @property
    def action(self) -> str:
        return "bank" if self.bank else "roll"

    def __str__(self) -> str:
        return f"keep {spell_kept(self.keep)} and {self.action}"


def _faces(keep: str | Iterable[object]) -> Dice:
    is_plain = isinstance(keep, tuple) and {*map(type, keep)} <= {int}
    return (
        cast(Dice, keep)
        if is_plain and list(keep) == sorted(cast(Dice, keep))
        else read_faces(keep)
    )


def moves_with(keep: Dice) -> tuple[Move, Move]:
    """The two moves of a legal keep: to throw on, and to bank.

    They are cached, as making a move takes as long as a throw.
    """
    return _both_moves(keep) if type(keep) is tuple else _both_moves.__wrapped__(keep)


@cache
def _both_moves(keep: Dice) -> tuple[Move, Move]:
    return Move(keep, False), Move(keep, True)


class Offer(NamedTuple):
    """A banked total that the next player may take over, with the dice to throw."""

    total: int
    dice: int
    open_set: Dice = ()

    def __str__(self) -> str:
        words = f"{self.total:,} with {prose.count(self.dice, 'die', 'dice')} to throw"
        return f"{words}, and {spell(self.open_set)} to add to" if self.open_set else words


@dataclass(frozen=True)
class Step:
    """One throw and what came of it. `total` and `score` are as they stood afterwards."""

    turn: int
    player: int
    dice: Dice
    keep: Dice
    action: str
    """roll, bank, farkle, penalty (a farkle that costs points), wipe or six alike; or take, for an
    offer that is taken before any dice are thrown."""
    total: int
    score: int


class Overshoot(Step):
    """A farkle whose dice do score, but would go past an exact target."""


Noted = tuple[type[Step], int, int, Dice, Dice, str, int, int]
"""A step's class and its fields, which are far quicker to note than the step is to make."""

_OUTCOMES = {
    "take": "takes over the {total:,}",
    "roll": "keeps {keep} ({total:,}) and rolls on",
    "bank": "keeps {keep} and banks {total:,}: now on {score:,}",
    "farkle": "a farkle",
    "penalty": "a {fined}: now on {score:,}",
    "wipe": "four 2s, a wipe: now on {score:,}",
    "six alike": "six alike win at once",
}


def outcome(step: Step, rules: Keys) -> str:
    """What came of a throw, in words."""
    words, kept = _OUTCOMES[step.action], spell_kept(step.keep)
    if not step.keep:  # as in a turn that was entered by its result
        words = words.removeprefix("keeps {keep} and ")
    if isinstance(step, Overshoot):
        words = f"every keep goes past the target: {words}"
    return words.format(keep=kept, total=step.total, score=step.score, fined=fined_farkle(rules))


def transcript(
    steps: Sequence[Step], names: Sequence[str], rules: Keys
) -> list[tuple[str, list[str]]]:
    """Each turn's heading, and a line for each of its throws."""
    turns = itertools.groupby(steps, lambda step: f"Turn {step.turn}: {names[step.player]}")
    return [
        (heading, [f"{spell(step.dice):<11}  {outcome(step, rules)}" for step in throws])
        for heading, throws in turns
    ]
