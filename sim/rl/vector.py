"""Many games at once on the numba engine, for Gymnasium."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.base import parse
from sim.base.arrays import Array, Bools, Ints
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.options import Count
from sim.model.classes import Detail
from sim.model.hands import throws_of
from sim.policy.networks.actions import allowed
from sim.policy.policy import Policy, Questions
from sim.rl.rendering import Scene, frame, learners_frame
from sim.rl.seeding import Seeded
from sim.rl.table import COLLECT, LOSS, RENDER_MODES, WIN, AgentTable, Copyable, seated
from sim.roster import naming
from sim.rulebook.ruleset import RulesLike
from sim.rulebook.scoring import scorer
from sim.simulator.counts import NOBODY, no_counts
from sim.simulator.engine.lanes import GameLanes, Starts
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf

Dealer = Callable[[Ints], tuple[Array, Ints]]
"""A function from slots of the environment to the keys and the numbers of their next games."""
_LEARNER = 0
_MOST_GAMES = 2**20


class GameVectorEnv(Seeded, Copyable, VectorEnv[Array, Array, Array]):
    """Many games of one learner against any bots, played side by side on the engine.

    Game i after `reset(seed=s)` plays what a single environment would with seed s + i. A game that
    has ended starts anew on the next step, whose action for it is ignored.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    _told: tuple[str, ...] = ("scores",)
    """The arrays of the blocks that go into each step's info."""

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
        most_steps, entrants = _most_steps(max_episode_steps), seated(opponents, rules)
        table = AgentTable(rules, len(entrants) + 1, max_turns, illegal, render_mode)
        policies = [each for each in entrants if isinstance(each, Policy)]
        if len(policies) < len(entrants):
            raise InputError(
                'a player class cannot run on the numba engine; use vectorization_mode="sync"'
            )
        self._seat(table, policies, most_steps)

    def _seat(self, table: AgentTable, opponents: list[Policy], most_steps: float) -> None:
        """Set the games up, with the learner in every place that the opponents leave."""
        learner = Policy("learner", table.rules, Detail.BEST_KEEPS)
        learner.assisted = False
        self._table, self._shelf = table, Shelf([learner, *opponents])
        self._policies = [learner] * (table.players - len(opponents)) + opponents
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
        """Start every game anew.

        `options={"scores": [...]}` starts these games from the learner's score and each
        opponent's. The games that follow them start from 0.
        """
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
        if illegal.any():
            game = illegal.argmax()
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

    def _shared(self) -> list[object]:
        return [self._table, self._shelf, *self._policies]

    def _joined(self, name: str) -> Array:
        return np.concatenate([getattr(block, name) for block in self._blocks])

    def _observed(self, illegal: Bools) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = {"action_mask": self.action_masks().view(np.int8), "illegal_action": illegal}
        infos |= {name: self._joined(name) for name in self._told}
        present = {f"_{name}": np.ones(self.num_envs, np.bool_) for name in infos}
        return self._joined("observations"), infos | present


class _SelfPlay(GameVectorEnv):
    """The vector environment with no opponents, which `self_play` describes."""

    _told = "scores", "player", "winner"

    def __init__(self, games: int, table: AgentTable, most_steps: float) -> None:
        self.num_envs = games
        self._seat(table, [], most_steps)


def self_play(
    games: Count,
    players: Count = 2,
    rules: RulesLike = None,
    max_turns: Count = DEFAULT_MAX_TURNS,
    illegal: str = "forfeit",
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
) -> GameVectorEnv:
    """A vector environment of so many games, in which the agent moves for every player.

    `info["player"]` says who is to move in each game, from 0, and the observation is that
    player's. A step's reward is for the player who made it. Once a game has terminated, `player`
    is still that one, and `info["winner"]` and `info["scores"]` give the result for everyone.
    """
    table = AgentTable(rules, players, max_turns, illegal, render_mode)
    size = parse.whole(games, "games", 1, _MOST_GAMES)
    return _SelfPlay(size, table, _most_steps(max_episode_steps))


def _most_steps(given: int | None) -> float:
    if given in (None, -1):  # -1 is no limit to gymnasium.make
        return math.inf
    return parse.whole(given, "max_episode_steps", 1, 2**63 - 1)


class Block:
    """As many games as one set of lanes holds. Between steps, each waits for the learner.

    The learner has the first place, or in self-play all. `player` is the place that it has to move
    for in each game, and in one that is over, the place that it moved for last.

    A game that is forfeited or truncated is left waiting until the next is dealt over it.
    """

    def __init__(
        self,
        table: AgentTable,
        shelf: Shelf,
        policies: list[Policy],
        part: slice,
        most_steps: float,
    ) -> None:
        self._table, self.part, self._most_steps = table, part, most_steps
        self._size = part.stop - part.start
        self._lanes = GameLanes(shelf, table.last_turn_played)
        self._lanes.seat(policies, no_counts(table.players), self._size)
        self._steps = np.zeros(self._size, np.int64)
        self._learners = policies.count(policies[_LEARNER])
        self.playing, self.player = np.zeros(self._size, np.bool_), np.zeros(self._size, np.int64)

    @property
    def deciding(self) -> Bools:
        """Which games' next action counts."""
        return self.playing & ~self._ended_early

    def reset(self, dealer: Dealer, scores: Sequence[int]) -> None:
        """Start every game from these scores. Those that follow by themselves start from 0."""
        everywhere, usual = np.ones(self._size, np.bool_), Starts.from_nothing(len(scores))
        steps = np.array([scores]) // self._table.observer.terms.step
        self._lanes.start_from(usual._replace(scores=steps))
        self._play_on(everywhere, dealer)
        self._lanes.start_from(usual)
        self._settle(~everywhere)

    def step(self, actions: Ints, illegal: Bools, dealer: Dealer) -> None:
        moving, waiting = self.deciding & ~illegal, self._waiting
        moves = self._table.actions.moves(self._questions, (actions * moving)[waiting])
        self._lanes.answer(waiting[moving[waiting]], moves[moving[waiting]])
        self._steps += 1
        self._play_on(~self.playing, dealer)
        self._settle(illegal)

    def in_words(self) -> list[str]:
        lines, step = ["The game is over."] * self._size, self._table.observer.terms.step
        scores, rivals = self._questions.situations.score, self._questions.situations.rival
        for game, score, rival, scene in zip(
            self._waiting, scores * step, rivals * step, self._scenes(), strict=True
        ):
            if self.deciding[game]:
                who = "The learner" if self._learners == 1 else f"Player {self.player[game]}"
                lines[game] = f"{who} has {score:,} against {rival:,}, {scene}."
        return lines

    def frames(self) -> Iterator[Array]:
        scenes = dict(zip(self._waiting.tolist(), self._scenes(), strict=True))
        for game in range(self._size):
            order = self._order_from(game, _LEARNER)
            place = self._winner[game] if self._over[game] else self.player[game]
            player = None if place == NOBODY else order.index(place)
            shown = self.scores[game, order].tolist(), player, scenes.get(game)
            if self._learners == 1:
                yield learners_frame(*shown)
            else:
                yield frame([f"player {place}" for place in order], *shown)

    def _scenes(self) -> Iterator[Scene]:
        """What the learner has to decide on, in each game that waits."""
        throws, hands = throws_of(self._table.rules), scorer(self._table.rules).hands
        totals = self._questions.total * self._table.observer.terms.step
        for total, throw in zip(totals.tolist(), self._questions.throw, strict=True):
            dice, open_set = hands[throws.hand[throw]][:2]
            yield Scene(total, dice, open_set, throws.throw(throw).dice)

    def _play_on(self, anew: Bools, dealer: Dealer) -> None:
        """Deal the games that start `anew`, and play every game to the learner's next move."""
        lanes, opponents = self._lanes, range(self._learners, self._table.players)
        self._steps[anew], self.player[anew] = 0, _LEARNER
        empty = np.flatnonzero(anew)
        lanes.deal(empty, *dealer(empty + self.part.start))
        while lanes.advance() or lanes.ask(opponents):
            pass
        turns, self._over, self._winner = lanes.outcomes()
        self._cut_short = self._table.passes_limit(turns, self._over)
        self._ended_early: Bools = anew & (self._over | self._cut_short)
        waiting, questions = zip(*map(lanes.questions, range(self._learners)), strict=True)
        self._waiting = np.concatenate(waiting)
        self._questions = Questions.joined(questions) if questions[1:] else questions[0]
        self._places, points = lanes.standings()
        self.player[self._waiting] = self._places[self._waiting, 0]
        self.scores = np.empty(points.shape, np.int64)
        np.put_along_axis(self.scores, self._places, points, axis=1)

    def _settle(self, illegal: Bools) -> None:
        """Work out the observations, masks, rewards and endings that a step returns."""
        table, observer, early = self._table, self._table.observer, self._ended_early
        self.terminated = illegal | (self._over & ~self._cut_short & ~early)
        # Like Gymnasium's TimeLimit, the last step truncates even a game that it also ends.
        self.truncated = (self._cut_short & ~early) | (self._steps >= self._most_steps)
        self.playing = ~(self.terminated | self.truncated)
        self.winner = np.where(self.terminated & ~illegal, self._winner, np.int64(NOBODY))
        self.rewards = self.terminated * np.where(self.winner == self.player, WIN, LOSS) + 0.0
        self.observations = np.zeros((self._size, observer.size), np.float32)
        self.masks = np.zeros((self._size, len(table.actions)), np.bool_)
        self.observations[self._waiting] = observer.observe(self._questions)
        self.masks[self._waiting] = table.actions.masks(self._questions)
        self.observations[illegal], self.masks[illegal | early] = 0, False
        self.masks[early, COLLECT] = True
        for game in np.flatnonzero(early | (self._over & self._cut_short)).tolist():
            scores = self.scores[game, self._order_from(game, self.player[game])]
            self.observations[game] = table.see_scores(scores.tolist())[0]

    def _order_from(self, game: int, place: int) -> list[int]:
        """The places of a game in playing order, from this one."""
        order: list[int] = self._places[game].tolist()
        return order[order.index(place) :] + order[: order.index(place)]
