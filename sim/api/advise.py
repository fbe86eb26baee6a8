"""The `advise` command."""

from collections.abc import Iterable, Sequence

import numpy as np

from sim.api.shared import options, typed_dice
from sim.api.shared.adviser import Adviser
from sim.api.shared.choice import Choice
from sim.api.shared.options import Count
from sim.base.arrays import Ints
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.policy.described import (
    Faces,
    checked_hand,
    require_offer,
    require_within_target,
    with_dice_left,
)
from sim.policy.situations import checked_situation, checked_total
from sim.results.advice import Advice, Position
from sim.roster import naming
from sim.rulebook.dice import Placed
from sim.rulebook.loadouts import LoadoutLike
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.goals import Goal

_OPENING = 0, 0
_WITHIN = 0.0036
"""With its allowance, an estimate is then good to half a point."""


def advise(
    dice: str | Iterable[int | str | None] | None = None,
    *,
    throwing: Count | None = None,
    offered: bool = False,
    open_set: Faces | None = None,
    goal: str = "win",
    scores: Sequence[Count] | Count = _OPENING,
    total: Count = 0,
    farkles: Sequence[Count] | Count | None = None,
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
    rules: RulesLike = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Advice:
    """Every legal move of a throw, or with `throwing` so many dice left, and what it is worth.

    `goal` is "win", "points", "turns" or "reach:N". `scores` and `farkles` (in a row) are in
    playing order, from the mover; only winning needs the rivals'. `total` is the turn's total so
    far. Where no exact win chances are at hand, they are estimates with intervals.

    Under `piggyback`, `offered` says that `total` and `throwing` are an offer. Under `grow_sets`,
    `open_set` is the kept set that the dice can add to, such as "444".

    With a `loadout`, the throw is in its order, as in "1 x 5 3 x j", and `throwing` says which dice
    are left, as in "oxoxoo". Only winning needs the `rival_loadout`, and then two must play.
    """
    cores, rules, aim = options.jobs(jobs), Rules.load(rules), Goal.read(goal)
    if (dice is None) == (throwing is None):
        both = ", not both" * (dice is not None)
        raise InputError(f"give the dice thrown, or --throwing N for the dice left to throw{both}")
    if not rules.piggyback:
        options.refuse("without the rule piggyback", offered=offered or None)
    if offered and dice is not None:
        raise InputError("an offer comes before any throw: give --offered with --throwing N")
    if aim.name == "reach":
        options.refuse(f"with --goal {aim}", farkles=farkles)
    if aim.name != "win":
        options.refuse(f"with --goal {aim}", rival_loadout=rival_loadout)
    own, rivals = (typed_dice.loadout(each, rules) for each in (loadout, rival_loadout))
    fair, rules = rules.with_dice(), rules.with_dice(own.kinds, rivals.kinds)
    table, steps = _table(rules, aim, scores, farkles), checked_total(rules, total)
    if aim.name == "win" and len(table[0]) > 2 and (own.kinds or rivals.kinds):
        raise InputError(
            "with loadouts, win chances are known only for two players; give your score and one "
            "rival's, or use --goal points, turns or reach:N without --rival-loadout"
        )
    faces = () if dice is None else typed_dice.faces(dice, rules, own)
    if dice is None:
        places = typed_dice.places_left(throwing, rules, own)
    else:
        places = faces.places if isinstance(faces, Placed) else tuple(range(len(faces)))
    score, left, numbers = int(table[0][0]), len(places), throws_of(rules)
    hand = with_dice_left(checked_hand(fair, left, open_set, steps), own, places)
    if offered:
        require_offer(rules, score, steps, left)
        choice = Choice.of_offer(*table, steps, numbers.hand_number[hand])
    elif faces:
        if not rules.piggyback:  # a taker has to throw, whatever the total
            require_within_target(rules, score, steps)
        choice = Choice.of_throw(rules, *table, steps, hand, faces)
    else:
        require_within_target(rules, score, steps)
        choice = Choice.before_throwing(rules, *table, steps, numbers.hand_number[hand])
    with options.working(cores, no_cache):
        rated = Adviser(rules, _WITHIN).by_goal(aim, choice) if choice.options else []
    step = terms_of(rules).step
    position = Position(
        rules, score * step, steps * step, hand, faces, bool(offered), own, rivals, places
    )
    return Advice(position, rated, aim)


def _table(
    rules: Rules,
    goal: Goal,
    scores: Sequence[Count] | Count,
    farkles: Sequence[Count] | Count | None,
) -> tuple[Ints, Ints]:
    """The scores, in steps, and the farkle counts."""
    least = 2 if goal.name == "win" else 1
    points = [0] * least if scores is _OPENING else naming.as_list(scores)
    counts = [0] * len(points) if farkles is None else naming.as_list(farkles)
    if not least <= len(points) <= MAX_PLAYERS:
        raise InputError(
            f"--scores takes yours and {least - 1} to {MAX_PLAYERS - 1} rivals' scores"
            + "; yours alone will do for --goal points, turns or reach:N" * (len(points) == 1)
        )
    if len(counts) != len(points):
        wanted = "1 count" if len(points) == 1 else f"{len(points)} counts"
        raise InputError(f"--farkles takes {wanted}, one for each score")
    own = checked_situation(rules, points[0], 0, counts[0])
    rivals = [
        checked_situation(rules, 0, rival, 0, count)
        for rival, count in zip(points[1:], counts[1:], strict=True)
    ]
    return (
        np.concatenate([own.score, *(each.rival for each in rivals)]),
        np.concatenate([own.farkles, *(each.rival_farkles for each in rivals)]),
    )
