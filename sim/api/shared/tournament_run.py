"""Playing a tournament: from the start or from its saved progress, into memory or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sim.api.shared import same_games
from sim.base.errors import BotError, InputError, RunError
from sim.base.files import PathLike, as_path
from sim.base.limits import MAX_GAMES_IN_MEMORY
from sim.base.progress import notice
from sim.bot.kinds import Bot
from sim.results.tournament import TournamentResult
from sim.simulator import schedule, simulation
from sim.simulator.dispatch import runner
from sim.simulator.field import Field
from sim.simulator.tally import Tally
from sim.storage import claiming, kept_games, layout
from sim.storage.checkpoint import Checkpoint
from sim.storage.saved_tournament import open_tournament
from sim.storage.tournament_setup import Setup


class Run:
    def __init__(
        self, out: PathLike | None, *, resume: bool, force: bool, exact: bool, keep_games: bool
    ) -> None:
        """Read the run to resume, if there is one. Nothing is changed yet."""
        self._out, self._force = None if out is None else as_path(out), force
        self._finished: TournamentResult | None = None
        self._progress: tuple[Tally, int] | None = None
        self.saved: Setup | None = None
        if resume and (force or self._out is None):
            raise InputError("--resume needs --out, and cannot go with --force")
        self._resume = resume
        played = layout.TOURNAMENT._replace(arrays=(*layout.TOURNAMENT.arrays, layout.PROGRESS))
        self._layout = layout.EXACT_TOURNAMENT if exact else played._replace(games=keep_games)
        if resume:
            with claiming.holding(self._out):
                self._read()

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep the folder to this run, and check that it may write there."""
        with claiming.holding(self._out):
            if self._resume and not self._finished:
                self._read()  # again, as another run may have had the folder meanwhile
            if not self.saved:
                claiming.check_free(self._out, self._layout, force=self._force)
                if self._resume:
                    notice(
                        f"{self._out} holds no run to resume, so this one starts from the beginning"
                    )
            yield

    def _read(self) -> None:
        self.saved, self._progress = None, None
        if self._out and (self._out / layout.MANIFEST).exists():
            self._finished = TournamentResult(*open_tournament(self._out))
            self.saved = self._finished._setup
        elif self._out and (self._out / layout.PROGRESS).exists():
            self.saved, tally, done = Checkpoint.load(self._out)
            self._progress = tally, done

    def start_over(self) -> None:
        """Drop this run's own progress, once its field has changed."""
        self._force, self.saved, self._progress = self._force or bool(self._progress), None, None

    def play(
        self, setup: Setup, bots: list[Bot], jobs: int | None, time_limit: int | None
    ) -> TournamentResult:
        if self.saved and (difference := setup.difference_from(self.saved)):
            raise InputError(f"cannot resume the run in {self._out}: {difference}")
        if self._finished:
            self._progress = self._finished._tally, self._finished.games or 0
        tally, done = self._progress or (empty_tally(setup), 0)
        conditions = setup.conditions(len(tally.tables), time_limit)
        games = conditions.games * conditions.tables
        if setup.keep_games and not self._out and games > MAX_GAMES_IN_MEMORY:
            raise InputError(f"at most {MAX_GAMES_IN_MEMORY:,} games are kept in memory; give out=")
        field = simulation.prepared_field(bots, tally.tables, conditions)
        if self.saved:
            self._check_bots(self.saved, field, tally, done, jobs)
        if self._finished:
            return self._finished
        if self._out is None:
            return _in_memory(setup, field, tally, jobs)
        if not self._progress:
            claiming.claim(self._out, self._layout, force=self._force)
            self._progress = tally, done
        try:
            return _into_folder(self._out, setup, field, tally, done, jobs)
        except OSError as error:
            raise RunError(
                f"cannot write to {error.filename or self._out}: {error.strerror or error}; once "
                "that is mended, repeat the command with --resume"
            ) from error

    def _check_bots(
        self, saved: Setup, field: Field, tally: Tally, done: int, jobs: int | None
    ) -> None:
        try:
            pairs = zip(saved.bots, field.bots.values(), strict=True)
            doubted = [
                bot.label for entry, bot in pairs if same_games.is_in_doubt(saved, entry, bot)
            ]
            same_games.check_run(field, tally, done, doubted, jobs)
        except BotError as error:  # as such, --keep-going would start again without the bot
            raise InputError(f"cannot resume the run in {self._out}: the bot {error}") from None


def empty_tally(setup: Setup) -> Tally:
    tables = schedule.tables_for(len(setup.bots), setup.players, setup.tables, setup.seed or 0)
    return Tally.empty(tables, len(setup.bots), setup.games)


def _in_memory(setup: Setup, field: Field, tally: Tally, jobs: int | None) -> TournamentResult:
    frames = [
        kept_games.game_frame(setup, tally.tables, span.start, rows)
        for span, rows in runner.run(field, tally, jobs, keep_games=setup.keep_games)
        if setup.keep_games
    ]
    if not frames:
        return TournamentResult(setup, tally)
    games = pd.concat(frames, ignore_index=True)
    return TournamentResult(setup, tally, lambda: games)


def _into_folder(
    out: Path, setup: Setup, field: Field, tally: Tally, done: int, jobs: int | None
) -> TournamentResult:
    saver = Checkpoint(out, setup, tally)
    saver.save(done)
    if setup.keep_games:
        kept_games.drop_games_from(out, done)
    for span, rows in runner.run(field, tally, jobs, done=done, keep_games=setup.keep_games):
        if setup.keep_games:
            games = kept_games.game_frame(setup, tally.tables, span.start, rows)
            kept_games.write_games(out, span.start, games)
        is_last = span.stop == field.games * len(tally.tables)
        if is_last:  # the folder was free at the start, which may be days ago
            claiming.set_aside(layout.TOURNAMENT.found_in(out))
        saver.save(span.stop, now=is_last)
    result = TournamentResult(
        setup, tally, kept_games.saved_games(layout.game_parts(out), setup, tally)
    )
    result._write(out)
    (out / layout.PROGRESS).unlink()
    return result
