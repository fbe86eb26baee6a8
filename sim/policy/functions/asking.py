"""One of a bot's functions, asked about positions in Python or compiled, and made a table."""

import math
import numbers
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints
from sim.base.errors import BotError, bot_raised
from sim.base.progress import notice
from sim.game.turn import Turn, position_in_words
from sim.model.classes import Detail
from sim.model.hands import hands_of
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
from sim.policy.grid import BEYOND_THE_GRID, Grid, grid_of
from sim.policy.playbook_writer import UNKNOWN, Answers
from sim.policy.policy import table_width
from sim.rulebook.ruleset import Rules
from sim.usercode import watchdog

_REPEATED_POSITIONS = 1_000
_BATCH = 100_000
_LARGEST_BYTES = 2**28
_MOST_LEFT_TO_PYTHON = 0.02
_CHOICE = "True or False, or a chance from 0 to 1"


class BotFunction:
    """One of a bot's functions, to be asked about one position or many.

    Its answers in bulk are floats: the chance of banking or taking, or ratings. Ratings that a
    float cannot hold are given as their ranks among those asked about together.
    """

    def __init__(
        self, name: str, call: partial[Any], rules: Rules, players: int, subject: Subject
    ) -> None:
        self.name, self.rules, self.is_choice = name, rules, subject is not Subject.KEEP
        self.viewer = Viewer(rules, players, subject)
        self.read: set[str] = set()
        """The fields of `turn` that the function is known to read."""
        self.compiled: Compiled | None = None
        self._call, self._plain = call, (bool,) if self.is_choice else (int, float, bool)

    @property
    def own_name(self) -> str:
        """The function's name, which all the bot's settings share."""
        return getattr(self._call.func, "__name__", self.name)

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
        number = answer if type(answer) in self._plain else self._as_number(answer)
        if number != number:
            got = "nothing" if answer is None else repr(answer)
            wanted = _CHOICE if self.is_choice else "a number to rate the keep"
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
            turns = self.viewer.turns(positions.take(failed), self.read)
            for place, turn in zip(failed.tolist(), turns, strict=True):
                exact[place] = self.answer(turn)
        else:
            exact = [self.answer(turn) for turn in self.viewer.turns(positions, self.read)]
        return _in_order(exact)

    def attempt(self, positions: Positions) -> Floats:
        """Ask in Python about positions that may never come up, with NaN for a failure."""
        count = len(positions.total)
        # Backwards, and over a small table several times, to catch memory as well as chance.
        spread = np.arange(count)[:: -(count // _REPEATED_POSITIONS + 1)]
        again = np.resize(spread, _REPEATED_POSITIONS if count else 0)
        answers = self._attempted(positions.take(np.append(np.arange(count), again)))
        answers, repeated = np.split(answers, [count])
        if (changed := _differ(answers[again], repeated)).any():
            raise BotError(
                self.name,
                f"gave different answers {self._first_in_words(positions.take(again[changed]))}; "
                "a bot must be pure, so return its chance of banking, or for memory write a "
                "player class (one with move(game, rng))",
            )
        return answers

    def compile(self) -> None:
        """Use numba from now on, unless it fails or its answers differ from Python's."""
        players = self.viewer.players
        sample = sample_positions(self.rules, players, self.viewer.subject is Subject.OFFER)
        expected = self.attempt(sample)
        try:
            compiled = Compiled(self._call, players, is_choice=self.is_choice)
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
        return position_in_words(next(self.viewer.turns(positions, set())))

    def _once(self, positions: Positions) -> Floats:
        """Ask about each position that looks different to the function, until its reads settle."""
        while True:
            read = self.read.copy()
            first, which = self.viewer.distinct(positions, read)
            answers = self._attempted(positions.take(first))
            if read == self.read:
                return answers[which]

    def _attempted(self, positions: Positions) -> Floats:
        answers, watch = [], watchdog.current()
        for turn in self.viewer.turns(positions, self.read):
            watch.asked = [self.name, position_in_words, turn]
            try:
                answer = self._call(turn)
                answers.append(answer if type(answer) in self._plain else self._as_number(answer))
            except (Exception, SystemExit):
                answers.append(math.nan)
        watch.asked = None
        return np.array(answers, np.float64) if self.is_choice else _in_order(answers)

    def _as_number(self, answer: Any) -> Any:
        """An answer as one of Python's own numbers, which compare exactly; NaN if it is none."""
        if not isinstance(answer, numbers.Real | np.bool_):
            return math.nan
        number: Any = answer.item() if isinstance(answer, np.generic) else answer
        return math.nan if self.is_choice and not 0 <= number <= 1 else number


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
    bank_chances: Floats | None = None
    """By [table, total, hand], if some of the banks in `values` are left to chance."""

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
        if aspects & BEYOND_THE_GRID:
            return None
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
            cells = math.prod(shape)
            found = [np.frombuffer(each, "i1" if len(each) == cells else "f8") for each in numbers]
            answers = np.stack(found).reshape(-1, *shape)
            whole = AnswerTables(aspects, grid, answers, np.array(of_situation))
            wavers = function.is_choice and answers.dtype != np.int8
            return _with_chances_apart(whole, function) if wavers else whole


def _with_chances_apart(tables: AnswerTables, function: BotFunction) -> AnswerTables:
    """From tables of chances to tables of yes and no, with the chances of banking by hand.

    What a playbook cannot hold is left to be asked: a chance of taking an offer, and a chance of
    banking that differs between keeps which come to the same total and hand.
    """
    chances, subject = tables.values, function.viewer.subject
    answers = np.sign(chances).astype(np.int8)
    if subject is Subject.OFFER:
        return tables._replace(values=np.where(chances == answers, answers, np.int8(UNKNOWN)))
    view = views(function.rules, Detail.FACES, tables.aspects, subject)[1]
    left = keeps_shown(function.rules, Detail.FACES, subject).hand
    by_hand = np.ones((*chances.shape[:2], len(hands_of(function.rules).dice)))
    for hand in np.unique(left).tolist():
        own = np.unique(view[left == hand])
        by_hand[..., hand] = chances[..., own].max(axis=-1)
        differs = (chances[..., own] > 0) & (chances[..., own] != by_hand[..., hand, np.newaxis])
        answers[..., own] = np.where(differs, UNKNOWN, answers[..., own])
    return tables._replace(values=answers, bank_chances=by_hand)


def _tables(function: BotFunction, situations: Situations, totals: int, keeps: Ints) -> Array:
    shown = keeps_shown(function.rules, Detail.FACES, function.viewer.subject)
    points = shown.points[keeps]
    total = np.arange(totals)[:, np.newaxis] if totals > 1 else points[np.newaxis]
    turn = np.arange(len(situations)).reshape(-1, 1, 1)
    positions = Positions.of(situations, turn, total, shown, keeps)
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
    if not function.is_choice:
        return answers
    answers[np.isnan(answers)] = UNKNOWN
    whole = answers.astype(np.int8)
    return whole if np.array_equal(whole, answers) else answers
