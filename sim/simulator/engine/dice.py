"""The dice and the seating of `sim.game.dice`, for kernels."""

from typing import Any

import numpy as np

from sim.base.arrays import Ints
from sim.game import dice
from sim.jit import inline

GAMMA, _MIX_1, _MIX_2 = (np.uint64(word) for word in (dice.GAMMA, dice.MIX_1, dice.MIX_2))


@inline
def high_word(word: Any, size: Any) -> Any:
    """The upper 64 bits of `word * size`, from 32-bit halves because those vectorise."""
    half, low = np.uint64(32), np.uint64(2**32 - 1)
    return ((word >> half) * (size & low) + ((word & low) * (size & low) >> half)) >> half


@inline
def next_roll(counter: Any, dice: Any) -> Any:
    """The roll that so many dice show next, numbered as in `sim.model.classes`."""
    rolls = np.uint64((6 if dice & 1 else 1) * (36 if dice & 2 else 1) * (1296 if dice & 4 else 1))
    return rolls + high_word(mix(counter + GAMMA), rolls)


@inline
def mix(counter: Any) -> Any:
    z = (counter ^ counter >> np.uint64(30)) * _MIX_1
    z = (z ^ z >> np.uint64(27)) * _MIX_2
    return z ^ z >> np.uint64(31)


@inline
def branch(key: Any, number: Any) -> Any:
    return mix(key + np.uint64(number + 1) * GAMMA)


@inline
def draw_order(seat_key: Any, game: int, order: Ints) -> None:
    """Fill in the order round the table, before the game's rotation."""
    players = len(order)
    for place in range(players):
        order[place] = place
    for place in range(players - 1, 1, -1):
        word = branch(branch(seat_key, game // players), place)
        other = 1 + np.int64(high_word(word, np.uint64(place)))
        order[place], order[other] = order[other], order[place]
