"""Reopening the folder of a finished tournament."""

from collections.abc import Callable

import pandas as pd

from sim.base.files import PathLike, as_path, read_arrays
from sim.simulator.tally import Tally
from sim.storage import layout, manifest
from sim.storage.kept_games import saved_games
from sim.storage.tournament_setup import Setup


def open_tournament(place: PathLike) -> tuple[Setup, Tally, Callable[[], pd.DataFrame] | None]:
    """Its setup, its counts, and a function that reads its games if they were kept."""
    about, out = manifest.unseal(place, "tournament"), as_path(place)
    setup = Setup.from_dict(about, out)
    tally = Tally.from_arrays(read_arrays(out / layout.COUNTS))
    parts = [out / name for name in about["files"] if layout.is_part(name)]
    return setup, tally, saved_games(parts, setup, tally)
