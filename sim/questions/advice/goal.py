"""What advice is asked for: to win, for points, for the fewest turns, or to reach a total."""

from typing import NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.base.limits import MAX_POINTS


class Goal(NamedTuple):
    """What a turn is played for."""

    name: str
    points: int | None = None
    """What `reach` is to reach."""

    @classmethod
    def read(cls, text: object) -> "Goal":
        name, colon, amount = str(text).partition(":")
        name = parse.choose(name, ("win", "points", "turns", "reach"), "goal")
        if name != "reach":
            if colon:
                raise InputError(f"the goal {name} takes no number; only reach does: reach:1000")
            return cls(name)
        if not amount.strip():
            raise InputError("the goal reach needs the points to reach, as in reach:1000")
        return cls(name, parse.whole(amount, "the points to reach", 1, MAX_POINTS))

    def __str__(self) -> str:
        return self.name if self.points is None else f"{self.name}:{self.points}"
