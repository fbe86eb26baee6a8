"""The games of a server. Each lives in its file alone, so a crash has nothing to lose."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from sim.base.errors import InputError
from sim.base.progress import waiting
from sim.bot.kinds import Bot
from sim.game.game import rules_of
from sim.questions.play import reviewing, seating
from sim.questions.play.coach import Coach, choice_in
from sim.questions.play.game_log import GameLog
from sim.simulator.stepwise import Entrant
from sim.storage import game_file
from sim.storage.saved_game import Player, SavedGame
from sim.web.chances import Forecast, Forecaster
from sim.web.moves import Counsel
from sim.web.worker import PATIENCE, Answer, Worker

_MOST_LISTED, _MOST_STEPS = 50, 500


class MovedOn(InputError):
    """A step that was meant for the game as it stood earlier."""


class ListedGame(NamedTuple):
    key: str
    log: GameLog
    played: float
    """When its file was last written."""


def version_of(saved: SavedGame) -> str:
    """A digest of how a game stands. A step names it, so that it is made at most once."""
    return _digest(json.dumps([saved.entries, saved.undone]))


def key_of(path: Path) -> str:
    """What stands for a game's file in an address."""
    return _digest(ascii(str(path.resolve())))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Games:
    """The games in the folder of games, the one that was saved last, and any that were named."""

    def __init__(self, own_bots: Sequence[Bot], named: Sequence[Path] = ()) -> None:
        self._own_bots, self._lock = own_bots, threading.Lock()
        self._paths = {key_of(path): path for path in named}
        self._begun: dict[str, str] = {}
        self._analysts: dict[bytes, Analyst] = {}

    def listed(self) -> list[ListedGame]:
        """The games that were played last, without any file that holds none."""
        times, found = {}, []
        for key, path in self._look_again().items():
            with suppress(OSError):
                times[key] = path.stat().st_mtime
        for key in sorted(times, key=times.__getitem__, reverse=True)[:_MOST_LISTED]:
            with suppress(InputError):
                found.append(ListedGame(key, _log_in(self._paths[key], times[key]), times[key]))
        return found

    def holds(self, key: str) -> bool:
        return key in self._paths or key in self._look_again()

    def open(self, key: str) -> SavedGame:
        return game_file.GameFile().open(self._paths[key])

    def begin(self, saved: SavedGame, form: str) -> str:
        """Save a new game, and return its key. The same form, sent again, finds the same game."""
        with self._lock:
            if form not in self._begun:
                game_file.folder().mkdir(parents=True, exist_ok=True)
                path = game_file.folder() / game_file.new_name()
                game_file.GameFile().save_as(path, saved)
                self._begun[form] = key_of(path)
            return self._begun[form]

    def change(self, key: str, version: str, step: Callable[[SavedGame], SavedGame]) -> None:
        """Make a step and save it, if the game still stands as it did in this version."""
        with self._lock:
            file = game_file.GameFile()
            if version_of(saved := file.open(self._paths[key])) != version:
                raise MovedOn("the game had already moved on, so that was not entered")
            file.save_as(self._paths[key], step(saved))

    def analyst(self, saved: SavedGame) -> "Analyst":
        """The analyst of a game. Those of the last few are kept, with all that they have found."""
        setup = replace(saved, entries=[], undone=[], estimates={})
        with self._lock:
            known = self._analysts.pop(key := setup.to_bytes(), None)
            self._analysts[key] = known or Analyst(setup, self._own_bots)
            self._analysts = dict(list(self._analysts.items())[-8:])
            return self._analysts[key]

    def _look_again(self) -> dict[str, Path]:
        paths = list(game_file.folder().glob("*.json"))
        with suppress(InputError):
            paths.append(game_file.latest())
        with self._lock:
            self._paths = self._paths | {key_of(path): path for path in paths}
            return self._paths


@lru_cache(maxsize=2 * _MOST_LISTED)
def _log_in(path: Path, written: float) -> GameLog:
    return GameLog(game_file.GameFile().open(path))


class Analyst:
    """All the slow work on one game. Bots, people and the chart each have their own worker."""

    def __init__(self, setup: SavedGame, own_bots: Sequence[Bot]) -> None:
        self._setup, self._own_bots = setup, own_bots
        self._for_bots, self._for_people, self._for_chart = Worker(), Worker(), Worker()
        self._seating, self._coaching = threading.Lock(), threading.Lock()
        self._entrants: list[Entrant] | None = None
        self._coaches: list[Coach] = []

    def after_bots(self, saved: SavedGame, steps: int = _MOST_STEPS, *, wait: bool) -> Answer:
        """The saved game after so many steps by bots, or fewer if a person's turn comes first."""
        job = partial(self._after_bots, saved, steps)
        return self._for_bots.ask((version_of(saved), steps), job, PATIENCE if wait else 0)

    def counsel(self, saved: SavedGame) -> Answer:
        """The `Counsel` for the mover."""
        return self._for_people.ask(("counsel", *saved.entries), partial(self._counsel, saved))

    def chances(self, entries: Sequence[str], patience: float) -> Answer:
        """The `Forecast` after these entries."""
        job = partial(self._chances, list(entries))
        return self._for_chart.ask(tuple(entries), job, patience)

    def review(self, saved: SavedGame) -> Answer:
        def job() -> object:
            return reviewing.review(GameLog(saved), self._ready(), None)

        return self._for_people.ask(("review", *saved.entries), job)

    def _after_bots(self, saved: SavedGame, steps: int) -> SavedGame:
        log = GameLog(saved, self._bots())
        for _ in range(steps):
            if log.game.over or not log.is_bots_turn:
                break
            log.bots_step()
        return log.saved()

    def _counsel(self, saved: SavedGame) -> Counsel:
        log = GameLog(saved)
        game, coach = log.game, self._ready()[log.game.player]
        with waiting("working out the advice"):
            rated = coach.rated(choice_in(log), measure := coach.measure_in(game))
        return Counsel.of(rated, measure, rules_of(game), game.scores[game.player])

    def _chances(self, entries: list[str]) -> Forecast:
        self._ready()
        with waiting("working out the chances"):
            return self._forecaster.chances(GameLog(replace(self._setup, entries=entries)))

    def _ready(self) -> list[Coach]:
        with self._coaching:
            if not self._coaches:
                bots: list[Entrant] = []
                with suppress(InputError):  # a game can be reviewed without its bots
                    bots = self._bots()
                game = GameLog(self._setup).game
                self._coaches = [Coach(game, player, bots) for player in range(game.players)]
                self._forecaster = Forecaster(self._coaches)
            return self._coaches

    def _bots(self) -> list[Entrant]:
        with waiting("getting the bots ready"), self._seating:
            if self._entrants is None:
                own = list(map(self._own_bot, seating.own_bots(self._setup)))
                self._entrants = seating.entrants(self._setup, seating.bots_of(self._setup, own))
            return self._entrants

    def _own_bot(self, player: Player) -> Bot:
        for bot in self._own_bots:
            if seating.is_the_player(bot @ None, player):
                return bot
        raise InputError(
            f"a saved game holds no code, so start the server with its bot: serve {player.name}"
        )
