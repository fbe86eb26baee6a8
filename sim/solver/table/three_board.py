"""The tables of a game of three, and what each ending of a turn is worth to each of the players.

Chances are always in playing order from the mover: its own, the next player's and the third's.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base import limits
from sim.base.arrays import Floats, Ints, frozen
from sim.base.errors import InputError
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import highest_score
from sim.kernels.jit import inline, kernel
from sim.model.course import (
    GOES_ON,
    WON,
    Terms,
    after_turn,
    is_last_turn,
    outcome,
    terms_of,
    useful_bank,
)
from sim.model.hands import hands_of
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.table_policy import Tables
from sim.rulebook.ruleset import Rules

OWN, NEXT, STAYS, THIRD = range(4)
"""The channels of a turn's payoffs. To stay is to pass the dice on with the same scores."""


class Chances(NamedTuple):
    """Everyone's chances at the start of one player's turns."""

    of_table: Floats
    """By [own score, the next, the third, player]. Only the third can be past the goal."""
    of_last_turn: Floats
    """The mover's own in the game's very last turn, by [own score, lead - goal]."""

    @classmethod
    def blank(cls, rules: Rules) -> "Chances":
        goal, scores = terms_of(rules).goal, highest_score(rules) + 1
        return cls(np.full((goal, goal, scores, 3), 1 / 3), np.zeros((goal, scores - goal)))


def states(rules: Rules) -> int:
    """About how many positions there are with a throw to make."""
    terms, scores = terms_of(rules), highest_score(rules) + 1
    span = terms.goal - terms.lowest
    tables = (span * terms.farkle_counts) ** 2 * (scores - terms.lowest) * terms.farkle_counts
    return tables * (scores - terms.lowest - span // 2) * len(hands_of(rules).dice)


def require_room(rules: Rules, purpose: str, copies: int) -> None:
    """Refuse what cannot be done with so many `Chances`, before it starts."""
    terms, size = terms_of(rules), states(rules)
    if terms.farkle_counts > 1:
        raise InputError(f"{purpose} takes no farkle penalty: it would have {size:,} states")
    if rules.kinds or rules.rival_kinds:
        raise InputError(f"{purpose} is for fair dice only")
    if terms.has_offers:
        raise InputError(f"{purpose} takes no piggyback: every offer would need a table of its own")
    needed = copies * 24 * terms.goal**2 * (highest_score(rules) + 1)
    limits.require_room(size, needed, purpose)


def payoffs_of(
    rules: Rules, after: Chances, tables: Tables, channels: int, *, any_bank: bool = False
) -> Payoffs:
    """`after` are the next player's. With `any_bank`, no total is barred, however bad it is."""
    top, after = tables.top_total(rules), Chances._make(map(frozen, after))
    scores = frozen(tables.scores, np.int64)
    bank, endings = _worths(terms_of(rules), after, scores, frozen(top), channels, any_bank)
    payoffs = Payoffs(bank, top, endings)
    return payoffs if any_bank else payoffs.barred(rules, tables.scores[:, 0])


@kernel
def _worths(
    terms: Terms, after: Chances, scores: Ints, top: Ints, channels: int, any_bank: bool
) -> tuple[Floats, Floats]:
    bank = np.empty((len(top), top.max() + 1, 1, channels))
    endings = np.empty((len(top), len(THROWN_ENDINGS), channels))
    for turn in range(len(top)):
        table = scores[turn, 0], scores[turn, 1], scores[turn, 2]
        least = 1 if any_bank else useful_bank(terms, table[0], max(table[1], table[2]))
        for total in range(uint64(bank.shape[1])):
            barred = -np.inf, 0.0, 0.0, 0.0
            gain = min(np.int64(total), top[turn])
            worth = barred if gain < least else _worth(terms, after, table, BANK, gain)
            for channel in range(channels):
                bank[turn, total, 0, channel] = worth[channel]
        for kind, ending in enumerate(THROWN_ENDINGS):
            worth = _worth(terms, after, table, ending, 0)
            for channel in range(channels):
                endings[turn, kind, channel] = worth[channel]
    return bank, endings


@inline
def _worth(terms: Terms, after: Chances, table: Any, ending: int, gain: Any) -> Any:
    """What an ending leads to, by channel."""
    before, following, third = table
    score = after_turn(terms, before, 0, ending, gain)[0]
    result = outcome(terms, ending, score, max(following, third), following)
    highest = after.of_table.shape[2] - 1
    if result == WON:
        return 1.0, 0.0, 0.0, 0.0
    if result != GOES_ON:
        return (0.0, 1.0, 0.0, 0.0) if following >= third else (0.0, 0.0, 0.0, 1.0)
    if is_last_turn(terms, third):
        passes = after.of_last_turn[following, min(max(score, third), highest) - terms.goal]
        return (1 - passes, passes, 0.0, 0.0) if score > third else (0.0, passes, 0.0, 1 - passes)
    if score == before:
        return 0.0, 0.0, 1.0, 0.0
    chances = after.of_table[uint64(following), uint64(third), uint64(min(score, highest))]
    return chances[2], chances[0], 0.0, chances[1]


def round_the_table(gone: Floats, stays: Floats) -> Floats:
    """The chances of three turns in a row at the same scores, by [turn, table, player].

    `gone` is the part of each that comes from not staying. After three stays all begins again.
    """
    total, share = np.zeros_like(gone), np.ones_like(stays)
    for later in range(3):
        total += share[..., np.newaxis] * np.roll(gone, (-later, later), (0, 2))
        share = share * np.roll(stays, -later, 0)
    ends = (1 - share)[..., np.newaxis]
    return np.asarray(np.divide(total, ends, out=np.zeros_like(total), where=ends > 1e-13))


def store(rules: Rules, chances: Chances, scores: Ints, found: Floats) -> None:
    """Write down the chances of some turns that are all of one kind."""
    own, following, third = scores.T
    if following[0] >= (goal := terms_of(rules).goal):
        chances.of_last_turn[own, following - goal] = found[:, 0]
    else:
        chances.of_table[own, following, third] = found
