"""The `advise` command."""

from collections.abc import Iterable, Sequence

import numpy as np

from sim.api.shared import options
from sim.api.shared.options import Count
from sim.base import cache
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.game.game import bar_to_banking
from sim.game.record import Move
from sim.model.scoring import Keep, scorer
from sim.policy.situations import Situations, checked_situation, checked_total
from sim.policy.value_policy import ValuePolicy
from sim.results.advice import Advice, RatedMove
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.duel.optimal import optimal_policy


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
    """Every legal move of a throw, with its win chance under perfect play.

    `scores` and `farkles` (in a row) are the mover's and then the rivals'. `total` is the turn's
    total before this throw.
    """
    options.jobs(jobs)
    rules, scores = Rules.load(rules), naming.as_list(scores)
    farkles = [0] * len(scores) if farkles is None else naming.as_list(farkles)
    if not 2 <= len(scores) <= MAX_PLAYERS:
        raise InputError(f"--scores takes yours and 1 to {MAX_PLAYERS - 1} rivals' scores")
    if len(farkles) != len(scores):
        raise InputError(f"--farkles takes {len(scores)} counts, one for each score")
    rivals = zip(scores[1:], farkles[1:], strict=True)
    duels = [checked_situation(rules, scores[0], rival, farkles[0], n) for rival, n in rivals]
    situation = max(duels, key=lambda duel: int(duel.rival[0]))
    throw, before = scorer(rules).read(dice), checked_total(rules, total)
    with cache.bypassed(no_cache):
        rated = (
            rate_moves(optimal_policy(rules), situation, before, throw.keeps) if throw.keeps else []
        )
    return Advice(throw, rated, exact=len(scores) == 2)


def rate_moves(
    judge: ValuePolicy, situation: Situations, before: int, keeps: Sequence[Keep]
) -> list[RatedMove]:
    """The legal moves with their worth, best first. Ties go to banking, then the default keep."""
    step = judge.terms.step
    totals = np.array([before + keep.points // step for keep in keeps])
    each = situation.take(np.zeros(len(keeps), int))
    banks, rolls = judge.worth(
        each, totals, judge.hands.with_dice(np.array([keep.left for keep in keeps]))
    )
    rated = []
    for keep, total, bank, roll in zip(keeps, (totals * step).tolist(), banks, rolls, strict=True):
        rated.append(RatedMove(Move(keep.dice, False), total, keep.left, float(roll)))
        if not bar_to_banking(judge.rules, int(situation.score[0]) * step, before * step, keep):
            # A legal bank that is a certain loss is barred to a policy, and worth 0 here.
            rated.append(RatedMove(Move(keep.dice, True), total, keep.left, max(float(bank), 0.0)))
    return sorted(rated, key=lambda each: (-each.worth, not each.move.bank))
