"""The `score` command."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from sim.base.errors import InputError
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer

if TYPE_CHECKING:
    from sim.base.arrays import Ints


@overload
def score(dice: str | Sequence[int], rules: RulesLike = None) -> int: ...
@overload
def score(dice: Any, rules: RulesLike = None) -> Any: ...
def score(dice: Any, rules: RulesLike = None) -> int | Ints:
    """The most that a throw can score. An array with a throw in each row gives an array.

    A farkle scores 0, and so does a throw that wipes or wins at once.
    """
    rules = Rules.load(rules)
    nested = isinstance(dice, list | tuple) and any(
        not isinstance(d, str) and hasattr(d, "__len__") for d in dice[:1]
    )
    if not nested and getattr(dice, "ndim", 1) < 2:
        return scorer(rules).read(dice).points
    import numpy as np

    from sim.simulator.array_scoring import score_throws

    try:
        throws = np.asarray(dice)
    except ValueError:
        raise InputError("every throw of an array must have the same number of dice") from None
    return score_throws(throws, rules)
