"""The `bots` command."""

import os
from collections.abc import Iterable

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.questions import options
from sim.questions.bots.result import BotList
from sim.roster import loading, naming, specs
from sim.roster.listing import entry_of
from sim.roster.screening import Screen
from sim.rulebook.ruleset import Rules, RulesLike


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
            entry_of(bot, [other for other in every if every[other] is bot and other != name])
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
