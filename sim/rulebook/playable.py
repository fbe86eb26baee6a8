"""Whether a rule set makes a game.

Sets of totals and of scores are whole numbers here, with a bit for each step.
"""

import itertools
from collections.abc import Iterable
from functools import cache, lru_cache

from sim.base.errors import InputError
from sim.rulebook.dice import JOKER, Placed, faces_of
from sim.rulebook.keys import Keys, by_own_dice, lowest_score
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.scoring import Hand, Scorer, has_must_roll, scorer, step_of
from sim.rulebook.throws import Ending, Keep, Throw

_FAILURES = Ending.FARKLE, Ending.WIPE
_HARDLY_EVER = 1e-4


def require_playable(rules: Keys) -> None:
    """Refuse rules that clash with each other or with the dice, or whose game would never end."""
    if not rules.is_alone and (reason := why_no_table(rules)):
        raise InputError(reason)
    if rules.equal_turns and rules.final_round:
        raise InputError(
            "equal_turns cannot go with final_round: one ends the game with the round, and the "
            "other gives everyone a last turn; set one of them to false"
        )
    for key in "grow_sets", "edit_keeps":
        if getattr(rules, key) and any(kind[JOKER] for kind in rules.kinds):
            raise InputError(f"a die with a joker cannot go with {key}")
    try:
        _require_playable(rules)
    except InputError as error:
        whose = f"with the dice {loadout_of(rules.kinds)}, " if rules.kinds else ""
        raise InputError(f"{whose}{error}") from None


@by_own_dice(maxsize=256)
def _require_playable(rules: Keys) -> None:
    scoring = scorer(rules)
    keeps = [keep for throw, _ in scoring.throws(scoring.fresh) for keep in throw.keeps]
    if not keeps:
        raise InputError(f"nothing can score under these rules with {rules.dice} dice")
    if rules.hot_dice == "forced" and all(keep.left == rules.dice for keep in keeps):
        raise InputError("nothing can be banked under these rules: every keep is forced hot dice")
    if has_must_roll(rules):
        _require_a_free_keep(scoring)
    is_pushed_on = rules.hot_dice == "forced" or has_must_roll(rules)
    if is_pushed_on and rules.kinds and _chance_to_stop(scoring) < _HARDLY_EVER:
        raise InputError("a turn would hardly ever end: nearly every throw is forced hot dice")
    plays_on = [key for key in ("final_round", "equal_turns") if getattr(rules, key)]
    if rules.kinds and plays_on and never_fails(rules):
        raise InputError(
            f"a turn can never fail, so under {plays_on[0]} no lead would be high enough"
        )
    if not rules.kinds and never_fails(rules):
        cause = "edit_keeps" if rules.edit_keeps else "no_score"
        raise InputError(
            f"a turn can never fail under these rules, and so need never end: with {cause}, every "
            "throw has a keep that leads safely back to hot dice"
        )
    if rules.exact_target:
        if plays_on:
            raise InputError(
                f"exact_target cannot go with {plays_on[0]}, as nobody could pass a lead"
            )
        require_a_finish(rules, 0)


def _require_a_free_keep(scoring: Scorer) -> None:
    if scoring.rules.exact_target:
        raise InputError(
            "exact_target cannot go with a keep that has must_roll: one that lands on the target "
            "could neither be banked nor be added to"
        )
    throws = (throw for hand in scoring.hands for throw, _ in scoring.throws(hand))
    if not any(_allows_bank(scoring.rules, keep) for throw in throws for keep in throw.keeps):
        raise InputError("nothing can be banked under these rules: after every keep you must roll")


def _allows_bank(rules: Keys, keep: Keep) -> bool:
    return not (keep.must_roll or (rules.hot_dice == "forced" and keep.left == rules.dice))


def _chance_to_stop(scoring: Scorer) -> float:
    """The chance that a throw of all the dice leaves some other way than to throw all again."""

    def is_a_way_out(keep: Keep) -> bool:
        return keep.left < scoring.rules.dice or _allows_bank(scoring.rules, keep)

    throws = scoring.throws(scoring.fresh)
    return sum(p for throw, p in throws if throw.ending or any(map(is_a_way_out, throw.keeps)))


def why_no_table(rules: Keys) -> str | None:
    """Why only a player who is alone can have these dice under these rules, if that is so."""
    if rules.piggyback and (rules.kinds or rules.rival_kinds):
        return "loadouts cannot go with piggyback at a table, as the dice would change hands"
    return None


@by_own_dice(maxsize=256)
def never_fails(rules: Keys) -> bool:
    """Whether a player can throw on for ever at no risk, and so make any number of points."""
    scoring = scorer(rules)

    @cache
    def is_safe(hand: Hand) -> bool:
        if any(throw.ending in _FAILURES for throw, _ in scoring.throws(hand)):
            return False
        return all(throw.ending or goes_on(hand, throw) for throw in _told_apart(scoring, hand))

    def goes_on(hand: Hand, throw: Throw) -> bool:
        hands = (scoring.after(hand, keep).free() for keep in throw.keeps)
        return any(left == scoring.fresh or is_safe(left) for left in hands)

    return is_safe(scoring.fresh)


def _told_apart(scoring: Scorer, hand: Hand) -> Iterable[Throw]:
    """The throws of a hand, by which die shows what."""
    if not hand.kinds:
        return (throw for throw, _ in scoring.throws(hand))
    loadout, rolls = loadout_of(hand.kinds), itertools.product(*map(faces_of, hand.kinds))
    return (scoring.throw(Placed.of(loadout, dict(enumerate(r))), hand.open_set) for r in rolls)


def totals_by_hand(scoring: Scorer, step: int, most: int) -> dict[Hand, int]:
    """The totals, up to so many steps, that a turn can have after a keep that leaves each hand."""
    since_hot_dice = _since_hot_dice(scoring, step)
    rounds = since_hot_dice[scoring.fresh]
    return {hand: _raised(since_hot_dice[hand.free()], rounds, most) for hand in scoring.hands}


def lowest_total(totals: int) -> int:
    """The least of a set of totals, in steps."""
    return (totals & -totals).bit_length() - 1


@lru_cache(maxsize=16)
def _since_hot_dice(scoring: Scorer, step: int) -> dict[Hand, int]:
    since_hot_dice = {hand.free(): 0 for hand in scoring.hands}
    for hand in sorted(since_hot_dice, reverse=True):
        before = 1 if hand == scoring.fresh else since_hot_dice[hand]
        for points, left in set(scoring.ways_on(hand)):
            since_hot_dice[left] |= before << points // step
    return since_hot_dice


@by_own_dice(maxsize=256)
def require_a_finish(rules: Keys, start: int) -> None:
    """Refuse an exact target if a player could come to a score from which no turn lands on it."""
    step, scoring = step_of(rules), scorer(rules)
    if rules.target % step:
        raise InputError(
            f"exact_target needs a target that can be hit, but these rules score in steps of "
            f"{step}, and the target is {rules.target:,}"
        )
    zero = -lowest_score(rules) // step
    goal, landing, banks = zero + rules.target // step, 0, 0
    for hand, totals in totals_by_hand(scoring, step, goal).items():
        landing |= totals
        if not (rules.hot_dice == "forced" and hand == scoring.fresh):
            banks |= totals & _allowed(rules, hand, goal)
    can_finish = int(f"{landing:0{goal + 1}b}"[::-1], 2)
    if stuck := _scores(rules, banks, step, zero, goal, start // step) & ~can_finish:
        score = (stuck.bit_length() - 1 - zero) * step
        cause = f"a start on {start:,}" if start else "these scores"
        raise InputError(
            f"exact_target cannot go with {cause}: a player could be on {score:,}, from "
            f"which no turn makes exactly the {rules.target - score:,} that it takes"
        )


def _allowed(rules: Keys, hand: Hand, most: int) -> int:
    row = rules.may_bank.table[hand.dice - 1] if rules.may_bank else "1"
    return int(row.ljust(most + 1, row[-1])[::-1], 2)


def _scores(rules: Keys, banks: int, step: int, zero: int, goal: int, start: int) -> int:
    """The scores short of the target that a player can have, counted from the lowest."""
    entering, entered = (
        banks & -1 << -(least // -step)
        for least in (max(rules.entry, rules.min_bank), rules.min_bank)
    )
    scores, before, penalty = 1 << zero + start, 0, rules.farkle_penalty // step
    while scores != before:
        new, before = scores & ~before, scores
        for score in range(zero + 1):
            scores |= entering << score if new >> score & 1 else 0
        scores = (scores | _raised(scores & -2 << zero, entered, goal)) & (1 << goal) - 1
        if penalty:
            for doublings in range(goal.bit_length()):
                scores |= scores >> (penalty << doublings) | 1
    return scores


def _raised(amounts: int, gains: int, most: int) -> int:
    """All that one of the amounts can become by adding any of the gains, up to `most`."""
    in_range, sums = (2 << most) - 1, 1
    while missing := gains & in_range & ~sums:
        gain = lowest_total(missing)
        while gain <= most:
            sums, amounts = ((each | each << gain) & in_range for each in (sums, amounts))
            gain *= 2
    return amounts & in_range
