"""What a learning agent sees: observations to choose an action by, and positions to value."""

from functools import lru_cache
from typing import Any

import numpy as np

from sim.base.arrays import Array, Ints, frozen
from sim.base.errors import InputError
from sim.model.course import least_bank, terms_of
from sim.model.hands import hands_of, throws_of
from sim.model.situations import Situations
from sim.policy.networks.actions import BEST_SLOTS, Actions
from sim.policy.policy import Questions
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer

POINTS_UNIT = 1000
_TURN = "score", "rival", "total", "dice", "least_bank", "farkles", "rival_farkles", "last_turn"
_PLAIN_COLUMNS = "score", "rival", "total", "dice", "farkles", "rival_farkles"


def open_columns(rules: Rules) -> tuple[str, ...]:
    """The columns of a position that describe its open set, under rules that have one."""
    return ("open_face", "open_dice") if rules.grow_sets else ()


def clock_columns(rules: Rules) -> tuple[str, ...]:
    """The last columns of a position and of an observation, under rules that have a clock."""
    terms = terms_of(rules)
    if not terms.has_clock:
        return ()
    return ("seat", "round") if terms.rounds else ("seat",)


@lru_cache(maxsize=16)
def open_sets(rules: Rules) -> Ints:
    """The open set's face and size, or 0 with none, by [hand, each of `open_columns`]."""
    sets = [(max(hand.open_set, default=0), len(hand.open_set)) for hand in scorer(rules).hands]
    return frozen(np.array(sets)[:, : len(open_columns(rules))])


def positions_of(rules: Rules, situations: Situations, total: Any, hand: Any) -> Ints:
    """Positions as a value function gets them: rows of whole numbers, with scores in points."""
    step, score, rival = terms_of(rules).step, situations.score, situations.rival
    counts = situations.farkles, situations.rival_farkles
    columns = [score * step, rival * step, total * step, hands_of(rules).dice[hand], *counts]
    columns += [column[hand] for column in open_sets(rules).T]
    columns += [getattr(situations.against_the_leader(), name) for name in clock_columns(rules)]
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))


def checked_hands(rules: Rules, positions: Ints) -> Ints:
    """The hand in each of a user's positions, if they can be positions at all."""
    terms, opened, clock = terms_of(rules), open_columns(rules), clock_columns(rules)
    untimed, hands = len(_PLAIN_COLUMNS) + len(opened), _hand_by_columns(rules)
    columns = untimed + len(clock)
    if positions.shape[1:] == (columns,):
        farkles, about_hand = positions[:, 4:6], positions[:, [3, *range(6, untimed)]]
        found, times = hands[tuple(about_hand.clip(0, len(hands) - 1).T)], positions[:, untimed:]
        if (
            all(each.min(initial=0) >= 0 for each in (found, farkles, about_hand, times - 1))
            and (farkles < terms.farkle_counts).all()
            and (times <= (2, terms.rounds)[: len(clock)]).all()
        ):
            return np.asarray(found)
    what = "dice and farkles"
    if opened:
        what += ", and a set that can be open or 0, 0"
    if clock:
        what += f", and last the {' and the '.join(clock)}"
    raise InputError(f"positions must be rows of {columns} numbers, with possible {what}")


def free_hands(rules: Rules) -> Ints:
    """For each hand, the one of the same dice that may be banked. Both are thrown alike."""
    numbers = throws_of(rules).hand_number
    return np.array([numbers[hand.free()] for hand in numbers])


@lru_cache(maxsize=16)
def _hand_by_columns(rules: Rules) -> Ints:
    """Each hand's number by [dice, each of `open_columns`]; -1 for none, as for any 7."""
    dice, sets = hands_of(rules).dice, open_sets(rules).T
    hands = np.full((8,) * (1 + len(sets)), -1)
    hands[(dice, *sets)] = free_hands(rules)
    return frozen(hands)


class Observer:
    """Turns questions into observations. What only some rules need comes after all the rest."""

    def __init__(self, rules: Rules, players: int) -> None:
        self.rules, self.terms, self.players = rules, terms_of(rules), players
        self.actions = Actions(rules)
        throws, slots, opened = throws_of(rules), self.actions.slots, open_columns(rules)
        self._hand, self._dice, self._open = throws.hand, throws.hands.dice, open_sets(rules) / 6
        others = [f"other_{seat}" for seat in range(1, players)] if players > 2 else []
        self.others = slice(len(_TURN) + BEST_SLOTS, len(_TURN) + BEST_SLOTS + len(others))
        """The place in an observation of the other players' scores."""
        self.names = (
            *_TURN,
            *slots[:BEST_SLOTS],
            *others,
            *slots[BEST_SLOTS:],
            *opened,
            *(f"{slot}_{column}" for column in opened for slot in slots),
            *(["offer"] if self.terms.has_offers else []),
            *clock_columns(rules),
        )
        self.size = len(self.names)

    def observe(self, questions: Questions) -> Array:
        situations, total, throw = questions
        score, rival = situations.score, situations.rival
        farkles, rival_farkles = situations.farkles, situations.rival_farkles
        terms, hand = self.terms, self._hand[throw]
        rows, (points, left) = self.actions.rows_of_keeps(questions)
        of_target, of_unit = terms.step / self.rules.target, terms.step / POINTS_UNIT
        least, shown = least_bank(terms, score), points * terms.step / POINTS_UNIT
        # Filled by columns and then turned, which is several times as fast as filling the rows.
        seen = np.empty((self.size, len(total)), np.float32).T
        columns = score * of_target, rival * of_target, total * of_unit, (self._dice / 6)[hand]
        extras = least * of_unit * (least > 1), farkles / 2, rival_farkles / 2
        for place, column in enumerate([*columns, *extras, situations.is_last_turn(terms)]):
            seen[:, place] = column
        for place, column in enumerate(shown.T[:BEST_SLOTS].astype(np.float32), len(_TURN)):
            seen[:, place] = column[rows]
        if self.players > 2:
            seen[:, self.others] = situations.scores[:, 1:] * of_target
        if self.size > self.others.stop:
            # An empty slot has the fresh hand, with no set open.
            opened = (each[left[rows]] for each in self._open.T)
            more = [shown[rows, BEST_SLOTS:], self._open[hand], *opened]
            if terms.has_offers:
                more.append(self.actions.is_offer(questions))
            table = situations if self.players > 2 else situations.against_the_leader()
            if terms.has_clock:
                more.append(table.seat / self.players)
            if terms.rounds:
                more.append(table.round / terms.rounds)
            seen[:, self.others.stop :] = np.column_stack(more)
        return np.ascontiguousarray(seen)
