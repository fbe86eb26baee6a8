"""A decision that is to be rated: the table, and where each legal move leaves the turn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Ints
from sim.game.game import Game, hand_of, rules_of
from sim.model.course import may_bank, room, terms_of
from sim.model.hands import FRESH, hands_of, throws_of
from sim.policy.policy import question_of
from sim.policy.situations import Situations
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice


class Option(NamedTuple):
    """A legal move. Every action but "bank" throws `hand` on `total`."""

    keep: Dice
    action: str
    total: int
    hand: int


class Choice(NamedTuple):
    """In steps, and in playing order from the mover, who may be the only one."""

    scores: Ints
    farkles: Ints
    options: list[Option]

    @classmethod
    def of_throw(
        cls, rules: Rules, scores: Ints, farkles: Ints, total: int, held: Hand, dice: Dice
    ) -> "Choice":
        """`total` and `held` are the total and the hand before the throw."""
        step, scoring = terms_of(rules).step, scorer(rules)
        fits = room(terms_of(rules), scores[0]) - total
        options = [
            option
            for keep in scoring.throw(dice, held.open_set).within(fits * step).keeps
            for hand in [throws_of(rules).hand_number[scoring.after(held, keep)]]
            for option in _options(rules, scores[0], keep.dice, total + keep.points // step, hand)
        ]
        return cls(scores, farkles, options)

    @classmethod
    def before_throwing(
        cls, rules: Rules, scores: Ints, farkles: Ints, total: int, hand: int
    ) -> "Choice":
        return cls(scores, farkles, list(_options(rules, scores[0], (), total, hand)))

    @classmethod
    def of_offer(cls, scores: Ints, farkles: Ints, total: int, hand: int) -> "Choice":
        options = [Option((), "fresh", 0, FRESH), Option((), "take", total, hand)]
        return cls(scores, farkles, options)

    @classmethod
    def of_game(cls, game: Game) -> "Choice":
        """For the offer or the throw that it waits on."""
        step, question = terms_of(game.rules).step, question_of(game)
        total, throw = int(question.total[0]), int(question.throw[0])
        scores, farkles = np.roll([game.scores, game.farkles], -game.player, axis=1)
        if game.offer:
            return cls.of_offer(scores // step, farkles, total, throws_of(game.rules).hand[throw])
        return cls.of_throw(
            rules_of(game), scores // step, farkles, total, hand_of(game), game.showing
        )

    def alone(self) -> Situations:
        return Situations.one(self.scores[0], 0, self.farkles[0])

    def against_the_leader(self) -> Situations:
        pair = [0, 1 + int(self.scores[1:].argmax())]
        return Situations.one(*self.scores[pair], *self.farkles[pair])


def _options(rules: Rules, score: int, keep: Dice, total: int, hand: int) -> Iterator[Option]:
    yield Option(keep, "roll", total, hand)
    if may_bank(terms_of(rules), hands_of(rules), score, total, hand):
        yield Option(keep, "bank", total, hand)
