"""The policy of a bot that is written as plain functions."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import NotExact
from sim.base.progress import notice
from sim.game.dice import CHOOSING, share
from sim.game.game import Game
from sim.game.legal import banks_freely
from sim.game.record import Move, moves_with
from sim.game.turn import turn_offered, turns_after_keeps
from sim.model import moves
from sim.model.classes import Detail, classes_of, first_highest
from sim.model.course import may_bank
from sim.model.hands import throws_of
from sim.model.situations import Situations
from sim.policy.chance import Mix
from sim.policy.functions.asking import AnswerTables, BotFunction, tabulate
from sim.policy.functions.positions import (
    HISTORY,
    Positions,
    Subject,
    keeps_shown,
    situation_aspects,
    views,
)
from sim.policy.grid import BEYOND_THE_GRID, EVERYTHING, grid_of
from sim.policy.playbook import Playbook, blank_playbook
from sim.policy.playbook_writer import NO_OFFERS, Answers, KeepTree, PlaybookWriter, keep_tree
from sim.policy.points import PointsPolicy, takes_for_points
from sim.policy.policy import Policy, Questions, table_width, worth_banking
from sim.rulebook.ruleset import Rules

_PYTHON_CALLS = 300_000
"""Up to here, calling the function in Python is quicker than compiling it."""
_FEW_DECISIONS = 20_000
"""So few are sooner answered in Python than the function is compiled and checked."""
_MOST_PYTHON_CALLS = 20_000_000
_MOST_COMPILED_CALLS = 500_000_000
_COMPILED_CALLS_PER_QUESTION = 50
_MOST_ROWS = 30_000_000
_ROWS_PER_BATCH = 100_000
_MOVES_PER_BATCH, _MOST_MOVES = 2**26, 2**28
"""Limits on a playbook's moves, which bind only with mixed dice, whose rows are long."""


class FunctionPolicy(Policy):
    """The policy of a `@strategy`: a table if its functions read few fields, and otherwise asked.

    The functions come with their parameters, and are compiled if possible. With none for offers, it
    takes those that are worth more points than a fresh turn. With a `cache_key`, the playbook is
    kept on disk.
    """

    def __init__(
        self,
        name: str,
        rules: Rules,
        players: int,
        calls: Mapping[Subject, partial[Any]],
        cache_key: str | None,
    ) -> None:
        super().__init__(name, rules, Detail.FACES)
        self._key = cache_key and (cache_key, rules, players)
        self._functions = {
            subject: BotFunction(name, call, rules, players, subject)
            for subject, call in calls.items()
            if subject is not Subject.OFFER or rules.piggyback
        }
        self._bank = self._functions[Subject.BANK]
        self._rate, self._take = map(self._functions.get, (Subject.KEEP, Subject.OFFER))
        self._for_points = PointsPolicy(rules) if rules.piggyback and not self._take else None
        self._may_be_barred = (
            self.terms.has_last_turns or self.terms.has_clock or not banks_freely(rules)
        )
        self._studied, self.sees_history = False, True

    def mix(self, questions: Questions) -> Mix:
        is_offer = questions.throw >= throws_of(self.rules).first_offer
        if is_offer.any():
            offers, throws = np.flatnonzero(is_offer), np.flatnonzero(~is_offer)
            mix = Mix.joined(
                (offers, self._answers_to(questions.take(offers))),
                (throws, self._moves_after(questions.take(throws))),
            )
        else:
            mix = self._moves_after(questions)
        self.wavers |= len(mix.move) > len(is_offer)
        # Past the table, a function may read a field that it read nowhere on it.
        self._see(self._read_so_far())
        self.require_counted(questions.situations)
        return mix

    def _moves_after(self, questions: Questions) -> Mix:
        classes, terms = classes_of(self.rules, Detail.FACES), self.terms
        situations, total, throw = questions
        keep, turn = classes.keeps.first.take(classes.of_throw.take(throw)), np.arange(len(total))
        if len(turn) and (self._rate or terms.exact):
            keeps, owner, starts = questions.keeps(terms, classes)
            if self._rate:
                after = total[owner] + classes.keeps.points[keeps]
                shown = Positions.of(situations, owner, after, classes.keeps, keeps)
                starts = first_highest(self._rate.answers(shown), owner, starts)
            keep = keeps[starts]
        total = total + classes.keeps.points.take(keep)
        chosen = Positions.of(situations, turn, total, classes.keeps, keep)
        if self._may_be_barred:
            has_choice = total >= situations.useful_bank(terms)
            has_choice &= may_bank(terms, self.hands, situations.score, total, chosen.hand)
            banks: Floats = np.zeros(len(keep))
            banks[has_choice] = self._bank.answers(chosen.take(has_choice))
        else:
            banks = self._bank.answers(chosen)
        roll = moves.pack(chosen.points, chosen.hand, 0)
        return Mix.either(roll | moves.STOP, roll, banks)

    def _answers_to(self, offers: Questions) -> Mix:
        if not self._take:
            return PointsPolicy(self.rules).mix(offers)
        shown, hands = (
            keeps_shown(self.rules, Detail.FACES, Subject.OFFER),
            throws_of(self.rules).hand,
        )
        turn = np.arange(len(offers.total))
        positions = Positions.of(offers.situations, turn, offers.total, shown, hands[offers.throw])
        return Mix.either(moves.TAKE, moves.DECLINE, self._take.answers(positions))

    def _see(self, aspects: frozenset[str]) -> None:
        """Take note that its moves depend on these aspects too."""
        self.aspects |= situation_aspects(aspects)
        self.sees_table, self.sees_losers = (
            bool(self.aspects & BEYOND_THE_GRID),
            "scores" in self.aspects,
        )

    def require_counted(self, situations: Situations) -> None:
        """Refuse situations that lack a field which its functions are known to read."""
        read = HISTORY & self._fields_read()
        if read and (missing := sorted(read & situations.uncounted())):
            raise Uncounted(self.name, missing[0])

    def _own_move(self, game: Game, luck: int) -> Move:
        """The move in one game, in plain Python, so that tests can hold the tables against it."""
        turns, chosen = turns_after_keeps(game), 0
        if self._rate and len(turns) > 1:
            ratings = list(map(self._rate.answer, turns))
            chosen = ratings.index(max(ratings))
        keep = game.keeps()[chosen]
        chance = worth_banking(game, keep) and self._bank.answer(turns[chosen])
        banks = chance == 1 or (chance > 0 and share(luck, CHOOSING) < chance)
        return moves_with(keep.dice)[banks]

    def _own_answer(self, game: Game, luck: int) -> bool:
        if self._take and game.offer:
            return bool(share(luck, CHOOSING) < self._take.answer(turn_offered(game, game.offer)))
        return takes_for_points(game)

    def prepare(self, decisions: float) -> None:
        if self._studied:
            return
        if self._key:
            self._adopt(cache.cached("playbook", self._key, lambda: self._study(np.inf)))
        else:
            self._adopt(self._study(decisions))
        self._studied = True
        self._note_constant_fields()

    def _fields_read(self) -> set[str]:
        return set().union(*(each.read for each in self._functions.values()))

    def _note_constant_fields(self) -> None:
        """Tell the author of a bot that reads a field which never changes under these rules."""
        terms, instead = self.terms, {}
        if terms.farkle_counts == 1:
            instead["farkles"] = (
                "0 under these rules; turn.streak counts farkles in a row under any"
            )
            instead["rival_farkles"] = "0 under these rules; the bot's own are in turn.streak"
        if not terms.knows_last_turns:
            instead["last_turn"] = "False under these rules; turn.rival shows how near the end is"
        for name in sorted(instead.keys() & self._fields_read()):
            _note_once(
                self._bank.own_name, self.rules, f"turn.{name}, which is always {instead[name]}"
            )

    def _read_so_far(self) -> frozenset[str]:
        """The aspects read by the functions, by the rules, or by the default for offers."""
        read = [each.viewer.aspects(each.read.copy()) for each in self._functions.values()]
        read += [self._for_points.aspects] if self._for_points else []
        return frozenset({"score"} if self.terms.near_goal_differs else ()).union(*read)

    def _adopt(self, study: dict[str, Any]) -> None:
        self.detail = Detail(int(study["detail"]))
        self.classes = classes_of(self.rules, self.detail)
        self.aspects, self.playbook = frozenset(), Playbook.from_arrays(study)
        self._see(frozenset(str(study["aspects"]).split()))
        self.wavers = self.playbook.bank_chances.size > 0
        self.sees_history = not self.playbook.width

    def _study(self, decisions: float) -> dict[str, Any]:
        """Find what the functions read, and write the playbook if that pays."""
        tables = {each: _tabulated(f, decisions) for each, f in self._functions.items()}
        aspects = self._read_so_far()
        if not all(tables[each] or f.compiled for each, f in self._functions.items()):
            aspects |= EVERYTHING | {"thrown"}
        detail = Detail.ALL_KEEPS if self._rate else Detail.BEST_KEEPS
        detail = Detail.FACES if aspects & {"thrown", "kept"} else detail
        complete = {subject: each for subject, each in tables.items() if each}
        playbook = self._write(detail, complete) if len(complete) == len(tables) else None
        arrays = (playbook or blank_playbook(classes_of(self.rules, detail)))._asdict()
        return arrays | {"detail": int(detail), "aspects": " ".join(situation_aspects(aspects))}

    def _write(self, detail: Detail, tables: dict[Subject, AnswerTables]) -> Playbook | None:
        rules, classes, width = self.rules, classes_of(self.rules, detail), table_width(self.rules)
        grid = grid_of(rules, situation_aspects(self._read_so_far()))
        if grid.size > _MOST_ROWS:
            return None
        every = grid.situations()
        table_of = {subject: each.table_of(every) for subject, each in tables.items()}
        by_default, kind = self._default_takes(every)
        # From further back, no move in the playbook comes near the goal.
        far = self.terms.goal - width - int(classes.keeps.points.max()) - 1
        scores = np.maximum(every.score, far) * self.terms.near_goal_differs
        plans, plan_of_situation = distinct_rows(*table_of.values(), kind, scores)
        if len(plans) * width > _MOST_ROWS:
            return None
        rating_reads = tables[Subject.KEEP].aspects if self._rate else None
        tree = _keep_tree(rules, detail, tables[Subject.BANK].aspects, rating_reads)
        writer = PlaybookWriter(self.terms, classes, tree, len(plans), width)
        rows = min(_ROWS_PER_BATCH, _MOVES_PER_BATCH // len(classes.chance))
        for batch in np.array_split(plans, min(len(plans) * width // rows + 1, len(plans))):
            answers = {
                Subject.KEEP: Answers(np.zeros((1, 1, 1)), 0 * classes.keeps.hand, 0 * batch),
                Subject.OFFER: by_default._replace(table_of_plan=kind[batch]),
            }
            for subject, each in tables.items():
                function = self._functions[subject]
                answers[subject] = each.answers(function, detail, table_of[subject][batch])
            rated, banked, taken = (answers[s] for s in (Subject.KEEP, Subject.BANK, Subject.OFFER))
            writer.add(rated, banked, taken, scores[batch], np.full(len(batch), width))
            if writer.moves_written > _MOST_MOVES:
                return None
        playbook, chances = (
            writer.finish(grid, plan_of_situation),
            tables[Subject.BANK].bank_chances,
        )
        if chances is None:
            return playbook
        of_plan = np.append(0, table_of[Subject.BANK][plans])
        return playbook._replace(bank_chances=frozen(chances), chance_tables=frozen(of_plan))

    def _default_takes(self, situations: Situations) -> tuple[Answers, Ints]:
        """The default answers to offers, and which table of them each situation has."""
        if not self._for_points:
            return NO_OFFERS, 0 * situations.score
        examples, kind = self._for_points.kinds(situations)
        return self._for_points.values(situations.take(examples)).takes(kind), kind


class Uncounted(NotExact):
    """A bot reads a field of `turn` that is not known where it is asked."""

    def __init__(self, bot: str, field: str) -> None:
        super().__init__(
            f"{bot} reads turn.{field}, which no exact method counts under these rules"
        )
        self.args, self.field = (bot, field), field


@lru_cache(maxsize=64)
def _note_once(bot: str, rules: Rules, what: str) -> None:
    """Give a note for all the settings of a bot."""
    notice(f"{bot} reads {what}")


def _tabulated(function: BotFunction, decisions: float) -> AnswerTables | None:
    if tables := tabulate(function, _PYTHON_CALLS):
        return tables
    if decisions < _FEW_DECISIONS:
        return None
    function.compile()
    if function.compiled:
        worthwhile = decisions * _COMPILED_CALLS_PER_QUESTION
        return tabulate(function, min(worthwhile, _MOST_COMPILED_CALLS))
    return tabulate(function, min(decisions, _MOST_PYTHON_CALLS))


@lru_cache(maxsize=64)
def _keep_tree(
    rules: Rules, detail: Detail, bank_reads: frozenset[str], rating_reads: frozenset[str] | None
) -> KeepTree:
    look = views(rules, detail, bank_reads | (rating_reads or frozenset()), Subject.KEEP)[1]
    first_only = rating_reads is None and not rules.exact_target
    return keep_tree(classes_of(rules, detail), look, first_only=first_only)
