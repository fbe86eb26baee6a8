"""The bots of one run, with all that a worker needs to play any of its games."""

import hashlib
import pickle
import threading
import uuid
from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from sim.base import cache
from sim.base.arrays import Bools, Ints
from sim.base.errors import BotError
from sim.base.progress import counted
from sim.bot.kinds import Bot, PlayerClass
from sim.bot.seating import dice_to_mind, kinds_of, strength
from sim.kernels import jit
from sim.model.course import terms_of
from sim.policy.functions.function_policy import FunctionPolicy
from sim.policy.policy import DECISIONS_PER_GAME, Policy
from sim.rulebook.dice import Kinds
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.simulator.counts import BOT_TALLY, GAME_ROW, LENGTH_BINS, Counts
from sim.simulator.engine.lanes import GameLanes, Starts
from sim.simulator.engine.shelf import Shelf
from sim.simulator.reading import Reader
from sim.simulator.schedule import Round
from sim.simulator.stepwise import Entrant
from sim.simulator.tally import SpanCounts, bin_shift, block_shift, blocks_of
from sim.usercode import parcel, watchdog
from sim.usercode.fingerprint import snapshot

_READERS, _FEW_GAMES = 64, 40

Span = tuple[Round, range, Ints]
"""Some of a round's games in a row, and the tables that they touch."""


class Conditions(NamedTuple):
    """What all the games of a run have in common."""

    rules: Rules
    players: int
    games: int
    """The games at each table."""
    tables: int
    seed: int
    max_turns: int
    time_limit: int | None = None
    """The seconds that a bot gets for one answer."""
    scores: tuple[int, ...] = ()
    """The points that each bot of the run starts from, if not 0."""

    def scores_at(self, table: Ints) -> list[int]:
        return [self.scores[bot] for bot in table] if self.scores else []


class Field:
    """The bots of a run, each prepared once, which can play any span of its games.

    Sent to another process, it takes the bots along and prepares them again there.
    """

    def __init__(
        self, bots: Mapping[int, Bot], games_by_bot: Mapping[int, int], conditions: Conditions
    ) -> None:
        """Take bots and their games by their numbers in the run. A replay needs only some."""
        self.bots, self.conditions = bots, conditions
        self.rules, self.players, self.games = conditions[:3]
        self.one_round = Round(conditions.tables, conditions.games)
        self._games_by_bot, self._no_cache = games_by_bot, cache.is_bypassed()
        self._entrants: dict[tuple[int, Kinds], Entrant] = {}
        self._shelved: Shelf | None = None
        self._reader = lru_cache(_READERS)(Reader)
        self._singly = any(bot.is_player for bot in bots.values())
        self._lock, self.stop = threading.Lock(), threading.Event()

    def prepare(self) -> None:
        for number in counted("preparing the bots", self.bots, "bots"):
            self.every_entrant(number)

    def entrants(self, table: list[int]) -> list[Entrant]:
        bots = [self.bots[number] for number in table]
        return [
            self._entrant(number, dice_to_mind(bots[n], self.rules, bots[:n] + bots[n + 1 :]))
            for n, number in enumerate(table)
        ]

    def every_entrant(self, number: int) -> list[Entrant]:
        """One bot, made ready for each rival's dice that it can come to mind."""
        bot, dice = self.bots[number], self._dice_by_strength
        if not (dice and bot._minds_rivals_dice):
            return [self._entrant(number, ())]
        own = dice.index(kinds_of(bot, self.rules))
        rivals = dict.fromkeys((dice[:own] + dice[own + 1 :])[self.players - 2 :])
        return [self._entrant(number, kinds) for kinds in rivals]

    @cached_property
    def has_player_class(self) -> Bools:
        """For each bot, whether it plays as a player class, as a prepared bot may too."""
        return np.array([isinstance(self.every_entrant(n)[0], PlayerClass) for n in self.bots])

    @cached_property
    def player_classes(self) -> list[PlayerClass]:
        return [each for each in self._all_entrants() if isinstance(each, PlayerClass)]

    def _policies(self) -> list[Policy]:
        return [each for each in self._all_entrants() if isinstance(each, Policy)]

    def _all_entrants(self) -> list[Entrant]:
        return [each for number in self.bots for each in self.every_entrant(number)]

    def likeness(self) -> str:
        """A digest that a true copy of this field has too, in any process."""
        moves = [(each.playbook.moves, each.playbook.bank_chances) for each in self._policies()]
        return snapshot([list(self.bots.values()), self.player_classes, moves])

    def players_state(self) -> tuple[str, bytes]:
        """Digests of all that the player classes hold. Their pickle has what they only write."""
        classes = self.player_classes
        return snapshot(classes), hashlib.sha256(parcel.pack(classes, classes)).digest()

    @cached_property
    def _dice_by_strength(self) -> list[Kinds]:
        """Every bot's dice, from the weakest; none if all are fair."""
        dice = [kinds_of(bot, self.rules) for bot in self.bots.values()]
        return sorted(dice, key=partial(strength, self.rules)) if any(dice) else []

    def _entrant(self, number: int, rival_kinds: Kinds) -> Entrant:
        bot = self.bots[number]
        key = id(bot), rival_kinds
        if key not in self._entrants:
            with self._lock, cache.bypassed(self._no_cache):
                if key not in self._entrants:
                    decisions = self._games_by_bot[number] * DECISIONS_PER_GAME
                    seat = self.rules, self.players, decisions, rival_kinds
                    make = partial(stepwise.entrant, bot, *seat, singly=self._singly)
                    self._entrants[key] = watchdog.watched(make, self.conditions.time_limit)
        return self._entrants[key]

    def shelf(self) -> Shelf:
        """The playbooks of all the bots that have one."""
        if not self._shelved:
            policies = self._policies()
            with self._lock:
                self._shelved = self._shelved or Shelf(policies)
        return self._shelved

    def play(self, round_: Round, span: range, tables: Ints, keep_games: bool) -> SpanCounts:
        """Play a span of a round's games, at the tables that it touches."""
        work = partial(self._play, round_, span, tables, keep_games)
        return watchdog.watched(work, self.conditions.time_limit)

    def play_for_another(self, *arguments: Any) -> SpanCounts:
        """`play` on behalf of another process, to which a bot's error can always be sent back."""
        try:
            return self.play(*arguments)
        except BotError as error:
            # Once Dask is imported, an error is pickled with its cause, which may hold anything.
            bare = BotError(error.bot, error.problem)
        raise bare

    def _play(self, round_: Round, span: range, tables: Ints, keep_games: bool) -> SpanCounts:
        seed, block = self.conditions.seed, block_shift(round_.games, round_.tables)
        places, lengths = np.zeros(tables.shape, BOT_TALLY), np.zeros(LENGTH_BINS, np.int64)
        checks = np.zeros((len(tables), blocks_of(round_.games, round_.tables)), np.uint64)
        rows = np.zeros(len(span) if keep_games else 0, GAME_ROW)
        lanes, shift, filled = None, bin_shift(self.rules), 0
        for touched, (table, games) in enumerate(round_.parts(span)):
            bots, first_row, filled = tables[touched], games.start - filled, filled + len(games)
            counts = Counts(
                places[touched], lengths, rows, checks[touched], first_row, shift, block
            )
            entrants, scores = self.entrants(bots.tolist()), self.conditions.scores_at(bots)
            policies = [each for each in entrants if isinstance(each, Policy)]
            # The engine asks in batches, which for a few games cost more than single questions.
            are_few = len(games) < _FEW_GAMES and any(map(_is_asked_as_it_stands, policies))
            if len(policies) == len(entrants) and not (are_few or jit.DISABLED):
                lanes = lanes or GameLanes(self.shelf(), self.conditions.max_turns)
                lanes.seat(policies, counts, len(games), self._starts(scores))
                lanes.play(seed, table, games, self.stop.is_set)
            else:
                self._play_stepwise(entrants, scores, table, games, counts)
        return SpanCounts(places, lengths, checks, rows)

    def _starts(self, scores: list[int]) -> Starts | None:
        step = terms_of(self.rules).step
        return Starts.from_scores([score // step for score in scores]) if scores else None

    def _play_stepwise(
        self, entrants: list[Entrant], scores: list[int], table: int, games: range, counts: Counts
    ) -> None:
        seed, most = self.conditions.seed, self.conditions.max_turns
        readers = [self._reader(each) if isinstance(each, Policy) else None for each in entrants]
        play = partial(stepwise.play_game, entrants, self.rules, scores=scores, readers=readers)
        going = takewhile(lambda _: not self.stop.is_set(), games)
        stepwise.count_games(((n, *play(seed, table, n, most)) for n in going), counts)

    @cached_property
    def _parcel(self) -> bytes:
        arguments = self.bots, self._games_by_bot, self.conditions
        # The token keeps a worker from taking another run's prepared bots for this one's.
        return parcel.pack((uuid.uuid4(), arguments, self._no_cache), self.bots)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._parcel,)


def _is_asked_as_it_stands(policy: Policy) -> bool:
    """Whether it is a user's function with no playbook, which a plain game calls directly."""
    return isinstance(policy, FunctionPolicy) and not policy.playbook.width


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Field:
    _, arguments, no_cache = pickle.loads(packed)
    with cache.bypassed(no_cache):
        return Field(*arguments)
