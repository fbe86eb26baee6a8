"""Bots that a person could follow at the table."""

from sim import Turn, strategy

ALL_SIX = 17_500
"""Under the classic rules, the total from which even six dice are not worth the risk."""


@strategy
def threshold(turn: Turn, bank_at: int = 300) -> bool:
    """Keeps the most points, and banks from one threshold on."""
    return turn.total >= bank_at


@strategy
def dice_threshold(
    turn: Turn, one: int = 300, two: int = 250, three: int = 400, four: int = 1000, five: int = 3000
) -> bool:
    """Has a threshold for each number of dice left, and keeps that spare dice."""
    return turn.total >= (one, two, three, four, five, ALL_SIX)[turn.dice - 1]


@dice_threshold.keep
def _worth(turn: Turn, one: int, two: int, three: int, four: int, five: int) -> float:
    # A throw breaks even at the threshold; below it, the smaller stake is its profit.
    short = (one, two, three, four, five, ALL_SIX)[turn.dice - 1] - turn.total
    return turn.total + max(0, short) * turn.farkle_chance


def _usual_threshold(dice: int) -> int:
    return (300, 250, 400, 1000, 3000, ALL_SIX)[dice - 1]


@strategy
def catch_up(turn: Turn, doubling: int = 10_000, endgame: int = 2000, push: float = 2.0) -> bool:
    """Moves its thresholds with the lead, and raises them when the rival is about to win."""
    boldness = 1 + (turn.rival - turn.score) / max(doubling, 1)
    if turn.rival >= turn.target - endgame and turn.rival > turn.score:
        boldness *= push
    return turn.total >= _usual_threshold(turn.dice) * boldness


@catch_up.keep
def _usual_worth(turn: Turn) -> float:
    return turn.total + max(0, _usual_threshold(turn.dice) - turn.total) * turn.farkle_chance
