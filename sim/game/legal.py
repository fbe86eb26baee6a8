"""What may be kept and banked, in points and in plain Python."""

import math

from sim.base import prose
from sim.rulebook.ruleset import Rules


def room_to_keep(rules: Rules, score: int, total: int) -> float:
    """The most points that a keep may be worth."""
    return rules.target - score - total if rules.exact_target else math.inf


def banks_freely(rules: Rules) -> bool:
    """Whether there is never a bar to banking."""
    return not (rules.hot_dice == "forced" or rules.min_bank or rules.entry or rules.may_bank)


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
