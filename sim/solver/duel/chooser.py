"""The side of a two-player game that plays to win, whoever the other side is.

Everything here works from a table `after`: the chooser's win chance in each situation in which
the other side is to move.
"""

from collections.abc import Callable

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import InputError
from sim.best_turn.backward import Stakes, roll_values, start_values, tree_of
from sim.best_turn.cutoffs import reach
from sim.jit import kernel
from sim.model.classes import Detail
from sim.model.course import Terms, terms_of
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import TurnValues, ValuePolicy, top_total
from sim.rulebook.ruleset import Rules, least_bank
from sim.solver.duel.board import board_of, on_bank, successors
from sim.solver.duel.iteration import NotConverged

Line = tuple[Floats, Floats]
"""A turn's worth as base + slope * (its worth after a farkle)."""

_MOST_STEPS = 200
_HOPELESS = 1e-7


def stakes_of(rules: Rules, after: Floats, situations: Situations) -> Stakes:
    terms = terms_of(rules)
    score, rival = situations.score, situations.rival
    last, least = rival >= terms.goal, terms.useful_bank(score, rival)
    top = top_total(rules, situations)
    situations = Situations(*(frozen(column, np.int64) for column in situations))
    bank = _bank_values(terms, grid_of(rules).shape[1], frozen(after), situations, least, top.max())
    farkle, wipe = (np.where(last, 0.0, after[next_]) for next_ in successors(rules, situations))
    return Stakes(bank, top, farkle, wipe)


@kernel
def _bank_values(
    terms: Terms, rivals: int, after: Floats, situations: Situations, least: Ints, top: int
) -> Floats:
    bank = np.empty((len(least), top + 1))
    for turn in range(len(least)):
        score, rival = situations.score[turn], situations.rival[turn]
        for total in range(top + 1):
            if total < least[turn]:
                bank[turn, total] = -np.inf
            elif rival >= terms.goal or (score + total >= terms.goal and not terms.final_round):
                bank[turn, total] = 1.0
            else:
                count = situations.rival_farkles[turn]
                bank[turn, total] = after[on_bank(terms, rivals, score + total, rival, count)]
    return bank


class Chooser:
    """Solves a game's turns, group by group."""

    def __init__(self, rules: Rules, detail: Detail) -> None:
        self.rules, self.board, self.tree = rules, board_of(rules), tree_of(rules, detail)
        ends_anyway = self.tree.endings[:, 2].any()
        if self.board.terms.entry >= reach(rules, _HOPELESS) and not ends_anyway:
            raise InputError(
                f"there is no game to solve: a turn all but never reaches the "
                f"{least_bank(rules, 0):,} that it takes to bank"
            )
        self._slopes = np.full(len(self.board.on_farkle), np.nan)

    def last_turns(self) -> Floats:
        """The win chance in each last turn, which depends only on the points needed."""
        situations = self.board.situations.take(self.board.last_turns)
        if not len(situations.score):
            return np.empty(0)
        first, which = distinct_rows(-self.board.terms.useful_bank(*situations[:2]))
        return self.values(np.zeros(len(self._slopes)), self.board.last_turns[first])[which]

    def values(self, after: Floats, group: Ints) -> Floats:
        stakes = stakes_of(self.rules, after, self.board.situations.take(group))
        return start_values(self.tree, stakes)

    def settle(
        self, after: Floats, group: Ints, reply: Callable[[Line], Line], tolerance: float
    ) -> tuple[Floats, float]:
        """Solve turns whose farkle hands the same scores to a partner, who may hand them back.

        A turn's worth is piecewise linear in its worth after a farkle, so secant steps soon land
        on the right piece. `reply` gives the partners' lines. Updates `after` for the partners,
        and returns the turns' worth with the size of the last step.
        """
        board = self.board
        partner = board.on_farkle[group]
        stakes = stakes_of(self.rules, after, board.situations.take(group))
        stays = board.on_wipe[group] == partner
        farkle, slope = self._first_guess(after, group)
        tried, worth = np.full(len(group), np.inf), np.zeros(len(group))
        for _ in range(_MOST_STEPS):
            moved = np.flatnonzero(abs(farkle - tried) > tolerance)
            if not len(moved):
                after[partner], self._slopes[group] = farkle, slope
                return worth + slope * (farkle - tried), float(abs(farkle - tried).max())
            stakes = stakes._replace(farkle=farkle, wipe=np.where(stays, farkle, stakes.wipe))
            found = start_values(self.tree, stakes.take(moved))
            step = farkle[moved] - tried[moved]
            telling = np.isfinite(step) & (abs(step) > 1e-9)
            secant = np.clip((found - worth[moved]) / step, 0, 1 - 1e-12)
            slope[moved] = np.where(telling, secant, slope[moved])
            worth[moved], tried[moved] = found, farkle[moved]
            base = worth - slope * tried
            their_base, their_slope = reply((base, slope))
            farkle = np.clip((their_base + their_slope * base) / (1 - their_slope * slope), 0, 1)
        raise NotConverged(float(abs(farkle - tried).max()))

    def _first_guess(self, after: Floats, group: Ints) -> tuple[Floats, Floats]:
        """From the sweep before, or else carried on from the turns with higher scores."""
        board, (score, rival, _, _) = self.board, self.board.situations.take(group)
        unseen, highest = np.isnan(self._slopes[group]), board.terms.goal - 1
        own, theirs = board.rivals * (unseen & (score < highest)), unseen & (rival < highest)
        near = (own > 0) & theirs

        def carried_on(table: Floats, at: Callable[[Ints], Ints]) -> Floats:
            either = table[at(group + np.where(own, own, theirs))]
            trend = table[at(group + theirs)] - table[at(group + own + theirs)]
            return np.asarray(either + near * trend)

        slope = np.nan_to_num(carried_on(self._slopes, np.asarray), nan=0.3)
        return carried_on(after, board.on_farkle.take).clip(0, 1), slope.clip(0, 0.99)


class ChooserPolicy(ValuePolicy):
    """Plays by a solved table. At a larger table it plays that way against the leading rival."""

    def __init__(self, name: str, rules: Rules, after: Floats, detail: Detail) -> None:
        super().__init__(name, rules, detail)
        self.after = after

    def values(self, situations: Situations) -> TurnValues:
        stakes = stakes_of(self.rules, self.after, situations)
        return TurnValues(stakes.bank, roll_values(tree_of(self.rules, self.detail), stakes))

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        last = situations.rival >= self.terms.goal
        needed = self.terms.useful_bank(situations.score, situations.rival)
        return distinct_rows(-needed * last, *(column * ~last for column in situations))
