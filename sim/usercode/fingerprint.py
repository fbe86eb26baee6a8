"""A digest of what a bot's answers depend on: its code, its helpers and the data that they use.

Saved runs hold fingerprints, so one must not change with the version of Python or of this package.
Our own objects therefore say what they stand for, in a method `_identity`.
"""

import ast
import dataclasses
import enum
import functools
import hashlib
import inspect
import linecache
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from sim.usercode.libraries import is_known_by_name, is_library
from sim.usercode.neighbours import Neighbours
from sim.usercode.references import imported_inside, references

_DEEPEST = 60
_CORE_DIGITS = 16
_PURE_LIBRARIES = {"builtins", "math", "operator", "_operator", "bisect", "_bisect", "itertools"}
_SEE_EVERYTHING = {"globals", "eval", "exec"}
_IMPURE_BUILTINS = {"open", "input", "__import__", "hash", "id", *_SEE_EVERYTHING}
_NOT_BEHAVIOUR = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}


def fingerprint(thing: object) -> str:
    """A digest of a thing's code and data, which saved runs hold to know their bots again.

    Comments, docstrings, annotations, layout and a file's place make no difference. It is a
    `core`, and then a digest of everything.
    """
    return _Digester(loosely=True).digest([thing])[:_CORE_DIGITS] + _Digester().digest([thing])[:8]


def core(fingerprint: str) -> str:
    """The part of a fingerprint that is blind to what can differ between two loads of a bot.

    That is absolute paths, and the order of dicts and of sequences, which may come from a set.
    Sequences of numbers keep their order, as a set of those does.
    """
    return fingerprint[:_CORE_DIGITS]


def cache_key(thing: object) -> str | None:
    """A digest that is safe to cache by, or None if the thing may depend on more than it shows."""
    digester = _Digester(by_bytecode=True)
    digest = digester.digest(thing)
    return digest if digester.saw_all else None


def snapshot(thing: object) -> str:
    """A digest of the thing as it is now, which a copy has too under the same Python."""
    return _Digester(by_bytecode=True).digest(thing)


def own_modules(thing: object) -> set[str]:
    """The names of the user's modules whose code or data the thing uses."""
    digester = _Digester()
    digester.digest(thing)
    return digester.modules


class _Digester:
    """Digests a thing through all that it refers to, and notes what it met on the way."""

    def __init__(self, *, by_bytecode: bool = False, loosely: bool = False) -> None:
        self.saw_all = True
        self.modules: set[str] = set()
        self._by_bytecode, self._loosely, self._depth = by_bytecode, loosely, 0
        self._digests: dict[int, tuple[str, Any]] = {}

    def digest(self, thing: Any) -> str:
        if self._loosely and isinstance(thing, str | PurePath) and PurePath(thing).is_absolute():
            return "a path"
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes, range):
            return hex(thing) if type(thing) is int else ascii(thing)
        if self._depth > _DEEPEST:
            return self._unknown()
        if id(thing) not in self._digests:
            # Holding the thing keeps its id from being reused.
            self._digests[id(thing)] = "itself", thing
            self._depth += 1
            text = "\0".join(map(self.digest, self._contents(thing)))
            self._depth -= 1
            self._digests[id(thing)] = hashlib.sha256(text.encode()).hexdigest(), thing
        return self._digests[id(thing)][0]

    def _unknown(self) -> str:
        self.saw_all = False
        return "unknown"

    def _contents(self, thing: Any) -> list[Any]:
        kind = type(thing)
        if kind in (list, tuple):
            in_order = not self._loosely or all(isinstance(each, int | float) for each in thing)
            return list(thing) if in_order else sorted(map(self.digest, thing))
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.digest, thing))]
        if kind is dict:
            return ["dict", list(thing.items())]
        if isinstance(thing, ModuleType | FunctionType | type):
            return self._installed(thing) if is_library(thing) else self._written(thing)
        if isinstance(thing, BuiltinFunctionType) and inspect.ismodule(thing.__self__):
            return self._installed(thing)
        return self._object(thing)

    def _installed(self, thing: Any) -> list[Any]:
        """What stands for installed code: its name. Most can read files or the environment too."""
        home = (thing.__name__ if inspect.ismodule(thing) else thing.__module__ or "").split(".")[0]
        if home not in _PURE_LIBRARIES or thing.__name__ in _IMPURE_BUILTINS:
            self._unknown()
        wrapped = getattr(thing, "__wrapped__", None) if inspect.isfunction(thing) else None
        return [thing.__name__, wrapped if wrapped and not is_library(wrapped) else None]

    def _written(self, thing: Any) -> list[Any]:
        self.modules.add(thing.__name__ if inspect.ismodule(thing) else thing.__module__)
        if is_known_by_name(thing) and not self._by_bytecode:
            return ["built-in", "" if thing.__name__.startswith("_") else thing.__name__]
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, ModuleType):
            return ["module", _public(vars(thing))]
        if issubclass(thing, enum.Enum):
            data: Any = {member.name: member.value for member in thing}
        elif dataclasses.is_dataclass(thing):
            fields = [(f.name, f.default, f.default_factory) for f in dataclasses.fields(thing)]
            data = [[part for part in each if part is not dataclasses.MISSING] for each in fields]
        else:
            data = None
        members = sorted(vars(thing).items())
        if self._by_bytecode:  # a pickled class loses its slots
            members = [each for each in members if not inspect.ismemberdescriptor(each[1])]
        return [thing.__bases__, data, {n: m for n, m in members if _is_written(thing, n, m)}]

    def _function(self, function: FunctionType) -> list[Any]:
        used, imported = references(function), imported_inside(function)
        if any(module is None and name not in _PURE_LIBRARIES for name, module in imported.items()):
            self._unknown()
        for module in (function.__globals__.get(path[0]) for path in used):
            if isinstance(module, ModuleType) and not is_library(module):
                self.modules.add(module.__name__)
        if any(path[0] in _SEE_EVERYTHING for path in used):
            used[()] = _public(function.__globals__)
        code = function.__code__
        body = None if self._by_bytecode else _source(code)
        defaults = function.__defaults__, function.__kwdefaults__
        return [body or code, defaults, used, imported, _public(vars(function))]

    def _object(self, thing: Any) -> list[Any]:
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts]
        if hasattr(type(thing), "_identity") and is_library(type(thing)):
            return [thing._identity()]
        if hasattr(thing, "tobytes") and hasattr(thing, "dtype"):
            if thing.dtype == object:
                return [thing.tolist()]
            return [f"{thing.dtype}{thing.shape}", hashlib.sha256(thing.tobytes()).digest()]
        if isinstance(thing, Neighbours):
            return [self._unknown()]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, functools.partial):
            return [thing.func, thing.args, thing.keywords, _public(vars(thing))]
        if isinstance(thing, property | functools.cached_property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        if inspect.getattr_static(thing, "__wrapped__", None):
            return [thing.__wrapped__, _attributes(thing)]
        if hasattr(thing, "state_dict") and hasattr(thing, "parameters"):  # a neural network
            return [type(thing), *(w.detach().cpu().numpy() for w in thing.state_dict().values())]
        if hasattr(thing, "to_numpy"):  # pandas, whose insides change with use
            return [thing.to_numpy(), *(axis.to_numpy() for axis in getattr(thing, "axes", []))]
        return [type(thing), self._state(thing)]

    def _state(self, thing: Any) -> Any:
        """What copying the object would carry over."""
        try:
            recipe = thing.__reduce_ex__(4)
        except Exception:  # a file or a lock, say
            return dict(thing) if isinstance(thing, Mapping) else self._unknown()
        if isinstance(recipe, str):
            return recipe
        return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]


def _public(space: Mapping[str, Any]) -> dict[str, Any]:
    return {name: space[name] for name in sorted(space) if not name.startswith("__")}


def _attributes(wrapper: object) -> dict[str, Any]:
    """What a user has set on a decorated function."""
    if type(wrapper).__module__.startswith("numba."):  # its own hold all that it has compiled
        return {}
    found = _public(getattr(wrapper, "__dict__", {}))
    # Other libraries keep their own state in private attributes.
    has_state = is_library(type(wrapper)) and type(wrapper).__module__ != "functools"
    return {n: v for n, v in found.items() if not (callable(v) or (has_state and n[0] == "_"))}


def _is_written(owner: type, name: str, member: object) -> bool:
    """Whether the user wrote this member. What Python adds to a class differs between versions."""
    function = getattr(member, "__func__", member)
    if not isinstance(function, FunctionType):
        is_machinery = name[0] == name[-1] == "_" or name == "_abc_impl"
        return not is_machinery and not issubclass(owner, enum.Enum)
    if not name.startswith("__"):
        return not is_library(getattr(function, "__wrapped__", function))
    generated = "annotate" in name or function.__code__.co_qualname.startswith("__create_fn__")
    return function.__globals__.get("__name__") == owner.__module__ and not generated


def _source(code: CodeType) -> str | None:
    """The function as it was written, since bytecode differs between versions of Python."""
    found = _functions_in("".join(linecache.getlines(code.co_filename)))
    return found.get((code.co_name, code.co_firstlineno))


@functools.lru_cache(maxsize=64)
def _functions_in(source: str) -> dict[tuple[str, int], str | None]:
    """A file's functions, by name and first line; None where two lambdas share a line."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return {}
    found: dict[tuple[str, int], str | None] = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            line = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            key = getattr(node, "name", "<lambda>"), line
            found[key] = None if key in found else _spelled([node.args, node.body])
    return found


def _spelled(node: Any) -> str:
    """Like `ast.dump`, without what differs between versions or makes no difference."""
    if isinstance(node, list):
        words = (each for each in node if not _is_docstring(each))
        return f"[{','.join(map(_spelled, words))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = {n: v for n, v in ast.iter_fields(node) if n not in _NOT_BEHAVIOUR}
    given = [f"{n}={_spelled(v)}" for n, v in sorted(fields.items()) if v is not None and v != []]
    return f"{type(node).__name__}({','.join(given)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
