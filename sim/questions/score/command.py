"""The `score` command."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, overload

from sim.base.errors import InputError
from sim.rulebook import typed_dice
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import LoadoutLike, read_throw
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer

if TYPE_CHECKING:
    from sim.base.arrays import Array, Ints


@overload
def score(
    dice: str | Sequence[int | str | None], rules: RulesLike = None, *, loadout: LoadoutLike = None
) -> int: ...
@overload
def score(dice: Any, rules: RulesLike = None, *, loadout: LoadoutLike = None) -> Any: ...
def score(dice: Any, rules: RulesLike = None, *, loadout: LoadoutLike = None) -> int | Ints:
    """The most that a throw can score. An array with a throw in each row gives an array.

    A farkle scores 0, and so does a throw that wipes or wins at once. With a `loadout`, a throw is
    in its order, with "x" for a die set aside and "j" or 0 for a joker.
    """
    rules = Rules.load(rules)
    nested = isinstance(dice, list | tuple) and any(
        not isinstance(d, str) and hasattr(d, "__len__") for d in dice[:1]
    )
    if not nested and getattr(dice, "ndim", 1) < 2:
        return typed_dice.throw(dice, rules, loadout).points
    import numpy as np

    from sim.simulator.array_scoring import score_throws

    try:
        throws = np.asarray(dice)
    except ValueError:
        raise InputError("every throw of an array must have the same number of dice") from None
    if own := typed_dice.loadout(loadout, rules):
        return _score_loaded(throws, rules.alone().with_dice(own.kinds), own)
    return score_throws(throws, rules)


def _score_loaded(throws: Array, rules: Rules, own: Loadout) -> Ints:
    """In plain Python, once for each throw that differs."""
    import numpy as np

    @cache
    def points(*marks: object) -> int:
        return scorer(rules).throw(tuple(read_throw(marks, own))).points

    rows = throws.reshape(math.prod(throws.shape[:-1]), throws.shape[-1]).tolist()
    return np.array([points(*row) for row in rows], np.int64).reshape(throws.shape[:-1])
