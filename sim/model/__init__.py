"""The one model of the game: keeps, hands, moves and the course of a game, without numba."""
