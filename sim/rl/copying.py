"""Copies and pickles of an environment, which go on exactly as the original does."""

import copy
import pickle
from collections.abc import Iterable
from typing import Any, Self

from sim.game.game import Game
from sim.usercode import parcel


class Copyable:
    def _prepare_copy(self, memo: dict[int, Any]) -> None:
        """Put into `memo` the copies of those parts that `copy.deepcopy` would get wrong."""
        raise NotImplementedError

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        self._prepare_copy(memo)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __copy__(self) -> Self:
        """A shallow copy, which would otherwise go through the pickle."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> bytes:
        # Plain pickle stores a function by its name, and bots from files cannot be imported.
        return parcel.pack(vars(self))

    def __setstate__(self, packed: bytes) -> None:
        vars(self).update(pickle.loads(packed))


def share(things: Iterable[object], memo: dict[int, Any]) -> None:
    """For what play never changes. An opponent's tables can be large."""
    memo.update({id(thing): thing for thing in things})


def copy_game(game: Game | None, memo: dict[int, Any]) -> None:
    """With the same dice to come, where a game's own copy gets others."""
    memo[id(game)] = pickle.loads(pickle.dumps(game))
