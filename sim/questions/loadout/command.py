"""The `loadout` command."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from sim.base import options, parse
from sim.base.errors import InputError
from sim.base.options import Count
from sim.base.progress import counted, notice
from sim.questions.loadout.result import LoadoutRanking, RankedSet
from sim.rulebook.dice import Die, Kinds
from sim.rulebook.loadouts import LoadoutLike, known_dice, loadout_of, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.loadouts.bounds import bounds_hold
from sim.solver.loadouts.owned import Owned
from sim.solver.loadouts.ranking import Ranking
from sim.solver.loadouts.search import rank
from sim.solver.loadouts.seats import cannot_fail, seat_of
from sim.solver.perfect.optimal import optimal_policy

_TOP, _ROWS, _MOST_ROWS = 3, 10, 100_000
_MOST_SETS, _MOST_SETS_WITHOUT_BOUNDS = 20_000, 500
"""Of more sets than these, only some are tried."""


def loadout(
    dice: LoadoutLike,
    *,
    rules: RulesLike = None,
    rival_loadout: LoadoutLike = None,
    top: Count | None = None,
    rows: Count | None = None,
    exhaustive: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> LoadoutRanking:
    """The sets of the dice that one owns which reach the target in the fewest turns.

    The first `top` also get their win chance. After Ctrl-C, the result is marked as `partial`.
    """
    cores, rules = options.jobs(jobs), Rules.load(rules)
    owned = Owned(_read_owned(dice), rules.dice)
    leaders, places = _lengths(top, rows)
    if not leaders:
        options.refuse("with --top 0", rival_loadout=rival_loadout)
    rival = read_loadout(rival_loadout).filled(rules.dice)
    rules.with_dice(rival.kinds)  # dice that the rules refuse should not wait for the search
    most_sets = _MOST_SETS if bounds_hold(rules) else _MOST_SETS_WITHOUT_BOUNDS
    exhaustive = parse.flag(exhaustive, "exhaustive") or owned.sets <= most_sets

    # A search goes on from every leader, so a short list must not make it a narrow one.
    ranking = Ranking(rules.alone(), places if exhaustive else max(places, _ROWS))
    chances: dict[Kinds, tuple[float, float] | None] = {}
    is_ranked = is_finished = False
    try:
        with options.working(cores, no_cache):
            rank(ranking, owned, exhaustive=exhaustive)
            is_ranked, best = True, ranking.leaders[:leaders]
            for _, each in counted("win chances", best, "sets"):
                chances[each] = _win_chances(rules, owned, each, rival.kinds)
        is_finished = True
    except BaseException as error:
        if not (_is_ctrl_c(error) and ranking.leaders):
            raise
    if not ranking.leaders:
        raise InputError(
            "under these rules, every set of these dice is refused or all but never finishes"
        )
    return LoadoutRanking(
        rules=rules,
        rival=rival,
        listed=[
            RankedSet(owned.named(each), turns, chances.get(each), cannot_fail(rules.alone(), each))
            for turns, each in ranking.leaders[:places]
        ],
        sets=owned.sets,
        tried=len(ranking.bounds),
        left_out=len(ranking.left_out),
        exhaustive=exhaustive and is_ranked,
        partial=not is_finished,
    )


def _read_owned(given: LoadoutLike) -> list[Die]:
    """As a loadout of any length, in which `all` stands for six of each known die."""
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        parts: list[Any] = list(given)
    else:
        parts = [] if given is None else [given]
    dice: list[Die] = []
    for part in parts:
        for each in str(part).split("+") if isinstance(part, str | os.PathLike) else [part]:
            if isinstance(each, Die):
                dice.append(each)
            elif isinstance(each, str) and each.strip().lower() == "all":
                dice += loadout_of(tuple(dict.fromkeys(die.kind for die, _ in known_dice()))) * 6
            else:
                dice += read_loadout(part if isinstance(each, str) and not each.strip() else [each])
    if not dice:
        raise InputError("name the dice that you own, such as 2xodd weighted, or all")
    return dice


def _lengths(top: Count | None, rows: Count | None) -> tuple[int, int]:
    """How many sets get a win chance, and how many are listed."""
    leaders = _TOP if top is None else parse.whole(top, "top", 0, _MOST_ROWS)
    places = max(_ROWS, leaders) if rows is None else parse.whole(rows, "rows", 1, _MOST_ROWS)
    if top is not None and leaders > places:
        raise InputError(f"--top {leaders} is more than the {places} that --rows lists")
    return min(leaders, places), places


def _win_chances(
    rules: Rules, owned: Owned, dice: Kinds, rival: Kinds
) -> tuple[float, float] | None:
    """Moving first and moving second. A match that cannot be solved does not undo the ranking."""
    try:
        policy = optimal_policy(seat_of(rules, dice, rival))
    except InputError as refusal:
        notice(f"{owned.named(dice)} gets no win chance: {refusal}")
        return None
    first, second = policy.by_seat
    return min(first, 1), min(second, 1)


def _is_ctrl_c(error: BaseException | None) -> bool:
    """Compiled code can turn it into another error."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
