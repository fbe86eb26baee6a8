"""The values of a turn that is played for points, or to reach a total, with no regard to rivals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.errors import InputError
from sim.base.limits import require_memory
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.cutoffs import reach
from sim.best_turn.throw_tree import ThrowTree, points_tree, tree_of
from sim.model.classes import finest_needed
from sim.model.course import after_turn, least_bank, room, terms_of
from sim.model.hands import hands_of
from sim.model.moves import BANK, SIX_ALIKE, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.policy.value_policy import TurnValues
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules

_NEGLIGIBLE = 1e-15
_BYTES_PER_POSITION = 50
_FURTHEST, _MOST_WORK = 2**19, 4 * 10**9
"""In totals, and in nodes of the tree times totals: some seconds."""

Worth = Callable[[int, Any, Any], Any]
"""What an ending is worth, given the score and the farkle count that it leaves."""


def for_points(rules: Rules, situations: Situations, total: int) -> TurnValues:
    """The mean change in the score, in points, by this turn alone. It holds up to `total`."""
    terms, before = terms_of(rules), situations.score[:, np.newaxis]
    least = np.maximum(total, least_bank(terms, situations.score))
    tree = points_tree(rules, finest_needed(rules))

    def cut_off_at(top: Ints) -> TurnValues:
        return _values(
            rules, tree, situations, top, lambda _, score, __: (score - before) * terms.step
        )

    if rules.kinds:
        if terms.near_goal_differs:
            least = np.maximum(least, finishing_total(rules, situations))
        return _settled(rules, lambda margin: cut_off_at(least + margin), total)
    return cut_off_at(least + reach(rules, _NEGLIGIBLE, True))


def for_reaching(rules: Rules, situations: Situations, points: int) -> TurnValues:
    """The chance of banking so many points or more in this turn, or of winning by six alike."""
    terms, before = terms_of(rules), situations.score[:, np.newaxis]
    needed = -(points // -terms.step)
    top = np.maximum(needed, least_bank(terms, situations.score))

    def worth(ending: int, score: Any, _: Any) -> Any:
        return (score - before >= needed) | (ending == SIX_ALIKE)

    return _values(rules, tree_of(rules, finest_needed(rules)), situations, top, worth)


def finishing_total(rules: Rules, situations: Situations) -> Ints:
    """The least total that may be banked and takes the score to the target."""
    terms = terms_of(rules)
    return np.asarray(
        np.maximum(terms.goal - situations.score, least_bank(terms, situations.score))
    )


def _settled(rules: Rules, cut_off: Callable[[int], TurnValues], total: int) -> TurnValues:
    """Points up to a total, with the cut-off moved out until they no longer change.

    Loaded dice can go so far that any fixed cut-off would be passed off as their mean.
    """
    instead = "use --goal win, turns or reach:N"
    if never_fails(rules) and not rules.exact_target:
        raise InputError(f"these dice need never farkle, so their points have no limit; {instead}")
    tree = tree_of(rules, finest_needed(rules))
    margin = 2 * int(tree.points.max())
    furthest = max(2 * margin, min(_FURTHEST, _MOST_WORK // tree.nodes))
    near = cut_off(margin)
    while (margin := 2 * margin) <= furthest:
        far = cut_off(margin)
        if np.allclose(near.roll[:, : total + 1], far.roll[:, : total + 1], rtol=1e-10, atol=0):
            return far
        near = far
    raise InputError(f"these dice farkle too rarely for their points to be counted; {instead}")


def _values(
    rules: Rules, tree: ThrowTree, situations: Situations, top: Ints, worth: Worth
) -> TurnValues:
    terms, hands = terms_of(rules), hands_of(rules)
    if terms.near_goal_differs:  # only from the target on is every bank sure to be legal
        top = np.maximum(top, finishing_total(rules, situations))
        top = np.minimum(top, room(terms, situations.score))
    positions = len(top) * int(top.max()) * len(hands.dice)
    require_memory(_BYTES_PER_POSITION * positions, "solving the turn")
    score, farkles = situations.score[:, np.newaxis], situations.farkles[:, np.newaxis]

    def ended(ending: int, gain: Any) -> Floats:
        return np.asarray(worth(ending, *after_turn(terms, score, farkles, ending, gain)), float)

    total = np.arange(top.max() + 1)
    bank = np.where(total >= least_bank(terms, score), ended(BANK, total), -np.inf)[..., np.newaxis]
    payoffs = Payoffs(bank, top, np.hstack([ended(ending, 0) for ending in THROWN_ENDINGS]))
    payoffs = payoffs.barred(rules, situations.score)
    roll = roll_values(tree, payoffs)
    return TurnValues.of(hands, payoffs.bank, roll)
