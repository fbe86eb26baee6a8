"""Many games at once on the numba engine, for Gymnasium."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.base import parse
from sim.base.arrays import Array, Bools
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.model.classes import Detail
from sim.policy.networks.actions import allowed
from sim.policy.policy import Policy
from sim.questions.options import Count
from sim.rl.block import Block
from sim.rl.copying import Copyable, share
from sim.rl.seeding import Seeded
from sim.rl.table import RENDER_MODES, Table, seated
from sim.roster import naming
from sim.rulebook.ruleset import RulesLike
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf

_MOST_GAMES = 2**20


class GameVectorEnv(Seeded, Copyable, VectorEnv[Array, Array, Array]):
    """Game i after `reset(seed=s)` plays what a single environment would with seed s + i.

    A game that has ended starts anew on the next step, whose action for it is ignored.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        opponents: naming.BotLike | Iterable[naming.BotLike] = "expected-value",
        rules: RulesLike = None,
        max_turns: Count = DEFAULT_MAX_TURNS,
        illegal: str = "forfeit",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs = parse.whole(num_envs, "num_envs", 1, _MOST_GAMES)
        most_steps = math.inf
        if max_episode_steps not in (None, -1):  # -1 is no limit to gymnasium.make
            most_steps = parse.whole(max_episode_steps, "max_episode_steps", 1, 2**63 - 1)
        entrants = seated(opponents, rules)
        table = self._table = Table(rules, len(entrants) + 1, max_turns, illegal, render_mode)
        policies = [each for each in entrants if isinstance(each, Policy)]
        if len(policies) < len(entrants):
            raise InputError(
                'a player class cannot run on the numba engine; use vectorization_mode="sync"'
            )
        learner = Policy("learner", table.rules, Detail.BEST_KEEPS)
        learner.assisted = False
        self._policies = [learner, *policies]
        self._shelf = Shelf(self._policies)
        starts = range(0, self.num_envs, LANES)
        parts = [slice(start, min(start + LANES, self.num_envs)) for start in starts]
        self._blocks = [
            Block(table, self._shelf, self._policies, part, most_steps) for part in parts
        ]
        self._make_slots(self.num_envs)
        self.render_mode = table.render_mode
        self.single_observation_space = table.observation_space()
        self.single_action_space = table.action_space()
        self.feature_names, self.action_names = table.observer.names, table.actions.names
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"scores": [...]}` starts these games from the learner's score and each
        opponent's. The games that follow them start from 0."""
        if isinstance(options, dict) and "reset_mask" in options:
            raise InputError("games start anew by themselves, so reset takes no reset_mask")
        scores = self._table.starts(options)
        if isinstance(seed, Iterable):
            self._take_seeds(seed)
        else:
            self._take_seed(seed)
        self._started = True
        for block in self._blocks:
            block.reset(self._next_games, scores)
        return self._observed(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = np.asarray(actions)
        if not self._started:
            raise IllegalMove("no games are in progress; call reset")
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise IllegalMove(f"step takes {self.num_envs} whole-number actions")
        actions, masks = actions.astype(np.int64), self.action_masks()
        illegal = self._joined("deciding") & ~allowed(masks, actions)
        for game in np.flatnonzero(illegal)[:1]:
            self._table.object_to(actions[game], masks[game])
        for block in self._blocks:
            block.step(actions[block.part], illegal[block.part], self._next_games)
        rewards, terminated, truncated = map(self._joined, ("rewards", "terminated", "truncated"))
        observations, infos = self._observed(illegal)
        return observations, rewards, terminated, truncated, infos

    def action_masks(self) -> Bools:
        """The legal actions; none in a game that is over or forfeited."""
        return self._joined("masks")

    def render(self) -> Any:
        if not self._started:
            raise IllegalMove("no games are in progress; call reset")
        if self.render_mode == "rgb_array":
            return tuple(frame for block in self._blocks for frame in block.frames())
        lines = [line for block in self._blocks for line in block.in_words()]
        return self._table.rendered("\n".join(lines)) and tuple(lines)

    def _prepare_copy(self, memo: dict[int, Any]) -> None:
        share([self._table, self._shelf, *self._policies], memo)

    def _joined(self, name: str) -> Array:
        return np.concatenate([getattr(block, name) for block in self._blocks])

    def _observed(self, illegal: Bools) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = {"action_mask": self.action_masks().view(np.int8), "illegal_action": illegal}
        present = {f"_{name}": np.ones(self.num_envs, np.bool_) for name in infos}
        return self._joined("observations"), infos | present
