"""The reference learner: its training, and its file."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.base.errors import InputError
from sim.base.files import PathLike, read_arrays, write_arrays
from sim.bot.kinds import Bot, PolicyBot
from sim.learning.estimate import Axes, axes_of, estimate_all, knots_for, weights_shape
from sim.learning.self_play import play_games
from sim.model.classes import classes_of
from sim.policy.networks.actions import agents_detail
from sim.policy.networks.network_policies import EstimatePolicy
from sim.policy.networks.observation import checked_hands
from sim.rulebook.ruleset import Rules, as_saved, from_saved

FORMAT = 1
_GAMES_PER_CALL = 2_000
_FIRST_RATE, _LAST_RATE = 0.5, 0.002
"""The step size, which falls geometrically over the run, however long that is."""


@dataclass(frozen=True, eq=False, repr=False)
class Learner:
    """Win chances learned by self-play."""

    rules: Rules
    seed: int
    games: int
    need_knots: Ints
    total_knots: Ints
    weights: Floats

    def __repr__(self) -> str:
        return f"<learner of {self.rules!r} after {self.games:,} games, seed {self.seed}>"

    @property
    def bot(self) -> Bot:
        """The bot that takes the move of the highest learned value."""
        about = f"Learned by self-play, in {self.games:,} games."
        make = partial(EstimatePolicy, self.estimate)
        return PolicyBot("learner", about, make, ("values", self.estimate), self.rules)

    def _identity(self) -> object:
        tables = self.need_knots, self.total_knots, self.weights
        return "learner", self.rules, self.seed, self.games, *tables

    def estimate(self, positions: Ints) -> Floats:
        """The win chance for rows of (score, rival, total, dice, farkles, rival_farkles).

        Under `grow_sets`, the open set's face and size follow, or 0 and 0.
        """
        positions = frozen(positions, np.int64)
        hands, values = checked_hands(self.rules, positions), np.empty(len(positions))
        estimate_all(self._axes, frozen(self.weights), positions, frozen(hands), values)
        return values

    def save(self, path: PathLike) -> None:
        """Write the learner to an .npz file, which commands accept as a bot."""
        about = {"format": FORMAT, "rules": as_saved(self.rules)}
        about |= {"seed": self.seed, "games": self.games}
        arrays = {name: getattr(self, name) for name in ("need_knots", "total_knots", "weights")}
        write_arrays(Path(path), {"learner": json.dumps(about), **arrays}, compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Learner":
        arrays = read_arrays(Path(path))
        try:
            about = json.loads(str(arrays.pop("learner")))
            if about["format"] > FORMAT:
                raise InputError(f"it has format {about['format']}; upgrade dice10000 to read it")
            learner = cls(from_saved(about["rules"]), about["seed"], about["games"], **arrays)
            learner._check()
        except (KeyError, TypeError, ValueError) as error:
            why = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} cannot be read as a learner: {why}") from None
        return learner

    def _check(self) -> None:
        for knots in (self.need_knots, self.total_knots):
            rising = knots.ndim == 1 and len(knots) > 1 and (np.diff(knots) > 0).all()
            if not rising or knots.dtype.kind != "i" or abs(knots).max() > 10**8:
                raise InputError("its knots are not rising whole numbers")
        shape = weights_shape(self.rules, self.need_knots, self.total_knots)
        if self.weights.shape != shape or self.weights.dtype != np.float32:
            raise InputError("its weights do not fit its rules")

    @cached_property
    def _axes(self) -> Axes:
        return axes_of(self.rules, self.need_knots, self.total_knots)


def train(rules: Rules, seed: int, games: int, advance: Callable[[int], object]) -> Learner:
    knots = knots_for(rules)
    weights = np.full(weights_shape(rules, *knots), 0.5, np.float32)
    learner, rng = Learner(rules, seed, games, *knots, weights), np.random.default_rng(seed)
    classes = classes_of(rules, agents_detail(rules))
    for played in range(0, games, _GAMES_PER_CALL):
        batch = min(_GAMES_PER_CALL, games - played)
        rate = _FIRST_RATE * (_LAST_RATE / _FIRST_RATE) ** (played / games)
        play_games(learner._axes, classes, weights, rng, batch, rate)
        advance(batch)
    return learner
