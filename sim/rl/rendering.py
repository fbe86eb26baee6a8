"""A game in words and as a picture: the scores, and the dice or the offer that wait."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.base import prose
from sim.base.arrays import Array
from sim.game.game import Game
from sim.game.record import Offer
from sim.rulebook.throws import Dice

_WIDTH, _HEIGHT = 384, 256
"""A picture's size, in multiples of 16, which video encoders want."""
_ROWS = 6
_DIE = 48
_CORNERS = [(-1, -1), (1, 1), (-1, 1), (1, -1), (-1, 0), (1, 0)]


class Scene(NamedTuple):
    """What a player has to decide on: a throw, or with no dice showing an offer."""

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


def frame(
    names: Sequence[str], scores: Sequence[int], player: int | None, scene: Scene | None
) -> Array:
    """The picture of a game, for `rgb_array`.

    With a scene, `player` is to move. Without, it has won, or is None if nobody has.
    """
    # Importing matplotlib is slow, and training asks for this mode without ever rendering.
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, Rectangle

    from sim.pages.style import BLUE

    with style.context("default"):  # whatever the user's settings
        # At 72 dots to the inch, a point of type is a pixel.
        canvas = FigureCanvasAgg(Figure((_WIDTH / 72, _HEIGHT / 72), dpi=72))
        ax = canvas.figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
        ax.set_axis_off()
        for seat, (name, score) in enumerate(zip(names, scores, strict=True)):
            x, y = 16 + seat // _ROWS * 184, 28 + seat % _ROWS * 22
            colour = BLUE if seat == player else "black"
            ax.text(x, y, name, size=15, color=colour)
            ax.text(x + 168, y, f"{score:,}", size=15, color=colour, ha="right")
        news, faces = "has won", Dice()
        if scene:
            total = f"{scene.total:,}"
            news = f"has {total} this turn" if scene.showing else f"is offered {total}"
            faces = scene.showing or (0,) * scene.dice  # those on offer are blank
            ax.text(16, 157, scene.growing, size=13)
        caption = "cut short" if player is None else f"{names[player]} {news}"
        ax.text(16, 176, caption, size=16, color=BLUE)
        for number, face in enumerate(faces):
            x, y = 40 + number * 60, 216
            ax.add_patch(Rectangle((x - _DIE / 2, y - _DIE / 2), _DIE, _DIE, fill=False, lw=2))
            pairs = _CORNERS[: face // 2 * 2]
            for right, down in [*pairs, (0, 0)] if face % 2 else pairs:
                ax.add_patch(Circle((x + 13 * right, y + 13 * down), 4, color="black"))
        pixels, _ = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(_HEIGHT, _WIDTH, 4)[:, :, :3].copy()


def learners_frame(scores: Sequence[int], player: int | None, scene: Scene | None) -> Array:
    """The frame of a game whose scores are in playing order from the learner."""
    names = ["learner", *(f"rival {number}" for number in range(1, len(scores)))]
    return frame(names, scores, player, scene)
