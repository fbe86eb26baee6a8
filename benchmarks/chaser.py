"""A bot as a user would write it. It reads both scores, so it has to be compiled."""

from sim import Turn, strategy


@strategy
def chaser(turn: Turn, bank_at: int = 300) -> bool:
    """Bank at a threshold, later when behind."""
    return turn.total >= bank_at + max(0, turn.rival - turn.score) // 10
