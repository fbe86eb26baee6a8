"""What a learning agent sees: observations to choose an action by, and positions to value."""

from functools import lru_cache
from typing import Any

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Bools, Floats, Ints, frozen
from sim.base.errors import InputError
from sim.kernels.jit import lean_kernel
from sim.model.course import Terms, least_bank, terms_of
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
        terms, hand = self.terms, self._hand.take(throw)
        rows, (points, left) = self.actions.rows_of_keeps(questions)
        of_target, shown = terms.step / self.rules.target, points * terms.step / POINTS_UNIT
        seen, last = np.empty((len(total), self.size), np.float32), situations.is_last_turn(terms)
        standings = situations.score, situations.rival, situations.farkles, situations.rival_farkles
        whole = *standings, total, self._dice.take(hand), rows
        columns: Any = [frozen(each, np.int64) for each in whole]
        _observe_turns(terms, of_target, frozen(last), frozen(shown, np.float32), seen, *columns)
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
        return seen


@lean_kernel
def _observe_turns(
    terms: Terms,
    of_target: float,
    is_last_turn: Bools,
    keeps: Floats,
    seen: Floats,
    score: Ints,
    rival: Ints,
    farkles: Ints,
    rival_farkles: Ints,
    total: Ints,
    dice: Ints,
    rows: Ints,
) -> None:
    """Write what all observations begin with: `_TURN`, and then the points of the best keeps."""
    of_unit = terms.step / POINTS_UNIT
    for n in range(len(seen)):
        least = least_bank(terms, score[n])
        seen[n, 0], seen[n, 1] = score[n] * of_target, rival[n] * of_target
        seen[n, 2], seen[n, 3] = total[n] * of_unit, dice[n] / 6
        seen[n, 4], seen[n, 7] = least * of_unit * (least > 1), is_last_turn[n]
        seen[n, 5], seen[n, 6] = farkles[n] / 2, rival_farkles[n] / 2
        for slot in range(BEST_SLOTS):
            seen[n, len(_TURN) + slot] = keeps[uint64(rows[n]), slot]
