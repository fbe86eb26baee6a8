"""What the rules make of a set of dice.

Whether it can fail depends only on the faces that its dice can show, and so does nearly every
reason to refuse it. So both are asked of dice that show those faces evenly, and one answer serves
many sets. Only a set that is about to get a place is checked with its own weights.
"""

from functools import lru_cache

from sim.base.errors import InputError
from sim.rulebook.dice import Kinds
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import has_must_roll


def seat_of(rules: Rules, dice: Kinds, rival: Kinds = ()) -> Rules:
    """The rules for a player with this set."""
    return rules.with_dice(loadout_of(dice).kinds, rival)


def is_allowed(rules: Rules, dice: Kinds) -> bool:
    """Whether the rules allow the faces of a set, whatever their weights."""
    return _is_allowed(rules, _evened(dice))


def weights_are_allowed(rules: Rules, dice: Kinds) -> bool:
    """Whether the rules allow a set whose faces they allow. Forced hot dice may hardly ever end."""
    return not (rules.hot_dice == "forced" or has_must_roll(rules)) or _is_allowed(rules, dice)


def cannot_fail(rules: Rules, dice: Kinds) -> bool:
    return never_fails(seat_of(rules, _evened(dice)))


@lru_cache(maxsize=4096)
def _is_allowed(rules: Rules, dice: Kinds) -> bool:
    try:
        seat_of(rules, dice)
    except InputError:
        return False
    return True


def _evened(dice: Kinds) -> Kinds:
    return tuple(sorted(tuple(min(weight, 1) for weight in kind) for kind in dice))
