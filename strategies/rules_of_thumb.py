"""Bots that a person could follow at the table. Their defaults are tuned for the classic rules."""

from sim import Turn, strategy

KNOWN_BY_NAME = True
"""Saved runs know these bots by name, so an edit here must not change how they play."""

ALL_SIX = 17_500
"""The total from which even six dice are not worth the risk."""


def _worth(turn: Turn, bank_at: int, thrift: float) -> float:
    # A throw breaks even at the threshold; below it, the smaller stake is its profit.
    return turn.total + thrift * turn.farkle_chance * max(0, bank_at - turn.total)


@strategy
def threshold(turn: Turn, bank_at: int = 300) -> bool:
    """Keeps the most points, and banks from one threshold on."""
    return turn.total >= bank_at


@strategy
def casual(turn: Turn, bank_at: int = 350) -> bool:
    """Keeps the most points, always throws hot dice, and otherwise banks from one threshold on."""
    return turn.total >= bank_at and sum(turn.kept) < sum(turn.thrown)


@strategy
def dice_threshold(
    turn: Turn,
    one: int = 300,
    two: int = 300,
    three: int = 450,
    four: int = 1100,
    five: int = 3150,
    thrift: float = 1.07,
) -> bool:
    """Has a threshold for each number of dice left, and keeps that spare dice."""
    return turn.total >= (one, two, three, four, five, ALL_SIX)[turn.dice - 1]


@dice_threshold.keep
def _spare_dice(
    turn: Turn, one: int, two: int, three: int, four: int, five: int, thrift: float
) -> float:
    return _worth(turn, (one, two, three, four, five, ALL_SIX)[turn.dice - 1], thrift)


_USUAL = (300, 250, 450, 1000, 3000, ALL_SIX)


@strategy
def catch_up(turn: Turn, percent: int = 12, endgame: int = 500) -> bool:
    """Raises its thresholds when behind, and plays to finish once the rival is about to."""
    if turn.rival >= turn.target - endgame and turn.score + turn.total < turn.target:
        return False
    thousands_behind = (turn.rival - turn.score) / 1000
    return turn.total >= _USUAL[turn.dice - 1] * (1 + percent / 100 * thousands_behind)


@catch_up.keep
def _usual_spare_dice(turn: Turn) -> float:
    return _worth(turn, _USUAL[turn.dice - 1], 1.3)
