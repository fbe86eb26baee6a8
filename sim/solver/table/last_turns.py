"""Last turns at a table of any size: after someone has reached the target, and in the last round.

A lead holds if each player who is still to come fails to pass it. Each of them plays to win, and so
goes the further past the lead the more of a threat those behind are. So the chances are found from
the last to move backwards. Those who have had their turn matter only by the best of their scores.

An offer reaches only the very next player, since one who fails to pass has banked nothing. With
loadouts, all who are still to come are taken to have the rival's dice.
"""

from functools import lru_cache

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows, frozen
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.cutoffs import highest_score, highest_total, top_total
from sim.best_turn.throw_tree import ThrowTree, tree_of
from sim.model.classes import Detail
from sim.model.course import NEVER, after_turn, may_take, terms_of, useful_bank
from sim.model.hands import FRESH, hands_of
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.policy.value_policy import TablePolicy
from sim.rulebook.ruleset import Rules, rivals_rules

_LEADS_PER_BATCH = 96
WINS = np.equal(THROWN_ENDINGS, SIX_ALIKE).astype(float)
"""What each of `THROWN_ENDINGS` is worth to a mover who is behind."""

Behind = tuple[tuple[int, int], ...]
"""The score and the farkle count of each player who is still to come, in their order."""


class LastTurnPolicy(TablePolicy):
    """Perfect play in last turns. `slack` is that of `lead_holds`."""

    def __init__(self, rules: Rules, slack: float = 0) -> None:
        super().__init__("last turn", rules, Detail.ALL_KEEPS)
        self._slack = slack

    def payoffs(self, situations: Situations) -> Payoffs:
        own = situations.score * self.terms.has_offers
        first, which = distinct_rows(own, *_still_to_come(self.rules, situations).T)
        cases = zip(own[first].tolist(), behind_in(self.rules, situations.take(first)), strict=True)
        holds = [
            (
                bank_holds(self.rules, banker, behind, self._slack),
                lead_holds(self.rules, behind, self._slack),
            )
            for banker, behind in cases
        ]
        if_banked, if_kept = (np.array(each)[which] for each in zip(*holds, strict=True))
        return _payoffs(self.rules, situations, if_banked, if_kept)[0]

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        standing = situations.score, situations.farkles * self.terms.rounds
        others = _lead_to_pass(self.rules, situations), *_still_to_come(self.rules, situations).T
        return distinct_rows(*standing, *others)


def _still_to_come(rules: Rules, turns: Situations) -> Ints:
    """The others' scores and then their counts, with `NEVER` for those who have had their turn.

    A count matters only in the last round, where a score that is not added to may still win.
    """
    terms = terms_of(rules)
    standings = np.hstack([turns.scores[:, 1:], turns.all_farkles[:, 1:] * (terms.rounds > 0)])
    return np.where(np.tile(turns.have_turns_left(terms), 2), standings, NEVER)


def behind_in(rules: Rules, turns: Situations) -> list[Behind]:
    """Who is still to come after each of these turns, if it is the mover's last."""
    by_table = _still_to_come(rules, turns).reshape(len(turns), 2, -1).transpose(0, 2, 1).tolist()
    return [tuple((score, count) for score, count in each if score < NEVER) for each in by_table]


def _lead_to_pass(rules: Rules, turns: Situations) -> Ints:
    """The best score of those who have had their last turn."""
    has_turn = turns.have_turns_left(terms_of(rules))
    return np.asarray(np.where(has_turn, -NEVER, turns.scores[:, 1:]).max(axis=1))


def leads(rules: Rules) -> Ints:
    """The leads that `lead_holds` is given for. The last serves all above it."""
    terms = terms_of(rules)
    lowest = terms.lowest if terms.rounds else terms.goal
    return np.arange(lowest, max(highest_score(rules), terms.goal) + 1)


@lru_cache(maxsize=20_000)
def lead_holds(rules: Rules, behind: Behind, slack: float = 0) -> Floats:
    """The chance that these players leave each of `leads` standing.

    A player whose thought for those behind can change it by `slack` at most is taken to play only
    to pass. Where there are offers, and below the target, any `slack` at all has them all play so.
    """
    terms, every = terms_of(rules), leads(rules)
    if not behind:
        return frozen(np.ones(len(every)))
    rest, fails = (
        lead_holds(rules, behind[1:], slack),
        _fails_to_pass(rules, behind[0][0])[:, FRESH],
    )
    matters = np.where(every < terms.goal, not slack, (1 - fails) * (1 - rest) > slack)
    if matters.any() and not (slack and rules.piggyback):
        payoffs, tree = _last_turns(rules, behind, every[matters], slack)
        fails[matters] = start_values(tree, payoffs)[::-1, 1]
    return frozen(fails * rest)


def bank_holds(rules: Rules, banker: int, behind: Behind, slack: float = 0) -> Floats:
    """`lead_holds` for a lead that is banked from this score, by [lead, hand that is offered].

    Where there are no offers, one hand stands for all.
    """
    terms, holds = terms_of(rules), lead_holds(rules, behind, slack)[:, np.newaxis]
    if not (behind and may_take(terms, behind[0][0])):
        return holds.repeat(len(hands_of(rules).dice) if terms.has_offers else 1, axis=1)
    rest = lead_holds(rules, behind[1:], slack)[:, np.newaxis]
    if (behind[1:] or terms.rounds) and not slack:
        return _fails_with_offers(rules, banker, behind) * rest
    return np.minimum(holds, _fails_to_pass(rules, behind[0][0], leads(rules) - banker) * rest)


@lru_cache(maxsize=64)
def _fails_with_offers(rules: Rules, banker: int, behind: Behind) -> Floats:
    """The chance that the next player's turn leaves a lead standing, by [lead, hand]."""
    parts, every = [], leads(rules)
    for some in np.array_split(every, len(every) // _LEADS_PER_BATCH + 1):
        payoffs, tree = _last_turns(rules, behind, some, 0)
        roll = roll_values(tree, payoffs)[::-1]
        taken = roll[np.arange(len(some)), np.clip(some - banker, 0, roll.shape[1] - 1)]
        fresh = roll[:, :1, FRESH]
        parts.append(np.where(taken[..., 0] > fresh[..., 0], taken[..., 1], fresh[..., 1]))
    return frozen(np.where(_has_won(rules)[:, np.newaxis], 1, np.concatenate(parts)))


def _has_won(rules: Rules) -> Bools:
    """By lead: whether it ends the game at once."""
    terms = terms_of(rules)
    return np.asarray((leads(rules) >= terms.goal) & (not terms.has_last_turns))


def _fails_to_pass(rules: Rules, score: int, total: Ints | int = 0) -> Floats:
    """The chance of failing by [lead, hand], for one who has this total and plays only to pass."""
    every = leads(rules)
    needed = useful_bank(terms_of(rules), score, every + 1)
    fails = fails_to_gain(rules)
    chances = fails[np.clip(needed - total, 0, len(fails) - 1)] * (every >= score)[:, np.newaxis]
    return np.where(_has_won(rules)[:, np.newaxis], 1, chances)


@lru_cache(maxsize=4)
def fails_to_gain(rules: Rules) -> Floats:
    """The least chance of failing, by [points that are still needed, hand to throw]."""
    top = highest_total(rules)
    bank = np.where(np.arange(top + 1) == top, 1.0, -np.inf).reshape(1, -1, 1)
    payoffs = _with_failing(Payoffs(bank, np.array([top]), WINS[np.newaxis]), 1 - WINS)
    tree = tree_of(rivals_rules(rules), Detail.BEST_KEEPS).without_ceiling()
    return frozen(roll_values(tree, payoffs)[0, ::-1, :, 1])


def _last_turns(
    rules: Rules, behind: Behind, some: Ints, slack: float
) -> tuple[Payoffs, ThrowTree]:
    """The payoffs and the tree of the first of these players against some leads, highest first."""
    (score, farkles), rest, terms = behind[0], behind[1:], terms_of(rules)
    # The second of three seats has a leader before it and a player after it, who is no threat.
    scores = np.column_stack([np.full((len(some), 2), (score, terms.lowest)), some])[::-1]
    turns = Situations.at(scores, (farkles, 0, 0), 2, terms.rounds)
    holds = bank_holds(rules, score, rest, slack), lead_holds(rules, rest, slack)
    payoffs, fails = _payoffs(rivals_rules(rules), turns, *(each[np.newaxis] for each in holds))
    # Fewer points with the same hand could pay only if a higher lead were ever less safe.
    is_plain = (np.diff(holds[0], axis=0) >= 0).all() and not terms.near_goal_differs
    tree = tree_of(rivals_rules(rules), Detail.BEST_KEEPS if is_plain else Detail.ALL_KEEPS)
    return _with_failing(payoffs, fails), tree


def _with_failing(payoffs: Payoffs, fails: Floats) -> Payoffs:
    """The same payoffs with a second channel, for the chance that the turn passes nobody."""
    bank, top, endings = payoffs
    by_ending = np.stack(np.broadcast_arrays(endings, fails), -1)
    return Payoffs(np.stack([bank, np.zeros_like(bank)], -1), top, by_ending)


def _payoffs(
    rules: Rules, turns: Situations, if_banked: Floats, if_kept: Floats
) -> tuple[Payoffs, Floats]:
    """The payoffs of last turns, and which of `THROWN_ENDINGS` fail to pass the lead.

    `if_banked` is by [turn, lead, hand] and `if_kept` by [turn, lead]. One turn may stand for all.
    """
    terms, top, score = terms_of(rules), top_total(rules, turns), turns.score[:, np.newaxis]
    total, (least, most) = np.arange(top.max() + 1), leads(rules)[[0, -1]]
    place = np.clip(score + total, least, most) - least
    is_useful = total >= turns.useful_bank(terms)[:, np.newaxis]
    bank = np.take_along_axis(if_banked, place[..., np.newaxis], axis=1)
    left = after_turn(terms, score, turns.farkles[:, np.newaxis], np.array(THROWN_ENDINGS), 0)[0]
    passes = left > _lead_to_pass(rules, turns)[:, np.newaxis]
    kept = passes * np.take_along_axis(if_kept, np.clip(left, least, most) - least, axis=1)
    payoffs = Payoffs(
        np.where(is_useful[..., np.newaxis], bank, -np.inf), top, np.maximum(kept, WINS)
    )
    if terms.rounds:  # otherwise every useful bank is at the target, where all are legal
        payoffs = payoffs.barred(rules, turns.score)
    return payoffs, ~passes * (1 - WINS)
