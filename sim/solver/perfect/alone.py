"""The game alone: the target in the fewest turns on average.

The sweep plays each turn for a table of the turns that are left. A mean can run to millions, so
what that play really takes is then found from its chain, which loses no digits. Where scores fall,
the two take turns until nothing is gained.

Under an exact target, a score that nobody banks with their own dice may be a dead end. Its turns
are infinite.
"""

from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats, Ints, frozen
from sim.base.errors import InputError, NotConverged
from sim.base.progress import progress, waiting
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import highest_total, reach, top_total
from sim.model.classes import finest_needed
from sim.model.situations import Situations
from sim.policy.value_policy import GridPolicy
from sim.rulebook.ruleset import Rules
from sim.solver import exactness
from sim.solver.board import Board, board_of
from sim.solver.matches.race import Runner
from sim.solver.outlook import Offers, Outlook, payoffs_of
from sim.solver.perfect.settling import Aim
from sim.solver.perfect.sweep import GROUP_TOLERANCE, Sweep

NO_WAY = 1e9
"""Stands in for the turns that are left where the target is out of reach."""
_FEWEST_TURNS = Aim(frozen(np.zeros((2, 1))), 1.0, -NO_WAY, 0.0)
_TOLERANCE = 1e-12
"""As a share of the longest mean."""
_MOST_STEPS = 60
_HOPELESS = 10**7


class AlonePolicy(GridPolicy):
    """Plays for the fewest turns. `turns` are the means that are left, by [score, farkle count].

    A move's value is minus the turns that follow this one.
    """

    aspects = frozenset({"score", "farkles"})

    def __init__(self, rules: Rules, turns: Floats) -> None:
        super().__init__("fewest-turns", rules, finest_needed(rules))
        self.turns, self._board = turns, board_of(rules, 1, timed=False)
        self._after = Outlook(-turns.reshape(-1, 1), Offers.blank(self._board, 1))

    def payoffs(self, situations: Situations) -> Payoffs:
        """A bank into a dead end is barred, and any other way into one is worth `-NO_WAY`."""
        alone = situations.without_rivals()
        payoffs = payoffs_of(self._board, self.rules, self._after, alone, _FEWEST_TURNS.prizes)
        return payoffs._replace(endings=np.nan_to_num(payoffs.endings, neginf=-NO_WAY))

    def _identity(self) -> object:
        return "fewest turns", self.rules

    def _totals_reached(self, situations: Situations) -> Ints:
        # At a table, a last turn must go on past the target.
        last_turn = highest_total(self.rules) if self.terms.has_last_turns else 0
        finishing = top_total(self.rules, situations.without_rivals().without_clock())
        return np.asarray(np.maximum(finishing, last_turn))


def alone_policy(rules: Rules) -> AlonePolicy:
    """The play for the fewest turns, solved once for each rule set and then found on disk."""
    own = rules.with_dice(rules.kinds)
    with waiting("solving the game alone"):
        return AlonePolicy(rules, cache.cached("alone", own, lambda: _solve(own))["turns"])


def _solve(rules: Rules) -> dict[str, Any]:
    exactness.require_room_alone(rules)
    board = board_of(rules, 1, timed=False)
    sweep, turns = Sweep(board, [rules], finest_needed(rules), _FEWEST_TURNS), _first_guess(board)
    if board.leads_back:  # or a fall to a score that is only guessed at might look like a gain
        turns = _taken(rules, turns)
    for step in range(1, _MOST_STEPS + 1):
        before = np.minimum(turns, NO_WAY)
        table = -before.reshape(1, -1, 1)
        with progress(f"sweep {step} of the game alone", sweep.work, "totals") as advance:
            sweep.once(table, GROUP_TOLERANCE, advance)
        turns = _taken(rules, -table.reshape(turns.shape))
        longest = turns[np.isfinite(turns)].max(initial=1)
        saved = float((before - np.minimum(turns, NO_WAY)).max())
        if is_settled := not board.leads_back or saved <= _TOLERANCE * longest:
            break
    if max(longest, turns[-board.terms.lowest, 0]) > _HOPELESS:
        raise _no_game()
    if not is_settled:
        raise NotConverged(saved)
    return {"turns": turns}


def _first_guess(board: Board) -> Floats:
    """The turns that would be left if every one gained what a good one does."""
    terms = board.terms
    turns = 1 + (terms.goal - np.arange(terms.lowest, terms.goal)) / reach(board.rules, 0.5)
    return np.repeat(turns[:, np.newaxis], terms.farkle_counts, axis=1)


def _taken(rules: Rules, believed: Floats) -> Floats:
    """The turns that it really takes to play as if these were left."""
    policy = AlonePolicy(rules, believed)
    policy.prepare(np.inf)
    turns = Runner(policy).mean_turns_from_anywhere()
    if turns is None or not (rules.exact_target or np.isfinite(turns).all()):
        raise _no_game()
    return turns.reshape(believed.shape)


def _no_game() -> InputError:
    return InputError(
        f"there is no game to solve: under these rules it can take over {_HOPELESS:,} turns on "
        "average to reach the target"
    )
