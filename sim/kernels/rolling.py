"""The dice and the seating of `sim.game.dice`, for kernels, and rolls of any chances."""

from typing import Any

import numpy as np

from sim.base.arrays import Ints
from sim.game import dice
from sim.kernels.jit import high_word, inline
from sim.model.hands import Hands

GAMMA, _MIX_1, _MIX_2 = (np.uint64(word) for word in (dice.GAMMA, dice.MIX_1, dice.MIX_2))
CHOOSING, SLIPPING, OFFER_LUCK = map(np.uint64, (dice.CHOOSING, dice.SLIPPING, dice.OFFER_LUCK))


@inline
def roll_of(word: Any, first: Any, rolls: Any, cut: Ints, alias: Ints) -> Any:
    """The roll that a random word stands for, among a hand's. `Hands` explains the last two."""
    roll = np.uint64(first) + high_word(word, np.uint64(rolls))
    return _aliased(roll, word * np.uint64(rolls) >> np.uint64(32), cut, alias)


@inline
def drawn_roll(hands: Hands, hand: int, share: float) -> Any:
    """The roll of a hand that a number from 0 to 1 stands for."""
    first, rolls = hands.first_roll[hand], hands.first_roll[hand + 1] - hands.first_roll[hand]
    place = (1 + share) * rolls
    roll = first + min(int(place) - rolls, rolls - 1)
    return _aliased(np.uint64(roll), np.uint64(place % 1 * 2**32), hands.cut, hands.alias)


@inline
def _aliased(roll: Any, more_bits: Any, cut: Ints, alias: Ints) -> Any:
    return np.uint64(alias[roll]) if len(cut) and more_bits > cut[roll] else roll


@inline
def mix(counter: Any) -> Any:
    z = (counter ^ counter >> np.uint64(30)) * _MIX_1
    z = (z ^ z >> np.uint64(27)) * _MIX_2
    return z ^ z >> np.uint64(31)


@inline
def share(luck: Any, purpose: Any) -> Any:
    return np.int64(mix(luck ^ purpose) >> np.uint64(11)) * 2.0**-53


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
