"""A saved result of any kind but a tournament, as `report` reads it back."""

import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sim.base import parse
from sim.base.prose import count
from sim.pages.page import Block, Finding, Result, Table, listed
from sim.pages.report import Wording, read_csv
from sim.storage import layout
from sim.storage.kept_games import read_frame


class SavedResult(Result):
    """A result as it was saved. Each field of its JSON is an attribute, with rows as DataFrames."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._folder = folder
        self._fields: dict[str, Any] = manifest.get("result", {})
        self.kind: str = manifest["kind"]
        self.command: str = manifest["command"]
        self._files = [name for name in manifest["files"] if name in layout.NAMES]
        saved = manifest.get("wording")
        self._wording = None if saved is None else Wording.from_dict(saved)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The folder's CSV files, by their names without the suffix."""
        files = [self._folder / name for name in self._files if name.endswith(".csv")]
        return {file.stem: read_csv(file) for file in files}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._fields:
            hint = parse.suggestion(name, [*self._fields, "tables"])
            raise AttributeError(f"a saved {self.kind} has no {name!r}; {hint}")
        if f"{name}.parquet" in self._files:  # JSON has only the number of its rows
            vars(self)[name] = read_frame(self._folder / f"{name}.parquet")
            return vars(self)[name]
        value = self._fields[name]
        are_rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        if are_rows and f"{name}.csv" in self._files:
            return self.tables[name]  # JSON may hold only its first rows
        return pd.DataFrame(value) if are_rows and value else copy.deepcopy(value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._fields)

    def _page(self) -> list[Block]:
        if self._wording:
            return self._wording.short
        figures = [
            [name, f"{value:.6g}" if isinstance(value, float) else str(value)]
            for name, value in _figures(self._fields).items()
        ]
        tables = [f"{name}.csv: {count(len(rows), 'row')}" for name, rows in self.tables.items()]
        return [
            Finding(f"{self._folder} holds the {self.kind} of an earlier release."),
            f"Its {layout.REPORT} has the whole report. The command was: {self.command}",
            Table("Figures", ["field", "value"], figures, words=(0, 1)),
            *listed("Tables", tables),
        ]


def _figures(fields: dict[str, Any]) -> dict[str, Any]:
    """The single numbers and words among a result's fields, and among those of its `best` row."""
    best = fields["best"] if isinstance(fields.get("best"), dict) else {}
    named = fields | {f"best: {name}": value for name, value in best.items()}
    return {name: value for name, value in named.items() if isinstance(value, str | int | float)}
