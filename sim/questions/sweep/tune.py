"""The `tune` command."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base import options, parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.options import Count
from sim.base.progress import progress
from sim.bot.kinds import SLIP, Bot
from sim.game.dice import chosen_seed
from sim.model.course import terms_of
from sim.pages.report import command_line
from sim.questions.sweep.result import Tuning
from sim.questions.sweep.win_rates import Judge, Rates, column_name
from sim.roster import naming, specs
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage import claiming, layout

_TRIALS_PER_PARAMETER = 60
_MOST_TRIALS = 100_000
_EVOLVING_SHARE = 0.6
Point = tuple[int, ...]


class Dial(NamedTuple):
    """A parameter's settings, numbered from 0 to `last`."""

    name: str
    low: Decimal
    step: Decimal
    last: int

    def value(self, place: int) -> str:
        return f"{(self.low + place * self.step).normalize():f}"

    def place(self, value: Any) -> int:
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            return self.last // 2
        return min(max(round((Decimal(str(value)) - self.low) / self.step), 0), self.last)


class _OutOfTrials(Exception):
    """Ends a part of the search once it has used its trials."""


def tune(
    bot: naming.BotLike,
    *,
    against: naming.BotLike | Iterable[naming.BotLike] = "optimal",
    players: Count = 2,
    rules: RulesLike = None,
    trials: Count | None = None,
    games: Count | None = None,
    simulate: bool = False,
    seed: Count | None = None,
    jobs: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    no_cache: bool = False,
) -> Tuning:
    """Search a bot's numeric parameters for the best win rate against some opponents.

    Ranges in the bot's name say which parameters to search, and where: `threshold:200..2000`.
    Without any, each is searched from 0 to four times its value, and a slip stays as it is.
    """
    judge, seed = Judge(Rules.load(rules), players, games, simulate, jobs), chosen_seed(seed)
    with claiming.reserved(out, layout.TUNING, force=force):
        result = _tuned(judge, bot, naming.as_list(against), trials, seed, simulate, no_cache)
        if out is not None:
            result.save(out, force=force)
    return result


def _tuned(
    judge: Judge,
    bot: naming.BotLike,
    against: list[naming.BotLike],
    trials: Count | None,
    seed: int,
    simulate: bool,
    no_cache: bool,
) -> Tuning:
    resolver = naming.Resolver()
    start, stem, dials = _search_space(bot, resolver, judge.rules)
    opponents = judge.opponents(resolver, against)
    budget = (
        _TRIALS_PER_PARAMETER * len(dials)
        if trials is None
        else parse.whole(trials, "trials", 1, _MOST_TRIALS)
    )

    def setting(point: Point) -> Bot:
        values = [(dial.name, dial.value(place)) for dial, place in zip(dials, point, strict=True)]
        made = start.bound([], values)
        return made.named(stem + made.label.removeprefix(made.name))

    def win_rates(points: list[Point]) -> Iterator[float]:
        tables, done = [[setting(point), *opponents] for point in points], 0
        for rates in judge.exact_rates(tables):
            done += 1
            yield rates.item()
        # Every trial gets the same dice, so that luck does less to choose between them.
        for table in tables[done:]:
            yield judge.sampled_rates([table], seed)[0].item()

    with options.working(judge.jobs, no_cache):
        first = tuple(dial.place(start.parameters[dial.name]) for dial in dials)
        tried = _search(win_rates, first, [dial.last for dial in dials], budget, seed)
        point = max(tried, key=lambda each: round(tried[each], 12))
        best, rate = setting(point), np.array([tried[point]])
        if not judge.exact:  # the winner's own trial flatters it
            rate = judge.sampled_rates([[best, *opponents]], seed ^ 1)[0].ravel()
    judge.mention_unused_games()

    def values(point: Point) -> dict[str, Any]:
        return {dial.name: setting(point).parameters[dial.name] for dial in dials}

    points = list(tried)
    columns = Rates(np.array(list(tried.values())), judge.games).columns(points.index(point))
    history = pd.DataFrame(map(values, points)).rename(columns=column_name).assign(**columns)
    low, high = (float(bound[0]) for bound in Rates(rate, judge.games).intervals())
    names = list(dict.fromkeys(other.label for other in opponents))
    flags = {
        "against": list(map(naming.typed_name, against)),
        "players": None if judge.players == 2 else judge.players,
        "trials": None if trials is None else budget,
        "games": judge.games,
        "simulate": simulate,
    }
    return Tuning(
        best.label,
        values(point),
        float(rate[0]),
        low,
        high,
        judge.exact,
        names,
        judge.rules,
        seed,
        history,
        [setting(each).label for each in sorted(compress(points, columns["too_close"]))],
        command_line("tune", [naming.typed_name(bot)], judge.rules, **flags, seed=seed),
    )


def _search_space(
    given: naming.BotLike, resolver: naming.Resolver, rules: Rules
) -> tuple[Bot, str, list[Dial]]:
    """The bot to start from, its name without arguments or dice, and the parameters to search."""
    spec = specs.parse(given) if isinstance(given, str) else None
    if spec and any(argument.span for argument in spec.arguments):
        base = resolver.base(spec)
        lows = [a._replace(text=f"{a.span.low:f}") if a.span else a for a in spec.arguments]
        base = base.bound([], [(a.name, a.text) for a in lows if a.name == SLIP])
        known = [*naming.with_arguments(base, lows).parameters]
        names = [
            parse.choose(a.name, known, "parameter") if a.name else known[n]
            for n, a in enumerate(spec.arguments)
            if a.name != SLIP
        ]
        names += known[-1:] if lows[-1].name == SLIP else []
        pairs = list(zip(names, spec.arguments, strict=True))
        start = base.bound([], [(name, a.text) for name, a in pairs if not a.span])
        dials = [_dial(name, a.span, start.parameters[name], rules) for name, a in pairs if a.span]
        return start, _stem(spec), dials
    start = resolver.one(given)
    dials = [
        _dial(name, _around(value), value, rules)
        for name, value in start.parameters.items()
        if type(value) in (int, float) and math.isfinite(value) and name in start.declared
    ]
    if not dials:
        raise InputError(f"{start.label} has no numeric parameter to tune; give one a range")
    return start, _stem(specs.parse(start.label)), dials


def _stem(spec: specs.Spec) -> str:
    return spec._replace(loadout=None).label(())


def _around(value: float) -> specs.Range:
    far = 4 * Decimal(str(value))
    low, high = sorted([Decimal(0), far]) if far else (Decimal(-1), Decimal(1))
    scale = 100 if isinstance(value, int) and not far else 1
    return specs.Range(low * scale, high * scale, None)


def _dial(name: str, span: specs.Range, value: Any, rules: Rules) -> Dial:
    """The settings of a range. With no step given, what looks like a score moves as scores do."""
    width, points = span.high - span.low, terms_of(rules).step
    if span.step:
        step = span.step
    elif isinstance(value, float) or span.low % 1 or span.high % 1:
        step = Decimal(10) ** (width.adjusted() - 2)
    else:
        on_steps = isinstance(value, int) and value and value % points == 0 == span.low % points
        step = Decimal(points if on_steps and width >= 8 * points else 1)
    return Dial(name, span.low, step, int(width / step))


def _search(
    win_rates: Callable[[list[Point]], Iterable[float]],
    first: Point,
    lasts: list[int],
    budget: int,
    seed: int,
) -> dict[Point, float]:
    """The win rate of each point that a search tries, in order.

    It is SciPy's differential evolution, and then a climb from the best point along each dial.
    Points that do not depend on each other's results are asked for together.
    """
    from scipy.optimize import differential_evolution

    tried: dict[Point, float] = {}

    def try_out(points: Iterable[Point], limit: float) -> None:
        new = [point for point in dict.fromkeys(points) if point not in tried]
        allowed = new[: max(0, math.ceil(limit) - len(tried))]
        for point, rate in zip(allowed, win_rates(allowed) if allowed else [], strict=True):
            tried[point] = rate
            advance(1)
        if allowed != new:
            raise _OutOfTrials

    def loss(point: Point) -> float:
        try_out([point], _EVOLVING_SHARE * budget)
        return -tried[point]

    def evolve(loss: Callable[[Point], float], generations: int) -> None:
        differential_evolution(
            lambda places: loss(tuple(round(place) for place in places)),
            [(-0.49, last + 0.49) for last in lasts],
            x0=first,
            popsize=max(3, 12 // len(lasts)),
            maxiter=generations,
            tol=0,
            polish=False,
            rng=np.random.default_rng(seed),
        )

    # The first generation depends on the seed alone, so a run with no results tells what it is.
    # Trying it first also keeps its errors from SciPy, which would take them for its own misuse.
    founders: dict[Point, float] = {}
    evolve(lambda point: founders.setdefault(point, 0.0), 0)
    with progress("tuning", budget, "trials") as advance, suppress(_OutOfTrials):
        try_out([first], budget)
        with suppress(_OutOfTrials):
            try_out(founders, _EVOLVING_SHARE * budget)
            evolve(loss, budget)
        for share in (8, 32, 128, math.inf):
            best = None
            while best != (best := max(tried, key=tried.__getitem__)):
                for dial, last in enumerate(lasts):
                    point, stride = max(tried, key=tried.__getitem__), max(1, int(last / share))
                    places = max(point[dial] - stride, 0), min(point[dial] + stride, last)
                    try_out([(*point[:dial], to, *point[dial + 1 :]) for to in places], budget)
    return tried
