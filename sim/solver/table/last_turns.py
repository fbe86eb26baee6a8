"""Last turns at a table of any size.

A lead holds if each player who is still to come fails to pass it. Each of them plays to win, and so
goes the further past the lead the more of a threat those behind are. So the chances are found from
the last to move backwards. Those who have had their turn, and farkle counts, no longer matter.

An offer reaches only the very next player, since one who fails to pass has banked nothing. With
loadouts, all who are still to come are taken to have the rival's dice.
"""

from functools import lru_cache

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.cutoffs import highest_score, highest_total, top_total
from sim.best_turn.throw_tree import ThrowTree, tree_of
from sim.model.classes import Detail
from sim.model.course import may_take, terms_of, useful_bank
from sim.model.hands import FRESH, hands_of
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.policy.value_policy import TablePolicy
from sim.rulebook.ruleset import Rules, rivals_rules

_LEADS_PER_BATCH = 96
_WINS = np.equal(THROWN_ENDINGS, SIX_ALIKE).astype(float)


class LastTurnPolicy(TablePolicy):
    """Perfect play once someone has banked the target. `slack` is that of `lead_holds`."""

    def __init__(self, rules: Rules, slack: float = 0) -> None:
        super().__init__("last turn", rules, Detail.ALL_KEEPS)
        self._slack = slack

    def payoffs(self, situations: Situations) -> Payoffs:
        own, others = situations.score * self.terms.has_offers, self._still_to_come(situations)
        first, which = distinct_rows(own, *others.T)
        behind = (tuple(s for s in row if s < self.terms.goal) for row in others[first].tolist())
        cases = zip(own[first].tolist(), behind, strict=True)
        holds = np.array([bank_holds(self.rules, *each, self._slack) for each in cases])
        return _payoffs(self.rules, situations, holds[which])

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return distinct_rows(situations.score, situations.rival, *self._still_to_come(situations).T)

    def _still_to_come(self, situations: Situations) -> Ints:
        """The other scores, with the goal in place of those who have had their last turn."""
        has_turn = situations.have_turns_left(self.terms)
        return np.where(has_turn, situations.scores[:, 1:], self.terms.goal)


@lru_cache(maxsize=20_000)
def lead_holds(rules: Rules, behind: tuple[int, ...], slack: float = 0) -> Floats:
    """The chance that players on these scores, in this order, leave a lead standing.

    It is given for each lead from the goal to the highest score, which serves all above. A player
    whose thought for those behind can change it by `slack` at most is taken to play only to pass.
    Where there are offers, any `slack` at all has every player play so.
    """
    if not behind:
        return frozen(np.ones(len(_leads(rules))))
    rest, fails = lead_holds(rules, behind[1:], slack), _fails_to_pass(rules, behind[0])[:, FRESH]
    matters = (1 - fails) * (1 - rest) > slack
    if matters.any() and not (slack and rules.piggyback):
        holds = bank_holds(rules, behind[0], behind[1:], slack)
        payoffs, tree = _last_turns(rules, behind[0], _leads(rules)[matters], holds)
        fails[matters] = start_values(tree, payoffs)[::-1, 1]
    return frozen(fails * rest)


def bank_holds(rules: Rules, banker: int, behind: tuple[int, ...], slack: float = 0) -> Floats:
    """`lead_holds` for a lead that is banked from this score, by [lead, hand that is offered].

    Where there are no offers, one hand stands for all.
    """
    terms, holds = terms_of(rules), lead_holds(rules, behind, slack)[:, np.newaxis]
    if not (behind and may_take(terms, behind[0])):
        return holds.repeat(len(hands_of(rules).dice) if terms.has_offers else 1, axis=1)
    rest = lead_holds(rules, behind[1:], slack)[:, np.newaxis]
    if behind[1:] and not slack:
        return _fails_with_offers(rules, banker, behind) * rest
    return np.minimum(holds, _fails_to_pass(rules, behind[0], _leads(rules) - banker) * rest)


@lru_cache(maxsize=64)
def _fails_with_offers(rules: Rules, banker: int, behind: tuple[int, ...]) -> Floats:
    """The chance that the next player's turn comes to nothing, by [lead, hand]."""
    holds, parts = bank_holds(rules, behind[0], behind[1:]), []
    for leads in np.array_split(_leads(rules), len(_leads(rules)) // _LEADS_PER_BATCH + 1):
        payoffs, tree = _last_turns(rules, behind[0], leads, holds)
        roll = roll_values(tree, payoffs)[::-1]
        taken = roll[np.arange(len(leads)), np.minimum(leads - banker, roll.shape[1] - 1)]
        fresh = roll[:, :1, FRESH]
        parts.append(np.where(taken[..., 0] > fresh[..., 0], taken[..., 1], fresh[..., 1]))
    return frozen(np.concatenate(parts))


def _leads(rules: Rules) -> Ints:
    return np.arange(terms_of(rules).goal, highest_score(rules) + 1)


def _fails_to_pass(rules: Rules, score: int, total: Ints | int = 0) -> Floats:
    """The chance of failing by [lead, hand], for one who has this total and plays only to pass."""
    needed = useful_bank(terms_of(rules), score, _leads(rules) + 1)
    return np.asarray(_fails_to_gain(rules)[np.maximum(needed - total, 0)])


@lru_cache(maxsize=4)
def _fails_to_gain(rules: Rules) -> Floats:
    """The least chance of failing, by [points that are still needed, hand to throw]."""
    top = highest_total(rules)
    bank = np.where(np.arange(top + 1) == top, 1.0, -np.inf).reshape(1, -1, 1)
    payoffs = _with_failing(Payoffs(bank, np.array([top]), _WINS[np.newaxis]))
    return frozen(
        roll_values(tree_of(rivals_rules(rules), Detail.BEST_KEEPS), payoffs)[0, ::-1, :, 1]
    )


def _last_turns(rules: Rules, score: int, leads: Ints, holds: Floats) -> tuple[Payoffs, ThrowTree]:
    """The payoffs and tree of a player with others still to come. The highest lead comes first."""
    own = np.full(len(leads), score)
    turns = Situations.at(np.column_stack([own, own, leads])[::-1])
    payoffs = _payoffs(rules, turns, holds[np.newaxis])
    # Fewer points with the same hand could pay only if a higher lead were ever less safe.
    detail = Detail.BEST_KEEPS if (np.diff(holds, axis=0) >= 0).all() else Detail.ALL_KEEPS
    return _with_failing(payoffs), tree_of(rivals_rules(rules), detail)


def _with_failing(payoffs: Payoffs) -> Payoffs:
    """The same payoffs with a second channel, for the chance that the turn comes to nothing."""
    bank, top, wins = payoffs
    return Payoffs(np.stack([bank, np.zeros_like(bank)], -1), top, np.stack([wins, 1 - wins], -1))


def _payoffs(rules: Rules, turns: Situations, holds: Floats) -> Payoffs:
    """The payoffs of last turns. `holds` is by [turn, lead, hand], where one may stand for all."""
    terms, top, score = terms_of(rules), top_total(rules, turns), turns.score
    total = np.arange(top.max() + 1)
    place = np.clip(score[:, np.newaxis] + total - terms.goal, 0, holds.shape[1] - 1)
    leads = total >= turns.useful_bank(terms)[:, np.newaxis]
    worth = np.take_along_axis(holds, place[..., np.newaxis], axis=1)
    return Payoffs(
        np.where(leads[..., np.newaxis], worth, -np.inf), top, np.tile(_WINS, (len(top), 1))
    )
