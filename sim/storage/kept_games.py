"""The games that a tournament keeps, one to a row, and their Parquet files."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base import extras
from sim.base.arrays import Array, Ints
from sim.base.errors import InputError
from sim.base.files import replacing
from sim.base.limits import MAX_GAMES_IN_MEMORY, memory_free
from sim.model.course import terms_of
from sim.simulator.tally import Tally
from sim.storage import layout
from sim.storage.tournament_setup import Setup

_BYTES_PER_CELL = 10
"""While a file is being read."""


def game_frame(setup: Setup, tables: Ints, start: int, rows: Array) -> pd.DataFrame:
    """One row for each game, from game `start` of the whole run on."""
    names, every = pd.Index([entry.bot for entry in setup.bots]), np.arange(len(rows))
    table, game = setup.round(len(tables)).locate(start + every)

    def bot_at(place: Ints) -> Any:
        return pd.Categorical.from_codes(np.where(place < 0, -1, tables[table, place]), names)

    columns = {"table": table + 1, "game": game + 1, "winner": bot_at(rows["winner"])}
    columns["turns"] = rows["turns"]
    for seat, place in enumerate(rows["seats"].T[: setup.players], 1):
        columns[f"bot_{seat}"] = bot_at(place)
        columns[f"score_{seat}"] = rows["scores"][every, place] * terms_of(setup.rules).step
    return pd.DataFrame(columns)


def joined(frames: Iterable[pd.DataFrame], setup: Setup) -> pd.DataFrame:
    """The parts as one frame, table after table even if they were played in rounds."""
    games = pd.concat(frames, ignore_index=True)
    return games.sort_values(["table", "game"], ignore_index=True) if setup.precision else games


def write_games(out: Path, start: int, games: pd.DataFrame) -> None:
    (out / layout.GAMES).mkdir(exist_ok=True)
    with replacing(out / layout.part_name(start)) as file:
        games.to_parquet(file, index=False)


def read_frame(file: Path) -> pd.DataFrame:
    """All the rows of a Parquet file, refused if they would not fit in memory."""
    extras.require("parquet", f"reading {file.name}")
    from pyarrow import parquet

    size = parquet.read_metadata(file)
    if size.num_rows * size.num_columns * _BYTES_PER_CELL > memory_free():
        raise InputError(f"too many {file.stem} for one DataFrame; read {file} in parts")
    return pd.read_parquet(file)


def drop_games_from(out: Path, start: int) -> None:
    """Delete the parts written after the last checkpoint, as their games will be played again."""
    for part in layout.game_parts(out):
        if part >= out / layout.part_name(start):
            part.unlink()


def saved_games(parts: list[Path], setup: Setup, tally: Tally) -> Callable[[], pd.DataFrame] | None:
    """A function that reads a run's games from these files; None if it kept no games."""
    return partial(_read_games, parts, setup, tally) if setup.keep_games and parts else None


def _read_games(parts: list[Path], setup: Setup, tally: Tally) -> pd.DataFrame:
    extras.require("parquet", "reading the kept games")
    if tally.lengths.sum() > MAX_GAMES_IN_MEMORY:
        raise InputError(f"too many games for one DataFrame; read {parts[0].parent} in parts")
    return joined(map(pd.read_parquet, parts), setup)
