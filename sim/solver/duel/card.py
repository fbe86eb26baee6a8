"""A way to play that fits on one page, fitted to perfect play."""

from collections.abc import Callable
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows
from sim.best_turn.cutoffs import highest_total
from sim.jit import lean_kernel
from sim.model import moves
from sim.model.classes import Detail
from sim.model.course import NEVER, may_bank, room, terms_of, useful_bank
from sim.model.hands import FRESH
from sim.policy.playbook_writer import Answers
from sim.policy.points import PointsPolicy
from sim.policy.policy import Questions
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver.duel import match, offers
from sim.solver.duel.board import board_of
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.forward import Walk
from sim.solver.walking import Decisions

_SAMPLED_TURNS = 256
_TYPICAL_TOTAL = 0.3
"""The worth of dice in hand is read off at this share of an average turn."""
_UNSEEN_OFFER = 1e-6
"""Every offer counts this much, so that dice which perfect players never leave get a line too."""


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
    offered: Callable[[Ints], Floats] | None = None
    """For some of the turns, the chance of starting with each offer, by [turn, total, hand]."""


def turns_of_two(perfect: OptimalPolicy) -> TypicalTurns:
    board = board_of(perfect.rules)
    situations = board.situations.take(board.order)
    visits = match.visits(perfect, perfect)
    often = visits.in_all()[board.order]

    def offered(turns: Ints) -> Floats:
        times = offers.read(visits.offers, board.order[turns], int(visits.offers.most.max()) + 1)
        return np.asarray(times / often[turns].reshape(-1, 1, 1))

    return TypicalTurns(
        situations, situations, often, 2, offered if visits.offers.table.size else None
    )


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


def columns(rules: Rules) -> dict[int | str, list[int]]:
    """The hands in each column of the card: those of so many dice, and then those with a set."""
    found: dict[int | str, list[int]] = {}
    numbered = enumerate(scorer(rules).hands)
    for number, hand in sorted(numbered, key=lambda n: (bool(n[1].open_set), n[1].dice)):
        found.setdefault(f"{hand.dice}+set" if hand.open_set else hand.dice, []).append(number)
    return found


class CardPolicy(ValuePolicy):
    """Banks from a line on, and rates a keep by its points plus a bonus if it would throw on.

    Like the printed page, it knows of a hand only its column.
    """

    aspects = frozenset({"score", "rival"})

    def __init__(self, rules: Rules, players: int, lines: Ints, take_lines: Ints) -> None:
        super().__init__("card", rules, Detail.ALL_KEEPS)
        self._players, self.lines, self.take_lines = players, lines, take_lines
        """In steps: to bank by [band, hand], and to take by hand. `NEVER` is for no total."""
        self.bonus = _bonus(self.rules)
        """In points, by hand."""

    def values(self, situations: Situations) -> TurnValues:
        least = useful_bank(self.terms, situations.score, situations.rival)[:, np.newaxis]
        total = np.arange(2.0 * highest_total(self.rules) + 1)
        bank = np.where(total >= least, total, -np.inf)[:, :, np.newaxis]
        if self.terms.near_goal_differs:
            at = np.ix_(situations.score, np.arange(len(total)), np.arange(len(self.hands.dice)))
            bank = np.where(may_bank(self.terms, self.hands, *at), bank, -np.inf)
        stops = bank >= self.lines[_band(self.rules, situations)][:, np.newaxis]
        # In points, so that keeps which tie on the card tie here too.
        rolling = total[:, np.newaxis] * self.terms.step + self.bonus
        return TurnValues.of(self.hands, bank * self.terms.step, np.where(stops, -1.0, rolling))

    def _takes(self, offers: Questions, hands: Ints) -> Bools:
        return self._is_taken(offers.situations.score, offers.total, hands)

    def _taken(self, situations: Situations, values: TurnValues) -> Answers:
        turns, totals, hands = map(np.arange, values.roll.shape)
        taken = self._is_taken(*np.ix_(situations.score, totals, hands))
        return Answers(taken.view(np.int8), hands, turns)

    def _is_taken(self, score: Ints, total: Ints, hand: Ints) -> Bools:
        return np.asarray((total >= self.take_lines[hand]) & (total < room(self.terms, score)))

    def _identity(self) -> object:
        """A card for two is known by its rules alone, as saved runs have it."""
        return "card", self.rules, *[self._players] * (self._players > 2)

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        least = useful_bank(self.terms, situations.score, situations.rival)
        score = situations.score * self.terms.near_goal_differs
        return distinct_rows(_band(self.rules, situations), least, score)

    def _totals_reached(self, situations: Situations) -> Ints:
        return np.full(len(situations.score), NEVER)


def fitted(perfect: OptimalPolicy, turns: TypicalTurns) -> CardPolicy:
    """The card whose lines lose least over a sample of each band's turns."""
    rules, hands = perfect.rules, len(perfect.hands.dice)
    band_of, rng = _band(rules, turns.seen), np.random.default_rng(0)
    lines = np.full((len(bands(rules)), hands), NEVER)
    by_declining = np.zeros((highest_total(rules) + 1, hands))
    for band in np.unique(band_of[turns.often > 0]):
        weights = turns.often * (band_of == band)
        drawn = rng.choice(len(weights), _SAMPLED_TURNS, p=weights / weights.sum())
        situations = turns.played.take(drawn)
        values, offered = perfect.values(situations), turns.offered and turns.offered(drawn)
        lines[band] = _best_lines(rules, _gain_by_throwing(perfect, situations, values, offered))
        if offered is not None:
            gain = _gain_by_declining(rules, situations, values, offered)[: len(by_declining)]
            by_declining[: len(gain)] += gain * weights.sum() / turns.often.sum()
    lines[:, ~perfect.hands.bankable] = NEVER
    return CardPolicy(rules, turns.players, lines, _best_lines(rules, by_declining))


def _band(rules: Rules, situations: Situations) -> Ints:
    tests = [band.applies(situations.score, situations.rival) for band in bands(rules)]
    return np.asarray(np.argmax(tests, axis=0))


def _best_lines(rules: Rules, gain: Floats) -> Ints:
    """By hand, the total to act from, given the gain of not acting by [total, hand]."""
    shared = np.empty_like(gain)
    for hands in columns(rules).values():
        shared[:, hands] = gain[:, hands].sum(axis=1, keepdims=True)
    # Entry t is what is gained by not acting at any total below t.
    gained = np.cumsum(np.pad(shared, ((1, 0), (0, 0))), axis=0)
    lines = np.maximum(gained.argmax(axis=0), 1)
    return np.where(gained[-1] >= gained.max(axis=0) - 1e-9, NEVER, lines)


def _gain_by_declining(
    rules: Rules, situations: Situations, values: TurnValues, offered: Floats
) -> Floats:
    """By [total, hand], over the offers on which the card leaves a choice."""
    roll, (turn, total, hand) = values.roll, np.nonzero(offered)
    met = np.full(roll.shape, _UNSEEN_OFFER)
    total, chance = np.minimum(total, roll.shape[1] - 1), offered[turn, total, hand]
    np.add.at(met, (turn, total, hand), chance)
    met[np.arange(roll.shape[1]) >= room(terms_of(rules), situations.score)[:, np.newaxis]] = 0
    return np.asarray((met * (roll[:, :1, FRESH, np.newaxis] - roll)).sum(axis=0))


def _gain_by_throwing(
    perfect: OptimalPolicy, situations: Situations, values: TurnValues, offered: Floats | None
) -> Floats:
    """By [total, hand]: what not banking gains, times how often that choice comes up."""
    bank, roll = values
    met: Floats = np.zeros(roll.shape)
    for decisions in Walk(perfect, situations, perfect.classes, 0, offered=offered).decisions():
        _add_arrivals(decisions, met)
    is_choice = (bank > -np.inf) & (bank < 1)
    edge = np.where(is_choice, roll - bank, 0)
    return np.asarray((met * edge).sum(axis=0))


@lean_kernel
def _add_arrivals(decisions: Decisions, met: Floats) -> None:
    """To the chances of each position after a keep, by [turn, total, hand]."""
    for place in range(len(decisions.move)):
        points, left, _ = moves.unpack(decisions.move[place])
        after = decisions.total[place] + points
        if points and after < met.shape[1]:
            met[decisions.turn[place], after, left] += decisions.chance[place]


def _bonus(rules: Rules) -> Floats:
    points, step = PointsPolicy(Rules.load(rules, exact_target=False)), terms_of(rules).step
    total = round(_TYPICAL_TOTAL * max(points.mean_points(), 0) / step)
    score = 1 if rules.may_bank else terms_of(rules).goal  # may_bank has no say at the goal
    roll = points.values(Situations.one(score, 0)).roll[0, total].copy()
    for hands in columns(rules).values():
        roll[hands] = median_low(roll[hands])
    grain = max(1, step // 5)
    return np.asarray(np.maximum(np.round((roll - total) * step / grain), 1) * grain)
