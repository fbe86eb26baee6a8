"""What the environments share: options, spaces, rewards, illegal actions and copies."""

import copy
import pickle
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from sim.base import options, parse
from sim.base.arrays import Array
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import MAX_TURNS
from sim.base.options import Count
from sim.bot.seating import fair_rules, kinds_of
from sim.game.game import Game
from sim.game.legal import starting_scores
from sim.policy.networks.observation import Observer
from sim.rl.observing import GameObserver
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import stepwise
from sim.usercode import parcel

WIN, LOSS = 1.0, -1.0
RENDER_MODES = ["ansi", "human", "rgb_array"]
COLLECT = 0
"""The one action in the mask of a game that has ended before its first decision.

`reset` cannot give a reward, so such a game is an episode of one step, whose action is ignored.
"""
_OVERTIME = 1000
"""The most turns that are played past `max_turns`, to find the learner's next decision."""
_BOUND = 1e9
_DECISIONS = 10**8
"""The decisions that an opponent is prepared for, which is long use."""


class AgentTable:
    """An environment's table: its rules and limits, and what an agent sees and may do there."""

    def __init__(
        self,
        rules: RulesLike,
        players: Count,
        max_turns: Count,
        illegal: str,
        render_mode: str | None,
    ) -> None:
        self.rules = fair_rules(rules, "an environment")
        self.players = options.players(players)
        self.max_turns = parse.whole(max_turns, "max_turns", 1, MAX_TURNS)
        self.last_turn_played = self.max_turns + _OVERTIME
        self._raises = parse.choose(illegal, ["forfeit", "raise"], "value of illegal") == "raise"
        self.render_mode = render_mode and parse.choose(render_mode, RENDER_MODES, "render mode")
        self.observer = Observer(self.rules, self.players)
        self.actions, self._in_games = self.observer.actions, GameObserver(self.observer)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(-_BOUND, _BOUND, (self.observer.size,), np.float32)

    def action_space(self) -> Any:
        return spaces.Discrete(len(self.actions))

    def starts(self, options: Mapping[str, Any] | None) -> tuple[int, ...]:
        """The scores that the options of a `reset` start from, in points."""
        if not isinstance(options, Mapping | None):
            raise InputError(f"options is a dict, such as {{'scores': [0, 500]}}, not {options!r}")
        if unknown := [name for name in options or {} if name != "scores"]:
            raise InputError(f"reset has no option {unknown[0]!r}; its only one is 'scores'")
        return starting_scores((options or {}).get("scores"), [self.rules] * self.players, "player")

    def see(self, game: Game | None) -> tuple[Array, Array]:
        """The mover's observation and mask; all zeros where there is no move to make."""
        if game is None or not is_waiting(game):
            return np.zeros(self.observer.size, np.float32), np.zeros(len(self.actions), np.int8)
        return self._in_games.see(game)

    def see_scores(self, scores: Sequence[int]) -> tuple[Array, Array]:
        """The observation and mask of a seat with no move: only the scores, from its own on."""
        observation, mask = self.see(None)
        own, *others = np.array(scores) / self.rules.target
        observation[:2] = own, max(others)
        observation[self.observer.others] = others if self.players > 2 else []
        return observation, mask

    def act(self, game: Game, action: Any, mask: Array) -> bool:
        """Carry out an action. False if it is illegal, and so forfeits."""
        number = parse.whole(np.asarray(action).item(), "an action", -(2**63), 2**63)
        if not (0 <= number < len(mask) and mask[number]):
            self.object_to(number, mask)
            return False
        if number < self.actions.take:
            game.play(self._in_games.move(game, number))
        elif number == self.actions.take:
            game.take()
        else:
            game.throw()
        return True

    def object_to(self, action: int, mask: Array) -> None:
        if self._raises:
            raise IllegalMove(
                f"action {action} is illegal; {np.flatnonzero(mask).tolist()} are not"
            )
        message = "an illegal action forfeited a game; choose within the action mask"
        warnings.warn(message, stacklevel=4)

    def is_cut_short(self, game: Game) -> bool:
        return bool(self.passes_limit(game.turns, game.over))

    def passes_limit(self, turns: Any, over: Any) -> Any:
        """Whether games were still undecided after `max_turns`, however they went on."""
        return turns - over >= self.max_turns

    def rendered(self, text: str) -> str | None:
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None


def seated(
    opponents: naming.BotLike | Iterable[naming.BotLike], rules: RulesLike
) -> list[stepwise.Entrant]:
    """The learner's opponents, ready to play."""
    bots = naming.Resolver().bots(opponents)
    players = options.players(len(bots) + 1)
    if loaded := [bot.label for bot in bots if kinds_of(bot, Rules.load(rules))]:
        raise InputError(f"the environments are for fair dice only, and {loaded[0]} has a loadout")
    return [stepwise.entrant(bot, Rules.load(rules), players, _DECISIONS) for bot in bots]


def is_waiting(game: Game) -> bool:
    """Whether the player to move has a throw or an offer to decide on."""
    return bool(game.showing or game.offer)


def scores_from(game: Game, seat: int) -> tuple[int, ...]:
    return game.scores[seat:] + game.scores[:seat]


class Copyable:
    """An environment whose copies and pickles go on exactly as the original does.

    One that plays a plain `Game` has to keep it as `_game`.
    """

    def _shared(self) -> Iterable[object]:
        """What play never changes, such as an opponent's tables. Deep copies share it."""
        raise NotImplementedError

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        memo.update({id(thing): thing for thing in self._shared()})
        if game := vars(self).get("_game"):  # whose own copy would get other dice
            memo[id(game)] = pickle.loads(pickle.dumps(game))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __copy__(self) -> Self:
        """A shallow copy, which would otherwise go through the pickle."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> bytes:
        # Plain pickle stores a function by its name, and bots from files cannot be imported.
        return parcel.pack(vars(self))

    def __setstate__(self, packed: bytes) -> None:
        vars(self).update(pickle.loads(packed))
