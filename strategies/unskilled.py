"""A baseline."""

from numpy.random import Generator

from sim import Game, Move


class random:
    """Picks evenly among the legal moves."""

    def move(self, game: Game, rng: Generator) -> Move:
        moves = game.legal_moves()
        return moves[int(rng.integers(len(moves)))]
