"""One of a bot's functions, asked about positions in Python or compiled, and made a table."""

import math
import numbers
from collections.abc import Iterable
from functools import partial
from itertools import chain, cycle, islice
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints
from sim.base.errors import BotError, bot_raised
from sim.base.progress import notice
from sim.game.turn import Turn, position_in_words, watched_turn
from sim.model.classes import Detail
from sim.model.situations import Situations
from sim.policy.functions.compiling import Compiled
from sim.policy.functions.faithful import LARGEST, CannotCompile
from sim.policy.functions.positions import (
    Positions,
    Subject,
    Viewer,
    keeps_shown,
    sample_positions,
    situation_aspects,
    views,
)
from sim.policy.grid import Grid, grid_of
from sim.policy.playbook_writer import UNKNOWN, Answers
from sim.policy.policy import table_width
from sim.rulebook.ruleset import Rules
from sim.usercode import watchdog

_REPEATED_POSITIONS = 1_000
_BATCH = 100_000
_LARGEST_BYTES = 2**28
_MOST_LEFT_TO_PYTHON = 0.02


class BotFunction:
    """One of a bot's functions, to be asked about one position or many.

    Its answers in bulk are floats: 1 to bank or take and 0 not to, or ratings. Ratings that a float
    cannot hold are given as their ranks among those asked about together.
    """

    def __init__(
        self, name: str, call: partial[Any], rules: Rules, players: int, subject: Subject
    ) -> None:
        self.name, self.rules, self.is_choice = name, rules, subject is not Subject.KEEP
        self.viewer = Viewer(rules, players, subject)
        self.read: set[str] = set()
        """The fields of `turn` that the function is known to read."""
        self.compiled: Compiled | None = None
        self._call = call

    def answer(self, turn: Turn) -> Any:
        """Ask about one position in plain Python. A failure names the bot and the position."""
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
        """Ask about flat positions that really came up, where a failure is an error."""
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
        """Ask in Python about positions that may never come up, with NaN for a failure."""
        count = len(positions.total)
        # Backwards, and over a small table several times, to catch memory as well as chance.
        spread = np.arange(count)[:: -(count // _REPEATED_POSITIONS + 1)]
        again = np.resize(spread, _REPEATED_POSITIONS if count else 0)
        once_more = islice(cycle(self.viewer.rows(positions.take(spread))), len(again))
        # A list of all the rows would keep the garbage collector busy.
        rows = chain(self.viewer.rows(positions), once_more)
        answers, repeated = np.split(self._attempt_rows(rows), [count])
        if (changed := _differ(answers[again], repeated)).any():
            raise BotError(
                self.name,
                f"gave different answers {self._first_in_words(positions.take(again[changed]))}; "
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
            if (wrong := _differ(expected, answers) & ~declined).any():
                where = self._first_in_words(sample.take(wrong))
                raise CannotCompile(f"compiled, it answers differently {where}")
        except CannotCompile as reason:
            notice(f"{self.name} runs as plain Python, which is slower, because {reason}")
        else:
            self.compiled = compiled
            self.read |= set(compiled.fields)

    def _first_in_words(self, positions: Positions) -> str:
        return position_in_words(watched_turn(next(self.viewer.rows(positions)), set()))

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
        """An answer as one of Python's own numbers, which compare exactly; NaN if it is none."""
        is_rating = isinstance(answer, numbers.Real) and not self.is_choice
        if not (is_rating or isinstance(answer, bool | np.bool_)):
            return math.nan
        return answer.item() if isinstance(answer, np.generic) else answer


def _in_order(ratings: list[Any]) -> Floats:
    """Ratings as floats that compare as they do."""
    if all(type(r) is float or (type(r) in (int, bool) and abs(r) <= LARGEST) for r in ratings):
        return np.array(ratings, np.float64)
    rank = {rating: place for place, rating in enumerate(sorted({r for r in ratings if r == r}))}
    return np.array([rank.get(rating, math.nan) for rating in ratings], np.float64)


def _differ(some: Floats, others: Floats) -> Any:
    return (some != others) & ~(np.isnan(some) & np.isnan(others))


class AnswerTables(NamedTuple):
    """A function's distinct tables of answers by total and view, and which each situation has."""

    aspects: frozenset[str]
    grid: Grid
    values: Array
    of_situation: Ints

    def answers(self, function: BotFunction, detail: Detail, table_of_plan: Ints) -> Answers:
        view = views(function.rules, detail, self.aspects, function.viewer.subject)[1]
        return Answers(self.values, view, table_of_plan)

    def table_of(self, situations: Situations) -> Ints:
        return self.of_situation[self.grid.number(situations)]


def tabulate(function: BotFunction, most_calls: float) -> AnswerTables | None:
    """Ask a function about everything that it reads, unless that takes too many calls or bytes.

    This starts afresh whenever a new field is read, as one can hide behind another.
    """
    while True:
        aspects = function.viewer.aspects(function.read)
        grid = grid_of(function.rules, situation_aspects(aspects))
        keeps = views(function.rules, Detail.FACES, aspects, function.viewer.subject)[0]
        shape = (table_width(function.rules) + 2 if "total" in aspects else 1, len(keeps))
        if grid.size * math.prod(shape) > most_calls:
            return None
        numbers: dict[bytes, int] = {}
        of_situation: list[int] = []
        batch = max(1, _BATCH // math.prod(shape))
        for start in range(0, grid.size, batch):
            situations = grid.situations(np.arange(start, min(start + batch, grid.size)))
            tables = _tables(function, situations, shape[0], keeps)
            if aspects != function.viewer.aspects(function.read):
                break
            of_situation += [numbers.setdefault(each.tobytes(), len(numbers)) for each in tables]
            if len(numbers) * tables[0].nbytes > _LARGEST_BYTES:
                return None
        else:
            answers = np.frombuffer(b"".join(numbers), tables.dtype).reshape(-1, *shape)
            return AnswerTables(aspects, grid, answers, np.array(of_situation))


def _tables(function: BotFunction, situations: Situations, totals: int, keeps: Ints) -> Array:
    shown = keeps_shown(function.rules, Detail.FACES, function.viewer.subject)
    points = shown.points[keeps]
    total = np.arange(totals)[:, np.newaxis] if totals > 1 else points[np.newaxis]
    positions = Positions.of(situations.take((slice(None), None, None)), total, shown, keeps)
    # The last total stands for all those past the table, which are asked about and never clamped.
    wanted = (total >= points) & ((total < totals - 1) | (totals == 1))
    answers: Floats
    if function.compiled:
        answers = function.compiled(function.viewer, positions)
        answers[:, ~wanted] = np.nan
    else:
        answers = np.full(positions.shape, np.nan)
        asked = np.broadcast_to(wanted, answers.shape)
        answers[asked] = function.attempt(positions.flat().take(asked.ravel()))
    if function.is_choice:
        return np.where(np.isnan(answers), UNKNOWN, answers).astype(np.int8)
    return answers
