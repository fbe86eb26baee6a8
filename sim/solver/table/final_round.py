"""Last turns at a table of any size.

A lead holds if each player who is still to come fails to pass it. Each of them plays to win, and so
goes the further past the lead the more of a threat those behind are. So the chances are found from
the last to move backwards. Those who have had their turn, and farkle counts, no longer matter.
"""

from functools import lru_cache

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.best_turn.backward import Payoffs, start_values, tree_of
from sim.best_turn.cutoffs import highest_score
from sim.model.classes import Detail
from sim.model.course import terms_of, useful_bank
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.policy.table_policy import TablePolicy, Tables
from sim.rulebook.ruleset import Rules

_WINS = np.equal(THROWN_ENDINGS, SIX_ALIKE).astype(float)


class LastTurnPolicy(TablePolicy):
    """Perfect play once someone has banked the target. `slack` is that of `lead_holds`."""

    def __init__(self, rules: Rules, slack: float = 0) -> None:
        super().__init__("last turn", rules, Detail.ALL_KEEPS)
        self._slack = slack

    def payoffs(self, tables: Tables) -> Payoffs:
        first, which = distinct_rows(*self._still_to_come(tables).T)
        behind = self._behind(tables, first)
        holds = np.array([lead_holds(self.rules, each, self._slack) for each in behind])
        return _payoffs(self.rules, tables, holds[which])

    def _distinct(self, situations: Tables) -> tuple[Ints, Ints]:
        return distinct_rows(*situations.situations()[:2], *self._still_to_come(situations).T)

    def _still_to_come(self, tables: Tables) -> Ints:
        """The other scores, with the goal in place of all from the first who is there."""
        others, goal = tables.scores[:, 1:], self.terms.goal
        return np.where(np.maximum.accumulate(others, axis=1) < goal, others, goal)

    def _behind(self, tables: Tables, which: Ints) -> list[tuple[int, ...]]:
        rows = self._still_to_come(tables.take(which)).tolist()
        return [tuple(score for score in row if score < self.terms.goal) for row in rows]


@lru_cache(maxsize=20_000)
def lead_holds(rules: Rules, behind: tuple[int, ...], slack: float = 0) -> Floats:
    """The chance that players on these scores, in this order, leave a lead standing.

    It is given for each lead from the goal to the highest score, which serves all above. A player
    whose thought for those behind can change it by `slack` at most is taken to play only to pass.
    """
    leads = np.arange(terms_of(rules).goal, highest_score(rules) + 1)
    if not behind:
        return frozen(np.ones(len(leads)))
    rest, fails = lead_holds(rules, behind[1:], slack), _fails_to_pass(rules, behind[0]).copy()
    if (matters := (1 - fails) * (1 - rest) > slack).any():
        fails[matters] = _fails(rules, behind[0], leads[matters], rest)
    return frozen(fails * rest)


@lru_cache(maxsize=4096)
def _fails_to_pass(rules: Rules, score: int) -> Floats:
    leads = np.arange(terms_of(rules).goal, highest_score(rules) + 1)
    return frozen(_fails(rules, score, leads, None))


def _fails(rules: Rules, score: int, leads: Ints, holds: Floats | None) -> Floats:
    """The chance that a last turn comes to nothing. `holds` is None if nobody is to come."""
    own = np.full(len(leads), score)
    tables = Tables(np.column_stack([own, leads if holds is None else own, leads])[::-1])
    holds = np.ones(1) if holds is None else holds
    bank, top, wins = _payoffs(rules, tables, holds[np.newaxis])
    with_failing = Payoffs(
        np.stack([bank, np.zeros_like(bank)], -1), top, np.stack([wins, 1 - wins], -1)
    )
    # Fewer points with the same hand could pay only if a higher lead were ever less safe.
    detail = Detail.BEST_KEEPS if (np.diff(holds) >= 0).all() else Detail.ALL_KEEPS
    return start_values(tree_of(rules, detail), with_failing)[::-1, 1]


def _payoffs(rules: Rules, tables: Tables, holds: Floats) -> Payoffs:
    terms, top, (score, lead, _, _) = terms_of(rules), tables.top_total(rules), tables.situations()
    total = np.arange(top.max() + 1)
    place = np.clip(score[:, np.newaxis] + total - terms.goal, 0, holds.shape[1] - 1)
    leads = total >= useful_bank(terms, score, lead)[:, np.newaxis]
    bank = np.where(leads, np.take_along_axis(holds, place, axis=1), -np.inf)
    return Payoffs(bank[:, :, np.newaxis], top, np.tile(_WINS, (len(top), 1)))
