"""Advice on many positions: from the frame that holds them, and to the frame that answers."""

import numbers
import re
from typing import Any

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.arrays import Array, Ints
from sim.base.errors import InputError
from sim.pages.formatting import dice_fields
from sim.questions.advice.asked import Asked, Words
from sim.questions.advice.choice import ACTIONS, Options
from sim.questions.advice.columns import Column, each
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Ending

_BY_PLAYER = {"scores": ("score", "rival"), "farkles": ("farkles", "rival_farkles")}
"""For one or two players, plain columns can stand in place of one that holds lists."""
_COLUMNS = *Words._fields, "score", "rival", "rival_farkles"
_MAY_BE_MISSING = "dice", "throwing", "offered", "open_set"
_LIST_AS_TEXT = re.compile(r"[(\[](?:\s*-?\d{1,9}(?:, | +|,?(?=[)\]])))*+[)\]]")
"""As a CSV file holds a list, a tuple or an array."""


def words_in(frame: pd.DataFrame, for_all: dict[str, Any]) -> Words:
    """`for_all` has what was given as keywords, with None for the rest."""
    names = [parse.choose(name, _COLUMNS, "column") for name in frame.columns]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"the column {name} is given twice")
    columns = {name: _column(name, frame.iloc[:, n]) for n, name in enumerate(names)}
    if "rival" in columns and "score" not in columns:
        raise InputError("the column rival needs a column score, for the mover")
    if "scores" in columns and "score" in columns:
        raise InputError("give a column scores, or the columns score and rival, not both")
    if "rival_farkles" in columns or {"farkles", "rival"} <= columns.keys():
        columns = dict.fromkeys(_BY_PLAYER["farkles"], Column.filled(0, len(frame))) | columns
    for word, (own, rival) in _BY_PLAYER.items():
        if rival in columns:
            columns[word] = each(lambda *both: both, columns[own], columns[rival])
        elif own in columns:
            columns[word] = columns[own]
    for word in (word for word in for_all if word in columns and for_all[word] is not None):
        raise InputError(f"{word} is given both in the frame and as a keyword")
    given = {word: Column.filled(for_all.get(word), len(frame)) for word in Words._fields} | columns
    if "dice" in columns:
        _require_faces(columns["dice"])
    for word, read in ("dice", _faces), ("open_set", _faces), ("offered", _flag):
        given[word] = each(read, given[word])
    return Words._make(given[word] for word in Words._fields)


def _column(name: str, cells: "pd.Series[Any]") -> Column:
    if cells.dtype == object:
        column = Column.of(each.tolist() if hasattr(each, "tolist") else each for each in cells)
    else:
        which, values = pd.factorize(cells, use_na_sentinel=False)
        column = Column(values.tolist(), which)

    def present(cell: Any) -> object:
        if isinstance(cell, str) and (listed := _LIST_AS_TEXT.fullmatch(cell)):
            return [int(number) for number in re.findall(r"-?\d+", listed[0])]
        if pd.isna(cell) is not True:
            return cell
        if name not in _MAY_BE_MISSING:
            raise InputError(f"{name} is missing")
        return None

    return each(present, column)


def _require_faces(dice: Column) -> None:
    """Elsewhere `dice` counts those to throw, and such a column must not pass for single dice."""
    given = [cell for cell in dice.values if isinstance(cell, numbers.Real)]
    if given and max(given) <= 6:
        raise InputError(
            "the column dice holds the faces thrown, but its numbers look like counts: call it "
            "throwing if they are the dice left to throw, or give a single die as text or in a list"
        )


def _faces(cell: Any) -> object:
    """A CSV file turns 115 into a number, and no dice into an empty text."""
    if isinstance(cell, numbers.Real):
        return str(parse.whole(cell, "a number that stands for dice", 1, 10**9))
    return None if cell in ("", (), []) else cell


def _flag(cell: Any) -> bool:
    return bool(cell) if cell in (None, 0, 1) else parse.flag(cell, "offered")


class AnswerColumns:
    """The columns of the answer, filled in for one size of table at a time."""

    def __init__(self, index: "pd.Index[Any]", rules: Rules, *, with_loadout: bool) -> None:
        self._index, self._rules, self._with_loadout = index, rules, with_loadout
        self._columns: dict[str, Array] = {}

    def add_moves(self, prefix: str, asked: Asked, legal: Options, chosen: Ints) -> None:
        """`chosen` has one of the legal moves for each position, or -1 where the turn has ended."""
        keeps = np.append(legal.keep, np.fromiter([()], object))[chosen]
        # Equal keeps are mostly the very same object.
        _, first, which = np.unique([*map(id, keeps)], return_index=True, return_inverse=True)
        fields = [self._fields(keep) for keep in keeps[first]]
        for name in self._fields(()):
            self.add(prefix + name, asked, Column([f[name] for f in fields], which).array(object))
        actions = np.array(ACTIONS, object)[np.append(legal.action, 0)[chosen]]
        actions[chosen < 0] = each(self._ending, asked.in_hand.take(chosen < 0)).array(object)
        self.add(prefix + "action", asked, actions)

    def add(self, name: str, asked: Asked, cells: Array) -> None:
        self._columns.setdefault(name, np.empty(len(self._index), cells.dtype))[asked.rows] = cells

    def frame(self, seed: int | None) -> pd.DataFrame:
        frame = pd.DataFrame(self._columns, index=self._index)
        frame.attrs = {} if seed is None else {"seed": seed}
        return frame

    def _fields(self, keep: Any) -> dict[str, Any]:
        return dice_fields("keep", keep, with_loadout=self._with_loadout)

    def _ending(self, held: Any) -> str:
        """A throw whose keeps all go past an exact target is a farkle."""
        ending = scorer(self._rules).throw(held.dice, held.hand.open_set).ending
        return (ending or Ending.FARKLE).value
