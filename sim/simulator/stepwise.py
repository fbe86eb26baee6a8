"""Games through the plain `Game`: for player classes, replays and tests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any, Protocol, cast

import numpy as np

from sim.base.errors import BotError, IllegalMove, bot_raised
from sim.base.limits import MAX_POINTS
from sim.bot.kinds import Bot, PlayerClass, Strategy
from sim.bot.seating import dice_of, seat_rules
from sim.game.dice import DiceStream, branch, seating
from sim.game.game import Game, luck_of
from sim.game.plain_turns import play_plain_turns
from sim.game.record import Move
from sim.model.course import terms_of
from sim.policy.points import takes_for_points
from sim.policy.policy import Policy
from sim.rulebook.dice import Kinds, Loadout, spell
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules
from sim.simulator.counts import LENGTH_BINS, NOBODY, TURN_BINS, Counts
from sim.usercode import watchdog

_ENDLESS = 1000 * MAX_POINTS
"""The total at which a turn is taken to be endless, as some dice never fail."""
_COST_OF_ASKING_SINGLY = 20
"""How many times more a single question costs than one in a batch, except for a strategy."""
_PLAYER_ACTION_TOTAL = itemgetter(2, 5, 6)
"""What is counted of each step that a game has noted."""

Entrant = Policy | PlayerClass


class Mover(Protocol):
    """Whoever decides for one player in one game."""

    name: str

    def move(self, game: Game) -> Move: ...

    def take(self, game: Game) -> bool: ...


def entrant(
    bot: Bot,
    rules: Rules,
    players: int,
    decisions: float,
    rival_kinds: Kinds = (),
    *,
    singly: bool = False,
) -> Entrant:
    """A bot made ready for about so many decisions, which may be put to it `singly`."""
    loadout, rules = dice_of(bot, rules), seat_rules(bot, rules, rival_kinds)
    bot = bot.ready(rules)
    if isinstance(bot, PlayerClass):
        return (bot @ loadout).named(bot.label)
    policy = bot.policy(rules, players)
    is_costly = singly and not isinstance(bot, Strategy)
    policy.prepare(decisions * _COST_OF_ASKING_SINGLY if is_costly else decisions)
    return policy


def loadout_for(entrant: Entrant) -> Loadout:
    return loadout_of(entrant.rules.kinds) if isinstance(entrant, Policy) else entrant._loadout


def mover(entrant: Entrant, *entropy: int) -> Mover:
    """What makes an entrant's moves in one game. Its chance comes from `entropy`.

    A policy's comes from the game's dice instead, if those have a seed.
    """
    if isinstance(entrant, Policy):
        return _SeededPolicy(entrant, reduce(branch, entropy, 0))
    return _WatchedPlayer(entrant, entropy)


class _SeededPolicy:
    def __init__(self, policy: Policy, key: int) -> None:
        self.name, self._policy, self._key = policy.name, policy, key

    def move(self, game: Game) -> Move:
        return self._policy.move(game, luck_of(game, self._key))

    def take(self, game: Game) -> bool:
        return self._policy.take(game, luck_of(game, self._key))


class _WatchedPlayer:
    """An instance of a player class, watched and checked."""

    def __init__(self, kind: PlayerClass, entropy: Sequence[int]) -> None:
        self.name, self._watch = kind.label, watchdog.current()
        self._watch.asked = [self.name]
        self._player, self._rng = kind.make(), np.random.default_rng(entropy)
        self._watch.asked = None

    def move(self, game: Game) -> Move:
        move: Move = self._ask(self._player.move, game, "a move")
        return move

    def take(self, game: Game) -> bool:
        if not hasattr(self._player, "take"):
            return takes_for_points(game)
        takes = self._ask(self._player.take, game, "True or False")
        if not isinstance(takes, bool | np.bool_):
            raise BotError(self.name, f"returned {takes!r} {_position(game)}, not True or False")
        return bool(takes)

    def _ask(self, method: Callable[..., object], game: Game, wanted: str) -> Any:
        before, watch = _state(game), self._watch
        watch.asked = [self.name]
        try:
            answer = method(game, self._rng)
        except (Exception, SystemExit) as error:
            raise bot_raised(self.name, error, _position(game)) from error
        watch.asked = None
        if before != _state(game):
            raise BotError(self.name, f"changed the game itself; it must only return {wanted}")
        return answer


def take_step(game: Game, mover: Mover) -> None:
    """Take an offer, or else make one throw and the move if it allows any."""
    if game.offer and mover.take(game):
        game.take()
        return
    if game.total > _ENDLESS:
        raise BotError(mover.name, f"still throws on with {game.total:,}: its turn may never end")
    game.throw()
    if game.showing:
        try:
            game.play(mover.move(game))
        except IllegalMove as error:
            raise _illegal(mover, game, error) from None


def _illegal(mover: Mover, game: Game, error: IllegalMove) -> BotError:
    return BotError(mover.name, f"made an illegal move {_position(game)}: {error}")


def play_game(
    entrants: Sequence[Entrant],
    rules: Rules,
    seed: int,
    table: int,
    number: int,
    max_turns: int,
    loadouts: Sequence[Loadout] = (),
    scores: Sequence[int] = (),
    readers: Sequence[Mover | None] = (),
) -> tuple[Game, list[int]]:
    """One game of a tournament, and the place that sat in each seat.

    `loadouts` give each place's dice their names and their order, which change nothing in the game.
    `scores` are the places' to start from. `readers` move for those places that have one.
    """
    seats = seating(seed, table, number, len(entrants))
    readers = readers or [None] * len(seats)
    movers = [readers[p] or mover(entrants[p], seed, table, number, p) for p in seats]
    dice = [loadouts[place] if loadouts else loadout_for(entrants[place]) for place in seats]
    stream, starts = DiceStream(seed, table, number), [scores[p] for p in seats] if scores else None
    game = Game(rules, len(seats), first=0, dice=stream, loadouts=dice, scores=starts)
    try:
        play_plain_turns(game, [each.move for each in movers], max_turns, _ENDLESS)
    except IllegalMove as error:
        raise _illegal(movers[game.player], game, error) from None
    while game.winner is None and game.turns < max_turns:
        take_step(game, movers[game.player])
    return game, seats


def count_games(played: Iterable[tuple[int, Game, list[int]]], counts: Counts) -> None:
    """Add games, each with its number and its seating, to the counts as the kernel does."""
    tally = {name: counts.bots[name] for name in counts.bots.dtype.names}
    by_seating = defaultdict[tuple[int, ...], Counter[tuple[int, str, int]]](Counter)
    results, checks, step = Counter[tuple[tuple[int, ...], int | None, int]](), Counter[int](), 0
    for number, game, seats in played:
        step = step or terms_of(game.rules).step
        by_seating[tuple(seats)].update(map(_PLAYER_ACTION_TOTAL, game._noted))
        results[tuple(seats), game.winner, min(game.turns, LENGTH_BINS - 1)] += 1
        scores = [score // step for score in game._scores]
        check = cast(DiceStream, game._dice).game_check(game.turns, scores)
        checks[number >> counts.block_shift] += check
        if len(counts.rows):
            row = counts.rows[number - counts.first_row]
            row["winner"] = NOBODY if game.winner is None else seats[game.winner]
            row["turns"], row["seats"][: len(seats)] = game.turns, seats
            row["scores"][seats] = scores
    for block, check in checks.items():
        counts.checks[block] = (int(counts.checks[block]) + check) % 2**64
    for (order, winner, turns), times in results.items():
        counts.lengths[turns] += times
        for seat, place in enumerate(order):
            tally["seat_games"][place, seat] += times
        if winner is not None:
            tally["seat_wins"][order[winner], winner] += times
    throws = Counter[tuple[int, str, int]]()
    for order, some in by_seating.items():
        for (seat, action, total), times in some.items():
            throws[order[seat], action, total] += times
    for (place, action, total), times in throws.items():
        if action != "take":
            tally["throws"][place] += times
        if action not in ("roll", "take"):
            gain = total // step
            tally["turns"][place] += times
            tally["steps"][place] += times * gain
            if action in ("farkle", "penalty"):
                tally["farkles"][place] += times
            elif action == "wipe":
                tally["wipes"][place] += times
            tally["turn_scores"][place, min(gain >> counts.bin_shift, TURN_BINS - 1)] += times


def _state(game: Game) -> object:
    scores = game._scores.copy()
    return game.turns, game.player, game.total, game.showing, game.winner, game.offer, scores


def _position(game: Game) -> str:
    scores = f"on {game.scores[game.player]:,} against {game.scores[game.rival]:,}"
    if game.offer:
        return f"{scores}, offered {game.offer}"
    return f"{scores}, with {game.total:,} this turn and {spell(game.showing)} thrown"
