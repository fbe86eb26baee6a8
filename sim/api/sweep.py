"""The `sweep` command."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sim.api.shared import options
from sim.api.shared.options import Count
from sim.api.shared.win_rates import Judge
from sim.base import parse
from sim.base.arrays import Bools, Floats
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.progress import progress
from sim.bot.kinds import Bot
from sim.bot.seating import kinds_of
from sim.game.dice import chosen_seed
from sim.results.report import command_line
from sim.results.statistics import Z95
from sim.results.sweep import SweepResult
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage import claiming, layout

_MOST_SETTINGS_AGAINST_SELF = 300
_TIE = 1e-10


def sweep(
    bot: naming.BotLike | Iterable[naming.BotLike],
    *,
    against: naming.BotLike | Iterable[naming.BotLike] = "optimal",
    players: Count = 2,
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
    table of each other one, to find those that stay best when everyone adopts them.
    """
    judge, seed = Judge(Rules.load(rules), players, games, simulate, jobs), chosen_seed(seed)
    with claiming.reserved(out, layout.SWEEP, force=force):
        result = _swept(judge, bot, naming.as_list(against), seed, simulate, no_cache)
        if out is not None:
            result.save(out, force=force)
    return result


def _swept(
    judge: Judge,
    bot: naming.BotLike | Iterable[naming.BotLike],
    against: list[naming.BotLike],
    seed: int,
    simulate: bool,
    no_cache: bool,
) -> SweepResult:
    resolver = naming.Resolver()
    settings = resolver.bots(bot)
    rows = _settings_frame(settings, judge.rules)
    varied, names = list(rows.columns[1:]), list(map(naming.typed_name, against))
    with options.working(judge.jobs, no_cache):
        if "self" in map(parse.fold, names):
            if len(names) > 1:
                raise InputError("--against self fills the table, so it takes no other opponent")
            best = _against_self(judge, settings, seed, rows)
        else:
            opponents = judge.opponents(resolver, against)
            rates = _rates(judge, [[setting, *opponents] for setting in settings], seed)
            best = int(rates.round(10).argmax())
            _add_rates(judge, rows, rates, best)
    judge.mention_unused_games()
    flags = {"against": names, "players": None if judge.players == 2 else judge.players}
    drawn = None if judge.exact else seed
    words = map(naming.typed_name, naming.as_list(bot))
    command = command_line(
        "sweep", words, judge.rules, **flags, games=judge.games, simulate=simulate, seed=drawn
    )
    return SweepResult(
        judge.rules, rows, varied, names, judge.players, judge.games, drawn, command, best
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
    taken = {"bot", "win_rate", "ci_low", "ci_high", "too_close", "best_reply", "gain", "stable"}
    varied = varied.rename(columns=lambda name: f"{name}_" if name in taken else name)
    return pd.concat([pd.DataFrame({"bot": [s.label for s in settings]}), varied], axis=1)


def _rates(judge: Judge, tables: Sequence[Sequence[Bot]], seed: int) -> Floats:
    rates = []
    with progress("evaluating", len(tables), "tables") as advance:
        for setting, *opponents in tables:
            if judge.exact:
                rates.append(judge.exact_rate(setting, opponents))
                advance(1)
    return np.array(rates) if judge.exact else judge.sampled_rates(tables, seed)


def _within_noise(judge: Judge, rates: Floats, higher: Floats | float) -> Bools:
    variance = (rates * (1 - rates) + higher * (1 - higher)) / (judge.games or np.inf)
    return np.asarray(higher - rates <= Z95 * np.sqrt(variance) + _TIE)


def _add_rates(judge: Judge, rows: pd.DataFrame, rates: Floats, best: int) -> None:
    rows["win_rate"] = rates
    rows["ci_low"], rows["ci_high"] = judge.intervals(rates)
    rows["too_close"] = _within_noise(judge, rates, rates[best]) & (rows.index != best)


def _against_self(judge: Judge, settings: list[Bot], seed: int, rows: pd.DataFrame) -> int:
    """Fill in the rows, and return the best: the stable setting that does best against all."""
    if len(settings) > _MOST_SETTINGS_AGAINST_SELF:
        raise InputError(
            f"--against self takes at most {_MOST_SETTINGS_AGAINST_SELF} settings, as it plays "
            f"every pair, not {len(settings):,}"
        )
    tables = [[one, *[crowd] * (judge.players - 1)] for one in settings for crowd in settings]
    rates = _rates(judge, tables, seed).reshape(len(settings), -1)
    conforming, best_reply = rates.diagonal(), rates.max(axis=0)
    stable, gain = _within_noise(judge, conforming, best_reply), best_reply - conforming
    best = int(np.where(stable, rates.mean(axis=1), -gain).round(10).argmax())
    _add_rates(judge, rows, rates[:, best], best)
    rows["best_reply"] = [settings[reply].label for reply in rates.round(10).argmax(axis=0)]
    rows["gain"], rows["stable"] = gain, stable
    return best
