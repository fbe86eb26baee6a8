"""A digest of what a bot's answers depend on: its code, its helpers and the data that they use."""

import ast
import dataclasses
import functools
import hashlib
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

BOT_MODULE_PREFIX = "dice10000_bots_"
_DEEPEST = 30
_LIBRARIES = tuple(
    {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}
    | {f"{Path(__file__).parent.parent}{Path('/')}"}
)


def fingerprint(*things: object) -> str:
    """Comments, docstrings, layout and a file's place make no difference."""
    digest = hashlib.sha256()
    for part in _parts(things, {}, 0):
        digest.update(part if isinstance(part, bytes) else part.encode(errors="replace"))
        digest.update(b"\0")
    return digest.hexdigest()[:16]


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that a function names, nested functions included."""
    nested = [names_in(const) for const in code.co_consts if isinstance(const, CodeType)]
    return set(code.co_names).union(*nested)


def surroundings(function: FunctionType) -> dict[str, Any]:
    """The globals and enclosing variables that a function uses."""
    names = sorted(names_in(function.__code__) & function.__globals__.keys())
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: function.__globals__[name] for name in names} | {
        name: cell.cell_contents for name, cell in cells
    }


def is_library(thing: object) -> bool:
    """Whether a module, class or function is installed code rather than a bot's own."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__.partition(".")[0] in ("__main__", "strategies"):
        return False
    if module.__name__.startswith(BOT_MODULE_PREFIX):
        return False
    file = getattr(module, "__file__", None)
    return file is None or file.startswith(_LIBRARIES)


def _parts(thing: Any, seen: dict[int, Any], depth: int) -> Iterator[str | bytes]:
    if thing is None or isinstance(thing, str | bytes | int | float | complex | range):
        yield repr(thing)
    elif hasattr(thing, "tobytes") and hasattr(thing, "dtype") and not inspect.isclass(thing):
        yield f"{thing.dtype}{thing.shape}"
        yield from (
            _parts(thing.tolist(), seen, depth) if thing.dtype == object else [thing.tobytes()]
        )
    elif id(thing) not in seen and depth < _DEEPEST:
        seen[id(thing)] = thing  # holding it keeps its id from being reused
        for content in _contents(thing):
            yield from _parts(content, seen, depth + 1)


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return [len(thing), *thing]
    if isinstance(thing, set | frozenset):
        return sorted(map(fingerprint, thing))
    if isinstance(thing, Mapping):
        return [*thing.items(), *filter(None, [getattr(thing, "default_factory", None)])]
    if isinstance(thing, ModuleType):
        return [thing.__name__]
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, FunctionType | type) and is_library(thing):
        return [thing.__name__]
    if isinstance(thing, FunctionType):
        return _function_contents(thing)
    if isinstance(thing, type):
        members = sorted(vars(thing).items())
        return [thing.__bases__, *(m for m in members if callable(m[1]) or m[0][:2] != "__")]
    if hasattr(type(thing), "_identity") and is_library(type(thing)):
        return [thing._identity()]
    if wrapped := getattr(thing, "__wrapped__", None):
        return [wrapped]
    if dataclasses.is_dataclass(thing):
        return [type(thing), *(getattr(thing, f.name) for f in dataclasses.fields(thing))]
    if hasattr(thing, "state_dict") and hasattr(thing, "parameters"):  # a neural network
        return [weights.detach().cpu().numpy() for weights in thing.parameters()]
    if hasattr(thing, "to_numpy"):  # pandas, whose insides change with use
        return [thing.to_numpy(), *(axis.to_numpy() for axis in getattr(thing, "axes", []))]
    return [type(thing), _state(thing)]


def _state(thing: Any) -> Any:
    """What copying the object would carry over."""
    try:
        recipe = thing.__reduce_ex__(4)
    except Exception:  # a file or a lock, say
        return None
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]


def _function_contents(function: FunctionType) -> list[Any]:
    used = surroundings(function)
    names = sorted(names_in(function.__code__))
    from_own_modules = [
        vars(module)[name]
        for module in used.values()
        if isinstance(module, ModuleType) and not is_library(module)
        for name in names
        if name in vars(module)
    ]
    defaults = function.__defaults__, function.__kwdefaults__
    return [_body(function.__code__), defaults, used, from_own_modules]


@functools.lru_cache(maxsize=1024)
def _body(code: CodeType) -> str:
    """The source where there is any, because bytecode differs between versions of Python."""
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
    except (OSError, SyntaxError, IndexError):
        node = None
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        return bytecode(code)
    statements = node.body[1:] if ast.get_docstring(node) else node.body
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return "\n".join([*arguments, *map(ast.unparse, statements)])


def bytecode(code: CodeType) -> str:
    constants = [bytecode(c) if isinstance(c, CodeType) else fingerprint(c) for c in code.co_consts]
    return f"{code.co_code.hex()} {code.co_names} {constants}"
