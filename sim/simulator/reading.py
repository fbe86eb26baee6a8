"""A policy's moves in a plain `Game`, read from its playbook one at a time."""

from functools import cache, partial

from sim.game.game import Game, hand_of
from sim.game.record import Move, moves_with
from sim.model import moves
from sim.model.course import least_bank
from sim.model.hands import throws_of
from sim.policy.grid import offset_on
from sim.policy.policy import Policy, situation_of
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Dice, Keep


class Reader:
    """A mover that plays a policy without making arrays, which would cost more than the throw."""

    def __init__(self, policy: Policy) -> None:
        self.name, self._policy, book = policy.name, policy, policy.playbook
        self._step, self._width, self._has_chance = policy.terms.step, book.width, policy.has_chance
        self._plans, self._rows, self._moves = book.plans.data, book.rows.data, book.moves.data
        self._throws, self._class_of = throws_of(policy.rules), policy.classes.of_throw.data
        self._offsets = [cache(partial(_offset, axis)) for axis in book.axes[:4]]
        self._needs_table = bool(book.as_one.size or book.axes[4:, 1].any())
        self._least_bank = cache(lambda score: int(least_bank(policy.terms, score // self._step)))
        low, high, _, beyond = book.axes.T
        self._has_one_plan = bool((low == high).all() and not beyond.any())
        # By faces alone, so with loaded dice these two stay empty.
        self._seen: dict[tuple[Dice, Dice], tuple[int, int]] = {}
        self._kept: dict[tuple[int, int], Keep] = {}

    def move(self, game: Game) -> Move:
        throw, most = self._seen.get((game.showing, game.open_set)) or self._see(game)
        score, total = game._scores[game.player], game.total
        packed = self._look_up(game, total, throw)
        may_be_helped = score + total + most >= game.rules.target or game.last_turn
        if may_be_helped or packed == moves.ASK or self._has_chance:
            return self._policy.move(game)
        dice, points, _ = self._kept.get((throw, packed)) or self._keep(game, throw, packed)
        stops = packed & moves.STOP > 0 and total + points >= self._least_bank(score) * self._step
        return moves_with(dice)[stops]

    def take(self, game: Game) -> bool:
        total, dice, open_set = game.offer or (0, 0, ())
        packed = self._look_up(game, total, self._throws.number_of(Hand(dice, open_set), ()))
        if packed == moves.ASK or self._has_chance:
            return self._policy.take(game)
        return packed == moves.TAKE

    def _see(self, game: Game) -> tuple[int, int]:
        """The number of the throw, and the most points that it has under any target."""
        most = game._scorer.throw(game.showing, game.open_set).points
        seen = self._throws.number_of(hand_of(game), game.showing), most
        if not self._policy.rules.kinds:
            self._seen[game.showing, game.open_set] = seen
        return seen

    def _keep(self, game: Game, throw: int, packed: int) -> Keep:
        steps, hand, _ = moves.unpack(packed)
        keep = self._throws.keep_of(throw, game.keeps(), steps * self._step, hand)
        if not self._policy.rules.kinds:
            self._kept[throw, packed] = keep
        return keep

    def _look_up(self, game: Game, total: int, throw: int) -> int:
        plan = self._plans[0] if self._has_one_plan else self._plan(game)
        row = self._rows[plan + min(total // self._step, self._width)]
        return self._moves[row + self._class_of[throw]]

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
