"""Positions after a keep in bulk, and the fields of `turn` that they give."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, distinct_rows, frozen
from sim.game.turn import FIELDS
from sim.model.classes import THROWS, Classes, Detail, classes_of
from sim.model.course import terms_of
from sim.model.scoring import odds
from sim.policy.situations import EVERYTHING, Situations
from sim.rulebook.ruleset import Rules

FACE_COUNTS = [tuple(throw.count(face) for face in range(7)) for throw in THROWS]
_FACE_ARRAY = frozen(FACE_COUNTS, np.int64)
_KEEP_COLUMNS = ("points", "left", "throw", "kept")
_SOURCE = {"dice": "left", "farkle_chance": "left", "thrown": "throw"}


class Positions(NamedTuple):
    """Columns that broadcast together, in steps. `throw` and `kept` are numbers of throws."""

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints
    total: Ints
    points: Ints
    left: Ints
    throw: Ints
    kept: Ints

    @classmethod
    def of(cls, situations: Situations, total: Ints, classes: Classes, keep: Ints) -> "Positions":
        """`total` includes the keep."""
        return cls(*situations, total, *(getattr(classes.keeps, c)[keep] for c in _KEEP_COLUMNS))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(column.shape for column in self))

    def flat(self) -> "Positions":
        return Positions(*(column.ravel() for column in np.broadcast_arrays(*self)))

    def take(self, which: Any) -> "Positions":
        return Positions(*(column[which] for column in self))


class Viewer:
    """Shows positions to a function under one rule set, at one size of table."""

    def __init__(self, rules: Rules, players: int, *, about_banking: bool) -> None:
        self.rules, self.terms, self.players = rules, terms_of(rules), players
        barred = self.terms.entry > 1 or self.terms.forced_hot_dice
        # The question of banking is only ever put where banking is legal.
        self._always_legal = about_banking or not barred

    def field(self, name: str, positions: Positions) -> Array:
        terms = self.terms
        if name in ("total", "points", "score", "rival"):
            return np.asarray(getattr(positions, name) * terms.step)
        if name in ("thrown", "kept"):
            return np.asarray(_FACE_ARRAY[getattr(positions, _SOURCE.get(name, name))])
        if name in ("target", "players"):
            return np.array(self.rules.target if name == "target" else self.players)
        if name == "farkle_chance":
            return np.array([row.farkle for row in odds(self.rules)]).take(positions.left - 1)
        if name == "last_turn":
            return np.asarray(positions.rival >= terms.goal)
        if name == "can_bank":
            forced = terms.forced_hot_dice & (positions.left == terms.dice)
            legal = (positions.total >= terms.least_bank(positions.score)) & ~forced
            return np.array(True) if self._always_legal else np.asarray(legal)
        return np.asarray(getattr(positions, _SOURCE.get(name, name)))

    def rows(self, positions: Positions) -> Iterator[tuple[Any, ...]]:
        """The values of `FIELDS` at each of some flat positions, as Python's own types."""

        def column(name: str) -> list[Any]:
            if name in ("thrown", "kept"):
                numbers = getattr(positions, _SOURCE.get(name, name))
                return [FACE_COUNTS[number] for number in numbers.tolist()]
            values = self.field(name, positions)
            return list(values.tolist()) if values.ndim else [values.item()] * len(positions.total)

        return zip(*map(column, FIELDS), strict=True)

    def aspects(self, fields: Collection[str]) -> frozenset[str]:
        """What those fields of `turn` are made from: columns, "entered" and "last_turn"."""
        aspects = {_SOURCE.get(name, name) for name in fields} - {"target", "players", "can_bank"}
        if "can_bank" in fields and not self._always_legal:
            aspects |= {"total", "entered", "left"}
        if self.terms.farkle_counts == 1:
            aspects -= {"farkles", "rival_farkles"}
        return frozenset(aspects)

    def distinct(self, positions: Positions, fields: Collection[str]) -> tuple[Ints, Ints]:
        """`distinct_rows` of flat positions, as far as those fields can tell."""
        columns = positions._asdict() | Situations(*positions[:4]).aspects(self.terms)
        chosen = [columns[aspect] for aspect in sorted(self.aspects(fields))]
        return distinct_rows(np.zeros_like(positions.total), *chosen)


def situation_aspects(aspects: frozenset[str]) -> frozenset[str]:
    return aspects & (EVERYTHING | {"entered", "last_turn"})


@lru_cache(maxsize=256)
def views(rules: Rules, detail: Detail, aspects: frozenset[str]) -> tuple[Ints, Ints]:
    """The keeps that look different in those aspects.

    Returns the cheapest keep of each view among the keeps by faces, and the view of each keep at
    the detail given.
    """
    every, own = classes_of(rules, Detail.FACES).keeps, classes_of(rules, detail).keeps
    cheapest_first = np.argsort(every.points, kind="stable")
    columns = [
        np.concatenate([getattr(every, name)[cheapest_first], getattr(own, name)])
        * (name in aspects)
        for name in _KEEP_COLUMNS
    ]
    first, view = distinct_rows(*columns)
    return frozen(cheapest_first[first]), frozen(view[len(cheapest_first) :])
