"""Running a user's file of bots or of rules."""

import hashlib
import linecache
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

from sim.base.errors import bot_raised
from sim.usercode.libraries import BOT_MODULE_PREFIX
from sim.usercode.neighbours import Neighbours


def run_file(path: Path, source: bytes) -> ModuleType:
    """The file as a fresh module. Whatever it raises is the cause of a `BotError`."""
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    module = ModuleType(BOT_MODULE_PREFIX + digest)
    module.__file__, sys.modules[module.__name__] = str(path.resolve()), module
    # Workers on other machines do not have the file.
    cloudpickle.register_pickle_by_value(module)
    linecache.checkcache()
    neighbours = Neighbours(path.resolve().parent)
    try:
        with neighbours.importable():
            neighbours.run(source, module, str(path))
    except (Exception, SystemExit) as error:
        raise bot_raised(str(path), error, "on import") from error
    return module
