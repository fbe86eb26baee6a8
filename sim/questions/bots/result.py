"""The result of `bots`: the bots that can play, and those that cannot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base.errors import Failure
from sim.pages.page import Block, Result, Table, listed
from sim.roster.listing import BotEntry

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class BotList(Result):
    """Bots that can play, and those that cannot."""

    entries: list[BotEntry]
    failures: list[Failure]

    @property
    def bots(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.entries, columns=list(BotEntry._fields))

    def to_dict(self) -> dict[str, Any]:
        return {
            "bots": [entry._asdict() for entry in self.entries],
            "failures": [failure._asdict() for failure in self.failures],
        }

    def _page(self) -> list[Block]:
        rows = [
            [
                "\nor ".join([entry.bot, *entry.aliases]),
                " ".join(f"{name}={value}" for name, value in entry.parameters.items()),
                entry.about,
            ]
            for entry in self.entries
        ]
        failures = [f"{bot} {reason}" for bot, reason in self.failures]
        table: list[Block] = [Table("Bots", ["name", "parameters", "plays"], rows, (0, 1, 2))]
        return table * bool(rows) + listed("Cannot play", failures)
