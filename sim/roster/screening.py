"""Trying bots from files, each in a process of its own, so that none can stop the rest."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import psutil

from sim.base import cache, parse
from sim.base.errors import BotError, Failure, InputError, RunError
from sim.base.files import PathLike, write_text
from sim.base.own_code import PACKAGE
from sim.base.progress import progress
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, seat_rules
from sim.roster import naming, specs
from sim.roster.loading import BotEntry
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules, as_saved, from_saved
from sim.usercode import watchdog

DEFAULT_TIME_LIMIT = 30
_GAMES, _PLAYER_CLASS_GAMES, _TURNS = 20_000, 100, 300
"""A trial has enough games that a bot's whole table is written, so it meets every position."""
_START = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import trial; trial()"


class Screened(NamedTuple):
    """The bots of one file that can play, and those that cannot."""

    passed: list[BotEntry]
    failures: list[Failure]


def seconds(time_limit: object) -> int:
    limit = DEFAULT_TIME_LIMIT if time_limit is None else time_limit
    return parse.whole(limit, "time_limit", 1, 86_400)


class Screen:
    """Tries files of bots under some rules, several at a time."""

    def __init__(
        self,
        rules: Rules,
        players: int,
        time_limit: object,
        jobs: int | None,
        saved_dice: Mapping[str, Loadout] | None = None,
    ) -> None:
        self._seconds = seconds(time_limit)
        self._jobs = jobs or joblib.cpu_count()
        self._setting = {"rules": as_saved(rules), "players": players}
        self._setting |= {"no_cache": cache.is_bypassed(), "saved_dice": dict(saved_dice or {})}
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_over = False
        # Compiling the engine is not to count against any bot's time.
        _play_some_games(naming.Resolver().one("threshold:300"), rules, players)

    def __call__(self, names: Iterable[str]) -> list[Screened]:
        """Try the bots of each FILE.py or FILE.py:NAME."""
        listed, in_threads = list(names), joblib.Parallel(self._jobs, backend="threading")
        with progress("trying the bots", len(listed), "files") as advance:
            try:
                return list(in_threads(joblib.delayed(self._try_all)(n, advance) for n in listed))
            finally:
                self._is_over = True
                for process in list(self._running):
                    _kill(process)

    def _try_all(self, name: str, advance: Callable[[int], object]) -> Screened:
        screened, place, count = Screened([], []), 0, 1
        while place < count and not self._is_over:
            found = self._try_one(name, place)
            if "entry" in found:
                screened.passed.append(BotEntry(**found["entry"]))
            else:
                screened.failures.append(Failure(found.get("bot", name), found["failure"]))
            place, count = place + 1, found.get("count", 0)
        advance(1)
        return screened

    def _try_one(self, name: str, place: int) -> dict[str, Any]:
        """Run one bot's trial and return its notes, which are in a file to outlast a crash."""
        with tempfile.TemporaryDirectory() as scratch:
            # The task is in a file, as rules and dice can be too long for a command line.
            task, notes = Path(scratch) / "task", Path(scratch) / "notes.json"
            task.write_bytes(pickle.dumps(self._setting | {"name": name, "place": place}))
            command: list[PathLike] = [
                sys.executable,
                "-P",
                "-c",
                _START,
                PACKAGE.parent,
                task,
                notes,
            ]
            quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            with subprocess.Popen(command, **quiet) as process:
                self._running.add(process)
                try:
                    ending = f"ended its process with code {process.wait(self._seconds)}"
                except subprocess.TimeoutExpired:
                    ending = f"did not finish within the time limit of {self._seconds} s"
                    _kill(process)
                self._running.discard(process)
            found: dict[str, Any] = json.loads(notes.read_bytes()) if notes.exists() else {}
        when = f"in play{found.get('where', '')}" if "bot" in found else "on import"
        return {"failure": f"{ending} {when}"} | found


def vetted(
    given: list[naming.BotLike], screen: Callable[[], Screen], *, every_file: bool
) -> tuple[list[naming.BotLike], list[Failure]]:
    """The bots that pass their trial or need none, and the failures.

    Those in folders are tried, and with `every_file` those in files too.
    """
    groups = [_files_to_try(each, every_file) for each in given]
    if not any(groups):
        return given, []
    results = iter(screen()(name for group in groups for name in group))
    kept: list[naming.BotLike] = []
    failures: list[Failure] = []
    for each, group in zip(given, groups, strict=True):
        if not group:
            kept.append(each)
        for name, (passed, failed) in zip(group, results, strict=False):
            failures += failed
            whole_file = not specs.parse(name).name
            kept += [entry.bot if whole_file else name for entry in passed]
    return kept, failures


def _files_to_try(given: naming.BotLike, every_file: bool) -> list[str]:
    if naming.is_folder(given):
        return naming.files_of(given)
    if not (every_file and isinstance(given, str | os.PathLike)):
        return []
    file = specs.parse(os.fspath(given)).file
    return [os.fspath(given)] if file and not naming.is_learner(file) else []


def _kill(process: "subprocess.Popen[bytes]") -> None:
    try:
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    except psutil.Error:
        pass
    process.kill()


def trial() -> None:
    """Try one bot, in the process that a `Screen` has started for it, and note how it went."""
    task, notes, lock = pickle.loads(Path(sys.argv[2]).read_bytes()), {}, threading.Lock()

    def note(**more: Any) -> None:
        with lock:
            notes.update(more)
            write_text(Path(sys.argv[3]), json.dumps(notes))

    watchdog.report_stalls(lambda where: note(where=where))
    try:
        bots = naming.Resolver(task["saved_dice"]).bots(task["name"])
        # A range is tried by its first setting.
        bots = bots[:1] if specs.parse(task["name"]).name else bots
        bot = bots[task["place"]]
        note(bot=bot.label, count=len(bots))
        with cache.bypassed(task["no_cache"]):
            _play_some_games(bot, from_saved(task["rules"]), task["players"])
        note(entry=BotEntry.of(bot, [])._asdict())
    except BotError as error:
        note(failure=error.problem)
    except (InputError, RunError) as error:
        note(failure=f"cannot be used: {error}")
    os._exit(0)  # whatever threads the bot has left running


def _play_some_games(bot: Bot, rules: Rules, players: int) -> None:
    import numpy as np

    from sim.simulator.simulation import simulate

    ready = bot.ready(seat_rules(bot, rules))
    table = [ready @ dice_of(bot, rules), *[naming.Resolver().one("threshold:300")] * (players - 1)]
    games = _PLAYER_CLASS_GAMES if table[0].is_player else _GAMES
    simulate(table, np.arange(players)[np.newaxis], rules, games, 0, 1, max_turns=_TURNS)
