"""Agents against each other, for PettingZoo."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.options import Count
from sim.game.dice import DiceStream
from sim.game.game import Game
from sim.rl.rendering import Scene, frame, in_words
from sim.rl.seeding import Seeded
from sim.rl.table import (
    COLLECT,
    LOSS,
    RENDER_MODES,
    WIN,
    AgentTable,
    Copyable,
    is_waiting,
    scores_from,
)
from sim.rulebook.ruleset import RulesLike


def aec_env(
    players: Count = 2,
    rules: RulesLike = None,
    max_turns: Count = DEFAULT_MAX_TURNS,
    illegal: str = "forfeit",
    render_mode: str | None = None,
) -> Any:
    """The game for 2 to 12 agents, `player_0` and on. A roll-off decides who starts."""
    return _InOrder(_Agents(AgentTable(rules, players, max_turns, illegal, render_mode)))


class _InOrder(OrderEnforcingWrapper):  # type: ignore[misc]
    """PettingZoo's check on the order of calls, made to pass on a new `np_random` too."""

    @property
    def np_random(self) -> Any:
        return self.env.np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self.env.np_random = value

    def __str__(self) -> str:
        return str(self.env)


class _Agents(Seeded, Copyable, AECEnv):  # type: ignore[misc]
    metadata = {  # noqa: RUF012
        "name": "dice10000_v0",
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }

    def __init__(self, table: AgentTable) -> None:
        super().__init__()
        self._table, self.render_mode = table, table.render_mode
        self.feature_names, self.action_names = table.observer.names, table.actions.names
        self._make_slots(1)
        self.possible_agents = [f"player_{number}" for number in range(table.players)]
        self.action_spaces: dict[str, Any] = {
            agent: table.action_space() for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=table.observation_space(),
                action_mask=spaces.Box(0, 1, (len(table.actions),), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game: with `options={"scores": [...]}`, from those, `player_0`'s first."""
        given = dict(options or {})
        scores = self._table.starts({"scores": given.pop("scores", None)})
        if given:  # PettingZoo's own `api_test` passes an option that nobody knows
            warnings.warn(f"reset ignores {[*given]}; its only option is 'scores'", stacklevel=2)
        self._take_seed(seed)
        self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        dice_seed, number = self._next_game()
        dice = DiceStream(dice_seed, 0, number)
        self._game = Game(self._table.rules, self._table.players, dice=dice, scores=scores)
        self._throw_to_decision()
        self._ended_early = not self._has_move()
        self._inform(offender=None)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        """An agent's observation and mask. One that is not to move sees only the scores."""
        seat, game = self.possible_agents.index(agent), self._game
        if seat == game.player and not self.terminations.get(agent, True) and self._has_move():
            observation, mask = self._table.see(game)
        else:
            observation, mask = self._table.see_scores(scores_from(game, seat))
            mask[COLLECT] = self._ended_early and seat == game.player
        return {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        agent, game = self.agent_selection, self._game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        is_legal = self._ended_early or self._table.act(game, action, self._table.see(game)[1])
        self._cumulative_rewards[agent], self._ended_early = 0.0, False
        if is_legal:
            self._throw_to_decision()
        else:
            self.rewards[agent] = LOSS
        self._inform(offender=None if is_legal else agent)
        if game.over:
            self.rewards = {a: WIN if n == game.winner else LOSS for n, a in enumerate(self.agents)}
        self.terminations = dict.fromkeys(self.agents, game.over or not is_legal)
        self.truncations = dict.fromkeys(self.agents, self._table.is_cut_short(game))
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        game = self._game
        if self.render_mode != "rgb_array":
            return self._table.rendered(in_words(game))
        if not self._has_move():
            return frame(self.possible_agents, game.scores, game.winner, None)
        return frame(self.possible_agents, game.scores, game.player, Scene.of(game))

    def close(self) -> None:
        """Close the environment, which has nothing to release."""

    def _shared(self) -> list[object]:
        return [self._table]

    def _inform(self, offender: str | None) -> None:
        self.infos = {
            agent: {"illegal_action": agent == offender, "scores": np.array(self._game.scores)}
            for agent in self.agents
        }

    def _has_move(self) -> bool:
        return is_waiting(self._game) and not self._table.is_cut_short(self._game)

    def _throw_to_decision(self) -> None:
        game = self._game
        while not (game.over or is_waiting(game) or self._table.is_cut_short(game)):
            game.throw()
        self.agent_selection = self.possible_agents[game.player]
