"""The `score` function, and what the command shows: a throw with its keeps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, overload

from sim.base.errors import InputError
from sim.pages.formatting import ENDINGS, dice_fields
from sim.pages.page import Block, Finding, Result, Table
from sim.rulebook import typed_dice
from sim.rulebook.dice import Loadout, Placed, spell, spell_kept
from sim.rulebook.loadouts import LoadoutLike, read_throw
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Dice, Keep, Throw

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
    """Score an array of throws of loaded dice, in plain Python, once for each that differs."""
    import numpy as np

    @cache
    def points(*marks: object) -> int:
        return scorer(rules).throw(tuple(read_throw(marks, own))).points

    rows = throws.reshape(math.prod(throws.shape[:-1]), throws.shape[-1]).tolist()
    return np.array([points(*row) for row in rows], np.int64).reshape(throws.shape[:-1])


@dataclass(frozen=True, repr=False)
class ScoredThrow(Result):
    """A throw with its keeps, or with the way that it ends a turn."""

    throw: Throw

    def to_dict(self) -> dict[str, Any]:
        dice, keeps, ending = self.throw
        fields = partial(dice_fields, "dice", with_loadout=isinstance(dice, Placed))
        return {
            **fields(dice),
            "points": self.throw.points,
            "ending": ending and ending.value,
            "keeps": [keep._asdict() | fields(keep.dice) | _must_roll(keep) for keep in keeps],
        }

    def _page(self) -> list[Block]:
        dice, keeps, ending = self.throw
        if ending:
            return [Finding(f"{spell(dice)} {ENDINGS[ending]}.")]
        rows = [[spell_kept(keep.dice), f"{keep.points:,}", _left(keep, dice)] for keep in keeps]
        return [
            Finding(f"{spell(dice)} scores {self.throw.points:,}."),
            Table("Keeps", ["keep", "points", "dice to throw"], rows),
        ]


def _must_roll(keep: Keep) -> dict[str, bool]:
    return {"must_roll": True} if keep.must_roll else {}


def _left(keep: Keep, thrown: Dice) -> str:
    notes = ["hot dice"] if keep.dice == thrown else []
    notes += ["must be thrown"] if keep.must_roll else []
    return f"{keep.left} ({', '.join(notes)})" if notes else str(keep.left)
