"""The file that keeps up with a game while it is played."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, read_bytes, replacing
from sim.base.progress import notice
from sim.storage.saved_game import SavedGame

_LARGEST = 2**26
_LATEST = "latest"
"""The file, in the folder of games, that holds the path of the last one saved."""


def folder() -> Path:
    own = os.environ.get("DICE10000_GAMES")
    return as_path(own) if own else platformdirs.user_data_path("dice10000") / "games"


def latest() -> Path:
    try:
        return Path(os.fsdecode((folder() / _LATEST).read_bytes()))
    except OSError:
        raise InputError(f"no game has been saved in {folder()}; name its file") from None


def new_name() -> str:
    """A name for a game's file that says when it began, and that no other has."""
    return f"game-{time.strftime('%Y-%m-%d-%H%M')}-{secrets.token_hex(2)}.json"


def _note_latest(path: Path) -> None:
    with suppress(InputError):
        if latest() == path:
            return
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with replacing(folder() / _LATEST) as file:
            file.write(os.fsencode(path))


class GameFile:
    """Where a game is saved. It replaces a file only if that is as this game left or found it."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self._contents: dict[Path, bytes] = {}
        self._game = b""
        """The game in `path`, as this version would write it."""
        self._unnamed: Path | None = None
        self._has_warned = False

    def open(self, given: PathLike) -> SavedGame:
        self.path = _in_full(given)
        content = self._contents[self.path] = read_bytes(self.path, _LARGEST)
        game = SavedGame.from_bytes(content, self.path)
        self._game = game.to_bytes()
        return game

    def save_as(self, given: PathLike, game: SavedGame) -> None:
        """Keep the game in this file from now on. If that fails, it stays where it was."""
        self._write(_in_full(given), game)
        if self._unnamed and self._unnamed != self.path and self._is_ours(self._unnamed):
            with suppress(OSError):
                self._unnamed.unlink()

    def save(self, game: SavedGame) -> None:
        """Save to the game's file, or else to a new one. A failure is told, and play goes on."""
        before, problems = self.path, []
        for path in self._places():
            try:
                self._write(path, game)
            except InputError as error:
                problems.append(error)
                continue
            if problems:
                notice(f"{problems[0]}. The game is kept in {path} instead")
            self._unnamed = self._unnamed if path == before else path
            return
        if not self._has_warned:
            notice(f"the game is NOT being saved: {problems[0]}. Type save FILE to choose a place")
        self.path, self._has_warned = None, True

    def _places(self) -> Iterator[Path]:
        if self.path:
            yield self.path
        name = new_name()
        with suppress(OSError):
            folder().mkdir(parents=True, exist_ok=True)
        for place in folder(), Path():
            with suppress(InputError):
                yield _in_full(place / name)

    def _write(self, path: Path, game: SavedGame) -> None:
        if os.path.lexists(path) and not self._is_ours(path):
            raise InputError(f"cannot save as {path}: something else is already there")
        content = game.to_bytes()
        if (path, content) == (self.path, self._game) and os.path.lexists(path):
            return  # a game that is only looked at does not become the latest
        try:
            with replacing(path) as file:
                file.write(content)
        except OSError as error:
            raise InputError(f"cannot save as {path}: {error.strerror}") from None
        self.path, self._has_warned = path, False
        self._game = self._contents[path] = content
        _note_latest(path)

    def _is_ours(self, path: Path) -> bool:
        with suppress(InputError):
            return path in self._contents and self._contents[path] == read_bytes(path, _LARGEST)
        return False


def _in_full(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a saved game is named by its path, not by {given!r}")
    path = as_path(given)
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use the path {path}: {error}") from None
