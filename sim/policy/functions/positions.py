"""Positions after a keep in bulk, the fields of `turn` that they give, and a sample of them."""

from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, distinct_rows, frozen
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.game.game import Game, hand_after
from sim.game.record import Move
from sim.game.turn import FIELDS
from sim.model.classes import Detail, Keeps, classes_of
from sim.model.course import is_last_turn, may_bank, terms_of
from sim.model.hands import hands_of, throws_of
from sim.model.keeps import FACES, FACES_NUMBER
from sim.model.situations import Situations
from sim.policy.grid import EVERYTHING
from sim.policy.policy import situation_of
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import face_counts

_FACE_COUNTS = [face_counts(dice) for dice in FACES]
_FACE_ARRAY = frozen(_FACE_COUNTS, np.int64)
_DRAWN_POSITIONS = 17_000
_PLAYED_THROWS = 1_000
_OPENING_THROWS = 12
_LONGEST_GAME = 200
_SEEN = "score", "rival", "farkles", "rival_farkles", "round"
"""What a position has of its situation."""
_KEEP_COLUMNS = ("points", "hand", "thrown", "kept")
_SOURCE = {"dice": "hand", "farkle_chance": "hand"}


class Subject(Enum):
    """What one of a bot's functions is asked about."""

    BANK = "bank"
    KEEP = "keep"
    OFFER = "offer"


class Positions(NamedTuple):
    """Positions after a keep, as columns that broadcast together.

    Points are in steps. `thrown` and `kept` are places in `FACES`.
    """

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints
    round: Ints
    total: Ints
    points: Ints
    hand: Ints
    thrown: Ints
    kept: Ints

    @classmethod
    def of(cls, situations: Situations, total: Ints, keeps: Keeps, keep: Ints) -> "Positions":
        """The positions after these keeps, whose points `total` already includes."""
        seen = (getattr(situations, name) for name in _SEEN)
        return cls._make([*seen, total, *(getattr(keeps, c)[keep] for c in _KEEP_COLUMNS)])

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
            return np.asarray(is_last_turn(terms, positions.rival, positions.round))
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
        """What some fields of `turn` are made from: columns, "entered" and "last_turn"."""
        aspects = {_SOURCE.get(name, name) for name in fields} - {"target", "players", "can_bank"}
        if "can_bank" in fields and self._bank_varies:
            aspects |= {"total", "score" if self.terms.near_goal_differs else "entered", "hand"}
        if self.terms.farkle_counts == 1:
            aspects -= {"farkles", "rival_farkles"}
        return frozenset(aspects)

    def distinct(self, positions: Positions, fields: Collection[str]) -> tuple[Ints, Ints]:
        """Group flat positions that some fields cannot tell apart, as `distinct_rows` does."""
        columns = positions._asdict() | {"entered": positions.score > 0}
        columns["last_turn"] = self.field("last_turn", positions)
        chosen = [columns[aspect] for aspect in sorted(self.aspects(fields))]
        return distinct_rows(np.zeros_like(positions.total), *chosen)


def situation_aspects(aspects: frozenset[str]) -> frozenset[str]:
    return aspects & (EVERYTHING | {"entered", "last_turn"})


def keeps_shown(rules: Rules, detail: Detail, subject: Subject) -> Keeps:
    """The keeps that a function is asked about. An offer of a hand is a keep of no dice."""
    if subject is not Subject.OFFER:
        return classes_of(rules, detail).keeps
    hands = np.arange(len(hands_of(rules).dice))
    no_dice = np.full_like(hands, FACES_NUMBER[()])
    return Keeps(hands, 0 * hands, hands, no_dice, no_dice)


@lru_cache(maxsize=256)
def views(
    rules: Rules, detail: Detail, aspects: frozenset[str], subject: Subject
) -> tuple[Ints, Ints]:
    """The keeps that look different in some aspects.

    Returns the cheapest keep of each view among the keeps by faces, and the view of each keep at
    the detail given.
    """
    every, own = (keeps_shown(rules, each, subject) for each in (Detail.FACES, detail))
    cheapest_first = np.argsort(every.points, kind="stable")
    columns = [
        np.concatenate([getattr(every, name)[cheapest_first], getattr(own, name)])
        for name in _KEEP_COLUMNS
        if name in aspects
    ]
    first, view = distinct_rows(np.zeros(len(every.points) + len(own.points), np.int64), *columns)
    return frozen(cheapest_first[first]), frozen(view[len(cheapest_first) :])


@lru_cache(maxsize=4)
def sample_positions(rules: Rules, as_offers: bool) -> Positions:
    """The positions on which a compiled bot is compared with Python.

    First come those of some games from 0-0 on, and then more that are drawn from all there are.
    """
    columns = zip(_played(rules), _drawn(rules), strict=True)
    sample = Positions._make(np.concatenate(both) for both in columns)
    if not as_offers:
        return sample
    no_dice = np.full_like(sample.kept, FACES_NUMBER[()])
    return sample._replace(points=0 * sample.points, thrown=no_dice, kept=no_dice)


def _played(rules: Rules) -> Positions:
    """The position after every keep of every throw of some games.

    Most of those stop early, since all real games meet the opening.
    """
    rng, step, rows = np.random.default_rng(0), terms_of(rules).step, []
    throws = games = 0
    while throws < _PLAYED_THROWS:
        game = Game(rules, seed=games, first=0, loadouts=[loadout_of(rules.kinds)] * 2)
        games += 1
        longest = _OPENING_THROWS if games % 8 else _LONGEST_GAME
        while not game.over and len(game.history) < longest:
            game.throw()
            here, throws = situation_of(game), throws + 1
            situation = [int(getattr(here, name)[0]) for name in _SEEN]
            for keep in game.keeps():
                points = (game.total + keep.points) // step, keep.points // step
                dice = FACES_NUMBER[tuple(game.showing)], FACES_NUMBER[tuple(keep.dice)]
                hand = throws_of(rules).hand_number[hand_after(game, keep)]
                rows.append([*situation, *points, hand, *dice])
            if game.showing:
                keep = game.keeps()[0]
                game.play(Move(keep.dice, game.can_bank(keep) and rng.random() < 0.5))
    return Positions._make(np.array(rows, np.int64).reshape(-1, len(Positions._fields)).T)


def _drawn(rules: Rules) -> Positions:
    """Positions drawn at random, half of them with the low totals where most choices are made."""
    terms, classes = terms_of(rules), classes_of(rules, Detail.FACES)
    draw: Any = partial(np.random.default_rng(0).integers, size=_DRAWN_POSITIONS)
    keep = draw(len(classes.keeps.points))
    before = draw(highest_total(rules)) // np.where(draw(2), 1, 16)
    situations = Situations.of_two(
        draw(terms.lowest, terms.goal),
        draw(terms.lowest, highest_score(rules) + 1),
        draw(terms.farkle_counts),
        draw(terms.farkle_counts),
        0,
        1 + draw(terms.rounds) if terms.rounds else 0,
    )
    return Positions.of(situations, before + classes.keeps.points[keep], classes.keeps, keep)
