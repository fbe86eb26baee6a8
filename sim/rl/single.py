"""One learner against any bots, for Gymnasium."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from sim.base.arrays import Array, Bools
from sim.base.errors import IllegalMove
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.options import Count
from sim.game.dice import DiceStream, seating
from sim.game.game import Game
from sim.policy.policy import Policy
from sim.rl.rendering import Scene, in_words, learners_frame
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
    seated,
)
from sim.roster import naming
from sim.rulebook.ruleset import RulesLike
from sim.simulator import stepwise
from sim.simulator.reading import Reader


class GameEnv(Seeded, Copyable, gymnasium.Env[Array, Any]):
    """One learner against any bots, a decision at a time.

    Episode n after `reset(seed=s)` has the dice and seats of game n of a tournament's first table
    with seed s, the learner being its first bot.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponents: naming.BotLike | Iterable[naming.BotLike] = "expected-value",
        rules: RulesLike = None,
        max_turns: Count = DEFAULT_MAX_TURNS,
        illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self._opponents = seated(opponents, rules)
        self._readers = [
            Reader(bot) if isinstance(bot, Policy) else None for bot in self._opponents
        ]
        self._table = AgentTable(rules, len(self._opponents) + 1, max_turns, illegal, render_mode)
        self.render_mode = self._table.render_mode
        self.observation_space = self._table.observation_space()
        self.action_space = self._table.action_space()
        self.feature_names = self._table.observer.names
        self.action_names = self._table.actions.names
        self._make_slots(1)
        self._seats = list(range(self._table.players))
        """The seat of the learner and of each opponent."""
        self._seat = 0
        self._movers: dict[int, stepwise.Mover] = {}
        self._game: Game | None = None
        self._mask = self._table.see(None)[1]
        self._ended_early = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game: with `options={"scores": [...]}`, from the learner's and each rival's."""
        scores = self._table.starts(options)
        super().reset(seed=seed)
        self._take_seed(seed)
        game = self._game = self._deal(scores)
        self._play_to_decision(game)
        self._ended_early = game.over or self._table.is_cut_short(game)
        return self._observed(game, illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        game = self._game
        if game is None:
            raise IllegalMove("no game is in progress; call reset")
        if self._ended_early:
            self._ended_early = False
        elif not np.count_nonzero(self._mask) or self._table.is_cut_short(game):
            raise IllegalMove("no game is in progress; call reset")
        elif not self._table.act(game, action, self._mask):
            observation, info = self._observed(game, illegal=True)
            return observation, LOSS, True, False, info
        self._play_to_decision(game)
        truncated = self._table.is_cut_short(game)
        terminated = game.over and not truncated
        reward = (WIN if game.winner == self._seat else LOSS) if terminated else 0.0
        observation, info = self._observed(game, illegal=False)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Bools:
        """The legal actions, under the name that MaskablePPO looks for."""
        return self._mask.astype(np.bool_)

    def render(self) -> Any:
        game, seat = self._game, self._seat
        if game is None:
            raise IllegalMove("no game is in progress; call reset")
        if self.render_mode != "rgb_array":
            return self._table.rendered(f"{in_words(game)} The learner is player {seat}.")
        player = game.player if self._has_move(game) else game.winner
        player = None if player is None else (player - seat) % game.players
        return learners_frame(
            scores_from(game, seat), player, Scene.of(game) if self._has_move(game) else None
        )

    def _shared(self) -> list[object]:
        return [self._table, *self._opponents, *self._readers]

    def _deal(self, scores: tuple[int, ...]) -> Game:
        seed, number = self._next_game()
        places = seating(seed, 0, number, self._table.players)
        self._seats = [places.index(place) for place in range(len(places))]
        self._seat = self._seats[0]
        opponents = enumerate(zip(self._opponents, self._readers, strict=True), 1)
        self._movers = {
            self._seats[place]: reader or stepwise.mover(bot, seed, 0, number, place)
            for place, (bot, reader) in opponents
        }
        dice = DiceStream(seed, 0, number)
        by_seat = [scores[place] for place in places]
        return Game(self._table.rules, self._table.players, first=0, dice=dice, scores=by_seat)

    def _has_move(self, game: Game) -> bool:
        in_time = game.turns < self._table.last_turn_played
        return game.player == self._seat and is_waiting(game) and in_time

    def _play_to_decision(self, game: Game) -> None:
        """Play on to the learner's next decision.

        That may be past `max_turns`, as only a real decision's value can be bootstrapped.
        """
        while game.winner is None and game.turns < self._table.last_turn_played:
            if game.player != self._seat:
                stepwise.take_step(game, self._movers[game.player])
            elif is_waiting(game):
                return
            else:
                game.throw()

    def _observed(self, game: Game, *, illegal: bool) -> tuple[Array, dict[str, Any]]:
        if illegal:
            observation, self._mask = self._table.see(None)
        elif self._ended_early:
            observation, self._mask = self._table.see_scores(scores_from(game, self._seat))
            self._mask[COLLECT] = True
        elif not self._has_move(game) and self._table.is_cut_short(game):
            observation, self._mask = self._table.see_scores(scores_from(game, self._seat))
        else:
            observation, self._mask = self._table.see(game)
        if self.render_mode == "human":
            self.render()
        mask, scores = self._mask.copy(), np.array([game._scores[n] for n in self._seats])
        return observation, {"action_mask": mask, "illegal_action": illegal, "scores": scores}
