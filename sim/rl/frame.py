"""The picture of a game for `rgb_array`: the scores, and the dice or the offer that wait."""

from collections.abc import Sequence

import numpy as np

from sim.base.arrays import Array
from sim.rl.scene import Scene
from sim.rulebook.throws import Dice

_WIDTH, _HEIGHT = 384, 256
"""Multiples of 16, which video encoders want."""
_ROWS = 6
_DIE = 48
_CORNERS = [(-1, -1), (1, 1), (-1, 1), (1, -1), (-1, 0), (1, 0)]


def frame(
    names: Sequence[str], scores: Sequence[int], player: int | None, scene: Scene | None
) -> Array:
    """With a scene, `player` is to move. Without, it has won, or is None if nobody has."""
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
            for right, down in _CORNERS[: face // 2 * 2] + [(0, 0)] * (face % 2):
                ax.add_patch(Circle((x + 13 * right, y + 13 * down), 4, color="black"))
        pixels, _ = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(_HEIGHT, _WIDTH, 4)[:, :, :3].copy()


def learners_frame(scores: Sequence[int], player: int | None, scene: Scene | None) -> Array:
    """The frame of a game whose scores are in playing order from the learner."""
    names = ["learner", *(f"rival {number}" for number in range(1, len(scores)))]
    return frame(names, scores, player, scene)
