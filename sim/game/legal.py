"""What may be kept and banked, and which scores a game may start from, in plain Python."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.model.course import terms_of
from sim.rulebook.playable import require_a_finish
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import has_must_roll


def room_to_keep(rules: Rules, score: int, total: int) -> float:
    """The most points that a keep may be worth."""
    return rules.target - score - total if rules.exact_target else math.inf


def banks_freely(rules: Rules) -> bool:
    """Whether these rules never bar a bank."""
    by_dice = rules.hot_dice == "forced" or has_must_roll(rules)
    return not (by_dice or rules.min_bank or rules.entry or rules.may_bank)


def bar_to_banking(rules: Rules, score: int, total: int, dice: int) -> str | None:
    """Why this total may not be banked with so many dice to throw, or None if it may."""
    if rules.exact_target and score + total == rules.target:
        return None
    if rules.hot_dice == "forced" and dice == rules.dice:
        return "hot dice must be thrown again under these rules"
    least = max(rules.min_bank, rules.entry if score <= 0 else 0)
    if total < least:
        purpose = "to get on the board" if least > rules.min_bank else "to bank"
        return f"you need {least:,} {purpose}, and this turn has {total:,}"
    if rules.may_bank and score + total < rules.target and not rules.may_bank.allows(total, dice):
        left = prose.count(dice, "die", "dice")
        return f"these rules do not let you bank {total:,} with {left} to throw"
    return None


def starting_scores(given: object, seats: Sequence[Rules], who: str = "bot") -> tuple[int, ...]:
    """Read the score that each player starts from, given the rules at each seat. None is all 0."""
    if given is None:
        return (0,) * len(seats)
    if isinstance(given, Mapping | Set):
        raise InputError(f"scores must be a list, in the order of the {who}s, not {given!r}")
    scores = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(scores) != len(seats):
        raise InputError(
            f"give one starting score for each {who}: {prose.count(len(seats), 'score')}, "
            f"not {len(scores):,}"
        )
    return tuple(map(_starting_score, scores, seats))


def _starting_score(given: object, rules: Rules) -> int:
    terms = terms_of(rules)
    score = parse.whole(given, "a starting score", terms.lowest * terms.step, rules.target - 1)
    if score % terms.step:
        raise InputError(
            f"a starting score cannot be {score:,}: these rules score in steps of {terms.step}"
        )
    if rules.exact_target and score:
        require_a_finish(rules, score)
    return score
