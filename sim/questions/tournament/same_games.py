"""Making sure that the bots at hand are those of a saved run.

A fingerprint shows that a bot's code and data are unchanged, but not what it reads as it plays.
So some of the run's games are played again, and compared with what the run counted. Where another
version of Python or of the format may explain a different fingerprint, the games alone decide. So
they do where only paths or the order of data differ, which may or may not matter to a bot.
"""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from sim.base.errors import BotError
from sim.base.progress import notice, progress
from sim.bot.kinds import Bot, PolicyBot
from sim.simulator.dispatch import runner
from sim.simulator.field import Field
from sim.simulator.rounds import Round
from sim.simulator.tally import SpanCounts, Tally, block_shift
from sim.storage import corrections, format_1_fingerprint
from sim.storage.tournament_setup import PYTHON, Entry, Setup
from sim.usercode.fingerprint import core

_SAMPLED_BLOCKS = 64
_QUICK_GAMES, _QUICK_GAMES_WITH_CLASSES = 4_000_000, 1_000


def fingerprint_for(saved: Setup, bot: Bot) -> str:
    """The bot's fingerprint, in the format of the saved run."""
    return bot.fingerprint() if saved.python else format_1_fingerprint.of_bot(bot)


def as_it_was(saved: Setup, bot: Bot) -> Bot:
    """The bot as it was when the run began, if its dice or the card have been corrected since."""
    if saved.uncorrected and isinstance(bot, PolicyBot):
        from sim.solver.card.first_edition import FirstCardPolicy
        from sim.solver.card.policy import CardPolicy

        if type(card := bot._identity()) is CardPolicy:
            return PolicyBot.of("card", "", FirstCardPolicy(card)).named(bot.label)
    dice = corrections.old_dice(bot._loadout) if saved.uncorrected else bot._loadout
    # A solved bot is made for certain weights, whatever names it then gives them.
    if dice == bot._loadout or isinstance(bot, PolicyBot):
        return bot
    return (bot @ dice).named(bot.label)


def is_in_doubt(saved: Setup, entry: Entry, bot: Bot) -> bool:
    """Whether only games can show this to be the run's bot. Raises if it certainly is not."""
    now = fingerprint_for(saved, bot)
    if now == entry.fingerprint:
        return False
    if saved.python == PYTHON:
        if core(now) != core(entry.fingerprint):
            raise changed([entry.bot])
        notice(f"{entry.bot} has other paths or its data in another order, so its games decide")
    return True


def changed(names: Iterable[str]) -> BotError:
    problem = "has changed since the run, or reads something that has, so its games would differ"
    return BotError(" or ".join(names), problem)


def check_game(field: Field, tally: Tally, table: int, game: int, doubted: list[str]) -> None:
    """Check that one game is unchanged, by playing as few games again as will show it."""
    if tally.checks.size:
        _check_blocks(field, tally, [(table, game)], lambda _: field.games, doubted)
    elif doubted or _is_quick(field, field.games):
        counts = _play_again(field, tally, table, range(field.games))
        if (counts.places["seat_wins"].sum(axis=2) != tally.wins[table]).any():
            raise changed(doubted or _suspects(field, tally.tables[table].tolist()))


def check_run(
    field: Field, tally: Tally, done: int, doubted: list[str], jobs: int | None, first: int = 0
) -> None:
    """Check the games that are done, by playing again a sample that has every bot, or all.

    Each table had `first` games before the round that is under way.
    """
    round_ = field.one_round._replace(first=first)
    if doubted or (not tally.checks.size and _is_quick(field, done)):
        if not _is_quick(field, done):
            notice(f"playing {done:,} games again, to see that {doubted[0]} has not changed")
        again = Tally.empty(tally.tables, len(field.bots), first or field.games)
        if first:
            deque(runner.run(field, again, jobs, round_=Round(round_.tables, first)), 0)
            again = again.grown(first, field.games)
        deque(runner.run(field, again, jobs, round_=round_, done=round_.start, until=done), 0)
        if not all(map(np.array_equal, again[: None if tally.checks.size else -1], tally)):
            raise changed(doubted or _suspects(field, field.bots))
    elif tally.checks.size and done:
        begun = tally.tables if first else tally.tables[round_.tables_of(range(done))]
        first_tables = np.unique(begun, return_index=True)[1] // field.players
        spread = np.linspace(0, done - 1, _SAMPLED_BLOCKS).astype(np.int64).tolist()
        games = [divmod(n, first) if n < round_.start else round_.locate(n) for n in spread]
        games += [(table, 0) for table in first_tables.tolist()]
        _check_blocks(field, tally, games, lambda table: round_.played(table, done), [])


def _check_blocks(
    field: Field,
    tally: Tally,
    games: Iterable[tuple[int, int]],
    played_at: Callable[[int], int],
    doubted: list[str],
) -> None:
    """Play again the blocks that hold these games of these tables, and compare their checks."""
    size = 1 << block_shift(field.games, len(tally.tables))
    blocks = sorted({(table, game // size) for table, game in games})
    with progress("checking the bots", len(blocks), "blocks") as advance:
        for table, block in blocks:
            part = range(block * size, min((block + 1) * size, played_at(table)))
            if (
                _play_again(field, tally, table, part).checks[0, block]
                != tally.checks[table, block]
            ):
                raise changed(doubted or _suspects(field, tally.tables[table].tolist()))
            advance(1)


def _play_again(field: Field, tally: Tally, table: int, games: range) -> SpanCounts:
    span = range(table * field.games + games.start, table * field.games + games.stop)
    return field.play(field.one_round, span, tally.tables[[table]], False)


def _is_quick(field: Field, games: int) -> bool:
    with_classes = any(bot.is_player for bot in field.bots.values())
    return games <= (_QUICK_GAMES_WITH_CLASSES if with_classes else _QUICK_GAMES)


def _suspects(field: Field, numbers: Iterable[int]) -> list[str]:
    bots = [field.bots[number] for number in numbers]
    return [bot.label for bot in [bot for bot in bots if not bot.built_in] or bots]
