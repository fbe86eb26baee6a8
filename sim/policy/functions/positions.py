"""Positions after a keep in bulk, the fields of `turn` that they give, and a sample of them."""

from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, distinct_rows, frozen
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.game.game import Game, hand_after
from sim.game.record import Move
from sim.game.turn import Turn, turn_in
from sim.model.classes import Detail, Keeps, classes_of
from sim.model.course import may_bank, terms_of
from sim.model.hands import hands_of, throws_of
from sim.model.keeps import FACES, FACES_NUMBER
from sim.model.situations import Situations
from sim.policy.grid import BEYOND_THE_GRID, EVERYTHING
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import face_counts

_FACE_COUNTS = [face_counts(dice) for dice in FACES]
_FACE_ARRAY = frozen(_FACE_COUNTS, np.int64)
_DRAWN_POSITIONS = 17_000
_PLAYED_THROWS = 1_000
_OPENING_THROWS = 12
_LONGEST_GAME = 200
_MANY_ROUNDS, _LONG_STREAK = 50, 8
_KEEP_COLUMNS = ("points", "hand", "thrown", "kept")
_SOURCE = {"dice": "hand", "farkle_chance": "hand"}
HISTORY = frozenset({"seat", "round", "streak"})
"""The fields that the engine and exact methods count only where they have to."""


class Subject(Enum):
    """What one of a bot's functions is asked about."""

    BANK = "bank"
    KEEP = "keep"
    OFFER = "offer"


class Positions(NamedTuple):
    """Positions after a keep, as columns that broadcast together.

    Points are in steps. `thrown` and `kept` are places in `FACES`.
    """

    situations: Situations
    turn: Ints
    """Each position's place in `situations`."""
    total: Ints
    points: Ints
    hand: Ints
    thrown: Ints
    kept: Ints

    @classmethod
    def of(
        cls, situations: Situations, turn: Ints, total: Ints, keeps: Keeps, keep: Ints
    ) -> "Positions":
        """The positions after these keeps, whose points `total` already includes."""
        return cls(situations, turn, total, *(getattr(keeps, c).take(keep) for c in _KEEP_COLUMNS))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast(*self[1:]).shape

    @property
    def score(self) -> Ints:
        return self.situations.score[self.turn]

    def flat(self) -> "Positions":
        columns = np.broadcast_arrays(*self[1:])
        return Positions(self.situations, *(column.ravel() for column in columns))

    def take(self, which: Any) -> "Positions":
        return Positions(self.situations, *(column[which] for column in self[1:]))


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
        """One field of `turn` at some positions, in an array that broadcasts with them."""
        if name in ("total", "points"):
            return np.asarray(getattr(positions, name) * self.terms.step)
        if name in ("thrown", "kept"):
            return np.asarray(_FACE_ARRAY[getattr(positions, name)])
        if name in ("target", "players"):
            return np.array(self.rules.target if name == "target" else self.players)
        if name in _SOURCE:
            return np.asarray(getattr(self._hands, name)[positions.hand])
        if name == "can_bank":
            if not self._bank_varies:
                return np.array(self.subject is not Subject.OFFER)
            at = positions.score, positions.total, positions.hand
            return np.asarray(may_bank(self.terms, self._hands, *at))
        return self._of_situations(name, positions.situations).take(positions.turn, axis=0)

    def _of_situations(self, name: str, situations: Situations) -> Array:
        """A field that is the same all through a turn. One that is uncounted is as at the start."""
        if name == "last_turn":
            return situations.is_last_turn(self.terms)
        if name == "streak":
            return 0 * situations.seat if situations.streak is None else situations.streak
        if name in HISTORY:
            return np.asarray(np.maximum(getattr(situations, name), 1))
        if name == "scores" and situations.players != self.players:
            scores = [situations.score, *[situations.rival] * (self.players - 1)]
            return np.asarray(np.column_stack(scores) * self.terms.step)
        unit = self.terms.step if name in ("score", "rival", "scores") else 1
        return np.asarray(getattr(situations, name) * unit)

    def turns(self, positions: Positions, read: set[str]) -> Iterator[Turn]:
        """A `Turn` for each of some flat positions. The fields that are read go into `read`."""
        return map(
            turn_in, repeat(_FieldColumns(self, positions, read)), range(len(positions.total))
        )

    def aspects(self, fields: Collection[str]) -> frozenset[str]:
        """What some fields of `turn` are made from: columns of keeps, and aspects of situations."""
        aspects = {_SOURCE.get(name, name) for name in fields} - {"target", "players", "can_bank"}
        if "can_bank" in fields and self._bank_varies:
            aspects |= {"total", "score" if self.terms.near_goal_differs else "entered", "hand"}
        if "scores" in fields:
            aspects |= {"score", "rival"}
        if self.players == 2:
            aspects -= {"scores"}
        if "round" in fields and not self.terms.rounds:
            aspects ^= {"round", "any_round"}
        if self.terms.farkle_counts == 1:
            aspects -= {"farkles", "rival_farkles"}
        return frozenset(aspects)

    def distinct(self, positions: Positions, fields: Collection[str]) -> tuple[Ints, Ints]:
        """Group flat positions that some fields cannot tell apart, as `distinct_rows` does."""
        columns = [np.zeros_like(positions.total)]
        for name in sorted(set(fields)):
            values = getattr(positions, _SOURCE.get(name, name), None)
            values = self.field(name, positions) if values is None else values
            columns += list(np.atleast_2d(values.T)) if values.ndim else []
        return distinct_rows(*columns)


class _FieldColumns(dict[str, list[Any]]):
    """The fields of some flat positions as Python's own types, each made when it is first read."""

    def __init__(self, viewer: Viewer, positions: Positions, read: set[str]) -> None:
        self._viewer, self._positions, self._read = viewer, positions, read

    def __missing__(self, name: str) -> list[Any]:
        self._read.add(name)
        if name in ("thrown", "kept"):
            self[name] = [_FACE_COUNTS[n] for n in getattr(self._positions, name).tolist()]
        elif name == "scores":
            self[name] = list(map(tuple, self._viewer.field(name, self._positions).tolist()))
        else:
            values = self._viewer.field(name, self._positions)
            self[name] = np.broadcast_to(values, self._positions.total.shape).tolist()
        return self[name]


def situation_aspects(aspects: frozenset[str]) -> frozenset[str]:
    return aspects & (EVERYTHING | BEYOND_THE_GRID | {"entered", "last_turn"})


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
def sample_positions(rules: Rules, players: int, as_offers: bool) -> Positions:
    """The positions on which a compiled bot is compared with Python.

    First come those of some games from 0-0 on, and then more that are drawn from all there are.
    """
    played, drawn = _played(rules, players), _drawn(rules, players)
    drawn = drawn._replace(turn=drawn.turn + len(played.situations))
    situations = Situations.joined([played.situations, drawn.situations])
    sample = Positions(situations, *map(np.concatenate, zip(played[1:], drawn[1:], strict=True)))
    if not as_offers:
        return sample
    no_dice = np.full_like(sample.kept, FACES_NUMBER[()])
    return sample._replace(points=0 * sample.points, thrown=no_dice, kept=no_dice)


def _played(rules: Rules, players: int) -> Positions:
    """The position after every keep of every throw of some games.

    Most of those stop early, since all real games meet the opening.
    """
    rng, step, rows = np.random.default_rng(0), terms_of(rules).step, []
    turns: list[list[int]] = []
    games, hand_number = 0, throws_of(rules).hand_number
    while len(turns) < _PLAYED_THROWS:
        loadouts = [loadout_of(rules.kinds)] * players
        game, games = Game(rules, players, seed=games, first=0, loadouts=loadouts), games + 1
        longest = _OPENING_THROWS if games % 8 else _LONGEST_GAME
        for _ in range(longest):
            if game.over:
                break
            game.throw()
            order = [*range(game.player, players), *range(game.player)]
            standings = [game.scores[p] // step for p in order] + [game.farkles[p] for p in order]
            turns.append([*standings, game.seat, game.round, game.streak])
            for keep in game.keeps():
                points = (game.total + keep.points) // step, keep.points // step
                dice = FACES_NUMBER[tuple(game.showing)], FACES_NUMBER[tuple(keep.dice)]
                rows.append([len(turns) - 1, *points, hand_number[hand_after(game, keep)], *dice])
            if game.showing:
                keep = game.keeps()[0]
                game.play(Move(keep.dice, game.can_bank(keep) and rng.random() < 0.5))
    scores, farkles, history = np.split(np.array(turns, np.int64), [players, 2 * players], axis=1)
    columns = np.array(rows, np.int64).reshape(-1, len(Positions._fields) - 1).T
    return Positions(Situations(scores, farkles, *history.T), *columns)


def _drawn(rules: Rules, players: int) -> Positions:
    """Positions drawn at random, half of them with the low totals where most choices are made."""
    terms, classes = terms_of(rules), classes_of(rules, Detail.FACES)
    draw: Any = partial(np.random.default_rng(0).integers, size=_DRAWN_POSITIONS)
    keep = draw(len(classes.keeps.points))
    total = draw(highest_total(rules)) // np.where(draw(2), 1, 16) + classes.keeps.points[keep]
    rivals = [draw(terms.lowest, highest_score(rules) + 1) for _ in range(players - 1)]
    situations = Situations(
        np.column_stack([draw(terms.lowest, terms.goal), *rivals]),
        np.column_stack([draw(terms.farkle_counts) for _ in range(players)]),
        1 + draw(players),
        1 + draw(terms.rounds or _MANY_ROUNDS),
        draw(_LONG_STREAK),
    )
    return Positions.of(situations, np.arange(len(keep)), total, classes.keeps, keep)
