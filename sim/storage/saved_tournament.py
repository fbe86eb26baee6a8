"""A tournament's counts on disk: its progress while it runs, and reopening it afterwards."""

import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, read_arrays, write_arrays
from sim.base.progress import notice
from sim.simulator.tally import Tally
from sim.storage import layout, manifest
from sim.storage.kept_games import saved_games
from sim.storage.tournament_setup import Setup

_SECONDS_BETWEEN = 1.0
_MOST_TIME_SHARE = 0.03


def open_tournament(place: PathLike) -> tuple[Setup, Tally, Callable[[], pd.DataFrame] | None]:
    """A finished run's setup, its counts, and a function that reads its games if it kept them."""
    about, out = manifest.unseal(place, "tournament"), as_path(place)
    setup = Setup.from_dict(about, out)
    tally = Tally.from_arrays(read_arrays(out / layout.COUNTS))
    parts = [out / name for name in about["files"] if layout.is_part(name)]
    return setup, tally, saved_games(parts, setup, tally)


class Checkpoint:
    """A run's setup, its counts and how far they go, in one file so that they always agree."""

    def __init__(self, out: Path, setup: Setup, tally: Tally) -> None:
        self._out, self.setup, self._tally = out, setup, tally
        self._about = json.dumps({"format": manifest.FORMAT, **setup.to_dict(out)})
        self._due = 0.0

    def save(self, done: int, *, now: bool = False) -> None:
        """Save that so many games are done, if a save is due or is needed `now`."""
        started = time.monotonic()
        if now or started >= self._due:
            about = np.frombuffer(self._about.encode(), np.uint8)
            arrays = {"setup": about, "done": done, **self._tally._asdict()}
            try:
                write_arrays(self._out / layout.PROGRESS, arrays | {"checksum": _checksum(arrays)})
            except PermissionError as error:  # Windows, while another program holds the file
                if now:
                    raise
                notice(f"progress was not saved this time: {error}")
            took = time.monotonic() - started
            self._due = started + max(_SECONDS_BETWEEN, took / _MOST_TIME_SHARE)

    @staticmethod
    def load(out: Path) -> tuple[Setup, Tally, int]:
        """An unfinished run's setup, its counts and how many games are done."""
        path = out / layout.PROGRESS
        arrays = read_arrays(path)
        try:
            about = json.loads(arrays["setup"].tobytes())
            manifest.require_format(about["format"], path)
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
