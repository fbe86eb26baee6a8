"""A way to play that fits on one page, fitted to perfect play."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows
from sim.best_turn.cutoffs import highest_total
from sim.model import moves
from sim.model.classes import Detail
from sim.model.course import NEVER, terms_of, useful_bank
from sim.policy.points import PointsPolicy
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.rulebook.ruleset import Rules
from sim.solver.duel import match
from sim.solver.duel.board import board_of
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.forward import Walk

_SAMPLED_TURNS = 256
_TYPICAL_TOTAL = 0.3
"""The worth of dice in hand is read off at this share of an average turn."""


class Band(NamedTuple):
    """A row of the card. The first band that applies is the one to use."""

    words: str
    applies: Callable[[Any, Any], Any]


class TypicalTurns(NamedTuple):
    """The turns that a card is fitted to."""

    seen: Situations
    """Against the leading rival, as the card's reader sees them."""
    played: Situations
    """The situations of two players whose perfect play is to be copied."""
    often: Floats
    players: int = 2


def turns_of_two(perfect: OptimalPolicy) -> TypicalTurns:
    board = board_of(perfect.rules)
    situations = board.situations.take(board.order)
    often = match.visits(perfect, perfect).in_all()
    return TypicalTurns(situations, situations, often[board.order])


def bands(rules: Rules) -> list[Band]:
    terms = terms_of(rules)
    gap = max(1, terms.goal // 5)
    near, brink = terms.goal - gap, terms.goal - max(1, terms.goal // 20)
    lead, high, higher = (f"{steps * terms.step:,}" for steps in (gap, near, brink))
    return [
        Band(f"Your rival has {higher} or more", lambda s, r: r >= brink),
        Band(f"You both have {high} or more", lambda s, r: (s >= near) & (r >= near)),
        Band(f"Your rival has {high} or more", lambda s, r: r >= near),
        Band(f"You have {high} or more", lambda s, r: s >= near),
        Band(f"You trail by {lead} or more", lambda s, r: r - s >= gap),
        Band(f"You lead by {lead} or more", lambda s, r: s - r >= gap),
        Band("Otherwise", lambda s, r: s == s),
    ]


class CardPolicy(ValuePolicy):
    """Banks from a line on, and rates a keep by its points plus a bonus if it would throw on."""

    aspects = frozenset({"score", "rival"})

    def __init__(self, perfect: OptimalPolicy, turns: TypicalTurns) -> None:
        super().__init__("card", perfect.rules, Detail.ALL_KEEPS)
        self._players = turns.players
        self.lines = self._fitted(perfect, turns)
        """In steps, by [band, hand]; `NEVER` for throwing on whatever the total."""
        self.bonus = _bonus(self.rules)
        """In points, by hand."""

    def values(self, situations: Situations) -> TurnValues:
        least = useful_bank(self.terms, situations.score, situations.rival)[:, np.newaxis]
        total = np.arange(2.0 * highest_total(self.rules) + 1)
        bank = np.where(total >= least, total, -np.inf)[:, :, np.newaxis]
        stops = bank >= self.lines[self._band(situations)][:, np.newaxis]
        # In points, so that keeps which tie on the card tie here too.
        rolling = total[:, np.newaxis] * self.terms.step + self.bonus
        return TurnValues.of(self.hands, bank * self.terms.step, np.where(stops, -1.0, rolling))

    def _identity(self) -> object:
        """A card for two is known by its rules alone, as saved runs have it."""
        return "card", self.rules, *[self._players] * (self._players > 2)

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        least = useful_bank(self.terms, situations.score, situations.rival)
        return distinct_rows(self._band(situations), least)

    def _totals_reached(self, situations: Situations) -> Ints:
        return np.full(len(situations.score), NEVER)

    def _band(self, situations: Situations) -> Ints:
        tests = [band.applies(situations.score, situations.rival) for band in bands(self.rules)]
        return np.asarray(np.argmax(tests, axis=0))

    def _fitted(self, perfect: OptimalPolicy, turns: TypicalTurns) -> Ints:
        """For each band, the lines that lose least over a sample of its turns."""
        band_of, rng = self._band(turns.seen), np.random.default_rng(0)
        lines = np.full((len(bands(self.rules)), len(self.hands.dice)), NEVER)
        for band in np.unique(band_of[turns.often > 0]):
            weights = turns.often * (band_of == band)
            drawn = rng.choice(len(weights), _SAMPLED_TURNS, p=weights / weights.sum())
            lines[band] = _best_lines(perfect, turns.played.take(drawn))
        lines[:, ~self.hands.bankable] = NEVER
        return lines


def _best_lines(perfect: OptimalPolicy, situations: Situations) -> Ints:
    bank, roll = perfect.values(situations)
    met: Floats = np.zeros(roll.shape)
    for total, decisions in Walk(perfect, situations, perfect.classes, 0):
        points, left, _ = moves.unpack(decisions.move)
        real = (points > 0) & (total + points < roll.shape[1])
        at = decisions.turn[real], total + points[real], left[real]
        np.add.at(met, at, decisions.chance[real])
    is_choice = (bank > -np.inf) & (bank < 1)
    edge = np.where(is_choice, roll - bank, 0)
    # Entry t is what is gained by throwing on at every total below t.
    gained = np.cumsum(np.pad((met * edge).sum(axis=0), ((1, 0), (0, 0))), axis=0)
    lines = np.maximum(gained.argmax(axis=0), 1)
    return np.where(gained[-1] >= gained.max(axis=0) - 1e-9, NEVER, lines)


def _bonus(rules: Rules) -> Floats:
    points, step = PointsPolicy(rules), terms_of(rules).step
    total = round(_TYPICAL_TOTAL * max(points.mean_points(), 0) / step)
    roll = points.values(Situations.one(terms_of(rules).goal, 0)).roll[0, total]
    grain = max(1, step // 5)
    return np.asarray(np.maximum(np.round((roll - total) * step / grain), 1) * grain)
