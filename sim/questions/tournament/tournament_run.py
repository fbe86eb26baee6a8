"""Playing a tournament: from the start or from its saved progress, into memory or a folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sim.base.arrays import Ints
from sim.base.errors import BotError, InputError, RunError
from sim.base.files import PathLike, as_path
from sim.base.limits import MAX_GAMES_IN_MEMORY
from sim.base.progress import counted, notice, waiting
from sim.bot.kinds import Bot
from sim.questions.tournament import same_games
from sim.questions.tournament.precision import Precision
from sim.questions.tournament.result import TournamentResult
from sim.rulebook.ruleset import Rules
from sim.simulator import schedule, simulation
from sim.simulator.dispatch import runner
from sim.simulator.field import Field
from sim.simulator.schedule import Round
from sim.simulator.tally import Tally
from sim.storage import claiming, corrections, kept_games, layout
from sim.storage.saved_tournament import Checkpoint, open_tournament
from sim.storage.tournament_setup import Setup


class Run:
    """One call of `tournament`, with its folder and any saved run that it goes on with."""

    def __init__(
        self, out: PathLike | None, *, resume: bool, force: bool, exact: bool, keep_games: bool
    ) -> None:
        """Read the run to resume, if there is one. Nothing is changed yet."""
        self._out, self._force = None if out is None else as_path(out), force
        self._folder = self._out
        """Where the run is made: `out`, or a stage while it is to replace what `out` holds."""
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
        if self._out is None:
            return
        folder = self._folder = claiming.run_to_resume(self._out)
        if folder == self._out and (folder / layout.MANIFEST).exists():
            self._finished = TournamentResult(*open_tournament(folder))
            self.saved = self._finished._setup
        elif (folder / layout.PROGRESS).exists():
            self.saved, tally, done = Checkpoint.load(folder)
            self._progress = tally, done

    def rules_for(self, asked: Rules) -> Rules:
        """The rules as asked for, or as the same words had them when the run to resume began."""
        if not (self.saved and self.saved.uncorrected):
            return asked
        rules = corrections.old_rules(asked, self.saved.rules)
        if rules != asked:
            notice("zilch has gained a final round since this run began, and it goes on without")
        return rules

    def start_over(self) -> None:
        """Drop this run's own progress, once its field has changed."""
        self._force, self.saved, self._progress = self._force or bool(self._progress), None, None

    def play(
        self, setup: Setup, bots: list[Bot], jobs: int | None, time_limit: int | None
    ) -> TournamentResult:
        if self.saved and (difference := setup.difference_from(self.saved)):
            raise self._refusal(difference)
        if self._finished:
            self._progress = self._finished._tally, self._finished.games or 0
        if self.saved:
            setup = replace(setup, games=self.saved.games, earlier_games=self.saved.earlier_games)
        games = _Games(setup, *self._progress or (None, 0))
        if setup.keep_games and not self._out and games.most > MAX_GAMES_IN_MEMORY:
            raise InputError(f"at most {MAX_GAMES_IN_MEMORY:,} games are kept in memory; give out=")
        tables = games.tally.tables
        conditions = games.setup.conditions(len(tables), time_limit)
        field = simulation.prepared_field(bots, tables, conditions, games.likely)
        if self.saved:
            self._check_bots(self.saved, field, games, jobs)
        if self._finished:
            return self._finished
        if self._out is None:
            return _in_memory(games, field, jobs)
        try:
            return self._into_folder(self._out, games, field, jobs)
        except OSError as error:
            raise RunError(
                f"cannot write to {error.filename or self._out}: {error.strerror or error}; once "
                "that is mended, repeat the command with --resume"
            ) from error

    def _into_folder(
        self, out: Path, games: "_Games", field: Field, jobs: int | None
    ) -> TournamentResult:
        if not self._progress:
            claiming.check_free(out, self._layout, force=self._force)
            self._folder = out if claiming.is_free(out, self._layout) else claiming.new_stage(out)
            self._progress = games.tally, games.done
        folder = self._folder or out
        try:
            _play_and_save(folder, games, field, jobs)
        except BotError:
            if folder != out and not games.done:  # nothing to resume, so --resume is the old run's
                shutil.rmtree(folder, ignore_errors=True)
            raise
        parts = [out / part.relative_to(folder) for part in layout.game_parts(folder)]
        rows = kept_games.saved_games(parts, games.setup, games.tally)
        result = TournamentResult(games.setup, games.tally, rows)
        result._write(folder)
        if folder == out:
            (out / layout.PROGRESS).unlink()
        else:
            claiming.move_in(folder, self._layout)
        return result

    def _check_bots(self, saved: Setup, field: Field, games: "_Games", jobs: int | None) -> None:
        try:
            entries = counted("checking the bots' fingerprints", saved.bots, "bots")
            pairs = zip(entries, field.bots.values(), strict=True)
            doubted = [b.label for entry, b in pairs if same_games.is_in_doubt(saved, entry, b)]
            with same_games.old_last_turns(saved, field) as pursued:
                played = games.tally, games.done  # a sample would miss the few games that differ
                same_games.check_run(field, *played, doubted + pursued, jobs, saved.earlier_games)
        except BotError as error:  # as such, --keep-going would start again without the bot
            raise self._refusal(f"the bot {error}") from None

    def _refusal(self, why: str) -> InputError:
        if self._folder != self._out:
            why += f". That run was begun with --force; delete {self._folder} for the one before it"
        return InputError(f"cannot resume the run in {self._out}: {why}")


def tables_of(setup: Setup) -> Ints:
    with waiting("seating the bots"):
        return schedule.tables_for(len(setup.bots), setup.players, setup.tables, setup.seed or 0)


class _Games:
    """A run as far as it has come. Under a precision, the end of a round may start another."""

    def __init__(self, setup: Setup, tally: Tally | None, done: int) -> None:
        tables = tally.tables if tally else tables_of(setup)
        goal = self._goal = Precision(setup.precision, tables) if setup.precision else None
        self.setup = replace(setup, games=goal.first()) if goal and not tally else setup
        self.tally = tally or Tally.empty(tables, len(setup.bots), self.setup.games)
        self.done, self.likely = done, goal.likely() if goal else 0
        self.most = len(tables) * (goal.most() if goal else self._round.games)

    @property
    def _round(self) -> Round:
        return self.setup.round(len(self.tally.tables))

    @property
    def are_over(self) -> bool:
        return self.done == self._round.stop

    def play(self, field: Field, jobs: int | None) -> Iterator[tuple[int, pd.DataFrame | None]]:
        """Play the rest, and yield each span's first number, with its games if they are kept."""
        while not self.are_over:
            setup, round_, keeps = self.setup, self._round, self.setup.keep_games
            expected = 0 if round_.first else self.likely * round_.tables
            how: dict[str, Any] = {"round_": round_, "done": self.done, "expected": expected}
            for span, rows in runner.run(field, self.tally, jobs, keep_games=keeps, **how):
                self.done = span.stop
                if self.are_over and self._goal:
                    self._end_round(self._goal, round_.games)
                kept = setup, self.tally.tables, span.start, rows
                yield span.start, kept_games.game_frame(*kept) if keeps else None

    def _end_round(self, goal: Precision, games: int) -> None:
        more = goal.next(self.tally.seat_wins.sum(axis=1), games)
        self.setup = replace(self.setup, games=more or games, earlier_games=games if more else 0)
        self.tally = self.tally.grown(games, more or games)


def _in_memory(games: _Games, field: Field, jobs: int | None) -> TournamentResult:
    frames = [kept for _, kept in games.play(field, jobs) if kept is not None]
    if not frames:
        return TournamentResult(games.setup, games.tally)
    rows = kept_games.joined(frames, games.setup)
    read = partial(pd.DataFrame, rows)  # a lambda could not be pickled
    return TournamentResult(games.setup, games.tally, read)


def _play_and_save(out: Path, games: _Games, field: Field, jobs: int | None) -> None:
    saver = Checkpoint(out, games.setup, games.tally)
    saver.save(games.done)
    if games.setup.keep_games:
        kept_games.drop_games_from(out, games.done)
    for start, kept in games.play(field, jobs):
        if kept is not None:
            kept_games.write_games(out, start, kept)
        if games.are_over:  # the folder was free at the start, which may be days ago
            claiming.set_aside(layout.TOURNAMENT.found_in(out))
        if saver.setup is not games.setup:
            saver = Checkpoint(out, games.setup, games.tally)
        saver.save(games.done, now=games.are_over)
