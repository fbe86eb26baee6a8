"""A policy's moves in a plain `Game`, read from its playbook one at a time."""

from functools import cache, partial
from typing import Any

from sim.game.dice import CHOOSING, SLIPPING, share
from sim.game.game import Game, hand_of, luck_of
from sim.game.record import Move, moves_with
from sim.model import moves
from sim.model.course import least_bank
from sim.model.hands import throws_of
from sim.policy.grid import offset_on
from sim.policy.policy import Policy, situation_of
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Dice

_Seen = tuple[int, int, int, dict[int, tuple[Move, int]]]
"""A throw's number, its class, its most points under any target, and what its packed moves are,
each with its points."""


class Reader:
    """A mover that plays a policy without making arrays, which would cost more than the throw."""

    def __init__(self, policy: Policy) -> None:
        self.name, self._policy = policy.name, policy
        terms, book, self._target = policy.terms, policy.playbook, policy.rules.target
        self._step, self._width = terms.step, book.width
        self._plans, self._rows, self._moves = book.plans.data, book.rows.data, book.moves.data
        self._throws, self._class_of = throws_of(policy.rules), policy.classes.of_throw.data
        self._offsets = [cache(partial(_offset, axis)) for axis in book.axes[:4]]
        self._needs_table = bool(book.as_one.size or book.axes[4:, 1].any())
        self._least_bank = cache(lambda n: int(least_bank(terms, n // terms.step)) * terms.step)
        low, high, _, beyond = book.axes.T
        self._has_one_plan = bool((low == high).all() and not beyond.any())
        self._slip, self._wavers = policy.slip, bool(book.bank_chances.size)
        self._is_plain = not (policy.has_chance or terms.knows_last_turns)
        self._is_plain &= terms.entry == 1
        """Whether the playbook's move is always made, short of a win."""
        self._seen: dict[Dice | tuple[Dice, Dice], _Seen] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self._policy,)

    def move(self, game: Game) -> Move:
        key = (game.showing, game.open_set) if game.open_set else game.showing
        throw, number, most, known = self._seen.get(key) or self._see(game, key)
        total, steps = game.total, game.total // self._step
        if steps >= self._width or game._scores[game.player] + total + most >= self._target:
            return self._policy.move(game)
        plan = self._plans[0] if self._has_one_plan else self._plan(game)
        packed = self._moves[self._rows[plan + steps] + number]
        if packed not in known:
            if packed == moves.ASK:
                return self._policy.move(game)
            known[packed] = self._unpacked(game, throw, packed)
        if self._is_plain:
            return known[packed][0]
        if game.last_turn or self._slips(game):
            return self._policy.move(game)
        move, points = known[packed]
        if move.bank and not self._banks(game, plan, total + points, packed):
            return moves_with(move.keep)[0]
        return move

    def take(self, game: Game) -> bool:
        total, dice, open_set = game.offer or (0, 0, ())
        row = self._rows[self._plan(game) + min(total // self._step, self._width)]
        packed = self._moves[row + self._class_of[self._throws.number_of(Hand(dice, open_set), ())]]
        if packed == moves.ASK or self._slips(game):
            return self._policy.take(game)
        return packed == moves.TAKE

    def _slips(self, game: Game) -> bool:
        return self._slip > 0 and share(luck_of(game), SLIPPING) < self._slip

    def _banks(self, game: Game, plan: Any, total: Any, packed: int) -> bool:
        """Whether the playbook's bank of this total is legal, and made if it is left to chance."""
        if total < self._least_bank(game._scores[game.player]):
            return False
        if not self._wavers:
            return True
        hand = moves.unpack(packed)[1]
        chance = self._policy.playbook.chance_of_banking(plan, total // self._step, hand)
        return bool(share(luck_of(game), CHOOSING) < chance)

    def _unpacked(self, game: Game, throw: int, packed: int) -> tuple[Move, int]:
        steps, hand, stop = moves.unpack(packed)
        keep = self._throws.keep_of(throw, game.keeps(), steps * self._step, hand)
        return moves_with(keep.dice)[stop], keep.points

    def _see(self, game: Game, key: Dice | tuple[Dice, Dice]) -> _Seen:
        most = game._scorer.throw(game.showing, game.open_set).points
        throw = self._throws.number_of(hand_of(game), game.showing)
        seen: _Seen = throw, self._class_of[throw], most, {}
        if not self._policy.rules.kinds:  # loaded dice are more than their faces
            self._seen[key] = seen
        return seen

    def _plan(self, game: Game) -> int:
        if self._needs_table and (game.players > 2 or self._policy.terms.has_clock):
            return int(self._policy.playbook.plan_of(situation_of(game))[0])
        player, rival, scores, farkles = game.player, game.rival, game._scores, game._farkles
        by_score, by_rival, by_farkles, by_rival_farkles = self._offsets
        number = by_score(scores[player] // self._step) + by_rival(scores[rival] // self._step)
        number += by_farkles(farkles[player]) + by_rival_farkles(farkles[rival])
        return self._plans[min(number, len(self._plans) - 1)]


def _offset(axis: object, value: int) -> int:
    return int(offset_on(axis, value))
