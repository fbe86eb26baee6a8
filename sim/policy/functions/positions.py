"""Positions after a keep in bulk, and the fields of `turn` that they give."""

from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, distinct_rows, frozen
from sim.game.turn import FIELDS
from sim.model.classes import Detail, Keeps, classes_of
from sim.model.course import is_last_turn, may_bank, terms_of
from sim.model.hands import hands_of
from sim.model.keeps import FACES, FACES_NUMBER
from sim.policy.situations import EVERYTHING, Situations
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import face_counts

_FACE_COUNTS = [face_counts(dice) for dice in FACES]
_FACE_ARRAY = frozen(_FACE_COUNTS, np.int64)
_KEEP_COLUMNS = ("points", "hand", "thrown", "kept")
_SOURCE = {"dice": "hand", "farkle_chance": "hand"}


class Subject(Enum):
    """What one of a bot's functions is asked about."""

    BANK = "bank"
    KEEP = "keep"
    OFFER = "offer"


class Positions(NamedTuple):
    """Columns that broadcast together, in steps. `thrown` and `kept` are places in `FACES`."""

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints
    total: Ints
    points: Ints
    hand: Ints
    thrown: Ints
    kept: Ints

    @classmethod
    def of(cls, situations: Situations, total: Ints, keeps: Keeps, keep: Ints) -> "Positions":
        """`total` includes the keep."""
        return cls(*situations, total, *(getattr(keeps, c)[keep] for c in _KEEP_COLUMNS))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(column.shape for column in self))

    def flat(self) -> "Positions":
        return Positions(*(column.ravel() for column in np.broadcast_arrays(*self)))

    def take(self, which: Any) -> "Positions":
        return Positions(*(column[which] for column in self))


class Viewer:
    """Shows positions to a function under one rule set, at one size of table."""

    def __init__(self, rules: Rules, players: int, subject: Subject) -> None:
        self.rules, self.terms, self.players = rules, terms_of(rules), players
        self.subject = subject
        self._hands = hands_of(rules)
        barred = self.terms.entry > 1 or not self._hands.allows.all()
        # The question of banking is only ever put where banking is legal.
        self._bank_varies = barred and subject is Subject.KEEP

    def field(self, name: str, positions: Positions) -> Array:
        terms = self.terms
        if name in ("total", "points", "score", "rival"):
            return np.asarray(getattr(positions, name) * terms.step)
        if name in ("thrown", "kept"):
            return np.asarray(_FACE_ARRAY[getattr(positions, name)])
        if name in ("target", "players"):
            return np.array(self.rules.target if name == "target" else self.players)
        if name in _SOURCE:
            return np.asarray(getattr(self._hands, name)[positions.hand])
        if name == "last_turn":
            return np.asarray(is_last_turn(terms, positions.rival))
        if name == "can_bank":
            if not self._bank_varies:
                return np.array(self.subject is not Subject.OFFER)
            at = positions.score, positions.total, positions.hand
            return np.asarray(may_bank(terms, self._hands, *at))
        return np.asarray(getattr(positions, name))

    def rows(self, positions: Positions) -> Iterator[tuple[Any, ...]]:
        """The values of `FIELDS` at each of some flat positions, as Python's own types."""

        def column(name: str) -> list[Any]:
            if name in ("thrown", "kept"):
                numbers = getattr(positions, name)
                return [_FACE_COUNTS[number] for number in numbers.tolist()]
            values = self.field(name, positions)
            return list(values.tolist()) if values.ndim else [values.item()] * len(positions.total)

        return zip(*map(column, FIELDS), strict=True)

    def aspects(self, fields: Collection[str]) -> frozenset[str]:
        """What those fields of `turn` are made from: columns, "entered" and "last_turn"."""
        aspects = {_SOURCE.get(name, name) for name in fields} - {"target", "players", "can_bank"}
        if "can_bank" in fields and self._bank_varies:
            aspects |= {"total", "score" if self.terms.near_goal_differs else "entered", "hand"}
        if self.terms.farkle_counts == 1:
            aspects -= {"farkles", "rival_farkles"}
        return frozenset(aspects)

    def distinct(self, positions: Positions, fields: Collection[str]) -> tuple[Ints, Ints]:
        """Group flat positions that those fields cannot tell apart, as `distinct_rows` does."""
        columns = positions._asdict() | Situations(*positions[:4]).aspects(self.terms)
        chosen = [columns[aspect] for aspect in sorted(self.aspects(fields))]
        return distinct_rows(np.zeros_like(positions.total), *chosen)


def situation_aspects(aspects: frozenset[str]) -> frozenset[str]:
    return aspects & (EVERYTHING | {"entered", "last_turn"})


def keeps_shown(rules: Rules, detail: Detail, subject: Subject) -> Keeps:
    """An offer of each hand is shown as a keep of no dice."""
    if subject is not Subject.OFFER:
        return classes_of(rules, detail).keeps
    hands = np.arange(len(hands_of(rules).dice))
    no_dice = np.full_like(hands, FACES_NUMBER[()])
    return Keeps(hands, 0 * hands, hands, no_dice, no_dice)


@lru_cache(maxsize=256)
def views(
    rules: Rules, detail: Detail, aspects: frozenset[str], subject: Subject
) -> tuple[Ints, Ints]:
    """The keeps that look different in those aspects.

    Returns the cheapest keep of each view among the keeps by faces, and the view of each keep at
    the detail given.
    """
    every, own = (keeps_shown(rules, each, subject) for each in (Detail.FACES, detail))
    cheapest_first = np.argsort(every.points, kind="stable")
    columns = [
        np.concatenate([getattr(every, name)[cheapest_first], getattr(own, name)])
        * (name in aspects)
        for name in _KEEP_COLUMNS
    ]
    first, view = distinct_rows(*columns)
    return frozen(cheapest_first[first]), frozen(view[len(cheapest_first) :])
