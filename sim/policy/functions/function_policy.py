"""The policy of a bot that is written as plain functions."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Ints, distinct_rows
from sim.game.game import Game
from sim.game.record import Move
from sim.game.turn import turn_after
from sim.model import moves
from sim.model.classes import Detail, classes_of, first_highest, keeps_in
from sim.model.course import may_bank, useful_bank
from sim.policy.functions.asking import BotFunction
from sim.policy.functions.positions import Positions, situation_aspects, views
from sim.policy.functions.tabulating import AnswerTables, tabulate
from sim.policy.playbook import Playbook, blank_playbook
from sim.policy.playbook_writer import Answers, KeepTree, PlaybookWriter, keep_tree
from sim.policy.policy import Policy, Questions, table_width, worth_banking
from sim.policy.situations import EVERYTHING, grid_of
from sim.rulebook.ruleset import Rules

_PYTHON_CALLS = 300_000
"""Up to here, calling the function in Python is quicker than compiling it."""
_MOST_PYTHON_CALLS = 20_000_000
_MOST_COMPILED_CALLS = 500_000_000
_COMPILED_CALLS_PER_QUESTION = 50
_MOST_ROWS = 30_000_000
_ROWS_PER_BATCH = 100_000


class FunctionPolicy(Policy):
    """Tabulated where the functions read few fields, and otherwise asked: compiled if possible."""

    def __init__(
        self,
        name: str,
        rules: Rules,
        players: int,
        bank: partial[Any],
        rate_keep: partial[Any] | None,
        cache_key: str | None,
    ) -> None:
        """The functions come with their parameters. With a key, the playbook is kept on disk."""
        super().__init__(name, rules, Detail.FACES)
        self._key = cache_key and (cache_key, rules, players)
        self._bank = BotFunction(name, bank, rules, players, banks=True)
        self._rate = (
            BotFunction(name, rate_keep, rules, players, banks=False) if rate_keep else None
        )
        self._studied = False

    def decide(self, questions: Questions) -> Ints:
        classes, terms = classes_of(self.rules, Detail.FACES), self.terms
        situations, total, throw, _ = questions
        keep = classes.keeps.first[classes.of_throw[throw]]
        if self._rate:
            keeps, owner, starts = keeps_in(classes, throw)
            after = total[owner] + classes.keeps.points[keeps]
            ratings = self._rate.answers(
                Positions.of(situations.take(owner), after, classes, keeps)
            )
            keep = keeps[first_highest(ratings, owner, starts)]
        chosen = Positions.of(situations, total + classes.keeps.points[keep], classes, keep)
        has_choice = chosen.total >= useful_bank(terms, chosen.score, chosen.rival)
        has_choice &= may_bank(terms, self.hands, chosen.score, chosen.total, chosen.hand)
        bank = np.zeros(len(keep), np.int64)
        bank[has_choice] = self._bank.answers(chosen.take(has_choice))
        # Past the table, a function may read a field that it read nowhere on it.
        self.aspects |= situation_aspects(self._read_so_far())
        return np.asarray(moves.pack(chosen.points, chosen.hand, bank))

    def _own_move(self, game: Game) -> Move:
        """Plain Python from end to end, so that tests can hold the tables against it."""
        keep, rate = game.keeps()[0], self._rate
        if rate:
            keep = max(game.keeps(), key=lambda keep: rate.answer(turn_after(game, keep)))
        bank = worth_banking(game, keep) and self._bank.answer(turn_after(game, keep))
        return Move(keep.dice, bool(bank))

    def prepare(self, decisions: float) -> None:
        if self._studied:
            return
        if self._key:
            self._adopt(cache.cached("playbook", self._key, lambda: self._study(np.inf)))
        else:
            self._adopt(self._study(decisions))
        self._studied = True

    def _read_so_far(self) -> frozenset[str]:
        functions = filter(None, (self._bank, self._rate))
        return frozenset().union(*(f.viewer.aspects(f.read.copy()) for f in functions))

    def _adopt(self, study: dict[str, Any]) -> None:
        self.detail = Detail(int(study["detail"]))
        self.classes = classes_of(self.rules, self.detail)
        self.aspects = frozenset(str(study["aspects"]).split())
        self.playbook = Playbook.from_arrays(study)

    def _study(self, decisions: float) -> dict[str, Any]:
        """Find what the functions read, and write the playbook if that pays."""
        functions = [f for f in (self._bank, self._rate) if f]
        tables = [_tabulated(function, decisions) for function in functions]
        aspects = EVERYTHING | {"thrown"}
        if all(s or f.compiled for f, s in zip(functions, tables, strict=True)):
            aspects = self._read_so_far()
        detail = Detail.ALL_KEEPS if self._rate else Detail.BEST_KEEPS
        detail = Detail.FACES if aspects & {"thrown", "kept"} else detail
        complete = [each for each in tables if each]
        playbook = self._write(detail, *complete) if len(complete) == len(tables) else None
        arrays = (playbook or blank_playbook(classes_of(self.rules, detail)))._asdict()
        return arrays | {"detail": int(detail), "aspects": " ".join(situation_aspects(aspects))}

    def _write(
        self, detail: Detail, banks: AnswerTables, ratings: AnswerTables | None = None
    ) -> Playbook | None:
        rules, classes, width = self.rules, classes_of(self.rules, detail), table_width(self.rules)
        grid = grid_of(rules, situation_aspects(banks.aspects | (ratings or banks).aspects))
        if grid.size > _MOST_ROWS:
            return None
        bank_table = banks.table_of(grid.situations())
        rating_table = (ratings or banks).table_of(grid.situations())
        plans, plan_of_situation = distinct_rows(bank_table, rating_table)
        if len(plans) * width > _MOST_ROWS:
            return None
        tree = _keep_tree(rules, detail, banks.aspects, ratings and ratings.aspects)
        writer = PlaybookWriter(classes, tree, len(plans), width)
        for batch in np.array_split(plans, len(plans) * width // _ROWS_PER_BATCH + 1):
            if ratings and self._rate:
                rated = ratings.answers(self._rate, detail, rating_table[batch])
            else:
                rated = Answers(np.zeros((1, 1, 1)), 0 * classes.keeps.hand, 0 * batch)
            banked = banks.answers(self._bank, detail, bank_table[batch])
            writer.add(rated, banked, np.full(len(batch), width))
        return writer.finish(grid, plan_of_situation)


def _tabulated(function: BotFunction, decisions: float) -> AnswerTables | None:
    if tables := tabulate(function, _PYTHON_CALLS):
        return tables
    function.compile()
    if function.compiled:
        worthwhile = decisions * _COMPILED_CALLS_PER_QUESTION
        return tabulate(function, min(worthwhile, _MOST_COMPILED_CALLS))
    return tabulate(function, min(decisions, _MOST_PYTHON_CALLS))


@lru_cache(maxsize=64)
def _keep_tree(
    rules: Rules, detail: Detail, bank_reads: frozenset[str], rating_reads: frozenset[str] | None
) -> KeepTree:
    look = views(rules, detail, bank_reads | (rating_reads or frozenset()))[1]
    return keep_tree(classes_of(rules, detail), look, first_only=rating_reads is None)
