"""The side of a two-player game that plays to win, whoever the other side is.

Everything here works from a table `after`: the chooser's win chance in each situation in which
the other side is to move.
"""

from collections.abc import Callable

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import InputError, NotConverged
from sim.best_turn.backward import Payoffs, roll_values, start_values, tree_of
from sim.best_turn.cutoffs import reach
from sim.jit import kernel
from sim.model.classes import Detail
from sim.model.course import Terms, is_last_turn, terms_of, useful_bank
from sim.model.moves import BANK, SIX_ALIKE, THROWN_ENDINGS
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import TurnValues, ValuePolicy, top_total
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import board_of, situation_at, successor, worth_of

Line = tuple[Floats, Floats]
"""A turn's worth as base + slope * (its worth after a farkle)."""

_MOST_STEPS = 200
_HOPELESS = 1e-7


def payoffs_of(rules: Rules, after: Floats, situations: Situations) -> Payoffs:
    top = top_total(rules, situations)
    situations = Situations(*(frozen(column, np.int64) for column in situations))
    bank, endings = _worths(
        terms_of(rules), grid_of(rules).shape[1], frozen(after), situations, top.max()
    )
    return Payoffs(bank, top, endings)


@kernel
def _worths(
    terms: Terms, rivals: int, after: Floats, situations: Situations, top: int
) -> tuple[Floats, Floats]:
    turns = len(situations.score)
    bank, endings = np.full((turns, top + 1, 1), -np.inf), np.empty((turns, len(THROWN_ENDINGS)))
    for turn in range(turns):
        here = situation_at(situations, turn)
        for total in range(useful_bank(terms, here[0], here[1]), top + 1):
            bank[turn, total, 0] = worth_of(
                successor(terms, rivals, here, BANK, total), after, 1.0, 0.0
            )
        for kind, ending in enumerate(THROWN_ENDINGS):
            endings[turn, kind] = worth_of(
                successor(terms, rivals, here, ending, 0), after, 1.0, 0.0
            )
    return bank, endings


def require_a_game(rules: Rules) -> None:
    endings = tree_of(rules, Detail.BEST_KEEPS).endings
    ends_anyway = endings[:, THROWN_ENDINGS.index(SIX_ALIKE)].any()
    if terms_of(rules).entry >= reach(rules, _HOPELESS) and not ends_anyway:
        raise InputError(
            f"there is no game to solve: a turn all but never reaches the "
            f"{max(rules.entry, rules.min_bank):,} that it takes to bank"
        )


class Chooser:
    """Solves the turns of the side that plays to win, group by group."""

    def __init__(self, rules: Rules, detail: Detail) -> None:
        self.rules, self.board, self.tree = rules, board_of(rules), tree_of(rules, detail)
        require_a_game(rules)
        self._slopes = np.full(len(self.board.partner), np.nan)

    def last_turns(self) -> Floats:
        """The win chance in each last turn, which depends only on the points needed."""
        situations = self.board.situations.take(self.board.last_turns)
        if not len(situations.score):
            return np.empty(0)
        first, which = distinct_rows(-useful_bank(self.board.terms, *situations[:2]))
        return self.values(np.zeros(len(self._slopes)), self.board.last_turns[first])[which]

    def values(self, after: Floats, group: Ints) -> Floats:
        payoffs = payoffs_of(self.rules, after, self.board.situations.take(group))
        return start_values(self.tree, payoffs)

    def settle(
        self, after: Floats, group: Ints, reply: Callable[[Line], Line], tolerance: float
    ) -> tuple[Floats, float]:
        """Solve turns whose farkle hands the same scores to a partner, who may hand them back.

        A turn's worth is piecewise linear in its worth after a farkle, so secant steps soon land
        on the right piece. `reply` gives the partners' lines. Updates `after` for the partners,
        and returns the turns' worth with the size of the last step.
        """
        board = self.board
        partner = board.partner[group]
        situations = board.situations.take(group)
        payoffs = payoffs_of(self.rules, after, situations)
        endings = np.array(THROWN_ENDINGS)[:, np.newaxis]
        stays = (successor(board.terms, board.rivals, situations, endings, 0) == partner).T
        farkle, slope = self._first_guess(after, group)
        tried, worth = np.full(len(group), np.inf), np.zeros(len(group))
        for _ in range(_MOST_STEPS):
            moved = np.flatnonzero(abs(farkle - tried) > tolerance)
            if not len(moved):
                after[partner], self._slopes[group] = farkle, slope
                return worth + slope * (farkle - tried), float(abs(farkle - tried).max())
            np.copyto(payoffs.endings, farkle[:, np.newaxis], where=stays)
            found = start_values(self.tree, payoffs.take(moved))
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
        """Guess each farkle's worth and slope: from the last sweep, or from higher scores."""
        board, (score, rival, _, _) = self.board, self.board.situations.take(group)
        unseen, highest = np.isnan(self._slopes[group]), board.terms.goal - 1
        own, theirs = board.rivals * (unseen & (score < highest)), unseen & (rival < highest)
        near = (own > 0) & theirs

        def carried_on(table: Floats, at: Callable[[Ints], Ints]) -> Floats:
            either = table[at(group + np.where(own, own, theirs))]
            trend = table[at(group + theirs)] - table[at(group + own + theirs)]
            return np.asarray(either + near * trend)

        slope = np.nan_to_num(carried_on(self._slopes, np.asarray), nan=0.3)
        return carried_on(after, board.partner.take).clip(0, 1), slope.clip(0, 0.99)


class ChooserPolicy(ValuePolicy):
    """Plays by a solved table. At a larger table it plays that way against the leading rival."""

    def __init__(self, name: str, rules: Rules, after: Floats, detail: Detail) -> None:
        super().__init__(name, rules, detail)
        self.after = after

    def values(self, situations: Situations) -> TurnValues:
        payoffs = payoffs_of(self.rules, self.after, situations)
        return TurnValues.of(
            self.hands, payoffs.bank, roll_values(tree_of(self.rules, self.detail), payoffs)
        )

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        last = is_last_turn(self.terms, situations.rival)
        needed = useful_bank(self.terms, situations.score, situations.rival)
        return distinct_rows(-needed * last, *(column * ~last for column in situations))
