"""Bots from files: a user's, the built-in ones, and saved learners."""

import copy
import hashlib
import inspect
import linecache
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from sim.base.errors import BotError, InputError, bot_raised
from sim.base.files import read_bytes
from sim.base.limits import MAX_BOT_BYTES, MAX_BOTS
from sim.policy.bot import BUILT_IN_FOLDER, Bot, PolicyBot, as_bot, is_bot, source_file
from sim.policy.fingerprint import BOT_MODULE_PREFIX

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
    """Found by location, since a user's own strategies.py may hide the package."""
    files = bot_files(BUILT_IN_FOLDER)
    found = {name.replace("_", "-"): bot for f in files for name, bot in _bots_in(f).items()}
    for name, bot in distinct(found).items():
        bot.name = name
    return found


def load_file(path: Path) -> Catalogue:
    """Run the file afresh, and return the bots that it defines."""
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
    """Without the aliases."""
    first_names = {id(bot): name for name, bot in reversed(catalogue.items())}
    return {name: bot for name, bot in catalogue.items() if first_names[id(bot)] == name}


def _bots_in(path: Path) -> Catalogue:
    things = {
        name: thing
        for name, thing in vars(_run(path)).items()
        if name[0] != "_" and is_bot(thing) and _is_defined_in(path, thing)
    }
    bots = {id(thing): copy.copy(as_bot(thing)) for thing in things.values()}
    return {name: bots[id(thing)] for name, thing in things.items()}


def _is_defined_in(path: Path, thing: Any) -> bool:
    """Imported bots do not count, but one made from them does: `mine = threshold(350)`."""
    if inspect.isclass(thing):
        return thing.__module__ == _module_name(path)
    made_here = isinstance(thing, PolicyBot) or not thing.has_defaults
    return made_here or source_file(thing._function) == path.resolve()


def _module_name(path: Path) -> str:
    return BOT_MODULE_PREFIX + hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]


def _run(path: Path) -> ModuleType:
    source, module = read_bytes(path, MAX_BOT_BYTES), ModuleType(_module_name(path))
    module.__file__, folder = str(path), str(path.resolve().parent)
    sys.modules[module.__name__] = module
    linecache.checkcache(str(path))
    known = set(sys.modules)
    # At the end of the path, its neighbours can be imported but cannot hide a library.
    sys.path.append(folder)
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise bot_raised(str(path), error, "on import") from error
    finally:
        sys.path.remove(folder)
    neighbours = [
        other
        for other in map(sys.modules.__getitem__, sys.modules.keys() - known)
        if str(Path(getattr(other, "__file__", None) or "").parent) == folder
    ]
    # Workers on other machines do not have these files.
    for each in (module, *neighbours):
        cloudpickle.register_pickle_by_value(each)
    return module


def no_bots(path: Path) -> BotError:
    return BotError(str(path), "defines no bots; put @strategy above a function of the turn")
