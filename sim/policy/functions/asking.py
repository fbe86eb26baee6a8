"""One of a bot's functions, asked about positions in Python or compiled."""

import math
import numbers
from collections.abc import Iterable
from functools import partial
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import BotError, bot_raised
from sim.base.progress import notice
from sim.game.turn import Turn, position_in_words, watched_turn
from sim.policy.functions.compiling import Compiled
from sim.policy.functions.faithful import LARGEST, CannotCompile
from sim.policy.functions.positions import Positions, Subject, Viewer
from sim.policy.functions.sample import sample_positions
from sim.rulebook.ruleset import Rules
from sim.usercode import watchdog

_REPEATED_POSITIONS = 1_000
_MOST_LEFT_TO_PYTHON = 0.02


class BotFunction:
    """Its answers in bulk are floats: 1 to bank or take and 0 not to, or ratings.

    Ratings that a float cannot hold are given as their ranks among those asked about together.
    """

    def __init__(
        self, name: str, call: partial[Any], rules: Rules, players: int, subject: Subject
    ) -> None:
        self.name, self.rules, self.is_choice = name, rules, subject is not Subject.KEEP
        self.viewer = Viewer(rules, players, subject)
        self.read: set[str] = set()
        """The fields of `turn` that it is known to read."""
        self.compiled: Compiled | None = None
        self._call = call

    def answer(self, turn: Turn) -> Any:
        """The answer in plain Python, or an error that names the bot and the position."""
        watch = watchdog.current()
        watch.asked = [self.name, position_in_words, turn]
        try:
            answer = self._call(turn)
        except (Exception, SystemExit) as error:
            raise bot_raised(self.name, error, position_in_words(turn)) from error
        finally:
            watch.asked = None
        number = self._as_number(answer)
        if number != number:
            got = "nothing" if answer is None else repr(answer)
            wanted = "True or False" if self.is_choice else "a number to rate the keep"
            raise BotError(self.name, f"returned {got} {position_in_words(turn)}, not {wanted}")
        return number

    def answers(self, positions: Positions) -> Floats:
        """The answers at flat positions that really came up, so that a failure is an error."""
        answers = self.compiled(self.viewer, positions) if self.compiled else self._once(positions)
        failed = np.flatnonzero(np.isnan(answers))
        if not len(failed):
            return answers
        if self.compiled:
            exact = answers.tolist()
            rows = self.viewer.rows(positions.take(failed))
            for place, row in zip(failed.tolist(), rows, strict=True):
                exact[place] = self.answer(watched_turn(row, set()))
        else:
            exact = [self.answer(watched_turn(row, set())) for row in self.viewer.rows(positions)]
        return _in_order(exact)

    def attempt(self, positions: Positions) -> Floats:
        """The answers in Python, with NaN for a failure: the position may never come up."""
        count = len(positions.total)
        # Backwards, and over a small table several times, to catch memory as well as chance.
        spread = np.arange(count)[:: -(count // _REPEATED_POSITIONS + 1)]
        again = np.resize(spread, _REPEATED_POSITIONS * bool(count))
        once_more = islice(cycle(self.viewer.rows(positions.take(spread))), len(again))
        # A list of all the rows would keep the garbage collector busy.
        rows = chain(self.viewer.rows(positions), once_more)
        answers, repeated = np.split(self._attempt_rows(rows), [count])
        for row in self.viewer.rows(positions.take(again[_differ(answers[again], repeated)])):
            raise BotError(
                self.name,
                f"gave different answers {position_in_words(watched_turn(row, set()))}; "
                "a bot must be pure, so for memory or chance write a player class (one with "
                "move(game, rng))",
            )
        return answers

    def compile(self) -> None:
        """Use numba from now on, unless it fails or its answers differ from Python's."""
        sample = sample_positions(self.rules, self.viewer.subject is Subject.OFFER)
        expected = self.attempt(sample)
        try:
            compiled = Compiled(self._call.func, self._call.keywords, is_choice=self.is_choice)
            answers = compiled(self.viewer, sample)
            declined = np.isnan(answers) & ~np.isnan(expected)
            if declined.mean() > _MOST_LEFT_TO_PYTHON:
                raise CannotCompile("its numbers are too large for compiled code")
            if declined.any():  # a huge rating among these would have turned all into ranks
                expected[~declined] = self.attempt(sample.take(~declined))
            for row in self.viewer.rows(sample.take(_differ(expected, answers) & ~declined)):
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
        answers, watch = [], watchdog.current()
        plain = (bool,) if self.is_choice else (int, float, bool)
        for row in rows:
            turn = watched_turn(row, self.read)
            watch.asked = [self.name, position_in_words, turn]
            try:
                answer = self._call(turn)
                answers.append(answer if type(answer) in plain else self._as_number(answer))
            except (Exception, SystemExit):
                answers.append(math.nan)
        watch.asked = None
        return np.array(answers, np.float64) if self.is_choice else _in_order(answers)

    def _as_number(self, answer: Any) -> Any:
        """One of Python's own numbers, which compare exactly; NaN for anything else."""
        is_rating = isinstance(answer, numbers.Real) and not self.is_choice
        if not (is_rating or isinstance(answer, bool | np.bool_)):
            return math.nan
        return answer.item() if isinstance(answer, np.generic) else answer


def _in_order(ratings: list[Any]) -> Floats:
    """Floats that compare as the ratings do."""
    if all(type(r) is float or (type(r) in (int, bool) and abs(r) <= LARGEST) for r in ratings):
        return np.array(ratings, np.float64)
    rank = {rating: place for place, rating in enumerate(sorted({r for r in ratings if r == r}))}
    return np.array([rank.get(rating, math.nan) for rating in ratings], np.float64)


def _differ(some: Floats, others: Floats) -> Any:
    return (some != others) & ~(np.isnan(some) & np.isnan(others))
