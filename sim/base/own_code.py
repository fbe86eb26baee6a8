"""Digests of this package's source, which tie what is cached to the code that made it."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (sim[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def digest(module: str | None = None) -> str:
    """Of one of our modules with all of ours that it imports, or else of the whole package."""
    files = _with_imports(module) if module else set(PACKAGE.rglob("[!.]*.py"))
    return hashlib.sha256("".join(sorted(map(_source, files))).encode()).hexdigest()


def _with_imports(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        file = PACKAGE.parent.joinpath(*waiting.pop().split(".")).with_suffix(".py")
        if file not in found and (source := _source(file)):
            found.add(file)
            for home, names in _IMPORT.findall(source):
                waiting += [home, *(f"{home}.{name}" for name in re.findall(r"\w+", names))]
    return found


@cache
def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8") if file.is_file() else ""
