"""A tournament's progress on disk, and its games in Parquet."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array, Ints
from sim.base.errors import InputError
from sim.base.files import read_arrays, replacing, write_arrays
from sim.model.course import terms_of
from sim.results import folder, layout
from sim.results.setup import Setup
from sim.simulator.tally import Tally

_SECONDS_BETWEEN = 1.0
_MOST_TIME_SHARE = 0.03


class Checkpoint:
    """One file holds the setup, the counts and how far they go, so the three always agree."""

    def __init__(self, out: Path, setup: Setup, tally: Tally) -> None:
        self._out, self._tally = out, tally
        self._about = json.dumps({"format": folder.FORMAT, **setup.to_dict(out)})
        self._due = 0.0

    def save(self, done: int, *, now: bool = False) -> None:
        started = time.monotonic()
        if now or started >= self._due:
            about = np.frombuffer(self._about.encode(), np.uint8)
            arrays = {"setup": about, "done": done, **self._tally._asdict()}
            write_arrays(self._out / layout.PROGRESS, arrays | {"checksum": _checksum(arrays)})
            took = time.monotonic() - started
            self._due = started + max(_SECONDS_BETWEEN, took / _MOST_TIME_SHARE)

    @staticmethod
    def load(out: Path) -> tuple[Setup, Tally, int]:
        path = out / layout.PROGRESS
        arrays = read_arrays(path)
        try:
            about = json.loads(arrays["setup"].tobytes())
            folder.require_format(about["format"], path)
            if str(arrays.pop("checksum")) != _checksum(arrays):
                raise InputError(f"{path} has been edited: its checksum does not match")
            done, _ = int(arrays.pop("done")), arrays.pop("setup")
            return Setup.from_dict(about, out), Tally.from_arrays(arrays), done
        except (KeyError, TypeError, UnicodeError, json.JSONDecodeError):
            raise InputError(f"{path} is not the progress of a tournament") from None


def _checksum(arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def game_frame(setup: Setup, tables: Ints, start: int, rows: Array) -> pd.DataFrame:
    """One row for each game, from game `start` of the whole run on."""
    names, every = pd.Index([entry.bot for entry in setup.bots]), np.arange(len(rows))
    table, game = np.divmod(start + every, setup.games or 1)

    def bot_at(place: Ints) -> Any:
        return pd.Categorical.from_codes(np.where(place < 0, -1, tables[table, place]), names)

    columns = {"table": table + 1, "game": game + 1, "winner": bot_at(rows["winner"])}
    columns["turns"] = rows["turns"]
    for seat, place in enumerate(rows["seats"].T[: setup.players], 1):
        columns[f"bot_{seat}"] = bot_at(place)
        columns[f"score_{seat}"] = rows["scores"][every, place] * terms_of(setup.rules).step
    return pd.DataFrame(columns)


def write_games(out: Path, start: int, games: pd.DataFrame) -> None:
    (out / layout.GAMES).mkdir(exist_ok=True)
    with replacing(out / layout.part_name(start)) as file:
        games.to_parquet(file, index=False)


def drop_games_from(out: Path, start: int) -> None:
    """Parts written after the last checkpoint will be written again."""
    for part in layout.game_parts(out):
        if part >= out / layout.part_name(start):
            part.unlink()
