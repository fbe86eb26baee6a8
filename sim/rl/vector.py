"""Many games at once on the numba engine, for Gymnasium."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.api import naming
from sim.api.options import Count
from sim.base import typed
from sim.base.arrays import Array, Bools, Ints
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.policy.observation import ACTIONS, allowed
from sim.policy.policy import Policy
from sim.rl.seeding import Seeded
from sim.rl.table import LOSS, MOST_DEALS, RENDER_MODES, WIN, Table, no_decisions, seated
from sim.rulebook.ruleset import RulesLike
from sim.simulator.lanes import Lanes
from sim.simulator.layout import EMPTY, LANES, NOBODY, no_counts
from sim.throws.tables import THROWS, Detail

_LEARNER = 0
_MOST_GAMES = 2**20
Dealer = Callable[[Ints], tuple[Array, Ints]]


class GameVectorEnv(Seeded, VectorEnv[Array, Array, Array]):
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
    ) -> None:
        self.num_envs = typed.whole(num_envs, "num_envs", 1, _MOST_GAMES)
        entrants = seated(opponents, rules)
        table = self._table = Table(rules, len(entrants) + 1, max_turns, illegal, render_mode)
        policies = [each for each in entrants if isinstance(each, Policy)]
        if len(policies) < len(entrants):
            raise InputError(
                'a player cannot run on the numba engine; use vectorization_mode="sync"'
            )
        learner = Policy("learner", table.rules, Detail.BEST_KEEPS)
        learner.assisted = False
        starts = range(0, self.num_envs, LANES)
        self._parts = [slice(start, min(start + LANES, self.num_envs)) for start in starts]
        self._blocks = [_Block(table, [learner, *policies], p) for p in self._parts]
        self._make_slots(self.num_envs)
        self.render_mode = table.render_mode
        self.single_observation_space = table.observation_space()
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("games start anew by themselves, so reset takes no reset_mask")
        if isinstance(seed, Iterable):
            self._take_seeds(seed)
        else:
            self._take_seed(seed)
        self._started = True
        for block in self._blocks:
            block.play_on(np.ones(block.size, np.bool_), self._next_games)
        return self._observed(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = np.asarray(actions)
        if not self._started:
            raise IllegalMove("no games are in progress; call reset")
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise IllegalMove(f"step takes {self.num_envs} whole-number actions")
        actions, masks = actions.astype(np.int64), self.action_masks()
        was_playing = self._joined("playing")
        illegal = was_playing & ~allowed(masks, actions)
        for game in np.flatnonzero(illegal)[:1]:
            self._table.object_to(actions[game], masks[game])
        for block, part in zip(self._blocks, self._parts, strict=True):
            block.step(actions[part], illegal[part], self._next_games)
        ended, winner = ~self._joined("playing"), self._joined("winner")
        terminated = ended & (illegal | (winner != NOBODY))
        rewards = terminated * np.where((winner == _LEARNER) & ~illegal, WIN, LOSS) + 0.0
        observations, infos = self._observed(illegal)
        return observations, rewards, terminated, ended & ~terminated, infos

    def action_masks(self) -> Bools:
        """The legal actions; none in a game that has just ended."""
        return self._joined("masks")

    def render(self) -> Any:
        lines = [line for block in self._blocks for line in block.in_words()]
        return self._table.rendered("\n".join(lines)) and tuple(lines)

    def _joined(self, name: str) -> Array:
        return np.concatenate([getattr(block, name) for block in self._blocks])

    def _observed(self, illegal: Bools) -> tuple[Array, dict[str, Any]]:
        infos = {"action_mask": self.action_masks().view(np.int8), "illegal_action": illegal}
        present = {f"_{name}": np.ones(self.num_envs, np.bool_) for name in infos}
        return self._joined("observations"), infos | present


class _Block:
    """As many games as one set of lanes holds. Between steps, each waits for the learner."""

    def __init__(self, table: Table, policies: list[Policy], part: slice) -> None:
        size = part.stop - part.start
        self._table, self._part, self.size = table, part, size
        self._lanes = Lanes(table.max_turns)
        self._lanes.seat(policies, no_counts(table.players), size)
        self._mover, self.winner = (self._lanes.fields[name][:size] for name in ("mover", "winner"))
        self.playing = np.zeros(size, np.bool_)

    def step(self, actions: Ints, illegal: Bools, dealer: Dealer) -> None:
        waiting = self._waiting
        moves = self._table.observer.moves(self._questions, (actions * ~illegal)[waiting])
        self._lanes.answer(_LEARNER, waiting, moves)
        self._mover[illegal] = EMPTY
        self.play_on(~self.playing, dealer)

    def play_on(self, anew: Bools, dealer: Dealer) -> None:
        """Deal the games that start `anew`, and play every game to the learner's next move."""
        lanes, observer, opponents = (
            self._lanes,
            self._table.observer,
            range(1, self._table.players),
        )
        for _ in range(MOST_DEALS):
            empty = np.flatnonzero(anew)
            lanes.deal(empty, *dealer(empty + self._part.start))
            while lanes.advance() or lanes.ask(opponents):
                pass
            self.playing = self._mover != EMPTY
            anew = anew & ~self.playing
            if not anew.any():
                break
        else:
            raise no_decisions()
        self._waiting, self._questions = lanes.questions(_LEARNER)
        self.observations = np.zeros((self.size, observer.size), np.float32)
        self.masks = np.zeros((self.size, ACTIONS), np.bool_)
        self.observations[self._waiting] = observer.observe(self._questions)
        self.masks[self._waiting] = observer.masks(self._questions)

    def in_words(self) -> list[str]:
        lines, step = ["The game is over."] * self.size, self._table.observer.terms.step
        (scores, rivals, _, _), totals, throws, _ = self._questions
        for game, score, rival, total, throw in zip(
            self._waiting, scores * step, rivals * step, totals * step, throws, strict=True
        ):
            dice = typed.spell(THROWS[throw])
            lines[game] = (
                f"The learner has {score:,} against {rival:,}, {total:,} this turn; {dice}."
            )
        return lines
