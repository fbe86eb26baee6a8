"""The side of a two-player game that plays to win, whoever the other side is.

Everything here works from the outlook `after`: the chooser's win chance in each situation in which
the other side is to move.
"""

from collections.abc import Callable, Sequence

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import InputError, NotConverged
from sim.best_turn.backward import Payoffs, roll_values, start_values, tree_of
from sim.model.classes import Detail, finest_needed
from sim.model.course import Terms, is_last_turn, least_bank, terms_of, useful_bank, winning_bank
from sim.model.hands import FRESH
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy, top_total
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.duel.board import board_of, staying
from sim.solver.duel.endings import Outlook, payoffs_of
from sim.solver.duel.offers import Offers, write

Line = tuple[Floats, Floats]
"""A turn's worth as base + slope * (its worth after a farkle)."""

_MOST_STEPS = 200
_HOPELESS = 1e-7
_TURNS_PER_BATCH = 192


def require_a_game(*sides: Rules) -> None:
    """Refuse rules under which none of these players can be expected ever to bank."""
    if any(map(_has_hope, sides)):
        return
    rules, least = sides[0], max(sides[0].entry, sides[0].min_bank)
    what = f"the {least:,} that it takes to bank"
    if terms_of(rules).near_goal_differs or not least:
        what = "a total that may be banked"
    whose = f"with the dice {loadout_of(rules.kinds)}, " if rules.kinds else ""
    raise InputError(f"there is no game to solve: {whose}a turn all but never reaches {what}")


def _has_hope(rules: Rules) -> bool:
    terms, tree = terms_of(rules), tree_of(rules, finest_needed(rules))
    score = np.zeros(1, np.int64)
    top = np.array([winning_bank(terms._replace(final_round=False), 0, 0, 0)])
    bank = np.where(np.arange(top[0] + 1) >= least_bank(terms, 0), 1.0, -np.inf)
    wins = np.equal([THROWN_ENDINGS], SIX_ALIKE).astype(float)
    payoffs = Payoffs(bank.reshape(1, -1, 1), top, wins).barred(rules, score)
    return bool(roll_values(tree, payoffs)[0, 0].max() > _HOPELESS)


def chooser_kinds(terms: Terms, situations: Situations) -> tuple[Ints, Ints]:
    """A last turn depends only on the points needed, and any other turn on everything."""
    last = is_last_turn(terms, situations.rival)
    needed = useful_bank(terms, situations.score, situations.rival)
    return distinct_rows(-needed * last, *(column * ~last for column in situations))


def choosers_offers(rules: Rules) -> Offers:
    """A blank table for the offers that a side which plays to win can get."""
    if not rules.piggyback:
        return Offers.blank(rules)
    every = board_of(rules).situations
    return Offers.blank(rules, chooser_kinds(terms_of(rules), every)[1], top_total(rules, every))


class Chooser:
    """Solves the turns of the side that plays to win, group by group."""

    def __init__(self, rules: Rules, detail: Detail) -> None:
        self.rules, self.board, self.tree = rules, board_of(rules), tree_of(rules, detail)
        require_a_game(rules, rivals_rules(rules))
        self.slopes = np.full(len(self.board.partner), np.nan)

    def last_turns(self, after: Outlook) -> Floats:
        """The win chance in each last turn, which depends only on the points needed."""
        situations = self.board.situations.take(self.board.last_turns)
        if not len(situations.score):
            return np.empty(0)
        first, which = chooser_kinds(self.board.terms, situations)
        return self.values(after, self.board.last_turns[first])[which]

    def values(self, after: Outlook, group: Ints) -> Floats:
        payoffs = payoffs_of(self.rules, after, self.board.situations.take(group))
        return start_values(self.tree, payoffs)

    def write_offers(self, after: Outlook, turns: Ints, offers: Offers, *, for_rival: bool) -> None:
        """Write down the chooser's chance with each offer in these solved turns, or its rival's."""
        numbers = offers.one_of_each(turns) if self.board.terms.has_offers else turns[:0]
        for start in range(0, len(numbers), _TURNS_PER_BATCH):
            batch = numbers[start : start + _TURNS_PER_BATCH]
            batch = frozen(batch[np.argsort(self.board.situations.score[batch], kind="stable")])
            payoffs = payoffs_of(self.rules, after, self.board.situations.take(batch))
            roll = roll_values(self.tree, payoffs)
            best = np.maximum(roll, roll[:, :1, FRESH, np.newaxis])
            write(offers, batch, 1 - best if for_rival else best)

    def first_guess(self, after: Floats, group: Ints) -> tuple[Floats, Floats]:
        """Guess each farkle's worth and slope: from the last sweep, or from higher scores."""
        board, (score, rival, _, _) = self.board, self.board.situations.take(group)
        unseen, highest = np.isnan(self.slopes[group]), board.terms.goal - 1
        own, theirs = board.rivals * (unseen & (score < highest)), unseen & (rival < highest)
        near = (own > 0) & theirs

        def carried_on(table: Floats, at: Callable[[Ints], Ints]) -> Floats:
            either = table[at(group + np.where(own, own, theirs))]
            trend = table[at(group + theirs)] - table[at(group + own + theirs)]
            return np.asarray(either + near * trend)

        slope = np.nan_to_num(carried_on(self.slopes, np.asarray), nan=0.3)
        return carried_on(after, board.partner.take).clip(0, 1), slope.clip(0, 0.99)


def settle(
    sides: Sequence[tuple[Chooser, Outlook]],
    group: Ints,
    reply: Callable[[Line], Line],
    tolerance: float,
) -> tuple[Floats, float]:
    """Solve turns whose farkle hands the same scores to a partner, who may hand them back.

    A turn's worth is piecewise linear in its worth after a farkle, so secant steps soon land on
    the right piece. The group's turns of each side stand end to end, and `reply` gives their
    partners' lines. Updates each `after` for the partners, and returns the turns' worth with the
    size of the last step.
    """
    board = sides[0][0].board
    situations, stays, size = board.situations.take(group), staying(board, group), len(group)
    payoffs = [payoffs_of(chooser.rules, after, situations) for chooser, after in sides]
    guesses = (chooser.first_guess(after.fresh, group) for chooser, after in sides)
    farkle, slope = map(np.concatenate, zip(*guesses, strict=True))
    tried, worth = np.full(len(farkle), np.inf), np.zeros(len(farkle))

    def solved(side: int, moved: Ints) -> Floats:
        own, turns = slice(side * size, (side + 1) * size), moved[moved // size == side] % size
        np.copyto(payoffs[side].endings, farkle[own, np.newaxis], where=stays)
        tree = sides[side][0].tree
        return start_values(tree, payoffs[side].take(turns)) if len(turns) else np.empty(0)

    for _ in range(_MOST_STEPS):
        moved = np.flatnonzero(abs(farkle - tried) > tolerance)
        if not len(moved):
            found = farkle.reshape(-1, size), slope.reshape(-1, size)
            for (chooser, after), worths, slopes in zip(sides, *found, strict=True):
                after.fresh[board.partner[group]], chooser.slopes[group] = worths, slopes
            return worth + slope * (farkle - tried), float(abs(farkle - tried).max())
        now = np.concatenate([solved(side, moved) for side in range(len(sides))])
        step = farkle[moved] - tried[moved]
        telling = np.isfinite(step) & (abs(step) > 1e-9)
        secant = np.clip((now - worth[moved]) / step, 0, 1 - 1e-12)
        slope[moved] = np.where(telling, secant, slope[moved])
        worth[moved], tried[moved] = now, farkle[moved]
        base = worth - slope * tried
        their_base, their_slope = reply((base, slope))
        farkle = np.clip((their_base + their_slope * base) / (1 - their_slope * slope), 0, 1)
    raise NotConverged(float(abs(farkle - tried).max()))


class ChooserPolicy(ValuePolicy):
    """Plays by a solved table. At a larger table it plays that way against the leading rival."""

    def __init__(self, name: str, rules: Rules, after: Outlook, detail: Detail) -> None:
        super().__init__(name, rules, detail)
        self.after = after

    def values(self, situations: Situations) -> TurnValues:
        payoffs = payoffs_of(self.rules, self.after, situations)
        return TurnValues.of(
            self.hands, payoffs.bank, roll_values(tree_of(self.rules, self.detail), payoffs)
        )

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return chooser_kinds(self.terms, situations)
