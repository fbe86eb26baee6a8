"""What stays the same throughout a turn, at a table of any size, and what it leads to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sim.base.arrays import Bools, Ints
from sim.model import course
from sim.model.course import Terms


@dataclass(frozen=True, eq=False)
class Situations:
    """Everyone's standing at the start of some turns, and the clock.

    An offer is no part of it. It is where the turn may start: a total and a hand.
    """

    scores: Ints
    """In steps, by [turn, player], in playing order from the mover."""
    all_farkles: Ints
    """The farkles in a row that count towards a penalty, laid out the same."""
    seat: Ints
    round: Ints
    """Both count from 1, and are 0 where nobody counts them."""
    streak: Ints | None = None
    """The mover's turns in a row that ended in a farkle. It is counted only for bots that ask."""

    @classmethod
    def at(cls, scores: Any, farkles: Any = 0, seat: Any = 0, round: Any = 0) -> "Situations":
        """From the scores of one table or of many. The rest is given once, or for each."""
        scores = np.atleast_2d(np.asarray(scores, np.int64))
        by_turn = np.zeros(scores.shape[:-1], np.int64)
        return cls(scores, np.zeros_like(scores) + farkles, by_turn + seat, by_turn + round)

    @classmethod
    def of_two(
        cls, score: Any, rival: Any, farkles: Any = 0, rival_farkles: Any = 0, *clock: Any
    ) -> "Situations":
        """From numbers or columns, for a mover and one rival. The clock is the seat and round."""
        columns = np.stack(np.broadcast_arrays(score, rival, farkles, rival_farkles), axis=-1)
        return cls.at(columns[..., :2], columns[..., 2:], *clock)

    @classmethod
    def alone(cls, score: Any, farkles: Any = 0, *clock: Any) -> "Situations":
        """From numbers or columns, for a mover with no rival."""
        columns = np.stack(np.broadcast_arrays(score, farkles), axis=-1)
        return cls.at(columns[..., :1], columns[..., 1:], *clock)

    @classmethod
    def joined(cls, parts: Sequence["Situations"]) -> "Situations":
        """Several batches, end to end."""
        return cls(*map(np.concatenate, zip(*(part.columns() for part in parts), strict=False)))

    def columns(self) -> tuple[Ints, ...]:
        """Its fields, with the streak only if that is counted."""
        standing = self.scores, self.all_farkles, self.seat, self.round
        return standing if self.streak is None else (*standing, self.streak)

    def flat_columns(self) -> list[Ints]:
        """Every number that tells two situations apart, each as a column of its own."""
        return [*self.scores.T, *self.all_farkles.T, self.seat, self.round]

    def take(self, which: Any) -> "Situations":
        if isinstance(which, np.ndarray):  # for rows, `take` is many times quicker than an index
            rows = np.flatnonzero(which) if which.dtype == bool else which
            return Situations(*(column.take(rows, axis=0) for column in self.columns()))
        return Situations(*(column[which] for column in self.columns()))

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def players(self) -> int:
        return int(self.scores.shape[-1])

    @property
    def score(self) -> Ints:
        return self.scores[..., 0]

    @property
    def farkles(self) -> Ints:
        return self.all_farkles[..., 0]

    @property
    def rival(self) -> Ints:
        """The highest score among the others, or 0 for a player who is alone."""
        return self._of_leader(self.scores)

    @property
    def rival_farkles(self) -> Ints:
        return self._of_leader(self.all_farkles)

    def uncounted(self) -> set[str]:
        """Which of the seat, the round and the streak these situations do not have."""
        known = {
            "seat": self.seat.all(),
            "round": self.round.all(),
            "streak": self.streak is not None,
        }
        return {name for name, is_known in known.items() if not is_known}

    @property
    def ends_round(self) -> Bools:
        """Whether the mover has the last seat."""
        return np.asarray(self.seat == self.players)

    def _of_leader(self, by_player: Ints) -> Ints:
        """The entry of the leading rival. Of rivals who tie, that is the one who moves soonest."""
        if self.players == 1:
            return np.zeros_like(self.score)
        if self.players == 2:
            return by_player[..., 1]
        leader = 1 + self.scores[..., 1:].argmax(axis=-1, keepdims=True)
        return np.take_along_axis(by_player, leader, axis=-1)[..., 0]

    def against(self, rival: Ints) -> "Situations":
        """The same turns in a game of two, where the rival has this score."""
        seat = np.where(self.ends_round, 2, np.minimum(self.seat, 1))
        standings = self.score, rival, self.farkles, self.rival_farkles
        return Situations.of_two(*standings, seat, self.round)

    def against_the_leader(self) -> "Situations":
        return self if self.players == 2 else self.against(self.rival)

    def without_rivals(self) -> "Situations":
        """The same turns in the game alone."""
        return Situations.alone(self.score, self.farkles, np.minimum(self.seat, 1), self.round)

    def without_clock(self) -> "Situations":
        return replace(self, seat=0 * self.seat, round=0 * self.round)

    def stakes(self, terms: Terms) -> tuple[Ints, Ints, Ints]:
        """Each turn's `lead`, `needed` and `finish`, as `course.stakes` has them."""
        by_player = (np.moveaxis(each, -1, 0) for each in (self.scores, self.all_farkles))
        scores, farkles = by_player
        return course.stakes(terms, scores, farkles, self.seat, self.round)

    def is_last_turn(self, terms: Terms) -> Bools:
        return np.asarray(course.is_last_turn(terms, self.rival, self.round))

    def closes_game(self, terms: Terms) -> Bools:
        """Whether the game is over after this turn, however it ends."""
        return np.asarray(self.stakes(terms)[2] == -course.NEVER)

    def have_turns_left(self, terms: Terms) -> Bools:
        """By [turn, other player]: who is still to move, if this turn is the mover's last."""
        lead = np.maximum(self.rival, terms.goal)[:, np.newaxis]
        seat = self.seat[:, np.newaxis]
        ends_round = (seat > 0) & (seat + np.arange(self.players - 1) == self.players)
        before = lead, self.scores[:, 1:], ends_round, self.round[:, np.newaxis]
        is_over = course.finishing_score(terms, *before) == -course.NEVER
        return np.asarray(~np.logical_or.accumulate(is_over, axis=1))

    def useful_bank(self, terms: Terms) -> Ints:
        """The least total that may be banked and is no certain loss."""
        return np.asarray(course.useful_bank(terms, self.score, self.stakes(terms)[1]))

    def winning_bank(self, terms: Terms) -> Ints:
        """The least total from which every bank wins at once."""
        return np.asarray(course.winning_bank(terms, self.score, *self.stakes(terms)[1:]))

    def hand_over(self, terms: Terms, ending: Any, gain: Any) -> tuple[Ints, "Situations"]:
        """The outcome of ending these turns so, and the situations that the next player has.

        Endings and gains go with the turns one by one, or many with a single turn.
        """
        lead, _, finish = self.stakes(terms)
        score, farkles = course.after_turn(terms, self.score, self.farkles, ending, gain)
        seat, round = course.next_clock(terms, self.players, self.seat, self.round)

        def to_the_back(by_player: Ints, own: Ints) -> Ints:
            others = np.moveaxis(by_player, -1, 0)[1:]
            return np.stack(np.broadcast_arrays(*others, own, score)[:-1], axis=-1)

        standings = to_the_back(self.scores, score), to_the_back(self.all_farkles, farkles)
        clock = seat * (self.seat > 0), round * (self.round > 0)
        return course.outcome(ending, score, lead, finish), Situations.at(*standings, *clock)
