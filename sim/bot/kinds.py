"""The kinds of bot, and the decorators that make them. Nothing here needs numba."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast
from weakref import WeakKeyDictionary

from sim.base import parse
from sim.base.errors import BotError, IllegalMove, InputError, RunError, bot_raised
from sim.bot import parameters
from sim.bot.players import AskedPlayer, PlayerForEachGame, PolicyPlayer, SlippingPlayer
from sim.game.game import Game
from sim.game.record import Move
from sim.game.turn import Turn
from sim.rulebook.dice import FAIR, Loadout
from sim.rulebook.loadouts import LoadoutLike, loadout_of, read_loadout
from sim.rulebook.ruleset import Rules
from sim.usercode.fingerprint import cache_key, fingerprint
from sim.usercode.libraries import BUILT_IN_FOLDER, is_library

if TYPE_CHECKING:
    from numpy.random import Generator

    from sim.policy.policy import Policy

SLIP = "~"
"""What a slip follows in a bot's name, and so the name of that argument."""
F = TypeVar("F", bound=Callable[..., Any])
_DECISIONS_OF_LONG_USE = 10**8
_OWN_ATTRIBUTES = {"name", "file", "built_in", "_label"}
_OWN_ATTRIBUTES |= {"_function", "_given", "_own_rating", "_own_taking", "_origin", "_loadout"}


class Bot:
    """Anything that can sit at a table. Calling a bot gives a copy with those parameters."""

    is_player = False
    _minds_rivals_dice = False
    _loadout = Loadout()
    slip: float | None = None
    """For a noisy bot, its chance at each decision of a legal move that is drawn evenly."""

    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        if not callable(function):
            raise InputError(f"a bot is made from a function, not from {function!r}")
        self._function = function
        self._given: dict[str, Any] = {}
        self._label: str | None = None
        self.name: str = name or str(getattr(function, "__name__", type(function).__name__))
        self.file: Path | None = None
        """The user's file that the bot was loaded from, if any."""
        self.built_in = source_file(function).parent == BUILT_IN_FOLDER
        if self.built_in:
            self.name = self.name.replace("_", "-")
        self.__doc__ = inspect.cleandoc(function.__doc__ or "")

    def __call__(self, *args: Any, **kwargs: Any) -> Self:
        if args and isinstance(args[0], Turn):
            raise InputError(f"{self.name} is not a function of the turn, so it cannot be asked")
        return self.bound(args, list(kwargs.items()))

    def __matmul__(self, loadout: LoadoutLike) -> Self:
        """A copy that plays with these dice: `threshold(350) @ "2xweighted"`."""
        bot = copy.copy(self)
        bot._loadout = read_loadout(loadout)
        if self._label is not None:
            bot._label = self._label.removesuffix(self._dice_label()) + bot._dice_label()
        return bot

    def __repr__(self) -> str:
        return f"<bot {self.label}>"

    @property
    def declared(self) -> parameters.Parameters:
        return parameters.declared(self._function)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value, by its name. A noisy bot's slip is the last."""
        return self._arguments | ({} if self.slip is None else {self._slip_name: self.slip})

    @property
    def _slip_name(self) -> str:
        return "slip_" if "slip" in self.declared else "slip"

    @property
    def _arguments(self) -> dict[str, Any]:
        return {name: p.default for name, p in self.declared.items()} | self._given

    @property
    def has_defaults(self) -> bool:
        return not self._given

    @property
    def label(self) -> str:
        """The bot's name in results, with its parameters and dice: `threshold:350`."""
        if self._label is not None:
            return self._label
        leading = list(self._given) == list(self.declared)[: len(self._given)]
        values = [f"{v}" if leading else f"{name}={v}" for name, v in self._given.items()]
        name = f"{self.name}:{','.join(values)}" if values else self.name
        return name + self._slip_label() + self._dice_label()

    def _slip_label(self) -> str:
        return "" if self.slip is None else f"~{self.slip:.12g}"

    def _dice_label(self) -> str:
        return f"@{self._loadout}" if self._loadout else ""

    def bound(self, by_position: Sequence[Any], by_name: Sequence[tuple[str, Any]]) -> Self:
        """A copy with these values for its parameters."""
        declared, bot = self.declared, copy.copy(self)
        slips = [SLIP] if self.slip is None else [SLIP, self._slip_name]
        for name, value in by_name:
            if name in slips:
                bot.slip = parameters.chance(value, f"the slip of {self.name}")
        own = [(name, value) for name, value in by_name if name not in slips]
        given = self._given | parameters.bind(self.name, declared, by_position, own)
        bot._given = {name: given[name] for name in declared if name in given}
        bot._label = None
        return bot

    def named(self, label: str) -> Self:
        """A copy that goes by another name in results."""
        bot = copy.copy(self)
        bot._label = label
        return bot

    def _identity(self) -> object:
        """All that the bot's play depends on, with any attributes that a user has set on it."""
        added = sorted(name for name in vars(self).keys() - _OWN_ATTRIBUTES if name[:2] != "__")
        changed = {
            name: value
            for name, value in self._given.items()
            if fingerprint(value) != fingerprint(self.declared[name].default)
        }
        return self._function, changed, {name: getattr(self, name) for name in added}

    def fingerprint(self) -> str:
        """A digest of the bot's code, its parameters and the data that it uses."""
        itself = self if is_library(type(self)) else (type(self), self._identity())
        dice = sorted(die.kind for die in self._loadout if die.kind != FAIR)
        return fingerprint((itself, dice) if dice else itself)

    def ready(self, rules: Rules) -> Bot:
        """The bot that really plays under these rules."""
        if missing := [n for n, value in self._arguments.items() if value is parameters.REQUIRED]:
            raise BotError(self.label, f"needs a value for {missing[0]}, which has no default")
        return self

    def policy(self, rules: Rules, players: int) -> Policy:
        """How a ready bot decides, in the form that kernels and exact methods use."""
        policy = self._policy(rules, players)
        if self.slip:  # other bots may share the policy
            policy = copy.copy(policy)
            policy.slip = self.slip
        policy.name = self.label
        return policy

    def _policy(self, rules: Rules, players: int) -> Policy:
        raise NotImplementedError

    def move(self, game: Game, rng: Generator) -> Move:
        """What this bot does with the dice that are showing, for a player class to build on."""
        if not game.showing:
            raise IllegalMove("the game is over" if game.over else "throw the dice first")
        return self._player_in(game).move(game, rng)

    def takes(self, game: Game, rng: Generator) -> bool:
        """Whether this bot takes the offer that a game waits on."""
        if not game.offer:
            raise IllegalMove("nothing is on offer")
        return self._player_in(game).take(game, rng)

    def _player_in(self, game: Game) -> AskedPlayer:
        rival_kinds = game.loadouts[game.rival].kinds if self._minds_rivals_dice else ()
        table = game.rules, game.loadouts[game.player].kinds, rival_kinds, game.players
        known = _players.setdefault(self, {})
        if table not in known:
            rules = game.rules.with_dice(*table[1:3])
            known[table] = self.ready(rules)._as_player(rules, game.players)
        return known[table]

    def _as_player(self, rules: Rules, players: int) -> AskedPlayer:
        policy = self.policy(rules, players)
        policy.prepare(_DECISIONS_OF_LONG_USE)
        return PolicyPlayer(policy)


_players = WeakKeyDictionary[Bot, dict[object, AskedPlayer]]()
"""Kept apart from the bots, whose fingerprints and pickles must not change by being asked."""


class Strategy(Bot):
    """A bot of a pure function that says whether to bank, and others for keeps and offers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._own_rating: Callable[..., Any] | None = None
        self._own_taking: Callable[..., Any] | None = None
        # Copies keep this, and so get the functions that are defined after them.
        self._origin = self

    @property
    def _rate_keep(self) -> Callable[..., Any] | None:
        return self._own_rating or self._origin._own_rating

    @property
    def _take_offer(self) -> Callable[..., Any] | None:
        return self._own_taking or self._origin._own_taking

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Ask the function about a `Turn`, or else make a copy of the bot with these parameters."""
        if args and isinstance(args[0], Turn):
            bot = self.bound(args[1:], [*kwargs.items()]) if args[1:] or kwargs else self
            return self._function(args[0], **bot._arguments)
        return super().__call__(*args, **kwargs)

    def keep(self, rate: F) -> F:
        """Decorate a function that rates a keep. It gets those parameters that it names."""
        self._own_rating = self._checked(rate, "its keep rating")
        _players.clear()
        return rate

    def take(self, takes: F) -> F:
        """Decorate a function that says whether to take an offer, with parameters as for `keep`."""
        self._own_taking = self._checked(takes, "taking offers")
        _players.clear()
        return takes

    def _checked(self, function: F, purpose: str) -> F:
        for name, parameter in parameters.declared(function).items():
            if name not in self.declared and parameter.default is parameters.REQUIRED:
                hint = parse.suggestion(name, self.declared)
                raise BotError(self.name, f"has no parameter {name!r} for {purpose}; {hint}")
        return function

    def _identity(self) -> object:
        # The function for offers is left out if there is none, as saved runs have it.
        return super()._identity(), self._rate_keep, *filter(None, [self._take_offer])

    def _policy(self, rules: Rules, players: int) -> Policy:
        from sim.policy.functions.function_policy import FunctionPolicy
        from sim.policy.functions.positions import Subject

        given = zip(Subject, (self._function, self._rate_keep, self._take_offer), strict=True)
        calls = {subject: self._with_parameters(each) for subject, each in given if each}
        sure = copy.copy(self)  # a slip changes nothing in the playbook
        vars(sure).pop("slip", None)
        key = cache_key(sure) if self.built_in and self.has_defaults else None
        return FunctionPolicy(self.label, rules, players, calls, key)

    def _as_player(self, rules: Rules, players: int) -> AskedPlayer:
        return PolicyPlayer(self.policy(rules, players))  # as quick to ask as a table

    def _with_parameters(self, function: Callable[..., Any]) -> partial[Any]:
        own, named = self._arguments, parameters.declared(function)
        return partial(function, **{name: own.get(name, p.default) for name, p in named.items()})


class Prepared(Bot):
    """A bot of a function from the rules to the bot that plays under them."""

    _minds_rivals_dice = True

    def ready(self, rules: Rules) -> Bot:
        super().ready(rules)
        try:
            made = self._function(rules, **self._arguments)
        except (InputError, RunError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise bot_raised(self.label, error, "while being prepared") from error
        if not is_bot(made):
            raise BotError(self.label, f"must return a bot from its preparation, not {made!r}")
        bot = as_bot(made)
        if bot._loadout and bot._loadout.filled(rules.dice).kinds != rules.kinds:
            raise BotError(
                self.label,
                f"was prepared with the dice {bot._loadout}, which are not its own; give a "
                "prepared bot its dice where it is named, as BOT@LOADOUT",
            )
        if self.slip:
            bot = noisy(bot, self.slip)
        return bot.named(self.label).ready(rules)


class PlayerClass(Bot):
    """A bot of a class with `move(game, rng)` and perhaps `take`, made afresh for each game."""

    is_player = True

    def make(self) -> Any:
        try:
            player = self._function(**self._given)
        except (Exception, SystemExit) as error:
            raise bot_raised(self.label, error, "while being made") from error
        return SlippingPlayer(player, self.slip) if self.slip else player

    def _as_player(self, rules: Rules, players: int) -> AskedPlayer:
        return PlayerForEachGame(copy.copy(self).make)


class PolicyBot(Bot):
    """A bot that is a finished policy: solved, learned or batched."""

    _minds_rivals_dice = True

    def __init__(
        self,
        name: str,
        about: str,
        make: Callable[[Rules, int], Policy],
        identity: object,
        rules: Rules | None = None,
    ) -> None:
        super().__init__(make, name)
        self.__doc__, self._stands_for, self._rules = about, identity, rules
        self._loadout = loadout_of(rules.kinds) if rules and rules.kinds else Loadout()

    @classmethod
    def of(cls, name: str, about: str, policy: Policy) -> PolicyBot:
        return cls(name, about, partial(_as_given, policy), policy, policy.rules)

    @property
    def declared(self) -> parameters.Parameters:
        return {}

    def _identity(self) -> object:
        return self._stands_for if self.slip is None else (self._stands_for, self.slip)

    def ready(self, rules: Rules) -> Bot:
        if self._rules is None and rules.kinds:
            raise BotError(self.label, "sees only how many dice are left, so it takes no loadout")
        if (
            self._rules is not None
            and self._rules.with_dice(self._rules.kinds, rules.rival_kinds) != rules
        ):
            raise BotError(self.label, f"was made for {self._rules!r}, not for {rules!r}")
        return self

    def _policy(self, rules: Rules, players: int) -> Policy:
        return cast("Policy", self._function(rules, players))


def _as_given(policy: Policy, rules: Rules, players: int) -> Policy:
    return policy


def source_file(function: Any) -> Path:
    """The file in which a bot's function, or a player class, was written."""
    code = getattr(getattr(function, "move", inspect.unwrap(function)), "__code__", None)
    return Path(code.co_filename if code else "").resolve()


def strategy(function: Callable[..., float]) -> Strategy:
    """Make a bot of a pure function `(turn, parameter=default, ...)` that says whether to bank.

    It may return its chance of banking instead.
    """
    return Strategy(function)


def prepared(function: Callable[..., object]) -> Bot:
    """Make a bot of a function `(rules, parameter=default, ...)` that returns the bot to play."""
    return Prepared(function)


def noisy(bot: Any, slip: float) -> Bot:
    """A copy of a bot that, with the chance `slip`, makes a legal move that is drawn evenly."""
    sure, slip = as_bot(bot), parameters.chance(slip, "a slip")
    made = sure.bound((), [(SLIP, 1 - (1 - sure.slip) * (1 - slip) if sure.slip else slip)])
    if sure._label is None:
        return made
    name = sure._label.removesuffix(sure._dice_label()).removesuffix(sure._slip_label())
    return made.named(name + made._slip_label() + made._dice_label())


def is_bot(thing: object) -> bool:
    if isinstance(thing, partial):
        return inspect.isclass(thing.func) and is_bot(thing.func)
    is_player = inspect.isclass(thing) and callable(getattr(thing, "move", None))
    return is_player or isinstance(thing, Bot)


def as_bot(thing: Any) -> Bot:
    """A bot from a bot, a player class or a `partial` of one, or a bare function of the turn."""
    if isinstance(thing, Bot):
        return thing
    if is_bot(thing) and isinstance(thing, partial):
        return PlayerClass(thing.func).bound(thing.args, [*thing.keywords.items()])
    if is_bot(thing):
        return PlayerClass(thing)
    if hasattr(thing, "move"):
        raise InputError(
            f"give the class {type(thing).__name__}: an instance is made for each game"
        )
    if callable(thing) and not inspect.isclass(thing):
        return Strategy(thing)
    raise InputError(f"{thing!r} is not a bot, a player class or a bot's name")
