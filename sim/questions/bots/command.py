"""The `bots` command and its result: the bots that can play, and those that cannot."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.base import options
from sim.base.errors import Failure, InputError
from sim.base.files import PathLike, as_path
from sim.pages.page import Block, Result, Table, listed
from sim.roster import loading, naming, specs
from sim.roster.loading import BotEntry
from sim.roster.screening import Screen
from sim.rulebook.ruleset import Rules, RulesLike

if TYPE_CHECKING:
    import pandas as pd


def bots(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    rules: RulesLike = None,
    time_limit: options.Count | None = None,
    jobs: options.Count | None = None,
    no_cache: bool = False,
) -> BotList:
    """The built-in bots, or those in some files and folders.

    Each bot from a file plays a few games in a process of its own, within `time_limit` seconds.
    """
    given = [os.fspath(path) for path in naming.as_list(paths)]
    rules, jobs = Rules.load(rules), options.jobs(jobs)
    if not given:
        options.refuse("on the built-in bots", time_limit=time_limit)
        every = loading.built_in_bots()
        entries = [
            BotEntry.of(bot, [other for other in every if every[other] is bot and other != name])
            for name, bot in loading.distinct(every).items()
        ]
        return BotList(entries, [])
    files = [
        f for path in given for f in (naming.files_of(path) if naming.is_folder(path) else [path])
    ]
    for name in files:
        file = specs.parse(name).file
        if not file or not as_path(file).is_file():
            raise InputError(f"{name} is neither a folder nor a file of bots")
    with options.working(jobs, no_cache):
        results = Screen(rules, 2, time_limit, jobs)(files)
    passed = [entry for result in results for entry in result.passed]
    return BotList(passed, [failure for result in results for failure in result.failures])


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
        blocks = listed("Cannot play", failures)
        if rows:
            blocks.insert(0, Table("Bots", ["name", "parameters", "plays"], rows, (0, 1, 2)))
        return blocks
