"""The `record` command."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from sim.base import extras, options, parse
from sim.base.arrays import Ints
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_TABLES, MAX_TURNS, memory_free
from sim.base.options import Count
from sim.base.progress import progress
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, seat_rules
from sim.game.dice import chosen_seed
from sim.game.legal import starting_scores
from sim.pages.report import command_line
from sim.questions.record.frames import FRAMES, Columns, FrameMaker
from sim.questions.record.grades import Grader
from sim.questions.record.result import RecordedGames, write_frames
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import schedule, simulation
from sim.simulator.field import Conditions
from sim.simulator.throw_log import Logger
from sim.storage import claiming, layout

_GAMES, _DECISIONS_PER_GAME = 1000, 60
_LEAST_BYTES_PER_GAME = 100
_GAMES_TO_JUDGE_BY = 200


def record(
    bots: Iterable[naming.BotLike] | naming.BotLike,
    *,
    games: Count = _GAMES,
    players: Count = 2,
    rules: RulesLike = None,
    seed: Count | None = None,
    scores: Iterable[Count] | None = None,
    tables: Count | None = None,
    max_turns: Count = DEFAULT_MAX_TURNS,
    grade: bool = False,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> RecordedGames:
    """Every game, turn and decision of the tournament that has these arguments, as DataFrames.

    `grade` adds each turn's `win_chance` and each decision's `cost`, where those are exact. With
    `out`, the frames go to Parquet files as they are played, and so may be of any size.
    """
    rules, players, jobs = Rules.load(rules), options.players(players), options.jobs(jobs)
    games, seed = options.games(games), chosen_seed(seed)
    drawn = None if tables is None else parse.whole(tables, "tables", 1, MAX_TABLES)
    max_turns, given = parse.whole(max_turns, "max_turns", 1, MAX_TURNS), naming.as_list(bots)
    field = naming.Resolver().bots(given)
    starts = starting_scores(scores, [seat_rules(bot, rules) for bot in field])
    seats = schedule.tables_for(len(field), players, drawn, seed)
    conditions = Conditions(rules, players, games, len(seats), seed, max_turns, scores=starts)
    command = command_line(
        "record",
        map(naming.typed_name, given),
        rules,
        players=None if players == 2 else players,
        scores=list(starts) if any(starts) else None,
        games=games,
        tables=drawn,
        seed=seed,
        max_turns=None if max_turns == DEFAULT_MAX_TURNS else max_turns,
        grade=grade,
    )
    run = _Recording(field, seats, conditions, grade)
    with options.working(jobs, no_cache):
        if out is None:
            claiming.check_free(out, layout.RECORD, force=force)
            frames = run.in_memory()
            return RecordedGames(rules, command, seed, grade, run.sizes, run.columns, frames)
        extras.require("parquet", "record --out")
        with claiming.staging(as_path(out), layout.RECORD, force=force) as stage:
            write_frames(stage, map(run.frames, run.parts()))
            RecordedGames(rules, command, seed, grade, run.sizes, run.columns, stage)._write(stage)
    return RecordedGames(
        rules, command, seed, grade, run.sizes, run.columns, as_path(out).absolute()
    )


class _Recording:
    """The games of one call, which are played and turned into columns some at a time."""

    def __init__(self, bots: list[Bot], tables: Ints, conditions: Conditions, grade: bool) -> None:
        self._bots, self._tables, self._conditions = bots, tables, conditions
        self._games, rules = conditions.games * len(tables), conditions.rules
        self._maker = FrameMaker(rules, [bot.label for bot in bots])
        decisions = self._games * _DECISIONS_PER_GAME
        self._grader = Grader(rules, conditions.players, decisions) if grade else None
        self.sizes: dict[str, int] = Counter()
        self.columns: dict[str, list[str]] = {}

    def parts(self) -> Iterator[dict[str, Columns]]:
        conditions = self._conditions
        field = simulation.prepared_field(self._bots, self._tables, conditions)
        with progress("recording", self._games, "games") as advance:
            for table, bots in enumerate(self._tables):
                entrants, scores = field.entrants(bots.tolist()), conditions.scores_at(bots)
                logger = Logger(entrants, conditions, table, scores, field.shelf)
                loadouts = [dice_of(self._bots[bot], conditions.rules) for bot in bots]
                for first in range(0, conditions.games, logger.games_at_once):
                    log = logger.play(range(conditions.games)[first:][: logger.games_at_once])
                    part = self._maker.columns(log, table, first, bots, loadouts)
                    if self._grader:
                        grades = self._grader.grades(log, [each.kinds for each in loadouts])
                        part["turns"]["win_chance"], part["decisions"]["cost"] = grades
                    for name, columns in part.items():
                        self.sizes[name] += len(columns["game"])
                        self.columns[name] = list(columns)
                    yield part
                    advance(len(log.games))

    def frames(self, part: dict[str, Columns]) -> dict[str, pd.DataFrame]:
        return {name: self._maker.frame(columns) for name, columns in part.items()}

    def in_memory(self) -> dict[str, pd.DataFrame]:
        """All the frames. A log that will not fit is refused once a few games show its size."""
        free, parts, size = memory_free(), [], 0
        self._require_room(self._games * _LEAST_BYTES_PER_GAME, free)
        for part in self.parts():
            parts.append(part)
            size += sum(column.nbytes for columns in part.values() for column in columns.values())
            if self.sizes["games"] >= _GAMES_TO_JUDGE_BY:
                self._require_room(size / self.sizes["games"] * self._games, free)
        # The parts of a column are let go as it is joined, so the log is never held twice.
        joined = {
            name: {
                key: np.concatenate([part[name].pop(key) for part in parts])
                for key in self.columns[name]
            }
            for name in FRAMES
        }
        return self.frames(joined)

    def _require_room(self, size: float, free: float) -> None:
        """Refuse a log that would leave no room to work with it."""
        if 2 * size > free:
            raise InputError(
                f"a log of {self._games:,} games takes at least {size / 2**30:,.1f} GiB, too much "
                f"for the {free / 2**30:,.1f} GiB that are free; give --out to write it to files"
            )
