"""The result of `record`: three frames, in memory or in Parquet files."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sim.base import extras
from sim.base.prose import count
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Report
from sim.questions.record.frames import FRAMES
from sim.rulebook.ruleset import Rules
from sim.storage import layout
from sim.storage.kept_games import read_frame


@dataclass(repr=False, eq=False)
class RecordedGames(Report):
    """The `games`, `turns` and `decisions` of a tournament, with a row for each."""

    rules: Rules
    command: str
    seed: int
    graded: bool
    _sizes: dict[str, int]
    _columns: dict[str, list[str]]
    _frames: Mapping[str, pd.DataFrame] | Path
    """The frames, or the folder of their files."""

    @cached_property
    def games(self) -> pd.DataFrame:
        """`table`, `game`, `winner`, `turns`, and the bot and the final score in each seat."""
        return self._frame("games")

    @cached_property
    def turns(self) -> pd.DataFrame:
        """Who moved and how the table stood before each turn, its `ending` and its `gain`."""
        return self._frame("turns")

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """Each position with the `keep` and the `action` that were chosen, as `advise` takes it."""
        return self._frame("decisions")

    def _frame(self, name: str) -> pd.DataFrame:
        if not isinstance(self._frames, Path):
            return self._frames[name]
        return read_frame(self._frames / f"{name}.parquet")

    def to_dict(self) -> dict[str, Any]:
        about = {"seed": self.seed, "rules": self.rules.to_dict(), "graded": self.graded}
        return about | self._sizes | {"columns": self._columns, "command": self.command}

    def _page(self, *, full: bool = False) -> list[Block]:
        games, turns, decisions = (count(self._sizes[name], name[:-1]) for name in FRAMES)
        suffix = ".parquet" if isinstance(self._frames, Path) else ""
        rows = [[name + suffix, ", ".join(self._columns[name])] for name in FRAMES]
        return [
            Finding(f"Recorded {games}, with {turns} and {decisions}."),
            f"Played under {rules_name(self.rules)}, with seed {self.seed}.",
            Table("What the log holds", ["file" if suffix else "frame", "columns"], rows, (0, 1)),
        ]

    def _layout(self) -> layout.Layout:
        return layout.RECORD

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def _manifest(self, out: Path) -> dict[str, Any]:
        if not isinstance(self._frames, Path):
            write_frames(out, [self._frames])
        elif self._frames != out:
            for file in layout.RECORD.arrays:
                shutil.copyfile(self._frames / file, out / file)
        return super()._manifest(out) | {"files": list(layout.RECORD.arrays)}


def write_frames(out: Path, parts: Iterable[Mapping[str, pd.DataFrame]]) -> None:
    """Write each frame to its Parquet file, part after part."""
    extras.require("parquet", "saving a log")
    import pyarrow
    from pyarrow import parquet

    # The first part may have fewer texts than later ones, and so narrower numbers for them.
    text, writers = pyarrow.dictionary(pyarrow.int32(), pyarrow.string()), {}
    with ExitStack() as files:
        for name, frame in (each for part in parts for each in part.items()):
            table = pyarrow.Table.from_pandas(frame, preserve_index=False)
            if name not in writers:
                fields = [
                    f.with_type(text) if hasattr(f.type, "ordered") else f for f in table.schema
                ]
                schema = pyarrow.schema(fields, table.schema.metadata)
                writers[name] = files.enter_context(
                    parquet.ParquetWriter(out / f"{name}.parquet", schema)
                )
            writers[name].write_table(table.cast(writers[name].schema))
