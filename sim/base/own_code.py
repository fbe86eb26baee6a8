"""Digests of this package's source, which tie what is cached to the code that made it."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (sim[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def digest(module: str | None = None) -> str:
    """A digest of one module with all of ours that it imports, or else of the whole package."""
    files = _with_imports(module) if module else set(PACKAGE.rglob("[!.]*.py"))
    return hashlib.sha256("".join(sorted(map(_source, files))).encode()).hexdigest()


def _with_imports(module: str) -> set[Path]:
    found, waiting = set[str](), {module}
    while waiting:
        found |= waiting
        waiting = set[str]().union(*map(_imported_by, waiting)) - found
    return set(map(_file, found))


@cache
def _imported_by(module: str) -> frozenset[str]:
    named = []
    for home, names in _IMPORT.findall(_source(_file(module))):
        named += [home, *(f"{home}.{name}" for name in re.findall(r"\w+", names))]
    return frozenset(each for each in named if _source(_file(each)))


@cache
def _file(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8") if file.is_file() else ""
