"""Making sure that the bots at hand are those of a saved run.

A fingerprint shows that a bot's code and data are unchanged, but not what it reads as it plays.
So some of the run's games are played again, and compared with what the run counted. The games alone
decide for a run of format 1, whose fingerprints are of another kind, and where another version of
Python, other paths or another order of data may explain a different fingerprint.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np

from sim.base.errors import BotError
from sim.base.progress import counted, notice
from sim.bot.kinds import Bot, PolicyBot
from sim.simulator.dispatch import runner
from sim.simulator.field import Field
from sim.simulator.schedule import Round
from sim.simulator.tally import Tally, block_shift
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.solver.table.pursuer import one_pursuer_serves
from sim.storage import corrections
from sim.storage.tournament_setup import PYTHON, Entry, Setup
from sim.usercode.fingerprint import core

_SAMPLED_BLOCKS = 64
_QUICK_GAMES, _QUICK_GAMES_WITH_CLASSES = 4_000_000, 1_000

bots_of = WeakKeyDictionary[object, list[Bot]]()
"""The bots of each result that was played in this process. A result itself has to pickle."""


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
    now = bot.fingerprint()
    if now == entry.fingerprint:
        return False
    if saved.python == PYTHON:
        if core(now) != core(entry.fingerprint):
            raise changed([entry.bot])
        notice(f"{entry.bot} has other paths or its data in another order, so its games decide")
    return True


class _Changed(BotError):
    """A bot of a saved run that would not play the same games."""


def changed(names: Iterable[str]) -> BotError:
    problem = "has changed since the run, or reads something that has, so its games would differ"
    return _Changed(" or ".join(names), problem)


@contextmanager
def old_last_turns(saved: Setup, field: Field) -> Iterator[list[str]]:
    """Yield the bots that play as `all-rivals`, if the run is from before its table of last turns.

    Where games then turn out to differ, that is given as the cause.
    """
    pursued = [
        bot.label
        for number, bot in field.bots.items()
        if saved.uncorrected
        and one_pursuer_serves(saved.rules)
        and isinstance(field.every_entrant(number)[0], AllRivalsPolicy)
    ]
    try:
        yield pursued
    except _Changed as error:
        if not pursued:
            raise
        problem = (
            "now plays its last turns from a table, and solved each of them when this run was "
            "made, so its games would differ; the saved results still hold for that play"
        )
        raise BotError(pursued[0], problem) from error


def check_game(field: Field, tally: Tally, table: int, game: int, doubted: list[str]) -> None:
    """Check that one game is unchanged, by playing as few games again as will show it."""
    if tally.checks.size:
        _check_blocks(field, tally, [(table, game)], lambda _: field.games, doubted)
    elif doubted:
        _check_all(field, tally, field.one_round, field.one_round.stop, doubted, None)
    else:  # a run of format 1 that was resumed has new fingerprints, but still no checks
        span = range(table * field.games, (table + 1) * field.games)
        counts = field.play(field.one_round, span, tally.tables[[table]], False)
        if (counts.places["seat_wins"].sum(axis=2) != tally.wins[table]).any():
            raise changed(_suspects(field, tally.tables[table].tolist()))


def check_run(
    field: Field, tally: Tally, done: int, doubted: list[str], jobs: int | None, first: int = 0
) -> None:
    """Check the games that are done, by playing again a sample that has every bot, or all.

    Each table had `first` games before the round that is under way.
    """
    round_ = field.one_round._replace(first=first)
    if doubted or not tally.checks.size:
        _check_all(field, tally, round_, done, doubted, jobs)
    elif done:
        begun = tally.tables if first else tally.tables[round_.tables_of(range(done))]
        first_tables = np.unique(begun, return_index=True)[1] // field.players
        spread = np.linspace(0, done - 1, _SAMPLED_BLOCKS).astype(np.int64).tolist()
        games = [divmod(n, first) if n < round_.start else round_.locate(n) for n in spread]
        games += [(table, 0) for table in first_tables.tolist()]
        _check_blocks(field, tally, games, lambda table: round_.played(table, done), [])


def _check_all(
    field: Field, tally: Tally, round_: Round, done: int, doubted: list[str], jobs: int | None
) -> None:
    """Play again all the games that are done, and compare every count."""
    if done > (_QUICK_GAMES_WITH_CLASSES if field.player_classes else _QUICK_GAMES):
        notice(f"playing {done:,} games again, to see that the bots have not changed")
    again = Tally.empty(tally.tables, len(field.bots), round_.first or field.games)
    if round_.first:
        deque(runner.run(field, again, jobs, round_=Round(round_.tables, round_.first)), 0)
        again = again.grown(round_.first, field.games)
    deque(runner.run(field, again, jobs, round_=round_, done=round_.start, until=done), 0)
    if not tally.checks.size:  # format 1 has none
        again = again._replace(checks=tally.checks)
    if not tally.wins_by_seat.size:  # nor have formats 1 and 2 these
        again = again._replace(wins_by_seat=tally.wins_by_seat)
    if not all(map(np.array_equal, again, tally)):
        # If one bot has changed, it sits at every table whose wins differ.
        differing = tally.tables[(again.wins != tally.wins).any(axis=1)].tolist()
        at_all = set(field.bots).intersection(*differing)
        doubted = doubted or _suspects(field, field.bots)
        likely = [name for name in _suspects(field, sorted(at_all)) if name in doubted]
        raise changed(likely or doubted)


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
    for table, block in counted("checking the bots", blocks, "blocks"):
        played = range(table * field.games, table * field.games + played_at(table))
        span = played[block * size : (block + 1) * size]
        counts = field.play(field.one_round, span, tally.tables[[table]], False)
        if counts.checks[0, block] != tally.checks[table, block]:
            raise changed(doubted or _suspects(field, tally.tables[table].tolist()))


def _suspects(field: Field, numbers: Iterable[int]) -> list[str]:
    """The names of the user's own among these bots, or of all if all are built in."""
    bots = [field.bots[number] for number in numbers]
    users = [bot for bot in bots if not bot.built_in]
    return [bot.label for bot in users or bots]
