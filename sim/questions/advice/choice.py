"""Decisions that are to be rated: the table, and where each legal move leaves the turn."""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, spread
from sim.base.columns import Column
from sim.game.game import Game, hand_of, rules_of
from sim.model.course import may_bank, room, terms_of
from sim.model.hands import FRESH, hands_of, throws_of
from sim.model.situations import Situations
from sim.policy.policy import situation_of
from sim.questions.advice.asked import Asked, InHand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice

ACTIONS = "roll", "bank", "fresh", "take"
ROLL, BANK, DECLINE, TAKE = range(len(ACTIONS))


class Option(NamedTuple):
    """A legal move. Every action but "bank" throws `hand` on `total`."""

    keep: Dice
    action: str
    total: int
    hand: int


class Destinations(NamedTuple):
    """Where each move leaves the turn."""

    total: Ints
    hand: Ints
    bank: Array

    def take(self, which: Any) -> "Destinations":
        return Destinations._make(column[which] for column in self)


class Choice(NamedTuple):
    """One situation, and the moves that are legal in one of its positions."""

    situation: Situations
    options: list[Option]

    @classmethod
    def of_throw(
        cls, rules: Rules, situation: Situations, total: int, held: Hand, dice: Dice
    ) -> "Choice":
        """The choice after a throw of `held` on a total. With no dice, they are on offer."""
        in_hand = Column.filled(InHand(held, dice, (), is_offer=not dice), 1)
        asked = Asked(np.arange(1), situation, np.array([total]), in_hand)
        return cls(situation, Options.of(rules, asked).listed())

    @classmethod
    def of_game(cls, game: Game) -> "Choice":
        """The choice about the offer or the throw that a game waits on."""
        step, offer = terms_of(game.rules).step, game.offer
        total, hand = (offer.total, Hand(*offer[1:])) if offer else (game.total, hand_of(game))
        return cls.of_throw(rules_of(game), situation_of(game), total // step, hand, game.showing)

    def moves(self) -> Destinations:
        rows = [(each.total, each.hand, each.action == "bank") for each in self.options]
        return Destinations(*np.array(rows).T)


class Options(NamedTuple):
    """The legal moves of many positions, end to end. Each field is by move."""

    position: Ints
    keep: Array
    action: Ints
    """A place in `ACTIONS`."""
    total: Ints
    hand: Ints
    place: Ints
    """Among `all_moves` of its position."""

    @classmethod
    def of(cls, rules: Rules, asked: Asked) -> "Options":
        """The default keep comes first, a roll before its bank, and a fresh turn before a take."""
        terms, (held, which) = terms_of(rules), asked.in_hand
        moves = [all_moves(rules, each) for each in held]
        sizes = np.array([len(each) for each in moves], np.int64)
        position, at = spread(sizes, which)
        place = at - (sizes.cumsum() - sizes)[which[position]]
        keep = np.fromiter((move[0] for each in moves for move in each), object)[at]
        numbers = np.array([move[1:] for each in moves for move in each], np.int64)
        action, points, hand = numbers.reshape(-1, 3)[at].T
        score, total = asked.situations.score[position], asked.total[position] + points
        total[action == DECLINE] = 0
        legal = (points == 0) | (total <= room(terms, score))
        legal &= (action != BANK) | may_bank(terms, hands_of(rules), score, total, hand)
        return cls._make(column[legal] for column in (position, keep, action, total, hand, place))

    def listed(self) -> list[Option]:
        rows = zip(*(column.tolist() for column in self[1:5]), strict=True)
        return [Option(keep, ACTIONS[action], *rest) for keep, action, *rest in rows]


def all_moves(rules: Rules, held: InHand) -> list[tuple[Dice, int, int, int]]:
    """The keep, action, points and next hand of all that some score and total would allow."""
    scoring, step, numbers = scorer(rules), terms_of(rules).step, throws_of(rules).hand_number
    if held.is_offer:
        return [((), DECLINE, 0, FRESH), ((), TAKE, 0, numbers[held.hand])]
    keeps: list[tuple[Dice, int, Hand]] = [((), 0, held.hand)]
    if held.dice:
        thrown = scoring.throw(held.dice, held.hand.open_set).keeps
        keeps = [(keep.dice, keep.points, scoring.after(held.hand, keep)) for keep in thrown]
    return [
        (dice, action, points // step, numbers[hand])
        for dice, points, hand in keeps
        for action in (ROLL, BANK)
    ]
