"""One of a bot's two functions, asked about positions in Python or compiled."""

import math
import numbers
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import BotError, bot_raised
from sim.base.progress import notice
from sim.policy import parameters
from sim.policy.bot import Bot
from sim.policy.compiling import CannotCompile, Compiled
from sim.policy.positions import Positions, Viewer
from sim.policy.turn import Turn, position_in_words, watched_turn
from sim.rulebook.ruleset import Rules
from sim.throws.reach import highest_score, highest_total
from sim.throws.tables import Detail, classes_of

_COMPARED_POSITIONS = 20_000
_REPEATED_POSITIONS = 1_000


class BotFunction:
    """Answers are floats: a rating, or 1 to bank and 0 to throw on."""

    def __init__(
        self, bot: Bot, function: Callable[..., Any], rules: Rules, players: int, *, banks: bool
    ) -> None:
        self.name, self.rules, self.about_banking = bot.label, rules, banks
        self.viewer = Viewer(rules, players, about_banking=banks)
        self.read: set[str] = set()
        """The fields of `turn` that it is known to read."""
        self.compiled: Compiled | None = None
        self._function = function
        named = parameters.declared(function)
        self._values = {name: value for name, value in bot.parameters.items() if name in named}
        self._call = partial(function, **self._values)

    def answer(self, turn: Turn) -> float:
        """The answer in plain Python, or an error that names the bot and the position."""
        try:
            answer = self._call(turn)
        except (Exception, SystemExit) as error:
            raise bot_raised(self.name, error, position_in_words(turn)) from error
        number = self._as_number(answer)
        if math.isnan(number):
            got = "nothing" if answer is None else repr(answer)
            wanted = "True or False" if self.about_banking else "a number to rate the keep"
            raise BotError(self.name, f"returned {got} {position_in_words(turn)}, not {wanted}")
        return number

    def answers(self, positions: Positions) -> Floats:
        """The answers at flat positions that really came up, so that a failure is an error."""
        answers = self.compiled(self.viewer, positions) if self.compiled else self._once(positions)
        failed = np.flatnonzero(np.isnan(answers))
        for place, row in zip(failed, self.viewer.rows(positions.take(failed)), strict=True):
            answers[place] = self.answer(watched_turn(row, set()))
        return answers

    def attempt(self, positions: Positions) -> Floats:
        """The answers in Python, with NaN for a failure: the position may never come up."""
        rows = list(self.viewer.rows(positions))
        answers = self._attempt_rows(rows)
        # Backwards, and over a small table several times, to catch memory as well as chance.
        spread = np.arange(len(rows))[:: -(len(rows) // _REPEATED_POSITIONS + 1)]
        again = np.resize(spread, _REPEATED_POSITIONS * bool(rows))
        repeated = self._attempt_rows(rows[place] for place in again.tolist())
        for place in again[_differ(answers[again], repeated)][:1]:
            raise BotError(
                self.name,
                f"gave different answers {position_in_words(watched_turn(rows[place], set()))}; "
                "a bot must be pure, so for memory or chance write a player (a class with "
                "move(game, rng))",
            )
        return answers

    def compile(self) -> None:
        """Use numba from now on, unless it fails or its answers differ from Python's."""
        sample = self._sample()
        expected = self.attempt(sample)
        try:
            compiled = Compiled(self._function, self._values, about_banking=self.about_banking)
            answers = compiled(self.viewer, sample)
            for row in self.viewer.rows(sample.take(_differ(expected, answers))):
                where = position_in_words(watched_turn(row, set()))
                raise CannotCompile(f"compiled, it answers differently {where}")
        except CannotCompile as reason:
            notice(f"{self.name} runs as plain Python, which is slower, because {reason}")
        else:
            self.compiled = compiled
            self.read |= set(compiled.fields)

    def _once(self, positions: Positions) -> Floats:
        """Ask about each position that looks different to the function, until its reads settle."""
        while True:
            read = self.read.copy()
            first, which = self.viewer.distinct(positions, read)
            answers = self._attempt_rows(self.viewer.rows(positions.take(first)))
            if read == self.read:
                return answers[which]

    def _attempt_rows(self, rows: Iterable[tuple[Any, ...]]) -> Floats:
        answers = []
        for row in rows:
            try:
                answer = self._call(watched_turn(row, self.read))
                answers.append(answer if type(answer) is bool else self._as_number(answer))
            except (Exception, SystemExit):
                answers.append(math.nan)
        return np.array(answers, np.float64)

    def _as_number(self, answer: Any) -> float:
        is_rating = isinstance(answer, numbers.Real) and not self.about_banking
        return float(answer) if is_rating or isinstance(answer, bool | np.bool_) else math.nan

    def _sample(self) -> Positions:
        """Seeded positions, half of them with the low totals at which most choices are made."""
        terms, classes = self.viewer.terms, classes_of(self.rules, Detail.FACES)
        draw: Any = partial(np.random.default_rng(0).integers, size=_COMPARED_POSITIONS)
        keep = draw(len(classes.keeps.points))
        before = draw(highest_total(self.rules)) // np.where(draw(2), 1, 16)
        situations: Any = (
            draw(terms.lowest, terms.goal),
            draw(terms.lowest, highest_score(self.rules) + 1),
            draw(terms.farkle_counts),
            draw(terms.farkle_counts),
        )
        return Positions.of(situations, before + classes.keeps.points[keep], classes, keep)


def _differ(some: Floats, others: Floats) -> Any:
    return (some != others) & ~(np.isnan(some) & np.isnan(others))
