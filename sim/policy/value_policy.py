"""Policies that take the move of the highest value."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows
from sim.base.limits import cores, require_memory
from sim.base.progress import counted, progress
from sim.base.threads import in_order, stop_if_abandoned
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.cutoffs import highest_total, top_total
from sim.best_turn.throw_tree import tree_of
from sim.model import moves
from sim.model.classes import Detail, classes_of, first_highest
from sim.model.hands import FRESH, Hands
from sim.model.situations import Situations
from sim.policy.grid import grid_of
from sim.policy.playbook import Playbook
from sim.policy.playbook_writer import NO_OFFERS, Answers, KeepTree, PlaybookWriter, keep_tree
from sim.policy.policy import Policy, Questions, table_width
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules

_TOTALS_PER_BATCH, _BATCHES_PER_SHARE = 50_000, 20
_MOST_CLASSES, _FEW_PLANS = 3000, 64
"""Mixed dice can have so many classes that a playbook of more plans would fill the memory."""
_MOST_REMEMBERED_BYTES = 2**31


class TurnValues(NamedTuple):
    """The worth of banking and of throwing on, each by [situation, total, hand].

    The last total serves all above it. Where banking is barred, it is worth -inf.
    """

    bank: Floats
    roll: Floats

    @classmethod
    def of(cls, hands: Hands, bank: Floats, roll: Floats) -> "TurnValues":
        """From the worth of a bank that takes no account yet of which hands may be banked."""
        by_hand = np.repeat(bank, len(hands.dice) // bank.shape[-1], axis=-1)  # `where` is slower
        by_hand[..., ~hands.bankable] = -np.inf
        return cls(by_hand, roll)

    def takes(self, table_of_plan: Ints) -> Answers:
        """Whether each offer is worth more than a fresh turn."""
        better = self.roll > self.roll[:, :1, FRESH, np.newaxis]
        return Answers(better.view(np.int8), np.arange(better.shape[2]), table_of_plan)


class _Remembered(NamedTuple):
    """The values of every situation of a grid, each as far as its own top total."""

    first: Ints
    last: Ints
    values: TurnValues
    """By [row, hand]."""

    @classmethod
    def of(cls, size: int, numbers: Ints, kinds: Ints, last: Ints, values: TurnValues) -> Self:
        """For the situations with these numbers. The kinds' rows are end to end, up to `last`."""
        by_number = np.zeros((2, size), np.int64)
        by_number[:, numbers] = (np.cumsum(last + 1) - (last + 1))[kinds], last[kinds]
        return cls(by_number[0], by_number[1], values)


class ValuePolicy(Policy):
    """Takes the move of the highest value. Ties go to the default keep, a bank or declining.

    Its values are those of the best turn for its `payoffs`, unless it has others.
    """

    plays_a_duel = False
    """Whether its payoffs are for the endings of a turn in the game of two."""

    def payoffs(self, situations: Situations) -> Payoffs:
        """What each ending is worth to it, with a total for each up to `top_total`."""
        raise NotImplementedError

    def values(self, situations: Situations) -> TurnValues:
        payoffs = self.payoffs(situations)
        roll = roll_values(tree_of(self.rules, self.detail), payoffs)
        return TurnValues.of(self.hands, payoffs.bank, roll)

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        """The values of banking and of rolling at single positions."""
        first, which = self.kinds(situations)
        bank, roll = np.empty(len(total)), np.empty(len(total))
        batches = list(self.batches(len(first)))
        # Most calls are for a few turns, and a task would cost them more than their work.
        for batch in counted("solving turns", batches, "batches") if batches[1:] else batches:
            values = self.values(situations.take(first[batch]))
            here = (which >= batch.start) & (which < batch.stop)
            last = values.bank.shape[1] - 1
            at = which[here] - batch.start, np.minimum(total[here], last), hand[here]
            bank[here], roll[here] = values.bank[at], values.roll[at]
        return bank, roll

    def batches(self, situations: int) -> Iterator[slice]:
        size = max(1, _TOTALS_PER_BATCH // highest_total(self.rules))
        return (slice(start, start + size) for start in range(0, situations, size))

    def worth_of_offers(
        self, situations: Situations, total: Ints, hand: Ints
    ) -> tuple[Floats, Floats]:
        """The values of taking these offers, and of declining them."""
        twice = situations.take(np.tile(np.arange(len(total)), 2))
        at = np.append(total, 0 * total), np.append(hand, np.full_like(hand, FRESH))
        taken, fresh = np.split(self.worth(twice, *at)[1], 2)
        return taken, fresh

    def _takes(self, offers: Questions, hands: Ints) -> Bools:
        return np.greater(*self.worth_of_offers(offers.situations, offers.total, hands))

    def _choose(self, questions: Questions) -> Ints:
        seen = questions.situations
        return best_moves(self, questions, lambda n, *left: self.worth(seen.take(n), *left))


def best_moves(
    policy: Policy, questions: Questions, worth: Callable[[Ints, Ints, Ints], tuple[Floats, Floats]]
) -> Ints:
    """For each throw, the move that is worth most.

    `worth(question, total, hand)` gives the values of banking and of rolling after some keeps.
    """
    classes = policy.classes
    keeps, owner, starts = questions.keeps(policy.terms, classes)
    points, left = classes.keeps.points[keeps], classes.keeps.hand[keeps]
    bank, roll = worth(owner, questions.total[owner] + points, left)
    best = first_highest(np.maximum(bank, roll), owner, starts)
    return np.asarray(moves.pack(points[best], left[best], (bank >= roll)[best]))


class TablePolicy(ValuePolicy):
    """Plays each turn as well as possible for payoffs that depend on the whole table."""

    sees_table = True

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return distinct_rows(*situations.flat_columns())


class GridPolicy(ValuePolicy):
    """Chooses by values that depend on no more than a grid tells apart, so it can write a playbook.

    Where that would be too large, it remembers the values instead.
    """

    questions_per_plan = 4
    """Writing a plan costs about as much as answering this many questions."""

    _remembered: _Remembered | None = None

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        recalled = self.recalled(situations, slice(None), total, hand)
        return recalled or super().worth(situations, total, hand)

    def recalled(
        self, situations: Situations, turn: Ints | slice, total: Ints, hand: Ints
    ) -> tuple[Floats, Floats] | None:
        """The `worth` of positions, if it is remembered. `turn` says which situation each is in."""
        if not self._remembered:
            return None
        first, last, (bank, roll) = self._remembered
        number = grid_of(self.rules, self.aspects).number(situations)
        if (number >= len(first)).any():
            return None
        row = first.take(number)[turn] + np.minimum(total, last.take(number)[turn])
        cell = row * bank.shape[1] + hand  # two indices would take twice as long
        return bank.take(cell), roll.take(cell)

    def ready_for(self, situations: Situations) -> Self:
        grid = grid_of(self.rules, self.aspects)
        numbers, (examples, which) = grid.number(situations), self.kinds(situations)
        if self._remembered or numbers.max() >= grid.size:
            return self
        bank, roll = self.values(situations.take(examples))
        (_, totals, hands), ready = bank.shape, copy.copy(self)
        values = TurnValues(bank.reshape(-1, hands), roll.reshape(-1, hands))
        last = np.full(len(examples), totals - 1)
        ready._remembered = _Remembered.of(grid.size, numbers, which, last, values)
        return ready

    def playbook_in(self, situations: Situations) -> tuple[Playbook, Ints]:
        if self.playbook.width or not self.rules.kinds:
            return super().playbook_in(situations)
        playbook = self._written(situations, np.arange(len(situations)), lambda _: None)
        return playbook, playbook.plans[:-1].astype(np.int64)

    def _playbook_for(self, decisions: float) -> Playbook | None:
        grid = grid_of(self.rules, self.aspects)
        if decisions < grid.size * self.questions_per_plan:
            return None
        if len(self.classes.chance) <= _MOST_CLASSES or grid.size <= _FEW_PLANS:
            return self._write_playbook()
        self.remember(decisions)
        return None

    def remember(self, decisions: float) -> None:
        """Keep the values of every position, if that is quicker for about so many decisions.

        Exact methods, which say that theirs are endless, solve turns as they need them.
        """
        if grid_of(self.rules, self.aspects).size <= decisions < np.inf:
            self._remembered = self._remembered or self._remember()

    def _write_playbook(self) -> Playbook:
        every = grid_of(self.rules, self.aspects).situations()
        plans, plan_of_situation = self.kinds(every)
        require_memory(4 * len(plans) * table_width(self.rules), f"tabulating {self.name}")
        with progress(f"preparing {self.name}", len(plans), "turns") as advance:
            return self._written(every.take(plans), plan_of_situation, advance)

    def _written(
        self, turns: Situations, plan_of: Ints, advance: Callable[[int], object]
    ) -> Playbook:
        classes, width, plans = self.classes, table_width(self.rules), len(turns.score)
        tree = _keep_tree(self.rules, self.detail)
        whole = PlaybookWriter(self.terms, classes, tree, plans, width)

        def answered(batch: slice) -> tuple[Answers, Answers, Answers, Ints, Ints]:
            situations = turns.take(batch)
            bank, roll = values = self.values(situations)
            where = classes.keeps.hand, np.arange(len(bank))
            ratings = Answers(np.maximum(bank, roll), *where)
            banks = Answers((bank >= roll).view(np.int8), *where)
            takes, widths = NO_OFFERS, self._totals_reached(situations)
            if self.terms.has_offers:  # an offer can be more than the taker needs
                takes, widths = self._taken(situations, values), np.full(len(bank), width)
            return ratings, banks, takes, situations.score, widths

        def written(share: list[slice]) -> PlaybookWriter:
            first, count = share[0].start, share[-1].stop - share[0].start
            writer = PlaybookWriter(self.terms, classes, tree, count, width) if first else whole
            for batch in share:
                stop_if_abandoned()
                writer.add(*(answers := answered(batch)))
                advance(len(answers[-1]))
            return writer

        batches = list(self.batches(plans))
        size = min(_BATCHES_PER_SHARE, math.ceil(len(batches) / cores())) if batches[1:] else 1
        shares = (batches[start : start + size] for start in range(0, len(batches), size))
        for writer in in_order(written, shares):
            if writer is not whole:
                whole.join(writer)
        return whole.finish(grid_of(self.rules, self.aspects), plan_of)

    def _remember(self) -> _Remembered | None:
        every = grid_of(self.rules, self.aspects).situations()
        plans, which = self.kinds(every)
        last = self._totals_reached(every.take(plans))
        first, hands = np.cumsum(np.append(0, last + 1)), len(self.hands.dice)
        if 16 * hands * first[-1] > _MOST_REMEMBERED_BYTES:
            return None
        require_memory(16 * hands * first[-1], f"tabulating {self.name}")
        values = TurnValues(*np.empty((2, first[-1], hands)))
        with progress(f"preparing {self.name}", len(plans), "turns") as advance:
            for batch in self.batches(len(plans)):
                tops, start = last[batch], first[batch.start]
                turn, total = np.nonzero(np.arange(tops.max() + 1) <= tops[:, np.newaxis])
                for table, found in zip(values, self.values(every.take(plans[batch])), strict=True):
                    at = turn, np.minimum(total, found.shape[1] - 1)
                    table[start : start + len(turn)] = found[at]
                advance(len(tops))
        return _Remembered.of(len(which), np.arange(len(which)), which, last, values)

    def _taken(self, situations: Situations, values: TurnValues) -> Answers:
        """What `_takes` says to every offer in these situations."""
        return values.takes(np.arange(len(situations.score)))

    def _totals_reached(self, situations: Situations) -> Ints:
        """How many totals each plan should cover."""
        return top_total(self.rules, situations.against_the_leader())


@by_own_dice(maxsize=8)
def _keep_tree(rules: Rules, detail: Detail) -> KeepTree:
    return keep_tree(classes_of(rules, detail))
