"""Players that stand in for bots in single games, so that one bot can build on another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, cast
from weakref import WeakKeyDictionary

from sim.game.game import Game
from sim.game.record import Move

if TYPE_CHECKING:
    from numpy.random import Generator

    from sim.policy.policy import Policy


class AskedPlayer(Protocol):
    """What an instance of a player class can be asked."""

    def move(self, game: Game, rng: Generator) -> Move: ...

    def take(self, game: Game, rng: Generator) -> bool: ...


class PolicyPlayer:
    """A policy that draws its luck from the generator that it is given."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def move(self, game: Game, rng: Generator) -> Move:
        return self._policy.move(game, int(rng.random() * 2**53))

    def take(self, game: Game, rng: Generator) -> bool:
        return self._policy.take(game, int(rng.random() * 2**53))


class PlayerForEachGame:
    """Puts each game to an instance of a player class that is made for it."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, self._players = make, WeakKeyDictionary[Game, Any]()

    def move(self, game: Game, rng: Generator) -> Move:
        return cast(Move, self._player(game).move(game, rng))

    def take(self, game: Game, rng: Generator) -> bool:
        return _takes(self._player(game), game, rng)

    def _player(self, game: Game) -> Any:
        if game not in self._players:
            self._players[game] = self._make()
        return self._players[game]


class SlippingPlayer:
    """An instance of a player class that slips. It is always asked, so that it misses nothing."""

    def __init__(self, player: Any, slip: float) -> None:
        self._player, self._slip = player, slip

    def move(self, game: Game, rng: Generator) -> Move:
        own, legal = self._player.move(game, rng), game.legal_moves()
        return legal[rng.integers(len(legal))] if rng.random() < self._slip else cast(Move, own)

    def take(self, game: Game, rng: Generator) -> bool:
        own = _takes(self._player, game, rng)
        return bool(rng.integers(2)) if rng.random() < self._slip else own


def _takes(player: Any, game: Game, rng: Generator) -> bool:
    """A player's answer to an offer. One with no `take` plays for points."""
    if hasattr(player, "take"):
        return cast(bool, player.take(game, rng))
    from sim.policy.points import takes_for_points

    return takes_for_points(game)
