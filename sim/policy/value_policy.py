"""Policies that take the move of the highest value."""

from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from sim.base.arrays import Bools, Floats, Ints
from sim.base.limits import require_memory
from sim.base.progress import progress
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.model import moves
from sim.model.classes import first_highest
from sim.model.course import terms_of, useful_bank, winning_bank
from sim.model.hands import FRESH, Hands
from sim.policy.playbook import Playbook
from sim.policy.playbook_writer import NO_OFFERS, Answers, PlaybookWriter, keep_tree
from sim.policy.policy import Policy, Questions, table_width
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules

_TOTALS_PER_BATCH = 50_000
_QUESTIONS_PER_PLAN = 4
"""Writing a plan costs about as much as answering this many questions."""


class TurnValues(NamedTuple):
    """The worth of banking and of throwing on, each by [situation, total, hand].

    The last total serves all above it. Where banking is barred, it is worth -inf.
    """

    bank: Floats
    roll: Floats

    @classmethod
    def of(cls, hands: Hands, bank: Floats, roll: Floats) -> "TurnValues":
        """From the worth of a bank that takes no account yet of which hands may be banked."""
        return cls(np.where(hands.bankable, bank, -np.inf), roll)

    def takes(self, table_of_plan: Ints) -> Answers:
        """Whether each offer is worth more than a fresh turn."""
        better = self.roll > self.roll[:, :1, FRESH, np.newaxis]
        return Answers(better.view(np.int8), np.arange(better.shape[2]), table_of_plan)


class _Turns(Protocol):
    def take(self, which: Any) -> Self: ...


T = TypeVar("T", bound=_Turns)


class ChoosingByValue(Policy, Generic[T]):
    """Takes the move of the highest value. Ties go to the default keep, a bank or declining.

    `T` is what it sees of a batch of turns: their situations, or the whole table.
    """

    def values(self, situations: T) -> TurnValues:
        raise NotImplementedError

    def seen_in(self, questions: Questions) -> T:
        raise NotImplementedError

    def _distinct(self, situations: T) -> tuple[Ints, Ints]:
        raise NotImplementedError

    def worth(self, situations: T, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        """The values of banking and of rolling at single positions."""
        first, which = self._distinct(situations)
        bank, roll = np.empty(len(total)), np.empty(len(total))
        for batch in self.batches(len(first)):
            values = self.values(situations.take(first[batch]))
            here = (which >= batch.start) & (which < batch.stop)
            last = values.bank.shape[1] - 1
            at = which[here] - batch.start, np.minimum(total[here], last), hand[here]
            bank[here], roll[here] = values.bank[at], values.roll[at]
        return bank, roll

    def batches(self, situations: int) -> Iterator[slice]:
        size = max(1, _TOTALS_PER_BATCH // highest_total(self.rules))
        return (slice(start, start + size) for start in range(0, situations, size))

    def worth_of_offers(self, situations: T, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        """The values of taking these offers, and of declining them."""
        twice = situations.take(np.tile(np.arange(len(total)), 2))
        at = np.append(total, 0 * total), np.append(hand, np.full_like(hand, FRESH))
        taken, fresh = np.split(self.worth(twice, *at)[1], 2)
        return taken, fresh

    def _takes(self, offers: Questions, hands: Ints) -> Bools:
        return np.greater(*self.worth_of_offers(self.seen_in(offers), offers.total, hands))

    def _choose(self, questions: Questions) -> Ints:
        classes = self.classes
        keeps, owner, starts = questions.keeps(self.terms, classes)
        points, left = classes.keeps.points[keeps], classes.keeps.hand[keeps]
        total = questions.total[owner] + points
        bank, roll = self.worth(self.seen_in(questions).take(owner), total, left)
        best = first_highest(np.maximum(bank, roll), owner, starts)
        return np.asarray(moves.pack(points[best], left[best], (bank >= roll)[best]))


class ValuePolicy(ChoosingByValue[Situations]):
    """Chooses by values that depend on the situation alone, and so can write a playbook."""

    def seen_in(self, questions: Questions) -> Situations:
        return questions.situations

    def _distinct(self, situations: Situations) -> tuple[Ints, Ints]:
        return self.kinds(situations)

    def _playbook_for(self, decisions: float) -> Playbook | None:
        worthwhile = decisions >= grid_of(self.rules, self.aspects).size * _QUESTIONS_PER_PLAN
        return self._write_playbook() if worthwhile else None

    def _write_playbook(self) -> Playbook:
        grid = grid_of(self.rules, self.aspects)
        plans, plan_of_situation = self.kinds(grid.situations())
        classes, width = self.classes, table_width(self.rules)
        require_memory(4 * len(plans) * width, f"tabulating {self.name}")
        writer = PlaybookWriter(self.terms, classes, keep_tree(classes), len(plans), width)
        with progress(f"preparing {self.name}", len(plans), "turns") as advance:
            for batch in self.batches(len(plans)):
                situations = grid.situations(plans[batch])
                bank, roll = values = self.values(situations)
                where = classes.keeps.hand, np.arange(len(bank))
                ratings = Answers(np.maximum(bank, roll), *where)
                banks = Answers((bank >= roll).view(np.int8), *where)
                takes, widths = NO_OFFERS, self._totals_reached(situations)
                if self.terms.has_offers:  # an offer can be more than the taker needs
                    takes, widths = self._taken(situations, values), np.full(len(bank), width)
                writer.add(ratings, banks, takes, situations.score, widths)
                advance(len(bank))
        return writer.finish(grid, plan_of_situation)

    def _taken(self, situations: Situations, values: TurnValues) -> Answers:
        """What `_takes` says to every offer in these situations."""
        return values.takes(np.arange(len(situations.score)))

    def _totals_reached(self, situations: Situations) -> Ints:
        """How many totals each plan should cover."""
        return top_total(self.rules, situations)


def top_total(rules: Rules, situations: Situations, following: Ints | None = None) -> Ints:
    """The total from which banking wins, or at which play past the target is cut off."""
    terms, (score, lead, _, _) = terms_of(rules), situations
    winning = winning_bank(terms, score, lead, lead if following is None else following)
    cut_off = np.maximum(useful_bank(terms, score, lead), highest_score(rules) + 1 - score)
    return np.asarray(np.minimum(winning, cut_off))
