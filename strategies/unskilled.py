"""A bot with no skill, as a baseline for the others."""

from numpy.random import Generator

from sim import Game, Move

KNOWN_BY_NAME = True
"""Saved runs know these bots by name, so an edit here must not change how they play."""


class random:
    """Picks evenly among the legal moves."""

    def move(self, game: Game, rng: Generator) -> Move:
        moves = game.legal_moves()
        return moves[int(rng.integers(len(moves)))]

    def take(self, game: Game, rng: Generator) -> bool:
        return bool(rng.integers(2))
