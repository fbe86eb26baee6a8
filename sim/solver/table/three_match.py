"""Three fixed policies against each other: a Markov chain over the tables of three."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.base.errors import NotConverged
from sim.best_turn.backward import Payoffs, start_values
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.best_turn.throw_tree import tree_of
from sim.kernels.jit import kernel
from sim.model.course import terms_of
from sim.policy.policy import Policy
from sim.policy.table_policy import TablePolicy, Tables
from sim.rulebook.ruleset import Rules
from sim.solver.table import three_board as board
from sim.solver.table.three_board import NEXT, OWN, STAYS, THIRD, Chances
from sim.solver.table.three_order import sweeping
from sim.solver.turn_results import TurnResults, results_in

_TOLERANCE = 1e-11
_MOST_SWEEPS = 2000


def obstacle(policies: Sequence[Policy]) -> str | None:
    """Why these three cannot be evaluated, if they cannot."""
    terms = policies[0].terms
    if terms.farkle_counts > 1:
        return f"the farkle penalty would make {board.states(policies[0].rules):,} states"
    if any(policy.rules.kinds for policy in policies):
        return "the game of three is for fair dice only"
    if terms.has_offers:
        return "piggyback would need a table for every offer"
    asked = [each.name for each in policies if each.sees_losers]
    if asked and terms.final_round:
        return f"{asked[0]} tells too many last turns apart"
    return None


def win_chances(policies: Sequence[Policy], scores: Sequence[int]) -> Floats:
    """The win chances by [policy, seat] from these scores in steps, over both orders of play."""
    rules = policies[0].rules
    board.require_room(rules, "evaluating three bots", 3 + terms_of(rules).scores_fall)
    sides = {policy: _Side(policy) for policy in dict.fromkeys(policies)}
    all_differ = len({side.identity for side in sides.values()}) == 3
    chances = np.zeros((3, 3))
    for order in [0, 1, 2], [0, 2, 1]:
        seated = [sides[policies[place]] for place in order]
        if all_differ or order == [0, 1, 2]:
            known = [side.identity for side in seated], _openings(rules, seated, scores)
        # With two alike, the other order is the same chain from another start.
        wanted = [side.identity for side in seated]
        start = next(n for n in range(3) if known[0][n:] + known[0][:n] == wanted)
        for first in range(3):
            places = np.roll(order, -first)
            chances[places, range(3)] += known[1][(start + first) % 3, *places] / 2
    return np.clip(chances, 0, 1)


class _Side:
    """A policy, with how its turns end where that depends only on its score and the lead."""

    def __init__(self, policy: Policy) -> None:
        self._policy, rules = policy, policy.rules
        self.identity = policy._identity() if isinstance(policy, TablePolicy) else policy
        if not policy.sees_table:
            goal, leads = policy.terms.goal, highest_score(rules) + 1
            self._shape = goal, leads, 1 + policy.terms.final_round
            score, lead, is_last = np.indices(self._shape).reshape(3, -1)
            self._results = self._followed(Tables(np.column_stack([score, lead * is_last, lead])))

    def turns(self, after: Chances, scores: Ints) -> Floats:
        """What its turns at these tables come to, by channel."""
        policy, order = self._policy, np.argsort(scores[:, 0], kind="stable")
        tables = Tables(scores[order])
        payoffs = board.payoffs_of(policy.rules, after, tables, THIRD + 1, any_bank=True)
        if isinstance(policy, TablePolicy):
            worth = _carried(policy, tables, payoffs)
        elif policy.sees_table:
            results = self._followed(tables)
            worth = _weighed(results, results.kind, payoffs)
        else:
            is_last = tables.scores[:, 1] >= policy.terms.goal
            number = np.ravel_multi_index((*tables.situations()[:2], is_last), self._shape)
            worth = _weighed(self._results, frozen(self._results.kind[number]), payoffs)
        return np.asarray(worth[np.argsort(order)])

    def _followed(self, tables: Tables) -> TurnResults:
        most = highest_total(self._policy.rules)
        return results_in(self._policy, tables.situations(), most, tables.scores[:, 1:])


def _carried(policy: TablePolicy, tables: Tables, real: Payoffs) -> Floats:
    """The real payoffs, carried through a turn that is played for the policy's own."""
    own = policy.payoffs(tables)
    carried = np.broadcast_to(np.maximum(real.bank, 0), (*own.bank.shape, real.bank.shape[-1]))
    bank = np.concatenate([own.bank[..., np.newaxis], carried], axis=-1)
    endings = np.concatenate([own.endings[..., np.newaxis], real.endings], axis=-1)
    return start_values(tree_of(policy.rules, policy.detail), Payoffs(bank, own.top, endings))[
        :, 1:
    ]


@kernel
def _weighed(results: TurnResults, kinds: Ints, payoffs: Payoffs) -> Floats:
    worth, last = np.zeros((len(kinds), THIRD + 1)), payoffs.bank.shape[1] - 1
    for turn, kind in enumerate(kinds):
        least = results.least_gain[kind] - results.first[kind]
        for place in range(results.first[kind], results.first[kind + 1]):
            total, chance = uint64(min(least + place, last)), results.banked[uint64(place)]
            for channel in range(THIRD + 1):
                worth[turn, channel] += chance * payoffs.bank[turn, total, 0, channel]
        for ending, channel in np.ndindex(payoffs.endings.shape[1:]):
            worth[turn, channel] += (
                results.endings[kind, ending] * payoffs.endings[turn, ending, channel]
            )
    return worth


def _openings(rules: Rules, sides: list[_Side], scores: Sequence[int]) -> Floats:
    """The chances by [side that starts, which of `scores` each of the three seats has, seat]."""
    terms, chances = terms_of(rules), [Chances.blank(rules) for _ in sides]
    for each in chances:
        each.of_table[:] = 0  # so that a game which never ends is nobody's win
    with sweeping(rules, "evaluating an order of three", 1) as sweeps:
        sweeps.over_last_turns(partial(_last_turns, rules, sides, chances))
        for _ in range(_MOST_SWEEPS):
            change = sweeps.over_cycles(partial(_cycles, rules, sides, chances), each_once=False)
            if not terms.scores_fall or change < _TOLERANCE:
                return np.array([each.of_table[np.ix_(scores, scores, scores)] for each in chances])
    raise NotConverged(change)


def _last_turns(rules: Rules, sides: list[_Side], chances: list[Chances], scores: Ints) -> float:
    for turn, side in enumerate(sides):
        worth = side.turns(chances[(turn + 1) % 3], scores)
        board.store(rules, chances[turn], scores, worth[:, [OWN, NEXT, THIRD]])
    return 0.0


def _cycles(rules: Rules, sides: list[_Side], chances: list[Chances], first: Ints) -> float:
    """Evaluate the first side's turns at these scores, and the two after a farkle each."""
    scores = [np.roll(first, -turn, axis=1) for turn in range(3)]
    worth = np.array([sides[n].turns(chances[(n + 1) % 3], scores[n]) for n in range(3)])
    solved = board.round_the_table(worth[..., [OWN, NEXT, THIRD]], worth[..., STAYS])
    change = float(abs(solved[0] - chances[0].of_table[*first.T]).max())
    for turn in range(3):
        board.store(rules, chances[turn], scores[turn], solved[turn])
    return change
