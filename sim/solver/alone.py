"""The game alone: the target in the fewest turns on average.

Policy iteration solves it. The backward pass plays each turn for a table of the turns that are
left, and what that play really takes is the next table. Falling scores need nothing more.

Under an exact target, a score that nobody banks with their own dice may be a dead end. Its turns
are infinite.
"""

from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats, Ints
from sim.base.errors import InputError, NotConverged
from sim.base.limits import require_memory
from sim.base.progress import waiting
from sim.best_turn.cutoffs import highest_total, reach
from sim.model.classes import finest_needed
from sim.model.course import terms_of
from sim.model.hands import FRESH, hands_of
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.rulebook.ruleset import Rules
from sim.solver import goals, mean_turns
from sim.solver.duel.chooser import require_a_game

_ASPECTS = frozenset({"score", "farkles"})
_TOLERANCE = 1e-13
"""As a share of the longest mean."""
_MOST_STEPS = 60
_HOPELESS = 10**7
_MOST_STATES = 300_000_000
"""Some minutes of solving."""
_BYTES_PER_GAIN = 50


class AlonePolicy(ValuePolicy):
    """Plays for the fewest turns. `turns` are the means that are left, by [score, farkle count]."""

    aspects = _ASPECTS

    def __init__(self, rules: Rules, turns: Floats) -> None:
        super().__init__("fewest-turns", rules, finest_needed(rules))
        self.turns = turns

    def values(self, situations: Situations) -> TurnValues:
        return goals.for_fewest_turns(self.rules, situations, self.turns)

    def _identity(self) -> object:
        return "fewest turns", self.rules

    def _totals_reached(self, situations: Situations) -> Ints:
        # At a table with a final round, a last turn must go on past the target.
        last_turn = highest_total(self.rules) if self.terms.final_round else 0
        return np.asarray(np.maximum(goals.finishing_total(self.rules, situations), last_turn))


def alone_policy(rules: Rules) -> AlonePolicy:
    """Solved once for each rule set, and then found on disk."""
    alone = Rules.load(rules, final_round=False, piggyback=False)
    with waiting("solving the game alone"):
        return AlonePolicy(rules, cache.cached("alone", alone, lambda: _solve(alone))["turns"])


def _solve(rules: Rules) -> dict[str, Any]:
    _require_room(rules)
    require_a_game(rules)
    policy = AlonePolicy(rules, _first_guess(rules))
    for _ in range(_MOST_STEPS):
        policy.prepare(np.inf)
        turns = mean_turns.from_anywhere(policy)
        if turns is None or not (rules.exact_target or np.isfinite(turns).all()):
            raise _no_game()
        policy = AlonePolicy(rules, turns)
        residual, longest = _residual(policy), turns[np.isfinite(turns)].max(initial=1)
        if residual <= _TOLERANCE * longest:
            break
    if max(longest, policy.turns[-policy.terms.lowest, 0]) > _HOPELESS:
        raise _no_game()
    if residual > _TOLERANCE * longest:
        raise NotConverged(residual)
    return {"turns": policy.turns}


def _require_room(rules: Rules) -> None:
    gains = grid_of(rules, _ASPECTS).size * highest_total(rules)
    if (states := gains * len(hands_of(rules).dice)) > _MOST_STATES:
        raise InputError(
            f"the game alone has {states:,} states, past the limit of {_MOST_STATES:,}; lower the "
            "target, or use scores with a larger common divisor"
        )
    require_memory(_BYTES_PER_GAIN * gains, "solving the game alone")


def _first_guess(rules: Rules) -> Floats:
    """As if every turn gained what a good one does."""
    terms = terms_of(rules)
    turns = 1 + (terms.goal - np.arange(terms.lowest, terms.goal)) / reach(rules, 0.5)
    return np.repeat(turns[:, np.newaxis], terms.farkle_counts, axis=1)


def _residual(policy: AlonePolicy) -> float:
    """The most turns that playing one turn otherwise could save anywhere."""
    every = grid_of(policy.rules, _ASPECTS).situations()
    start = np.zeros_like(every.score)
    best = 1 - policy.worth(every, start, start + FRESH)[1]
    turns = policy.turns.ravel()
    return float(np.where(np.isinf(turns), goals.NO_WAY - best, abs(turns - best)).max())


def _no_game() -> InputError:
    return InputError(
        f"there is no game to solve: under these rules it can take over {_HOPELESS:,} turns on "
        "average to reach the target"
    )
