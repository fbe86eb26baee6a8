"""Positions as rows of whole numbers, which is how a value function gets them."""

from functools import lru_cache
from typing import Any

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.base.errors import InputError
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.policy.situations import Situations
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer

_PLAIN_COLUMNS = "score", "rival", "total", "dice", "farkles", "rival_farkles"


def open_columns(rules: Rules) -> tuple[str, ...]:
    """The columns that follow the plain ones."""
    return ("open_face", "open_dice") if rules.grow_sets else ()


@lru_cache(maxsize=16)
def open_sets(rules: Rules) -> Ints:
    """By [hand, each of `open_columns`]: the open set's face and size, or 0 with none."""
    sets = [(max(hand.open_set, default=0), len(hand.open_set)) for hand in scorer(rules).hands]
    return frozen(np.array(sets)[:, : len(open_columns(rules))])


def positions_of(rules: Rules, situations: Situations, total: Any, hand: Any) -> Ints:
    """With scores in points."""
    step, (score, rival, *counts) = terms_of(rules).step, situations
    columns = [score * step, rival * step, total * step, hands_of(rules).dice[hand], *counts]
    columns += [column[hand] for column in open_sets(rules).T]
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))


def checked_hands(rules: Rules, positions: Ints) -> Ints:
    """The hand in each of a user's positions, if they can be positions at all."""
    opened = open_columns(rules)
    columns, hands = len(_PLAIN_COLUMNS) + len(opened), _hand_by_columns(rules)
    if positions.shape[1:] == (columns,):
        farkles, about_hand = positions[:, 4:6], positions[:, [3, *range(6, columns)]]
        found = hands[tuple(about_hand.clip(0, len(hands) - 1).T)]
        counts = terms_of(rules).farkle_counts
        if (
            all(each.min(initial=0) >= 0 for each in (found, farkles, about_hand))
            and (farkles < counts).all()
        ):
            return np.asarray(found)
    what = "dice and farkles" + ", and a set that can be open or 0, 0" * bool(opened)
    raise InputError(f"positions must be rows of {columns} numbers, with possible {what}")


@lru_cache(maxsize=16)
def _hand_by_columns(rules: Rules) -> Ints:
    """By [dice, each of `open_columns`], with -1 where there is no such hand, as for any 7."""
    dice, sets = hands_of(rules).dice, open_sets(rules).T
    hands = np.full((8,) * (1 + len(sets)), -1)
    hands[(dice, *sets)] = np.arange(len(dice))
    return frozen(hands)
