"""The `sweep` command."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base import options, parse
from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.options import Count
from sim.base.progress import progress, waiting
from sim.bot.kinds import Bot
from sim.bot.seating import kinds_of
from sim.game.dice import chosen_seed
from sim.pages.report import command_line
from sim.pages.statistics import Z95
from sim.questions.sweep.near_best import TIE, too_close
from sim.questions.sweep.result import SweepResult
from sim.questions.sweep.win_rates import Judge, column_name
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage import claiming, layout

_MOST_SETTINGS_AGAINST_SELF = 300
_OWN_COLUMNS = ("bot", "best_reply", "gain", "stable", "players", "exact")


class _Found(NamedTuple):
    """What one size of table adds to the settings' rows, and which of them is the best."""

    columns: dict[str, Any]
    best: int


def sweep(
    bot: naming.BotLike | Iterable[naming.BotLike],
    *,
    against: naming.BotLike | Iterable[naming.BotLike] = "optimal",
    players: Count | Iterable[Count] = 2,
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

    `bot` is a name with ranges, or a list of settings. Against "self", each setting meets a
    table of each other one, to find those that stay best when everyone adopts them. `players`
    may list several sizes of table, and each gives what it would alone.
    """
    rules, seed = Rules.load(rules), chosen_seed(seed)
    judges = [Judge(rules, size, games, simulate, jobs) for size in _sizes(players)]
    with claiming.reserved(out, layout.SWEEP, force=force):
        with options.working(judges[0].jobs, no_cache):
            result = _swept(judges, naming.as_list(bot), naming.as_list(against), seed, simulate)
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
    against: list[naming.BotLike],
    seed: int,
    simulate: bool,
) -> SweepResult:
    resolver, rules = naming.Resolver(), judges[0].rules
    with waiting("listing the settings"):
        settings, names = resolver.bots(bots), list(map(naming.typed_name, against))
        frame, in_common = _settings_frame(settings, rules), _in_common(settings)
    if "self" in map(parse.fold, names):
        if len(names) > 1:
            raise InputError("--against self fills the table, so it takes no other opponent")
        jobs = [partial(_against_self, judge, settings, seed) for judge in judges]
    else:
        # Every table is seated first, so that one without room is refused before any work.
        seated = {judge: judge.opponents(resolver, against) for judge in judges}
        jobs = [partial(_against, judge, settings, seated[judge], seed) for judge in judges]
    found = []
    with progress("sweeping", len(jobs) if jobs[1:] else None, "sizes of table") as advance:
        for job in jobs:
            found.append(job())
            advance(1)
    tables = [
        frame.assign(**columns, players=judge.players, exact=judge.exact)
        for judge, (columns, _) in zip(judges, found, strict=True)
    ]
    games = next((judge.games for judge in judges if not judge.exact), None)
    if games is None:
        judges[0].mention_unused_games()
    sizes, drawn = [judge.players for judge in judges], None if games is None else seed
    flags = {"against": names, "players": None if sizes == [2] else sizes, "games": games}
    words = map(naming.typed_name, bots)
    return SweepResult(
        rules,
        pd.concat(tables, ignore_index=True),
        list(frame.columns[1:]),
        names,
        sizes if len(sizes) > 1 else sizes[0],
        games,
        drawn,
        command_line("sweep", words, rules, **flags, simulate=simulate, seed=drawn),
        [table * len(settings) + best for table, (_, best) in enumerate(found)],
        in_common,
    )


def _settings_frame(settings: list[Bot], rules: Rules) -> pd.DataFrame:
    if len({setting.name for setting in settings}) > 1:
        raise InputError("a sweep tries the settings of one bot; compare bots in a tournament")
    if len({kinds_of(setting, rules) for setting in settings}) > 1:
        raise InputError("a sweep's settings share one loadout; compare dice in a tournament")
    values = pd.DataFrame([setting.parameters for setting in settings]).select_dtypes("number")
    varied = values.loc[:, values.nunique() > 1]
    if varied.empty:
        raise InputError("a sweep needs a range of settings, such as threshold:200..1000..50")
    varied = varied.rename(columns=lambda name: column_name(name, _OWN_COLUMNS))
    return pd.concat([pd.DataFrame({"bot": [s.label for s in settings]}), varied], axis=1)


def _in_common(settings: list[Bot]) -> str:
    """The bot's name, with its dice and the parameters that all the settings change alike."""
    first = settings[0]
    fixed = [
        f"{name}={value}"
        for name, value in first._given.items()
        if all(str(other.parameters.get(name)) == str(value) for other in settings)
    ]
    arguments = f":{','.join(fixed)}" if fixed else ""
    return first.name + arguments + first._dice_label()


def _rates(judge: Judge, tables: Sequence[Sequence[Bot]], seed: int) -> Floats:
    rates = []
    with progress(f"evaluating tables of {judge.players}", len(tables), "tables") as advance:
        for rate in judge.exact_rates(tables):
            rates.append(rate)
            advance(1)
    if judge.games is None:
        return np.array(rates)
    return judge.sampled_rates(tables, seed)


def _against(judge: Judge, settings: list[Bot], opponents: list[Bot], seed: int) -> _Found:
    rates = _rates(judge, [[setting, *opponents] for setting in settings], seed)
    best = int(rates.round(10).argmax())
    return _Found(judge.rate_columns(rates, best), best)


def _against_self(judge: Judge, settings: list[Bot], seed: int) -> _Found:
    """Each setting against a table of each other one.

    The best is the stable setting that does best against all, or else the nearest to stable.
    """
    if len(settings) > _MOST_SETTINGS_AGAINST_SELF:
        raise InputError(
            f"--against self takes at most {_MOST_SETTINGS_AGAINST_SELF} settings, as it plays "
            f"every pair, not {len(settings):,}"
        )
    tables = [[one, *[crowd] * (judge.players - 1)] for one in settings for crowd in settings]
    rates = _rates(judge, tables, seed).reshape(len(settings), -1)
    conforming, best_reply = rates.diagonal(), rates.max(axis=0)
    gain, stable = best_reply - conforming, too_close(conforming, best_reply, judge.games)
    # `stable` is wide so as to miss none. The one to recommend has to pass a plain test too.
    variance = (conforming * (1 - conforming) + best_reply * (1 - best_reply)) / (judge.games or 1)
    likely = stable & (gain <= Z95 * np.sqrt(variance) + TIE)
    best = int(np.where(likely, rates.mean(axis=1), -gain).round(10).argmax())
    replies = [settings[reply].label for reply in rates.round(10).argmax(axis=0)]
    own = {"best_reply": replies, "gain": gain, "stable": stable}
    return _Found(judge.rate_columns(rates[:, best], best) | own, best)
