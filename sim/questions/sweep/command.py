"""The `sweep` command."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base import options, parse
from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.options import Count
from sim.base.progress import notice, progress
from sim.bot.kinds import Bot
from sim.game.dice import chosen_seed
from sim.pages.report import command_line
from sim.pages.statistics import Z95
from sim.questions.sweep import pools
from sim.questions.sweep.near_best import TIE, too_close
from sim.questions.sweep.result import SweepResult
from sim.questions.sweep.win_rates import Judge, Rates, column_name
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage import claiming, layout

_MOST_SETTINGS_AGAINST_SELF = 300
_OWN_COLUMNS = ("bot", "best_reply", "gain", "stable", "players", "exact")


class _Unasked(str):
    """A default that can be told from the same word when a user gives it."""

    __slots__ = ()


_OPTIMAL = _Unasked("optimal")


class _Found(NamedTuple):
    """What one size of table, or one seat there, adds to the settings' rows, and the best row."""

    columns: dict[str, Any]
    best: int


_Job = Callable[[], list[_Found]]


def sweep(
    bot: naming.BotLike | Iterable[naming.BotLike],
    *,
    against: naming.BotLike | Iterable[naming.BotLike] = _OPTIMAL,
    pool: naming.BotLike | Iterable[naming.BotLike] | None = None,
    players: Count | Iterable[Count] = 2,
    by_seat: bool = False,
    rules: RulesLike = None,
    games: Count | None = None,
    simulate: bool = False,
    seed: Count | None = None,
    jobs: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    no_cache: bool = False,
) -> SweepResult:
    """Every setting of a bot at the same table: exact where possible, otherwise simulated.

    `bot` is a name with ranges, or any list of bots. Against "self", each setting meets a table
    of each other one, to find those that stay best when everyone adopts them. With a `pool`, each
    opponent is drawn evenly from it. `players` may list several sizes of table, and each gives
    what it would alone. `by_seat` tells the seats apart.
    """
    rules, drawn, is_pool = Rules.load(rules), chosen_seed(seed), pool is not None
    if is_pool and against is not _OPTIMAL:
        options.refuse("with --pool, from which the opponents are drawn", against=True)
    judges = [Judge(rules, size, games, simulate, jobs, by_seat) for size in _sizes(players)]
    rivals = naming.as_list(pool if is_pool else against)
    with claiming.reserved(out, layout.SWEEP, force=force):
        with options.working(judges[0].jobs, no_cache):
            result = _swept(judges, naming.as_list(bot), rivals, is_pool, drawn, simulate)
        if seed is not None and all(judge.exact for judge in judges):
            notice("the answer is exact, so --seed was not needed")
        if out is not None:
            result.save(out, force=force)
    return result


def _sizes(players: Count | Iterable[Count]) -> list[int]:
    given: Any = players if np.iterable(players) and not isinstance(players, str) else [players]
    sizes = [options.players(size) for size in given]
    if not sizes:
        raise InputError("players needs at least one size of table")
    for size in sizes:
        if sizes.count(size) > 1:
            raise InputError(f"players names a table of {size} twice")
    return sizes


def _swept(
    judges: list[Judge],
    bots: list[naming.BotLike],
    rivals: list[naming.BotLike],
    is_pool: bool,
    seed: int,
    simulate: bool,
) -> SweepResult:
    resolver, rules, by_seat = naming.Resolver(), judges[0].rules, judges[0].by_seat
    settings, names = resolver.bots(bots), list(map(naming.typed_name, rivals))
    frame = _settings_frame(settings, by_seat)
    jobs = _jobs(judges, settings, resolver, rivals, is_pool, seed)
    tables, bests = list[pd.DataFrame](), []
    with progress("sweeping", len(jobs) if jobs[1:] else None, "sizes of table") as advance:
        for judge, job in zip(judges, jobs, strict=True):
            for seat, (columns, best) in enumerate(job(), 1):
                where = {"players": judge.players} | ({"seat": seat} if by_seat else {})
                bests.append(len(tables) * len(settings) + best)
                tables.append(frame.assign(**columns, **where, exact=judge.exact))
            advance(1)
    games = next((judge.games for judge in judges if not judge.exact), None)
    if games is None:
        judges[0].mention_unused_games()
    sizes, drawn = [judge.players for judge in judges], None if games is None else seed
    flags = {"pool" if is_pool else "against": names, "players": None if sizes == [2] else sizes}
    how = {"by_seat": by_seat, "games": games, "simulate": simulate, "seed": drawn}
    return SweepResult(
        rules,
        pd.concat(tables, ignore_index=True),
        list(frame.columns[1:]),
        None if is_pool else list(map(str, names)),
        list(map(str, names)) if is_pool else None,
        sizes if len(sizes) > 1 else sizes[0],
        by_seat,
        games,
        drawn,
        command_line("sweep", map(naming.typed_name, bots), rules, **flags, **how),
        bests,
        _in_common(settings),
    )


def _jobs(
    judges: list[Judge],
    settings: list[Bot],
    resolver: naming.Resolver,
    rivals: list[naming.BotLike],
    is_pool: bool,
    seed: int,
) -> list[_Job]:
    """The work for each size of table. A table without room is refused before any is done."""
    if any(isinstance(name, str) and parse.fold(name) == "self" for name in rivals):
        if is_pool:
            raise InputError("a pool cannot hold self; name the settings again to have them in it")
        if len(rivals) > 1:
            raise InputError("--against self fills the table, so it takes no other opponent")
        return [partial(_against_self, judge, settings, seed) for judge in judges]
    if not is_pool:
        seated = {judge: judge.opponents(resolver, rivals) for judge in judges}
        return [partial(_against, judge, settings, seated[judge], seed) for judge in judges]
    if not (pool := resolver.bots(rivals)):
        raise InputError("a pool needs at least one bot")
    return [partial(_against_pool, judge, settings, pool, seed) for judge in judges]


def _settings_frame(settings: list[Bot], by_seat: bool) -> pd.DataFrame:
    """Each setting's name, and its value of every numeric parameter that varies."""
    if len(settings) < 2:
        raise InputError(
            "a sweep needs a range of settings, such as threshold:200..1000..50, or several bots"
        )
    values = pd.DataFrame([setting.parameters for setting in settings]).select_dtypes("number")
    values = values.fillna({each._slip_name: 0 for each in settings if each.slip is not None})
    taken = (*_OWN_COLUMNS, "seat") if by_seat else _OWN_COLUMNS
    varied = values.loc[:, values.nunique() > 1].rename(columns=partial(column_name, taken=taken))
    return pd.concat([pd.DataFrame({"bot": [s.label for s in settings]}), varied], axis=1)


def _in_common(settings: list[Bot]) -> str:
    """The bot's name, with the parameters, the slip and the dice that all the settings share.

    It is empty if they are different bots, or have different dice.
    """
    first = settings[0]
    if len({(setting.name, setting._dice_label()) for setting in settings}) > 1:
        return ""
    fixed = [
        f"{name}={value}"
        for name, value in first._given.items()
        if all(str(other.parameters.get(name)) == str(value) for other in settings)
    ]
    arguments = f":{','.join(fixed)}" if fixed else ""
    slip = first._slip_label() if len({setting.slip for setting in settings}) == 1 else ""
    return first.name + arguments + slip + first._dice_label()


def _with_best(found: Rates) -> _Found:
    best = int(found.rates.round(10).argmax())
    return _Found(found.columns(best), best)


def _against(judge: Judge, settings: list[Bot], opponents: list[Bot], seed: int) -> list[_Found]:
    rates, games = judge.rates([[setting, *opponents] for setting in settings], seed)
    return [_with_best(Rates(column, games)) for column in rates.T]


def _against_pool(judge: Judge, settings: list[Bot], pool: list[Bot], seed: int) -> list[_Found]:
    return list(map(_with_best, pools.rates_against(judge, settings, pool, seed)))


def _against_self(judge: Judge, settings: list[Bot], seed: int) -> list[_Found]:
    """Each setting against a table of each other one."""
    if len(settings) > _MOST_SETTINGS_AGAINST_SELF:
        raise InputError(
            f"--against self takes at most {_MOST_SETTINGS_AGAINST_SELF} settings, as it plays "
            f"every pair, not {len(settings):,}"
        )
    tables = [[one, *[crowd] * (judge.players - 1)] for one in settings for crowd in settings]
    rates, games = judge.rates(tables, seed)
    return [_stable(column.reshape(len(settings), -1), games, settings) for column in rates.T]


def _stable(rates: Floats, games: int | None, settings: list[Bot]) -> _Found:
    """Which settings are stable, given the win rates by [setting, the others' setting].

    The best is the stable setting that does best against all, or else the nearest to stable.
    """
    conforming, best_reply = rates.diagonal(), rates.max(axis=0)
    gain, stable = best_reply - conforming, too_close(conforming, best_reply, games)
    # `stable` is wide so as to miss none. The one to recommend has to pass a plain test too.
    variance = (conforming * (1 - conforming) + best_reply * (1 - best_reply)) / (games or 1)
    likely = stable & (gain <= Z95 * np.sqrt(variance) + TIE)
    best = int(np.where(likely, rates.mean(axis=1), -gain).round(10).argmax())
    replies = [settings[reply].label for reply in rates.round(10).argmax(axis=0)]
    own = {"best_reply": replies, "gain": gain, "stable": stable}
    return _Found(Rates(rates[:, best], games).columns(best) | own, best)
