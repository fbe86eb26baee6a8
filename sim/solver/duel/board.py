"""The situations of a two-player game, and how one turn's end leads to the next."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.base.errors import InputError
from sim.base.limits import MAX_SOLVED_STATES, require_memory
from sim.best_turn.cutoffs import highest_total
from sim.jit import inline
from sim.model.course import Terms, terms_of
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules

_BYTES_PER_SITUATION = 400


class Board(NamedTuple):
    """Arrays by situation number. Successors are numbered from the next mover's side."""

    terms: Terms
    rivals: int
    """The length of the rival's axis."""
    situations: Situations
    on_farkle: Ints
    on_wipe: Ints
    order: Ints
    """All but the last turns, so that only a penalty, a wipe or a partner leads to a later one."""
    last_turns: Ints
    group_starts: Ints

    def groups(self) -> list[Ints]:
        """Runs of `order` whose members lead to no other member, except to a partner."""
        return np.split(self.order, self.group_starts[1:])


def states(rules: Rules) -> int:
    """About how many positions there are with a throw to make, outside the last turns."""
    terms = terms_of(rules)
    scores = terms.goal - terms.lowest
    totals = highest_total(rules) - scores // 2
    return (scores * terms.farkle_counts) ** 2 * totals * terms.dice


def require_room(rules: Rules, purpose: str) -> None:
    """Refuse an exact method that is too large, before it starts."""
    size = states(rules)
    needed = grid_of(rules).size * _BYTES_PER_SITUATION
    require_memory(needed, f"{purpose} ({size:,} states)")
    if size > MAX_SOLVED_STATES:
        raise InputError(
            f"{purpose} has {size:,} states and needs about {needed / 2**30:,.1f} GiB, past the "
            f"limit of {MAX_SOLVED_STATES:,} states; lower the target, or use scores with a "
            "larger common divisor"
        )


@lru_cache(maxsize=2)
def board_of(rules: Rules) -> Board:
    grid, terms = grid_of(rules), terms_of(rules)
    every = Situations(*map(frozen, grid.situations()))
    last = every.rival >= terms.goal
    counts = every.farkles + every.rival_farkles
    height = (every.score + every.rival) * 2 * terms.farkle_counts + counts
    order = np.flatnonzero(~last)
    order = order[np.argsort(-height[order], kind="stable")]
    starts = np.flatnonzero(np.diff(height[order], prepend=height.max() + 1))
    arrays = *successors(rules, every), order, np.flatnonzero(last), starts
    return Board._make([terms, grid.shape[1], every, *map(frozen, arrays)])


def successors(rules: Rules, situations: Situations) -> tuple[Ints, Ints]:
    """The numbers of the situations after a farkle and after a wipe; arbitrary for last turns."""
    grid, terms = grid_of(rules), terms_of(rules)
    score, rival, farkles, rival_farkles = situations
    rival = np.minimum(rival, terms.goal - 1)
    fined, count = terms.after_farkle(score, farkles)
    return (
        grid.number(Situations(rival, fined, rival_farkles, count)),
        grid.number(Situations(rival, np.minimum(score, 0), rival_farkles, 0 * count)),
    )


def repeats(rules: Rules) -> bool:
    """Whether scores can fall, so that one sweep is not enough."""
    return bool(rules.farkle_penalty or rules.four_twos_wipe)


@inline
def on_bank(terms: Terms, rivals: int, score: Any, rival: Any, rival_farkles: Any) -> Any:
    """The number of the situation after banking up to `score`, where that does not end the game."""
    place = (rival - terms.lowest) * rivals + min(score - terms.lowest, rivals - 1)
    return (place * terms.farkle_counts + rival_farkles) * terms.farkle_counts
