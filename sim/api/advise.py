"""The `advise` command."""

from collections.abc import Iterable, Sequence

import numpy as np

from sim.api.shared import options
from sim.api.shared.adviser import Adviser, Choice
from sim.api.shared.options import Count
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.policy.situations import checked_situation, checked_total
from sim.results.advice import Advice
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer

_WITHIN = 0.0036
"""With its allowance, an estimate is then good to half a point."""


def advise(
    dice: str | Iterable[int],
    *,
    scores: Sequence[Count] = (0, 0),
    total: Count = 0,
    farkles: Sequence[Count] | None = None,
    rules: RulesLike = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Advice:
    """Every legal move of a throw, with its chance of winning at this table.

    `scores` and `farkles` (in a row) are in playing order, from the mover. `total` is the turn's
    total before this throw. Where no exact chances are at hand, they are estimates with intervals.
    """
    cores, rules, scores = options.jobs(jobs), Rules.load(rules), naming.as_list(scores)
    farkles = [0] * len(scores) if farkles is None else naming.as_list(farkles)
    if not 2 <= len(scores) <= MAX_PLAYERS:
        raise InputError(f"--scores takes yours and 1 to {MAX_PLAYERS - 1} rivals' scores")
    if len(farkles) != len(scores):
        raise InputError(f"--farkles takes {len(scores)} counts, one for each score")
    rivals = zip(scores[1:], farkles[1:], strict=True)
    duels = [checked_situation(rules, scores[0], rival, farkles[0], n) for rival, n in rivals]
    table = np.concatenate([duels[0].score, *(duel.rival for duel in duels)])
    counts = np.concatenate([duels[0].farkles, *(duel.rival_farkles for duel in duels)])
    throw = scorer(rules).read(dice)
    choice = Choice(table, counts, checked_total(rules, total), throw.keeps)
    with options.working(cores, no_cache):
        return Advice(throw, Adviser(rules, _WITHIN).by_win_chance(choice) if throw.keeps else [])
