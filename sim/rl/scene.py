"""What a player has to decide on, for rendering."""

from typing import NamedTuple

from sim.base import prose
from sim.game.game import Game
from sim.game.record import Offer
from sim.rulebook.throws import Dice


class Scene(NamedTuple):
    """A throw, or with no dice showing an offer."""

    total: int
    dice: int
    open_set: Dice
    showing: Dice

    @classmethod
    def of(cls, game: Game) -> "Scene":
        total, dice, open_set = game.offer or (game.total, game.dice_left, game.open_set)
        return cls(total, dice, open_set, game.showing)

    @property
    def growing(self) -> str:
        return f"{prose.spell(self.open_set)} to add to" if self.open_set else ""

    def __str__(self) -> str:
        if not self.showing:
            return f"and is offered {Offer(self.total, self.dice, self.open_set)}"
        growing = f", with {self.growing}" if self.open_set else ""
        return f"{self.total:,} this turn; {prose.spell(self.showing)}{growing}"


def in_words(game: Game) -> str:
    return f"{game} There are {Scene.of(game).growing}." if game.open_set else str(game)
