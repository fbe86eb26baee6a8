"""The choices that come up in a sample of turns, with what each is worth to a perfect player."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints
from sim.model import moves
from sim.model.classes import keeps_in
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.situations import Situations
from sim.solver.card.typical_turns import TypicalTurns
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.turns.forward import Walk

_THROWS_PER_ROW = 4000
_RARE = 1e-4
"""A total counts this much more than it comes up, so that rare but costly slips are seen too."""
_NEVER_MET = 1e-12
"""Most of a turn's decisions are less likely than this, and are left out."""
SELDOM = 1e-6
"""Every choice counts this much, so that those which good players never meet get a line too."""


class Stops(NamedTuple):
    """Totals on which a turn could be banked short of the target."""

    seen: Situations
    total: Ints
    gain: Floats
    """By [stop, hand]: what throwing on gains, times how often that choice comes up."""


class KeepChoices(NamedTuple):
    """The keeps of some throws, end to end, with what each is worth to a perfect player."""

    is_first: Bools
    """Whether a keep is the first of its throw."""
    seen: Situations
    total: Ints
    hand: Ints
    """These two are as the keep leaves them."""
    bank: Floats
    roll: Floats
    """These two are win chances, times how often the throw comes up."""


class Sample:
    """Some of the turns of one row of the card, as a perfect player plays them."""

    def __init__(
        self,
        perfect: OptimalPolicy,
        turns: TypicalTurns,
        often: Floats,
        rng: np.random.Generator,
        size: int,
    ) -> None:
        drawn = rng.choice(len(often), size, p=often / often.sum())
        self._perfect, self._share = perfect, float(often.sum() / turns.often.sum())
        self._seen, played = turns.seen.take(drawn), turns.played.take(drawn)
        self.values = perfect.values(played)
        self._offered = turns.offered(drawn) if turns.offered else None
        walk = Walk(perfect, played, perfect.classes, 0, offered=self._offered)
        batches = []
        for each in walk.decisions():
            columns = each.turn, each.total, each.number, each.move, each.chance
            met = np.flatnonzero(each.chance > _NEVER_MET)
            # These are copies, as a walk writes each batch over the one before.
            batches.append([column.take(met) for column in columns])
        self._turn, self._total, self._class, self._move, self._chance = (
            np.concatenate(column) for column in zip(*batches, strict=True)
        )

    def arrivals(self) -> Floats:
        """The chance of coming to each position by a keep, by [turn, total, hand]."""
        points, hand, _ = moves.unpack(self._move)
        total = self._total + points
        met: Floats = np.zeros(self.values.roll.shape)
        counts = (points > 0) & (total < met.shape[1])
        cell = (self._turn * met.shape[1] + total) * met.shape[2] + hand
        np.add.at(met.ravel(), cell[counts], self._chance[counts])  # three indices are far slower
        return met

    def stops(self, turn_size: int) -> Stops:
        """Every total on which one of these turns could be banked short of the target."""
        (bank, roll), met = self.values, self.arrivals()
        reached = self._seen.score[:, np.newaxis] + np.arange(roll.shape[1])
        is_choice = (bank > -np.inf) & (reached < self._perfect.terms.goal)[..., np.newaxis]
        is_choice &= ~self._seen.is_last_turn(self._perfect.terms).reshape(-1, 1, 1)
        turn, total = np.nonzero(is_choice.any(axis=2))
        often = self._share * met + _RARE * how_often(roll.shape[1], turn_size)
        gain = often * np.where(is_choice, roll - bank, 0) / len(roll)
        return Stops(self._seen.take(turn), total, gain[turn, total])

    def add_gain_by_declining(self, gained: Floats) -> None:
        """Add what not taking an offer gains, times how often, by [total, hand]."""
        if self._offered is None:
            return
        roll, (turn, total, hand) = self.values.roll, np.nonzero(self._offered)
        met, chance = np.full(roll.shape, SELDOM), self._offered[turn, total, hand]
        np.add.at(met, (turn, np.minimum(total, roll.shape[1] - 1), hand), chance)
        too_much = room(self._perfect.terms, self._seen.score)[:, np.newaxis]
        met[np.arange(roll.shape[1]) >= too_much] = 0
        gain = roll[:, :1, FRESH, np.newaxis] - roll
        totals = min(len(gained), roll.shape[1])
        gained[:totals] += self._share * (met * gain).sum(axis=0)[:totals]

    def throws(self, rng: np.random.Generator) -> KeepChoices:
        """A draw from the throws that leave a choice of keeps, none of which wins."""
        terms, classes = self._perfect.terms, self._perfect.classes
        chance = self._chance * (self._class < classes.first[-1])  # the others are offers
        drawn = rng.choice(len(chance), _THROWS_PER_ROW, p=chance / chance.sum())
        # A walk lists throws with the same move as one, so each hand is thrown afresh here.
        thrown = np.searchsorted(classes.first, self._class[drawn], "right") - 1
        number = np.searchsorted(classes.chance.cumsum(), thrown + rng.random(len(drawn)))
        turn, before = self._turn[drawn], self._total[drawn].astype(np.int64)
        score = self._seen.score[turn]
        most = before + moves.unpack(classes.best_bank[number])[0]
        is_choice = np.diff(classes.keeps.first)[number] > 1
        is_choice &= most < self._seen.take(turn).winning_bank(terms)
        least = before + classes.keeps.points[classes.keeps.first[number + 1] - 1]
        is_choice &= least <= room(terms, score)
        turn, before, number = turn[is_choice], before[is_choice], number[is_choice]
        keeps, owner, starts = keeps_in(
            classes, classes.example[number], room(terms, score[is_choice]) - before
        )
        turn, hand = turn[owner], classes.keeps.hand[keeps]
        total = before[owner] + classes.keeps.points[keeps]
        at = turn, np.minimum(total, self.values.roll.shape[1] - 1), hand
        weight = self._share * chance.sum() / (len(self._seen.score) * _THROWS_PER_ROW)
        bank, roll = (weight * table[at] for table in self.values)
        is_first = np.isin(np.arange(len(keeps)), starts)
        return KeepChoices(is_first, self._seen.take(turn), total, hand, bank, roll)


def how_often(totals: int, turn: int) -> Floats:
    """Roughly how often a turn comes to each total, as a column."""
    return np.exp(-np.arange(totals) / (2 * turn))[:, np.newaxis]
