"""Policies of functions that answer whole batches, such as neural networks.

They are graded as they were trained: the engine makes no moves for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.base import prose
from sim.base.arrays import Array, Floats, Ints
from sim.base.errors import BotError, bot_raised
from sim.model.classes import Detail
from sim.model.course import GOES_ON, WON, Terms, hand_over, least_bank
from sim.model.hands import FRESH, throws_of
from sim.model.moves import BANK
from sim.policy.networks.observation import Observer, allowed
from sim.policy.policy import Policy, Questions
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.rulebook.ruleset import Rules
from sim.usercode import watchdog

_LARGEST_BATCH = 16_384
_CALLS_CHECKED = 8


class _Caller:
    """Calls a user's function in batches of a size that suits a network, and checks the answers."""

    def __init__(self, function: Callable[..., Any], kinds: str, wanted: str) -> None:
        self._function, self._kinds, self._wanted = function, kinds, wanted
        self._calls = 0

    def __call__(self, name: str, *inputs: Array) -> Array:
        starts = range(0, len(inputs[0]), _LARGEST_BATCH)
        batches = ([each[start : start + _LARGEST_BATCH] for each in inputs] for start in starts)
        return np.concatenate([self._checked(name, batch) for batch in batches] or [np.empty(0)])

    def _checked(self, name: str, batch: list[Array]) -> Array:
        answers = self._answers(name, batch)
        self._calls += 1
        if self._calls <= _CALLS_CHECKED and not np.allclose(answers, self._answers(name, batch)):
            raise BotError(name, "gave different answers to the same batch; make it deterministic")
        return answers

    def _answers(self, name: str, batch: list[Array]) -> Array:
        size, watch = len(batch[0]), watchdog.current()
        watch.asked = [name]
        try:
            answers = np.asarray(self._function(*(each.copy() for each in batch)))
        except (Exception, SystemExit) as error:
            raise bot_raised(name, error, f"on a batch of {size:,}") from error
        watch.asked = None
        if answers.shape not in ((size,), (size, 1)) or answers.dtype.kind not in self._kinds:
            got = f"{answers.dtype} of shape {answers.shape}"
            raise BotError(name, f"returned {got} for a batch of {size:,}, not {self._wanted}")
        if not np.isfinite(answers).all():
            where = batch[0][np.flatnonzero(~np.isfinite(answers))[0]].tolist()
            raise BotError(name, f"returned no finite number for {where}")
        return answers.ravel()


class ActionPolicy(Policy):
    """From observations and masks to actions."""

    assisted = False

    def __init__(
        self, function: Callable[..., Any], trained_for: int, rules: Rules, players: int
    ) -> None:
        super().__init__("actions", rules, Detail.BEST_KEEPS)
        self._call = _Caller(function, "iu", "one whole-number action for each")
        self._observer, self._players = Observer(rules, trained_for), players
        self.sees_table = trained_for > 2

    def prepare(self, decisions: float) -> None:
        if self._observer.players not in (2, self._players):
            sizes = f"{self._observer.players} players, so it cannot sit at a table of"
            raise BotError(self.name, f"observes {sizes} {self._players}")

    def decide(self, questions: Questions) -> Ints:
        masks = self._observer.masks(questions)
        actions = self._call(self.name, self._observer.observe(questions), masks).astype(np.int64)
        for wrong in np.flatnonzero(~allowed(masks, actions))[:1]:
            score, rival, total = positions_of(self.terms, *questions[:2], 0)[wrong, :3]
            dice = throws_of(self.rules).throw(questions.throw[wrong]).dice
            raise BotError(
                self.name,
                f"chose the illegal action {actions[wrong]} on {score:,} against {rival:,}, with "
                f"{total:,} this turn and {prose.spell(dice)} thrown",
            )
        return self._observer.moves(questions, actions)


class EstimatePolicy(ValuePolicy):
    """From positions with a throw to make to the mover's win chance."""

    assisted = False

    def __init__(self, function: Callable[..., Any], rules: Rules, players: int) -> None:
        super().__init__("values", rules, Detail.BEST_KEEPS)
        self._call = _Caller(function, "iuf", "one win chance for each")

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        total = np.minimum(total, self._totals_reached(situations))
        bank = np.where(self.hands.bankable[hand], self._bank(situations, total), -np.inf)
        return bank, self._estimate(situations, total, hand)

    def values(self, situations: Situations) -> TurnValues:
        top, hands = self._totals_reached(situations), np.arange(len(self.hands.dice))
        starts = np.cumsum(top + 1) - (top + 1)
        turn = np.repeat(np.arange(len(top)), top + 1)
        total, each = np.arange(len(turn)) - starts[turn], situations.take(turn)
        roll = self._estimate(each.take((slice(None), None)), total[:, np.newaxis], hands)
        place = starts[:, np.newaxis] + np.minimum(np.arange(top.max() + 1), top[:, np.newaxis])
        bank = self._bank(each, total)[place, np.newaxis]
        return TurnValues.of(self.hands, bank, roll.reshape(len(turn), -1)[place])

    def _estimate(self, situations: Situations, total: Any, hand: Any) -> Floats:
        positions = positions_of(self.terms, situations, total, self.hands.dice[hand])
        return self._call(self.name, positions).astype(np.float64)

    def _bank(self, situations: Situations, total: Ints) -> Floats:
        """The rules say what a bank that ends the game is worth; otherwise the rival is to move."""
        outcome, handed = hand_over(self.terms, situations, BANK, total)
        legal = total >= least_bank(self.terms, situations.score)
        worth, goes_on = (outcome == WON).astype(np.float64), legal & (outcome == GOES_ON)
        handed = Situations(*np.broadcast_arrays(*handed)).take(goes_on)
        worth[goes_on] = 1 - self._estimate(handed, 0, FRESH)
        return np.where(legal, worth, -np.inf)


def positions_of(terms: Terms, situations: Situations, total: Any, dice: Any) -> Ints:
    """Rows of (score, rival, total, dice, farkles, rival_farkles), with scores in points."""
    score, rival, *counts = situations
    columns = score * terms.step, rival * terms.step, total * terms.step, dice, *counts
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))
