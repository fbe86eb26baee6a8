"""The course of a game: what may be banked, what each ending does, and who has won.

The simulator, the solver and the learner all call these functions, on arrays or compiled on single
numbers. That is why they choose with `pick` and never with `if`. Scores are in steps.

`lead` is the highest score among the other players, and `following` is that of the next one to
move. A final round needs no state of its own: it is on while `lead` is at the goal, and it is over
once the dice would pass to someone who is there.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.model.hands import Hands
from sim.model.moves import FARKLE, SIX_ALIKE, WIPE
from sim.rulebook.keys import FARKLES_FOR_PENALTY
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import step_of

NEVER = 2**30
"""A total that no turn reaches."""
GOES_ON, WON, LOST = 0, -1, -2
"""The outcomes of a turn, for whoever played it. A loss is a win for the leader."""


class Terms(NamedTuple):
    """The rules on scores, counted in steps: every score is a multiple of `step` points."""

    step: int
    goal: int
    lowest: int
    entry: int
    min_bank: int
    penalty: int
    farkle_counts: int
    """How many values the count of farkles in a row can take."""
    final_round: bool
    scores_fall: bool
    ceiling: int
    """No keep may take a score past it."""
    least_taker: int
    """The least score on which an offer may be taken."""
    exact: bool
    has_offers: bool
    near_goal_differs: bool
    """Whether what may be kept or banked depends on how far the goal is."""


@lru_cache(maxsize=64)
def terms_of(rules: Rules) -> Terms:
    lowest = rules.lowest_score if rules.farkle_penalty else 0
    step = step_of(rules)

    def steps(points: int) -> int:
        return max(1, math.ceil(points / step))

    return Terms(
        step=step,
        goal=steps(rules.target),
        lowest=lowest // step,
        entry=steps(max(rules.entry, rules.min_bank)),
        min_bank=steps(rules.min_bank),
        penalty=rules.farkle_penalty // step,
        farkle_counts=FARKLES_FOR_PENALTY if rules.farkle_penalty else 1,
        final_round=rules.final_round,
        scores_fall=bool(rules.farkle_penalty or rules.four_twos_wipe),
        ceiling=steps(rules.target) if rules.exact_target else NEVER,
        least_taker=NEVER if not rules.piggyback else 1 if rules.entry else -NEVER,
        exact=rules.exact_target,
        has_offers=rules.piggyback,
        near_goal_differs=bool(rules.exact_target or rules.may_bank),
    )


def pick(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A branch-free `if`, for arrays or scalars. In kernels, it gives int32, as the next two do."""
    return np.where(condition, if_true, if_false)[()]


def higher(one: Any, other: Any) -> Any:
    return np.maximum(one, other)


def lower(one: Any, other: Any) -> Any:
    return np.minimum(one, other)


def is_last_turn(terms: Terms, lead: Any) -> Any:
    return lead >= terms.goal


def room(terms: Terms, score: Any) -> Any:
    """The most that a keep may bring the total to."""
    return terms.ceiling - score


def least_bank(terms: Terms, score: Any) -> Any:
    """The least total that may be banked."""
    return lower(pick(score <= 0, terms.entry, terms.min_bank), room(terms, score))


def may_bank_with(terms: Terms, hands: Hands, score: Any, total: Any, hand: Any) -> Any:
    """Whether the hand is no bar to banking."""
    allowed = hands.allows[lower(total, len(hands.allows) - 1), hand]
    return allowed | hands.bankable[hand] & (score + total >= terms.goal)


def may_bank(terms: Terms, hands: Hands, score: Any, total: Any, hand: Any) -> Any:
    in_range = (total >= least_bank(terms, score)) & (total <= room(terms, score))
    return in_range & may_bank_with(terms, hands, score, total, hand)


def may_take(terms: Terms, score: Any) -> Any:
    """Whether a player is offered the bank before their turn."""
    return score >= terms.least_taker


def useful_bank(terms: Terms, score: Any, lead: Any) -> Any:
    """The least total that may be banked and is no certain loss."""
    return higher(least_bank(terms, score), pick(is_last_turn(terms, lead), lead - score + 1, 0))


def winning_bank(terms: Terms, score: Any, lead: Any, following: Any) -> Any:
    """The least total whose banking wins at once."""
    to_finish = pick(following >= terms.goal, 0, pick(terms.final_round, NEVER, terms.goal - score))
    return higher(useful_bank(terms, score, lead), to_finish)


def after_turn(terms: Terms, score: Any, farkles: Any, ending: Any, gain: Any) -> tuple[Any, Any]:
    """A player's score and farkle count once a turn has ended. Only a bank has a gain."""
    farkles = pick(ending == FARKLE, farkles + 1, 0)
    fined = farkles == terms.farkle_counts
    loss = pick(ending == WIPE, higher(score, 0), pick(fined, terms.penalty, 0))
    return higher(score + gain - loss, terms.lowest), pick(fined, 0, farkles)


def outcome(terms: Terms, ending: Any, score: Any, lead: Any, following: Any) -> Any:
    """Whether the game is over, given the score that a turn has left its player with."""
    over = (following >= terms.goal) | (score >= pick(terms.final_round, NEVER, terms.goal))
    return pick(ending == SIX_ALIKE, WON, pick(over, pick(score > lead, WON, LOST), GOES_ON))


def hand_over(terms: Terms, situation: Any, ending: Any, gain: Any) -> tuple[Any, Any]:
    """In a game of two: a turn's outcome, and the situation as the other player then sees it."""
    score, rival, farkles, rival_farkles = situation
    score, farkles = after_turn(terms, score, farkles, ending, gain)
    return outcome(terms, ending, score, rival, rival), (rival, score, rival_farkles, farkles)


SHARED: tuple[Any, ...] = is_last_turn, room, least_bank, may_bank_with, may_bank, may_take
SHARED += useful_bank, winning_bank, after_turn, outcome, hand_over
"""What `sim.kernels.jit` makes ready for kernels."""
