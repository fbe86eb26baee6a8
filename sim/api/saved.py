"""Commands on a saved tournament."""

from collections.abc import Iterable

from sim.api import naming, specs
from sim.api.options import Count
from sim.base import cache, typed
from sim.base.errors import BotError, InputError
from sim.base.files import PathLike, as_path
from sim.base.locking import InUse, locked
from sim.base.progress import notice
from sim.game.dice import STREAM_VERSION
from sim.policy.bot import Bot
from sim.results.games import Replay
from sim.results.layout import MANIFEST
from sim.results.setup import Entry
from sim.results.tournament import TournamentResult, open_tournament
from sim.simulator import stepwise

_DECISIONS_IN_A_GAME = 100


def report(folder: PathLike) -> TournamentResult:
    """Reopen a saved tournament and rewrite its report. It needs none of the bots."""
    path, result = as_path(folder), None
    try:
        with locked(path):
            result = open_tournament(path)
            result._write_report(path)
    except (InUse, OSError) as error:
        if isinstance(error, InUse) and not (path / MANIFEST).exists():
            raise
        result = result or open_tournament(path)
        notice(f"the report in {folder} was not rewritten: {error}")
    return result


def replay(
    folder: PathLike,
    *,
    table: Count = 1,
    game: Count = 1,
    bots: Iterable[naming.BotLike] = (),
    no_cache: bool = False,
) -> Replay:
    """One game of a saved tournament. Pass as `bots` any that cannot be found by name."""
    saved = open_tournament(folder)
    setup, tables = saved._setup, saved._tally.tables
    if setup.games is None or setup.seed is None:
        raise InputError(f"{folder} holds exact results, so there are no games to replay")
    if setup.dice_stream != STREAM_VERSION:
        raise InputError(f"{folder} was played with dice stream {setup.dice_stream}, not this one")
    table = typed.whole(table, "table", 1, len(tables)) - 1
    game = typed.whole(game, "game", 1, setup.games) - 1
    resolver = naming.Resolver()
    offered = {bot.fingerprint(): bot for bot in resolver.bots(bots)}
    entries = [setup.bots[number] for number in tables[table]]
    found = [offered.get(e.fingerprint) or _find(e, resolver) for e in entries]
    with cache.bypassed(no_cache):
        entrants = [
            stepwise.entrant(bot, setup.rules, setup.players, _DECISIONS_IN_A_GAME) for bot in found
        ]
    played, seats = stepwise.play_game(
        entrants, setup.rules, setup.seed, table, game, setup.max_turns
    )
    return Replay(played, [entries[place].bot for place in seats])


def _find(entry: Entry, resolver: naming.Resolver) -> Bot:
    """Look where the file lay as seen from the run, and then where its name points from here."""
    name = entry.bot
    if entry.file and entry.file.is_file():
        name = f"{entry.file}{name.removeprefix(specs.parse(name).file or '')}"
    try:
        bot = resolver.one(name)
    except InputError as error:
        raise BotError(
            entry.bot, f"is missing ({error}); if it is elsewhere, give it with --bots"
        ) from None
    if bot.fingerprint() != entry.fingerprint:
        raise BotError(entry.bot, "has changed since the run, so its games would not be the same")
    return bot
