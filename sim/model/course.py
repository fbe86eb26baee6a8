"""The course of a game: what may be banked, what each ending does, and who has won.

The simulator, the solver and the learner all call these functions, on arrays or compiled on single
numbers. That is why they choose with `pick` and never with `if`. Scores are in steps.

`lead` is the highest score among the other players, and `following` is that of the next one to
move. Last turns need no state of their own: they are on while `lead` is at the goal. Seats and
rounds count from 1, and are 0 where nobody counts them.

All the ways to end a game come down to two scores for the mover, which `stakes` gives: the least
that is no certain loss (`needed`), and the least that ends the game (`finish`).
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.model.hands import Hands
from sim.model.moves import FARKLE, SIX_ALIKE, WIPE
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
    has_last_turns: bool
    """Whether play can go on after someone has reached the goal."""
    equal_turns: bool
    has_clock: bool
    """Whether the mover's seat matters."""
    rounds: int
    """The last round, or 0 if rounds do not matter."""
    has_wipes: bool
    scores_fall: bool
    """Without this, only a bank changes a score, and the engine spares itself `after_turn`."""
    ceiling: int
    """No keep may take a score past it."""
    least_taker: int
    """The least score on which an offer may be taken."""
    exact: bool
    has_offers: bool
    near_goal_differs: bool
    """Whether what may be kept or banked depends on how far the goal is."""

    @property
    def knows_last_turns(self) -> bool:
        """Whether a turn can be known to be the mover's last: past the goal, or in a last round."""
        return self.has_last_turns or self.rounds > 0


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
        farkle_counts=rules.penalty_after if rules.farkle_penalty else 1,
        has_last_turns=rules.final_round or rules.equal_turns,
        equal_turns=rules.equal_turns,
        has_clock=rules.equal_turns or rules.rounds > 0,
        rounds=rules.rounds,
        has_wipes=rules.four_twos_wipe,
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


def after_turn(terms: Terms, score: Any, farkles: Any, ending: Any, gain: Any) -> tuple[Any, Any]:
    """A player's score and farkle count once a turn has ended. Only a bank has a gain."""
    farkles = pick(ending == FARKLE, farkles + 1, 0)
    fined = farkles == terms.farkle_counts
    loss = pick(ending == WIPE, higher(score, 0), pick(fined, terms.penalty, 0))
    return higher(score + gain - loss, terms.lowest), pick(fined, 0, farkles)


def next_clock(terms: Terms, players: int, seat: Any, round: Any) -> tuple[Any, Any]:
    """The seat and the round of the turn that follows."""
    ends_round = seat == players
    return pick(ends_round, 1, seat + 1), round + pick(ends_round, 1, 0)


def is_last_round(terms: Terms, round: Any) -> Any:
    return (round == terms.rounds) & (terms.rounds > 0)


def is_last_turn(terms: Terms, lead: Any, round: Any) -> Any:
    """Whether the mover will have no turn after this one."""
    return (lead >= terms.goal) | is_last_round(terms, round)


def to_stay_with(terms: Terms, other: Any, farkles: Any, has_moved: Any, round: Any) -> Any:
    """The least score that is no certain loss to another player, who may have moved this round."""
    if not terms.rounds:
        return pick(other >= terms.goal, other + 1, -NEVER)
    # One who is still to move loses a tie, and may first lose points.
    fined, wiped = after_turn(terms, other, farkles, FARKLE, 0)[0], lower(other, 0)
    at_worst = pick(has_moved, other + 1, lower(fined, pick(terms.has_wipes, wiped, other)))
    return pick(other >= terms.goal, other + 1, pick(round == terms.rounds, at_worst, -NEVER))


def finishing_score(terms: Terms, lead: Any, following: Any, ends_round: Any, round: Any) -> Any:
    """The least score with which this turn ends the game: `-NEVER` if any does."""
    is_over, plays_on = following >= terms.goal, terms.has_last_turns
    if terms.equal_turns:
        is_over, plays_on = is_over | ends_round & (lead >= terms.goal), ends_round == 0
    is_over = is_over | ends_round & is_last_round(terms, round)
    return pick(is_over, -NEVER, pick(plays_on, NEVER, terms.goal))


def stakes(terms: Terms, scores: Any, farkles: Any, seat: Any, round: Any) -> tuple[Any, Any, Any]:
    """The `lead`, `needed` and `finish` of a turn. Scores and counts are by player, mover first."""
    players = len(scores)
    if players == 1:  # only the goal will do, as against a rival who stays one step short of it
        lead = higher(0 * scores[0], terms.goal - 1)
        finish = finishing_score(terms, lead, lead, seat == players, round)
        return lead, to_stay_with(terms, lead, 0, seat > 0, round), lower(finish, terms.goal)
    lead = needed = lower(scores[0], -NEVER)
    for place in range(1, players):
        other, has_moved = scores[place], seat + place > players
        lead = higher(lead, other)
        needed = higher(needed, to_stay_with(terms, other, farkles[place], has_moved, round))
    return lead, needed, finishing_score(terms, lead, scores[1], seat == players, round)


def useful_bank(terms: Terms, score: Any, needed: Any) -> Any:
    """The least total that may be banked and is no certain loss."""
    return higher(least_bank(terms, score), needed - score)


def winning_bank(terms: Terms, score: Any, needed: Any, finish: Any) -> Any:
    """The least total from which every bank is legal and wins at once."""
    finish = higher(finish, pick(terms.near_goal_differs, terms.goal, -NEVER))
    return higher(useful_bank(terms, score, needed), finish - score)


def last_useful_total(terms: Terms, score: Any, needed: Any, finish: Any, highest: int) -> Any:
    """The total from which banking wins, or passes the `highest` score that is told apart."""
    cut_off = higher(useful_bank(terms, score, needed), highest + 1 - score)
    return lower(winning_bank(terms, score, needed, finish), cut_off)


def outcome(ending: Any, score: Any, lead: Any, finish: Any) -> Any:
    """`WON`, `LOST` or `GOES_ON`, given the score that a turn has left its player with."""
    by_score = pick(score >= finish, pick(score > lead, WON, LOST), GOES_ON)
    return pick(ending == SIX_ALIKE, WON, by_score)


SHARED: tuple[Any, ...] = room, least_bank, may_bank_with, may_bank, may_take, after_turn
SHARED += next_clock, is_last_round, is_last_turn, to_stay_with, finishing_score, stakes
SHARED += useful_bank, winning_bank, last_useful_total, outcome
"""What `sim.kernels.jit` makes ready for kernels."""
