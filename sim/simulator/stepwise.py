"""Games through the plain `Game`: for player classes, replays and tests."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np

from sim.base.errors import BotError, IllegalMove, bot_raised
from sim.base.limits import MAX_POINTS
from sim.bot.kinds import Bot, PlayerClass
from sim.bot.seating import dice_of, seat_rules
from sim.game.dice import DiceStream, seating
from sim.game.game import Game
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
"""Some dice never fail."""

Entrant = Policy | PlayerClass


class Mover(Protocol):
    """Whoever decides for one player in one game."""

    name: str

    def move(self, game: Game) -> Move: ...

    def take(self, game: Game) -> bool: ...


def entrant(
    bot: Bot, rules: Rules, players: int, decisions: float, rival_kinds: Kinds = ()
) -> Entrant:
    """A bot made ready for about so many decisions."""
    loadout, rules = dice_of(bot, rules), seat_rules(bot, rules, rival_kinds)
    bot = bot.ready(rules)
    if isinstance(bot, PlayerClass):
        return (bot @ loadout).named(bot.label)
    policy = bot.policy(rules, players)
    policy.prepare(decisions)
    return policy


def loadout_for(entrant: Entrant) -> Loadout:
    return loadout_of(entrant.rules.kinds) if isinstance(entrant, Policy) else entrant._loadout


def mover(entrant: Entrant, *entropy: int) -> Mover:
    """What makes an entrant's moves in one game. A player class's chance comes from `entropy`."""
    return entrant if isinstance(entrant, Policy) else _Player(entrant, entropy)


class _Player:
    """An instance of a player class, watched and checked."""

    def __init__(self, kind: PlayerClass, entropy: Sequence[int]) -> None:
        self.name, watch = kind.label, watchdog.current()
        watch.asked = [self.name]
        self._player, self._rng = kind.make(), np.random.default_rng(entropy)
        watch.asked = None

    def move(self, game: Game) -> Move:
        return cast(Move, self._ask(self._player.move, game, "a move"))

    def take(self, game: Game) -> bool:
        if not hasattr(self._player, "take"):
            return takes_for_points(game)
        takes = self._ask(self._player.take, game, "True or False")
        if not isinstance(takes, bool | np.bool_):
            raise BotError(self.name, f"returned {takes!r} {_position(game)}, not True or False")
        return bool(takes)

    def _ask(self, method: Callable[..., object], game: Game, wanted: str) -> object:
        before, watch = _state(game), watchdog.current()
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
            where = _position(game)
            raise BotError(mover.name, f"made an illegal move {where}: {error}") from None


def play_game(
    entrants: Sequence[Entrant],
    rules: Rules,
    seed: int,
    table: int,
    number: int,
    max_turns: int,
    loadouts: Sequence[Loadout] = (),
    scores: Sequence[int] = (),
) -> tuple[Game, list[int]]:
    """One game of a tournament, and the place that sat in each seat.

    `loadouts` give each place's dice their names and their order, which change nothing in the game.
    `scores` are the places' to start from.
    """
    seats = seating(seed, table, number, len(entrants))
    movers = [mover(entrants[place], seed, table, number, place) for place in seats]
    dice = [loadouts[place] if loadouts else loadout_for(entrants[place]) for place in seats]
    stream, starts = DiceStream(seed, table, number), [scores[p] for p in seats] if scores else None
    game = Game(rules, len(seats), first=0, dice=stream, loadouts=dice, scores=starts)
    while not game.over and game.turns < max_turns:
        take_step(game, movers[game.player])
    return game, seats


def count_game(game: Game, seats: Sequence[int], number: int, counts: Counts) -> None:
    """Add a game to the counts, as the kernel does."""
    step = terms_of(game.rules).step
    tally = {name: counts.bots[name] for name in counts.bots.dtype.names}
    for throw in (step for step in game.history if step.dice):
        place = seats[throw.player]
        tally["throws"][place] += 1
        if throw.action != "roll":
            gain = throw.total // step
            tally["turns"][place] += 1
            tally["steps"][place] += gain
            tally["farkles"][place] += throw.action in ("farkle", "penalty")
            tally["wipes"][place] += throw.action == "wipe"
            tally["turn_scores"][place, min(gain >> counts.bin_shift, TURN_BINS - 1)] += 1
    for seat, place in enumerate(seats):
        tally["seat_games"][place, seat] += 1
        tally["seat_wins"][place, seat] += seat == game.winner
    counts.lengths[min(game.turns, LENGTH_BINS - 1)] += 1
    check = cast(DiceStream, game._dice).game_check(game.turns, (s // step for s in game.scores))
    np.add.at(counts.checks, number >> counts.block_shift, np.uint64(check))
    if len(counts.rows):
        row = counts.rows[number - counts.first_row]
        row["winner"] = NOBODY if game.winner is None else seats[game.winner]
        row["turns"], row["seats"][: len(seats)] = game.turns, seats
        row["scores"][seats] = np.array(game.scores) // step


def _state(game: Game) -> object:
    return game.turns, game.player, game.total, game.showing, game.scores, game.winner, game.offer


def _position(game: Game) -> str:
    scores = f"on {game.scores[game.player]:,} against {game.scores[game.rival]:,}"
    if game.offer:
        return f"{scores}, offered {game.offer}"
    return f"{scores}, with {game.total:,} this turn and {spell(game.showing)} thrown"
