"""The learner's estimate of a win chance: a coarse table, read between its knots.

The three axes are what the mover would still need after banking, what the rival needs, and the
turn's total. Knots crowd together near zero, where the chance changes fastest. Each hand
has a table of its own, and so has each state of entry, of the farkle counts and of any clock.
"""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.kernels.jit import inline, lean_kernel
from sim.model.course import Terms, is_last_turn, terms_of, useful_bank
from sim.model.hands import hands_of
from sim.policy.networks.observation import free_hands
from sim.rulebook.ruleset import Rules

_NEED_KNOTS = 32
_TOTAL_KNOTS = 20


class Axis(NamedTuple):
    """Where each whole value from `least` on lies: past which knot, and how far to the next."""

    least: int
    knot: Ints
    share: Floats


class Axes(NamedTuple):
    """All that a kernel needs to find a position in the weights."""

    terms: Terms
    need: Axis
    total: Axis
    column: Ints
    """Each hand's place on the last axis of the weights."""


def knots_for(rules: Rules) -> tuple[Ints, Ints]:
    """The knots of the need and total axes, in steps."""

    def crowded(most: int, knots: int) -> Ints:
        return np.round(np.linspace(0, 1, knots) ** 2 * most).astype(np.int64)

    terms = terms_of(rules)
    overshoot = crowded(highest_score(rules) + 1 - terms.goal, _NEED_KNOTS // 2)
    need = np.union1d(crowded(terms.goal - terms.lowest, _NEED_KNOTS), -overshoot)
    if terms.exact:  # near the target, one step more can be far harder to land on
        need = np.union1d(need, np.arange(min(_NEED_KNOTS, terms.goal)))
    return need, np.unique(crowded(highest_total(rules), _TOTAL_KNOTS))


def axes_of(rules: Rules, need_knots: Ints, total_knots: Ints) -> Axes:
    def axis(knots: Ints) -> Axis:
        place = np.interp(np.arange(knots[0], knots[-1] + 1), knots, np.arange(len(knots)))
        knot = np.minimum(place.astype(np.int64), len(knots) - 2)
        return Axis(int(knots[0]), frozen(knot), frozen(place - knot))

    dice = hands_of(rules).dice
    column = np.append(dice[: rules.dice] - 1, np.arange(rules.dice, len(dice)))
    return Axes(
        terms_of(rules), axis(need_knots), axis(total_knots), frozen(column[free_hands(rules)])
    )


def weights_shape(rules: Rules, need_knots: Ints, total_knots: Ints) -> tuple[int, ...]:
    """The shape of the weights: [table, need, rival's need, total, column].

    The last table is for last turns. The columns are 1 die, 2 dice and so on, and then the hands
    with an open set.
    """
    terms = terms_of(rules)
    tables = (4 if terms.entry > terms.min_bank else 1) * terms.farkle_counts**2
    hands = len(hands_of(rules).dice)
    tables *= 2 * max(1, terms.rounds) if terms.has_clock else 1
    return (
        tables + (terms.has_last_turns or terms.has_clock),
        *[len(need_knots)] * 2,
        len(total_knots),
        hands,
    )


@inline
def _on(axis: Axis, value: int) -> tuple[int, float]:
    place = np.uint64(max(0, min(value - axis.least, len(axis.knot) - 1)))
    return axis.knot[place], axis.share[place]


@inline
def _cell(axes: Axes, tables: int, situation: Any, total: int) -> Any:
    score, rival, farkles, rival_farkles, seat, round = situation
    terms = axes.terms
    table = farkles * terms.farkle_counts + rival_farkles
    if terms.entry > terms.min_bank:
        table = 4 * table + 2 * (score > 0) + (rival > 0)
    need, rival_need = terms.goal - score - total, terms.goal - rival
    if terms.has_clock:
        table = (2 * table + seat - 1) * max(1, terms.rounds) + (round - 1 if terms.rounds else 0)
    if seat == 2 and rival >= score and is_last_turn(terms, rival, round):
        rival_need = 0  # all that counts is to pass the rival, as if that one were at the target
    if rival_need <= 0:
        need = useful_bank(terms, score, rival + 1) - total
        table, rival_need, total = tables - 1, 0, 0
    return table, _on(axes.need, need), _on(axes.need, rival_need), _on(axes.total, total)


@inline
def estimate(axes: Axes, weights: Floats, situation: Any, total: int, hand: int) -> float:
    """The mover's win chance with this hand to throw."""
    table, (i, x), (j, y), (k, z) = _cell(axes, len(weights), situation, total)
    value = 0.0
    for a, b, c in _CORNERS:
        share = (x if a else 1 - x) * (y if b else 1 - y) * (z if c else 1 - z)
        value += share * weights[_index(table, i + a, j + b, k + c, axes.column[hand])]
    return value


@inline
def nudge(
    axes: Axes, weights: Floats, situation: Any, total: int, hand: int, amount: float
) -> None:
    """Move the estimate of a position, each knot by its share in it."""
    table, (i, x), (j, y), (k, z) = _cell(axes, len(weights), situation, total)
    for a, b, c in _CORNERS:
        share = (x if a else 1 - x) * (y if b else 1 - y) * (z if c else 1 - z)
        weights[_index(table, i + a, j + b, k + c, axes.column[hand])] += share * amount


_CORNERS = tuple((a, b, c) for a in (0, 1) for b in (0, 1) for c in (0, 1))


@inline
def _index(table: int, need: int, rival_need: int, total: int, column: int) -> Any:
    unsigned = np.uint64
    return unsigned(table), unsigned(need), unsigned(rival_need), unsigned(total), unsigned(column)


@lean_kernel
def estimate_all(axes: Axes, weights: Floats, positions: Ints, hands: Ints, values: Floats) -> None:
    """Fill `values` with the win chances of positions as a value bot gets them."""
    step = axes.terms.step
    for row in range(len(positions)):
        score, rival, total, _, farkles, rival_farkles = positions[row, :6]
        seat = round = 1
        if axes.terms.rounds:
            seat, round = positions[row, -2], positions[row, -1]
        elif axes.terms.has_clock:
            seat = positions[row, -1]
        situation = score // step, rival // step, farkles, rival_farkles, seat, round
        values[row] = estimate(axes, weights, situation, total // step, hands[row])
