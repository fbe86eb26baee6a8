"""The `replay` command."""

import re
from collections.abc import Iterable

from sim.base import cache, parse
from sim.base.errors import BotError, InputError
from sim.base.files import PathLike
from sim.base.options import Count
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of
from sim.game.dice import STREAM_VERSION
from sim.questions.replay.result import Replay
from sim.questions.tournament import same_games
from sim.questions.tournament.result import TournamentResult
from sim.roster import naming, specs
from sim.simulator import stepwise
from sim.simulator.field import Field
from sim.storage.saved_tournament import open_tournament
from sim.storage.tournament_setup import Entry, Setup
from sim.usercode.fingerprint import core


def replay(
    folder: PathLike | TournamentResult,
    *,
    table: Count = 1,
    game: Count = 1,
    bots: Iterable[naming.BotLike] = (),
    no_cache: bool = False,
) -> Replay:
    """One game of a tournament, from its folder or from its result.

    Pass as `bots` any that cannot be found by name.
    """
    if isinstance(folder, TournamentResult):
        setup, tally, source = folder._setup, folder._tally, "this tournament"
        bots = [*same_games.bots_of.get(folder, ()), *naming.as_list(bots)]
    else:
        (setup, tally, _), source = open_tournament(folder), str(folder)
    tables = tally.tables
    if setup.games is None or setup.seed is None:
        raise InputError(f"{source} holds exact results, so there are no games to replay")
    if setup.dice_stream != STREAM_VERSION:
        raise InputError(f"{source} was played with dice stream {setup.dice_stream}, not this one")
    table = parse.whole(table, "table", 1, len(tables)) - 1
    game = parse.whole(game, "game", 1, setup.games) - 1
    setup.mention_old_dice()
    at_hand = _BotsAtHand(setup, bots)
    found, doubted = at_hand.find(tables[table].tolist())
    # About how many games a bot has to play, to show that it is as it was.
    games_again = setup.games // max(1, tally.checks.shape[1])
    if doubted and not tally.checks.size:  # in format 1, only the whole run's counts tell the bots
        found, doubted = at_hand.find(range(len(setup.bots)))
        games_again = games_again * tables.size // len(setup.bots)
    with cache.bypassed(no_cache):
        field = Field(found, dict.fromkeys(found, games_again), setup.conditions(len(tables)))
        with same_games.old_last_turns(setup, field):
            same_games.check_game(field, tally, table, game, doubted)
        entrants = field.entrants(tables[table].tolist())
    loadouts = [dice_of(found[number], setup.rules) for number in tables[table].tolist()]
    scores = field.conditions.scores_at(tables[table])
    played, seats = stepwise.play_game(
        entrants, setup.rules, setup.seed, table, game, setup.max_turns, loadouts, scores
    )
    names = [setup.bots[number].bot for number in tables[table, seats]]
    return Replay(played, names, _starts=field.conditions.scores_at(tables[table, seats]))


class _BotsAtHand:
    """Finds the bots of a saved run again."""

    def __init__(self, setup: Setup, given: Iterable[naming.BotLike]) -> None:
        self._setup, self._resolver = setup, naming.Resolver(setup.dice)
        bots = [same_games.as_it_was(setup, bot) for bot in self._resolver.bots(given)]
        self._by_fingerprint = {bot.fingerprint(): bot for bot in bots}
        self._by_core = {core(whole): bot for whole, bot in self._by_fingerprint.items()}
        self._by_name = {bot.label: bot for bot in bots}
        self._by_short_name = {_without_folder(bot.label): bot for bot in bots}

    def find(self, numbers: Iterable[int]) -> tuple[dict[int, Bot], list[str]]:
        """These bots of the run, and the names of those whose fingerprints leave a doubt."""
        entries = {number: self._setup.bots[number] for number in numbers}
        found = {number: self._with_its_dice(entry) for number, entry in entries.items()}
        pairs = zip(entries.values(), found.values(), strict=True)
        return found, [e.bot for e, bot in pairs if same_games.is_in_doubt(self._setup, e, bot)]

    def _with_its_dice(self, entry: Entry) -> Bot:
        bot = self._find(entry)
        if entry.dice is None:
            return same_games.as_it_was(self._setup, bot)
        return (bot @ entry.dice).named(bot.label)

    def _find(self, entry: Entry) -> Bot:
        """A bot of the run: from those given, from the file that the run recorded, or by name."""
        bot = self._by_fingerprint.get(entry.fingerprint) or self._by_name.get(entry.bot)
        if bot := bot or self._by_core.get(core(entry.fingerprint)):
            return bot
        name = entry.bot
        if entry.file and entry.file.is_file():
            name = f"{entry.file}{name.removeprefix(specs.parse(name).file or '')}"
        try:
            return self._resolver.one(name).named(entry.bot)
        except InputError as error:
            if moved := self._by_short_name.get(_without_folder(entry.bot)):
                return moved.named(entry.bot)
            raise BotError(
                entry.bot, f"is missing ({error}); if it is elsewhere, give it with --bots"
            ) from None


def _without_folder(name: str) -> str:
    """A bot's name with only the last part of its file's path: `bots.py:chaser`."""
    return re.sub(r"^.*[/\\](?=[^/\\]*\.py:)", "", name)
