"""The `tournament` command."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from sim.base import extras, options, parse
from sim.base.errors import BotError, Failure, InputError
from sim.base.files import PathLike
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_GAMES, MAX_TABLES, MAX_TURNS
from sim.base.options import Count
from sim.base.progress import counted, notice
from sim.bot.kinds import Bot
from sim.bot.seating import seat_rules
from sim.game.dice import chosen_seed
from sim.game.legal import starting_scores
from sim.pages.report import command_line
from sim.questions.tournament import same_games
from sim.questions.tournament.precision import checked_precision
from sim.questions.tournament.result import TournamentResult
from sim.questions.tournament.tournament_run import Run, tables_of
from sim.roster import naming, screening
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import schedule
from sim.simulator.dispatch import runner
from sim.simulator.tally import Tally
from sim.solver.matches.exact_chances import ExactPolicies, exact_chances
from sim.storage.tournament_setup import Entry, Setup
from sim.usercode import watchdog

_FIELD = ["threshold:300", "threshold:500", "dice-threshold", "catch-up", "expected-value"]
_GAMES_IN_ALL, _GAMES_WITH_CLASSES, _GAMES_AT_A_TABLE = 3_600_000, 10_000, 1_000_000


def tournament(
    bots: Iterable[naming.BotLike] | naming.BotLike = (),
    *,
    games: Count | None = None,
    precision: float | str | None = None,
    players: Count = 2,
    rules: RulesLike = None,
    seed: Count | None = None,
    scores: Iterable[Count] | None = None,
    tables: Count | None = None,
    max_turns: Count | None = None,
    exact: bool = False,
    jobs: Count | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    force: bool = False,
    keep_games: bool = False,
    keep_going: bool = False,
    time_limit: Count | None = None,
    no_cache: bool = False,
) -> TournamentResult:
    """Play `games` games at every table of `players` bots, with seats balanced.

    With no bots, a built-in field plays. `tables` draws that many tables instead of all.
    `exact` computes two-player results without sampling. `out` saves the run as it goes.
    `keep_games` keeps one row for each game. `keep_going` leaves out bots that fail.
    `scores` has a starting score for each bot, in the order named. In place of `games`,
    `precision` plays until each interval in the standings is that narrow on each side.
    """
    rules, players, jobs = Rules.load(rules), options.players(players), options.jobs(jobs)
    if exact:
        options.refuse("with --exact", games=games, max_turns=max_turns, scheduler=scheduler)
        options.refuse("with --exact", resume=resume, keep_games=keep_games)
        options.refuse("with --exact, unless --tables draws some", seed=None if tables else seed)
        options.refuse("with --exact", precision=precision)
        if players != 2:
            raise InputError("--exact is for tables of 2; for one larger table, try evaluate")
    if precision is not None:
        options.refuse("with --precision, which decides how many are played", games=games)
    if keep_games and out is not None:
        extras.require("parquet", "--keep-games")
    run = Run(out, resume=resume, force=force, exact=exact, keep_games=keep_games)
    rules = run.rules_for(rules)
    asked = Setup(
        rules,
        bots=[],
        players=players,
        games=None if games is None else options.games(games),
        tables=None if tables is None else parse.whole(tables, "tables", 1, MAX_TABLES),
        seed=chosen_seed(run.saved.seed if seed is None and run.saved else seed),
        max_turns=parse.whole(
            DEFAULT_MAX_TURNS if max_turns is None else max_turns, "max_turns", 1, MAX_TURNS
        ),
        keep_games=keep_games,
        left_out=[],
        command="",
        precision=None if precision is None else checked_precision(precision),
        uncorrected=run.saved is not None and run.saved.uncorrected,
    )
    with run.holding(), options.working(jobs, no_cache), runner.cluster(scheduler):
        given = naming.as_list(() if bots is None else bots)
        if not given and scores is not None:
            raise InputError("--scores are for the bots in the order named, so name the bots")
        given = given or _default_field(rules, players)
        seconds = None
        if keep_going or any(map(naming.is_folder, given)):
            seconds = screening.seconds(time_limit)
        else:
            options.refuse("without a folder of bots or --keep-going", time_limit=time_limit)
        saved_dice = run.saved.dice if run.saved else {}
        screen = partial(screening.Screen, rules, players, time_limit, jobs, saved_dice)
        names, left_out = screening.vetted(given, screen, every_file=keep_going)
        if left_out and not keep_going:
            failures = "".join(f"\n{bot} {reason}" for bot, reason in left_out)
            raise InputError(f"some bots cannot play; add --keep-going to leave them out{failures}")
        field = naming.Resolver(saved_dice).bots(names)
        if run.saved:
            run.saved.mention_old_dice()
            field = [same_games.as_it_was(run.saved, bot) for bot in field]
        starts = _starts(scores, field, rules, left_out)
        if run.saved and keep_going:
            left_out += [each for each in run.saved.left_out if each.bot not in dict(left_out)]
        while True:
            field = [bot for bot in field if bot.label not in dict(left_out)]
            try:
                setup = _with_field(asked, field, starts, left_out, exact)
                command = _command(setup, given, starts, keep_going)
                setup = replace(setup, bots=_entries(field)).with_command(command)
                if not exact:
                    result = run.play(setup, field, jobs, seconds)
                    same_games.bots_of[result] = field
                    return result
                result = watchdog.watched(partial(_exact, setup, field), seconds)
                if out is not None:
                    result.save(out, force=force)
                return result
            except BotError as error:
                if not keep_going or error.bot not in [bot.label for bot in field]:
                    raise
                notice(f"starting again without {error.bot}, which {error.problem}")
                left_out.append(Failure(error.bot, error.problem))
                run.start_over()


def _starts(scores: object, field: list[Bot], rules: Rules, unfit: list[Failure]) -> dict[str, int]:
    """The starting scores by the bots' names, so that a bot that drops out takes its own along."""
    if scores is None:
        return {}
    if unfit:
        failures = "".join(f"\n{bot} {reason}" for bot, reason in unfit)
        raise InputError(f"--scores go by the bots' order, so take out those that fail{failures}")
    points = starting_scores(scores, [seat_rules(bot, rules) for bot in field])
    return {bot.label: score for bot, score in zip(field, points, strict=True)}


def _with_field(
    asked: Setup, field: list[Bot], starts: dict[str, int], left_out: list[Failure], exact: bool
) -> Setup:
    """The setup that was asked for, fitted to the bots that will play."""
    if len(field) < asked.players and left_out:
        failures = "".join(f"\n{bot} {reason}" for bot, reason in left_out)
        raise InputError(f"too few bots are left to fill a table{failures}")
    tables = schedule.check_tables(len(field), asked.players, asked.tables)
    games = None if exact else asked.games or _default_games(field, asked.players, tables)
    if (games or 1) * tables > MAX_GAMES:
        raise InputError(
            f"{games:,} games at each of {tables:,} tables pass the limit of {MAX_GAMES:,}"
        )
    seed = None if exact and not asked.tables else asked.seed
    scores = [starts.get(bot.label, 0) for bot in field]
    setup = replace(asked, games=games, seed=seed, left_out=list(left_out))
    return replace(setup, scores=scores if any(scores) else None)


def _entries(field: list[Bot]) -> list[Entry]:
    bots = counted("taking the bots' fingerprints", field, "bots")
    return [Entry(bot.label, bot.fingerprint(), bot.file, bot._loadout) for bot in bots]


def _command(
    setup: Setup, given: list[naming.BotLike], starts: dict[str, int], keep_going: bool
) -> str:
    return command_line(
        "tournament",
        map(naming.typed_name, given),
        setup.rules,
        players=None if setup.players == 2 else setup.players,
        scores=list(starts.values()) if setup.scores else None,
        games=None if setup.precision else setup.games,
        precision=setup.precision,
        tables=setup.tables,
        seed=setup.seed,
        max_turns=None if setup.max_turns == DEFAULT_MAX_TURNS else setup.max_turns,
        exact=setup.games is None,
        keep_going=keep_going,
    )


def _default_games(field: list[Bot], players: int, tables: int) -> int:
    in_all = _GAMES_WITH_CLASSES if any(bot.is_player for bot in field) else _GAMES_IN_ALL
    games = min(in_all // tables, _GAMES_AT_A_TABLE)
    return max(1, math.ceil(games / players)) * players


def _default_field(rules: Rules, players: int) -> list[str]:
    from sim.solver.exactness import solves_quickly

    field = list(_FIELD)
    if solves_quickly(rules):
        field.append("dynamic-programming")
    else:
        notice(
            "dynamic-programming is left out, as these rules are slow to solve; name it to have it"
        )
    return field + [f"threshold:{600 + 100 * extra}" for extra in range(players - len(field))]


def _exact(setup: Setup, bots: list[Bot]) -> TournamentResult:
    tables = tables_of(setup)
    tally = Tally.empty(tables, len(bots), None)
    policies = ExactPolicies(setup.rules)
    for table, pair in enumerate(counted("evaluating", tables, "tables")):
        scores = [setup.scores[bot] for bot in pair] if setup.scores else None
        chances = exact_chances(policies.at([bots[bot] for bot in pair]), scores) / 2
        tally.wins[table] = chances.sum(axis=1)
        tally.wins_by_seat[table] = chances
        tally.seat_wins[pair] += chances
        tally.seat_games[pair] += 0.5
    return TournamentResult(setup, tally)
