"""Policies of functions that answer whole batches, such as neural networks.

They are graded as they were trained: the engine makes no moves for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.base import prose
from sim.base.arrays import Array, Bools, Floats, Ints
from sim.base.errors import BotError, bot_raised
from sim.game.record import Offer
from sim.model.course import GOES_ON, WON, may_bank, may_take
from sim.model.hands import FRESH, throws_of
from sim.model.moves import BANK
from sim.model.situations import Situations
from sim.policy.chance import Mix
from sim.policy.networks.actions import agents_detail, allowed
from sim.policy.networks.observation import Observer, positions_of
from sim.policy.policy import Policy, Questions
from sim.policy.value_policy import GridPolicy, TurnValues
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.usercode import watchdog

_LARGEST_BATCH = 16_384
_CALLS_CHECKED = 8
_ROUNDING = 1e-4
_AS_COLUMN = slice(None), np.newaxis


class _Caller:
    """Calls a user's function in batches of a size that suits a network, and checks the answers."""

    def __init__(self, function: Callable[..., Any], kinds: str, wanted: str, row: int = 0) -> None:
        """It may answer each with a number of NumPy's `kinds`, or with a `row` of so many."""
        self._function, self._kinds, self._wanted, self._row = function, kinds, wanted, row
        self._calls = 0

    def __call__(self, name: str, *inputs: Array) -> Array:
        starts = range(0, len(inputs[0]), _LARGEST_BATCH)
        batches = ([each[start : start + _LARGEST_BATCH] for each in inputs] for start in starts)
        return np.concatenate([self._checked(name, batch) for batch in batches] or [np.empty(0)])

    def _checked(self, name: str, batch: list[Array]) -> Array:
        answers = self._answers(name, batch)
        self._calls += 1
        if self._calls > _CALLS_CHECKED:
            return answers
        if not np.allclose(answers, self._answers(name, batch), equal_nan=True):
            remedy = "return its chances instead" if self._row else "make it deterministic"
            raise BotError(name, f"gave different answers to the same batch; {remedy}")
        return answers

    def _answers(self, name: str, batch: list[Array]) -> Array:
        size, watch = len(batch[0]), watchdog.current()
        watch.asked = [name]
        try:
            answers = np.asarray(self._function(*(each.copy() for each in batch)))
        except (Exception, SystemExit) as error:
            raise bot_raised(name, error, f"on a batch of {size:,}") from error
        watch.asked = None
        if self._row and answers.shape == (size, self._row) and answers.dtype.kind in "biuf":
            return answers
        if answers.shape not in ((size,), (size, 1)) or answers.dtype.kind not in self._kinds:
            got = f"{answers.dtype} of shape {answers.shape}"
            raise BotError(name, f"returned {got} for a batch of {size:,}, not {self._wanted}")
        if not np.isfinite(answers).all():
            where = batch[0][np.flatnonzero(~np.isfinite(answers))[0]].tolist()
            raise BotError(name, f"returned no finite number for {where}")
        return answers.ravel()


class ActionPolicy(Policy):
    """The policy of a function from observations and masks to actions, or to their chances."""

    assisted = False

    def __init__(
        self, function: Callable[..., Any], trained_for: int, rules: Rules, players: int
    ) -> None:
        super().__init__("actions", rules, agents_detail(rules))
        self._observer, self._players = Observer(rules, trained_for), players
        wanted = "one whole-number action for each, or a row of chances"
        self._call = _Caller(function, "iu", wanted, len(self._observer.actions))
        self.sees_table = self.sees_losers = trained_for > 2

    def prepare(self, decisions: float) -> None:
        if self._observer.players not in (2, self._players):
            sizes = f"{self._observer.players} players, so it cannot sit at a table of"
            raise BotError(self.name, f"observes {sizes} {self._players}")

    def mix(self, questions: Questions) -> Mix:
        actions = self._observer.actions
        masks = actions.masks(questions)
        answers = self._call(self.name, self._observer.observe(questions), masks)
        if answers.ndim > 1:
            self.wavers = True
            chances = self._checked_chances(answers.astype(np.float64), masks, questions)
            question, action = np.nonzero(chances)
            packed = actions.moves(questions.take(question), action)
            return Mix(question, packed, chances[question, action])
        chosen = answers.astype(np.int64)
        if not (is_allowed := allowed(masks, chosen)).all():
            wrong = is_allowed.argmin()
            where = self._in_words(questions.take([wrong]))
            raise BotError(self.name, f"chose the illegal action {chosen[wrong]} {where}")
        return Mix.sure(actions.moves(questions, chosen))

    def _checked_chances(self, chances: Floats, masks: Bools, questions: Questions) -> Floats:
        """Rows of chances that add up to exactly 1 over the legal actions, but for rounding."""
        legal = np.where(masks, chances, 0)
        sums, is_a_chance = legal.sum(axis=1), (chances >= 0) & (chances <= 1 + _ROUNDING)
        faults = {
            "are not all from 0 to 1": ~is_a_chance.all(axis=1),
            "give an illegal action a chance": (chances - legal).sum(axis=1) > _ROUNDING,
            "do not add up to 1": abs(sums - 1) > _ROUNDING,
        }
        if fault := next((words for words, rows in faults.items() if rows.any()), None):
            wrong = faults[fault].argmax()
            row, where = chances[wrong].round(4).tolist(), self._in_words(questions.take([wrong]))
            raise BotError(self.name, f"returned chances that {fault} {where}: {row}")
        return np.asarray(legal / sums[:, np.newaxis])

    def _in_words(self, question: Questions) -> str:
        score, rival, total = positions_of(self.rules, *question[:2], FRESH)[0, :3]
        throws, throw = throws_of(self.rules), question.throw[0]
        scores, dice = f"on {score:,} against {rival:,}", throws.throw(throw).dice
        if not dice:
            hand = scorer(self.rules).hands[throws.hand[throw]]
            return f"{scores}, offered {Offer(total, hand.dice, hand.open_set)}"
        return f"{scores}, with {total:,} this turn and {prose.spell(dice)} thrown"


class EstimatePolicy(GridPolicy):
    """The policy of a function that estimates the win chance of a player who is to throw."""

    assisted = sees_past_top = False

    def __init__(self, function: Callable[..., Any], rules: Rules, players: int) -> None:
        super().__init__("values", rules, agents_detail(rules))
        self._call = _Caller(function, "iuf", "one win chance for each")

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        if self._remembered:
            return super().worth(situations, total, hand)
        total = np.minimum(total, self._totals_reached(situations))
        bank = self._bank(situations, total, hand[:, np.newaxis])[:, 0]
        return bank, self._estimate(situations, total, hand)

    def values(self, situations: Situations) -> TurnValues:
        top, hands = self._totals_reached(situations), np.arange(len(self.hands.dice))
        starts = np.cumsum(top + 1) - (top + 1)
        turn = np.repeat(np.arange(len(top)), top + 1)
        total, each = np.arange(len(turn)) - starts[turn], situations.take(turn)
        roll = self._estimate(each.take(_AS_COLUMN), total[_AS_COLUMN], hands)
        place = starts[:, np.newaxis] + np.minimum(np.arange(top.max() + 1), top[:, np.newaxis])
        return TurnValues(self._bank(each, total, hands)[place], roll.reshape(len(turn), -1)[place])

    def _estimate(self, situations: Situations, total: Any, hand: Any) -> Floats:
        positions = positions_of(self.rules, situations, total, hand)
        return self._call(self.name, positions).astype(np.float64)

    def _bank(self, situations: Situations, total: Ints, hands: Ints) -> Floats:
        """The win chance after banking, by [total, each of its hands].

        The rules say what a bank that ends the game is worth. Otherwise the rival is to move, and
        takes any offer that this same function rates above a fresh turn.
        """
        terms = self.terms
        legal = may_bank(terms, self.hands, situations.score[_AS_COLUMN], total[_AS_COLUMN], hands)
        outcome, handed = situations.against_the_leader().hand_over(terms, BANK, total)
        fresh, goes_on = (
            (outcome == WON).astype(np.float64),
            legal.any(axis=1) & (outcome == GOES_ON),
        )
        fresh[goes_on] = 1 - self._estimate(handed.take(goes_on), 0, FRESH)
        worth = np.where(legal, fresh[_AS_COLUMN], -np.inf)
        if terms.has_offers:
            at = np.nonzero(legal & (goes_on & may_take(terms, handed.score))[_AS_COLUMN])
            taker, hand = handed.take(at[0]), np.broadcast_to(hands, legal.shape)[at]
            offered = np.minimum(total[at[0]], self._totals_reached(taker))
            worth[at] = np.minimum(worth[at], 1 - self._estimate(taker, offered, hand))
        return worth
