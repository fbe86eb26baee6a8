"""Bots from files: a user's, the built-in ones and saved learners, and their lines in a list."""

import copy
import symtable
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from sim.base.errors import InputError
from sim.base.files import read_bytes
from sim.base.limits import MAX_BOT_BYTES, MAX_BOTS
from sim.bot import parameters
from sim.bot.kinds import Bot, as_bot, is_bot, source_file
from sim.usercode.libraries import BUILT_IN_FOLDER
from sim.usercode.neighbours import run_file

Catalogue = dict[str, Bot]
"""Bots by name. An alias is a second name for the same object."""


def bot_files(folder: Path) -> list[Path]:
    files = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() == ".py" and file.is_file() and file.name[0] not in "._"
    )
    if not 0 < len(files) <= MAX_BOTS:
        raise InputError(f"{folder} must hold 1 to {MAX_BOTS:,} .py files, not {len(files):,}")
    return files


@cache
def built_in_bots() -> Catalogue:
    """The built-in bots, found by location, since a user's strategies.py may hide the package."""
    files = bot_files(BUILT_IN_FOLDER)
    found = {name.replace("_", "-"): bot for f in files for name, bot in _bots_in(f).items()}
    for name, bot in distinct(found).items():
        bot.name = name
    return found


def load_file(path: Path) -> Catalogue:
    """Run a file afresh, and return the bots that it defines."""
    found = _bots_in(path)
    for name, bot in distinct(found).items():
        bot.name, bot.file = name, path
    return found


def load_learner(path: Path) -> Bot:
    from sim.learning.learner import Learner

    bot = Learner.load(path).bot
    bot.file = path
    return bot


def distinct(catalogue: Catalogue) -> Catalogue:
    """The catalogue without its aliases."""
    first_names = {id(bot): name for name, bot in reversed(catalogue.items())}
    return {name: bot for name, bot in catalogue.items() if first_names[id(bot)] == name}


def _bots_in(path: Path) -> Catalogue:
    """The bots that a file defines or assigns (`mine = threshold(350)`), not those it imports."""
    module, assigned = _run(path)
    things = {
        name: thing
        for name, thing in vars(module).items()
        if name[0] != "_" and is_bot(thing) and (name in assigned or _written_in(path, thing))
    }
    bots = {id(thing): copy.copy(as_bot(thing)) for thing in things.values()}
    return {name: bots[id(thing)] for name, thing in things.items()}


def _written_in(path: Path, thing: Any) -> bool:
    return source_file(as_bot(thing)._function) == path.resolve()


def _run(path: Path) -> tuple[ModuleType, set[str]]:
    """Run a file, and give its module and the names that it assigns at its top level."""
    source = read_bytes(path, MAX_BOT_BYTES)
    module = run_file(path, source)
    symbols = symtable.symtable(decode_source(source), str(path), "exec").get_symbols()
    return module, {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


class BotEntry(NamedTuple):
    """A bot's line in a list of bots."""

    bot: str
    parameters: dict[str, Any]
    about: str
    aliases: list[str]

    @classmethod
    def of(cls, bot: Bot, aliases: list[str]) -> "BotEntry":
        values = {name: _shown(value) for name, value in bot.parameters.items()}
        return cls(bot.label, values, (bot.__doc__ or "").partition("\n")[0], aliases)


def _shown(value: object) -> object:
    """A parameter's value as JSON can hold it."""
    if value is parameters.REQUIRED:
        return "(required)"
    is_finite = type(value) is float and abs(value) < 1e308
    return value if value is None or type(value) in (bool, int, str) or is_finite else repr(value)
