"""A function's answers over all values of the fields that it reads."""

import math
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints
from sim.model.classes import Detail
from sim.policy.functions.asking import BotFunction
from sim.policy.functions.positions import Positions, keeps_shown, situation_aspects, views
from sim.policy.playbook_writer import UNKNOWN, Answers
from sim.policy.policy import table_width
from sim.policy.situations import Grid, Situations, grid_of

_BATCH = 100_000
_LARGEST_BYTES = 2**28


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
