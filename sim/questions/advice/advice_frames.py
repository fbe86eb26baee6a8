"""Advice on many positions: from the frame that holds them, and to the frame that answers."""

import numbers
import re
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.arrays import Array, Ints
from sim.base.columns import BadRow, Column, each
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.pages.formatting import dice_fields
from sim.questions.advice.asked import Asked, InHand, Words
from sim.questions.advice.choice import ACTIONS, Options, all_moves
from sim.rulebook.dice import Placed, read_faces, same_kinds, spell
from sim.rulebook.loadouts import read_throw
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Dice, Ending

_OTHERS = [f"other_{place}" for place in range(1, MAX_PLAYERS)]
_BY_PLAYER = {
    "scores": ("score", "rival", *_OTHERS),
    "farkles": ("farkles", "rival_farkles", *(f"{other}_farkles" for other in _OTHERS)),
}
"""Plain columns that can stand for one of lists: the mover's, the rival's, or each other's."""
_COLUMNS = *Words._fields, "score", "rival", "rival_farkles", "keep", "action"
_LABELS = "table", "game", "turn", "bot", "cost"
"""The columns of a log that say nothing about a position."""
_MAY_BE_MISSING = "dice", "throwing", "offered", "open_set", "keep", "action"
_OTHER_WORDS = {"roll": "throw continue", "bank": "stop hold", "fresh": "decline"}
_LIST_AS_TEXT = re.compile(r"[(\[](?:\s*-?\d{1,9}(?:, | +|,?(?=[)\]])))*+[)\]]")
"""As a CSV file holds a list, a tuple or an array."""


class LoggedChoices(NamedTuple):
    """The moves that were made, as a frame gives them."""

    keep: Column
    action: Column


def words_in(frame: pd.DataFrame, for_all: dict[str, Any]) -> tuple[Words, LoggedChoices | None]:
    """A frame's positions, and any moves that were made in them.

    `for_all` has what was given as keywords, with None for the rest.
    """
    columns = _columns_of(frame)
    if "rival" in columns and "score" not in columns:
        raise InputError("the column rival needs a column score, for the mover")
    if "scores" in columns and "score" in columns:
        raise InputError("give a column scores, or the columns score and rival, not both")
    if "rival_farkles" in columns or {"farkles", "rival"} <= columns.keys():
        columns = dict.fromkeys(_BY_PLAYER["farkles"][:2], Column.filled(0, len(frame))) | columns
    for word, (own, rival, *others) in _BY_PLAYER.items():
        rivals = list(takewhile(columns.__contains__, others)) or (
            [rival] if rival in columns else []
        )
        if rivals and own in columns:
            columns[word] = each(
                lambda *table: table, columns[own], *map(columns.__getitem__, rivals)
            )
        elif own in columns:
            columns[word] = columns[own]
    if twice := [word for word in for_all if word in columns and for_all[word] is not None]:
        raise InputError(f"{twice[0]} is given both in the frame and as a keyword")
    if "keep" in columns and "action" not in columns:
        raise InputError("the column keep needs a column action, to say what was done after it")
    words = *Words._fields, *LoggedChoices._fields
    given = {word: Column.filled(for_all.get(word), len(frame)) for word in words} | columns
    if "dice" in columns:
        _require_faces(columns["dice"])
    for word, read in ("dice", _faces), ("open_set", _faces), ("offered", _flag), ("keep", _faces):
        given[word] = each(read, given[word])
    made = LoggedChoices(given["keep"], given["action"]) if "action" in columns else None
    return Words._make(given[word] for word in Words._fields), made


def _columns_of(frame: pd.DataFrame) -> dict[str, Column]:
    columns, by_player = {}, {*_BY_PLAYER["scores"], *_BY_PLAYER["farkles"]}
    for place, typed in enumerate(frame.columns):
        if typed in _LABELS:
            continue
        name = typed if typed in by_player else parse.choose(typed, _COLUMNS, "column")
        if name in columns:
            raise InputError(f"the column {name} is given twice")
        columns[name] = _column(name, frame.iloc[:, place])
    return columns


def chosen_among(legal: Options, asked: Asked, made: LoggedChoices, rules: Rules) -> Ints:
    """By position: which of the legal moves was made, or -1 where the frame names none."""
    keep, action = (column.take(asked.rows) for column in made)
    try:
        listed = each(partial(_place_of_move, rules), asked.in_hand, keep, action).array()
    except BadRow as error:
        raise BadRow(asked.rows[error.row], error.problem) from None
    chosen, same = np.full(len(listed), -1), np.flatnonzero(legal.place == listed[legal.position])
    chosen[legal.position[same]] = same
    if (is_illegal := (chosen < 0) & (listed >= 0)).any():
        raise BadRow(
            asked.rows[is_illegal.argmax()], "the rules do not allow the move that was made"
        )
    return chosen


def _place_of_move(rules: Rules, held: InHand, keep: Any, action: object) -> int:
    """A move's place among all the moves of these dice. It is -1 for no move."""
    moves = all_moves(rules, held)
    if action is None or (not moves and keep is None):
        return -1
    done = ACTIONS.index(parse.choose(action, ACTIONS, "action", _OTHER_WORDS))
    kept: Dice = (
        () if keep is None else read_faces(m for m in parse.marks(keep) if m not in ("x", "X"))
    )
    if isinstance(held.dice, Placed) and keep is not None and len(parse.marks(keep)) == rules.dice:
        kept = read_throw(keep, held.dice.loadout)
    places = [n for n, move in enumerate(moves) if move[1] == done and same_kinds(move[0], kept)]
    move = f"keep {spell(kept)} and {action}" if kept else f"{action}, with no keep,"
    if not places:
        raise InputError(f"{move} is no move with {spell(held.dice) or 'no dice'} showing")
    if len(places) > 1:
        raise InputError(f"{move} could mean different dice; give the keep in the loadout's order")
    return places[0]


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

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._columns, index=self._index)

    def _fields(self, keep: Any) -> dict[str, Any]:
        return dice_fields("keep", keep, with_loadout=self._with_loadout)

    def _ending(self, held: Any) -> str:
        """A throw whose keeps all go past an exact target is a farkle."""
        ending = scorer(self._rules).throw(held.dice, held.hand.open_set).ending
        return (ending or Ending.FARKLE).value


def every_move(
    asked: Asked, legal: Options, rules: Rules, figures: dict[str, Array], *, with_loadout: bool
) -> pd.DataFrame:
    """A row for each legal move, whose index is the place of its position in the user's frame."""
    rows, each_once = asked.rows[legal.position], np.arange(len(legal.position))
    moves = asked._replace(rows=each_once, in_hand=asked.in_hand.take(legal.position))
    answers = AnswerColumns(pd.Index(rows), rules, with_loadout=with_loadout)
    answers.add_moves("", moves, legal, each_once)
    after = {"total": legal.total * terms_of(rules).step, "dice": hands_of(rules).dice[legal.hand]}
    return answers.frame().assign(**after, **figures)
