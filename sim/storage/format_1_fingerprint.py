"""Fingerprints as runs of format 1 hold them. This is a file format, and must not be improved.

They were made from the insides of our own objects, and from the source of the built-in bots. Both
have moved on since, so `_as_it_was` and `format_1_built_ins.json` stand in for them.
"""

import ast
import dataclasses
import functools
import hashlib
import inspect
import json
import sys
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from sim.bot.kinds import Bot, PolicyBot, Strategy
from sim.rulebook.ruleset import Rules, changes
from sim.usercode import neighbours
from sim.usercode.libraries import BOT_MODULE_PREFIX, is_known_by_name
from sim.usercode.references import nested

_DEEPEST = 30
_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    f"{Path(__file__).parents[1]}{Path('/')}",
)
_RULE_KEYS = (
    *("target", "dice", "entry", "min_bank", "hot_dice", "final_round", "four_twos_wipe"),
    *("six_of_a_kind_wins", "farkle_penalty", "lowest_score", "single_one", "single_five"),
    *("three_of_a_kind", "four_of_a_kind", "five_of_a_kind", "six_of_a_kind", "straight"),
    *("low_straight", "high_straight", "three_pairs", "four_and_pair", "two_triples", "no_score"),
)


class _Recorded(list[str]):
    """Parts that go into the digest as they are."""


_BUILT_INS = json.loads(
    Path(__file__).with_name("format_1_built_ins.json").read_bytes(),
    object_hook=lambda found: {k: _Recorded(v) if type(v) is list else v for k, v in found.items()},
)


def _fingerprint(thing: object) -> str:
    digest = hashlib.sha256()
    for part in _parts((thing,), {}, 0):
        digest.update(part if isinstance(part, bytes) else part.encode(errors="replace"))
        digest.update(b"\0")
    return digest.hexdigest()[:16]


def of_bot(bot: Bot) -> str:
    return _fingerprint(*_as_it_was(bot))


def _as_it_was(thing: Any) -> list[Any]:
    if isinstance(thing, PolicyBot):
        return [(_flat(_policy_maker(thing._identity())), {})]
    if isinstance(thing, Bot):
        return [_written_bot(thing)]
    match thing._identity():
        case "optimal", rules:
            return [("OptimalPolicy", rules)]
        case "card", rules:
            return [("CardPolicy", rules)]
        case "most points", rules, depth:
            return [(("PointsPolicy", rules), depth)]
        case "best response", *rest:
            return [tuple(rest)]
        case "learner", *rest:
            return ["Learner", *rest]
        case other:
            return [other]


def _written_bot(bot: Bot) -> Any:
    function, parameters, rating = bot._function, bot.parameters, getattr(bot, "_rate_keep", None)
    if is_known_by_name(function) and (was := _BUILT_INS.get(function.__name__)):
        function, parameters = (
            was["function"],
            {name: parameters[name] for name in was["parameters"]},
        )
        rating = was["keep"] if rating and is_known_by_name(rating) else rating
    return ((function, parameters), rating) if isinstance(bot, Strategy) else (function, parameters)


def _policy_maker(identity: Any) -> list[Any]:
    """The name and the arguments of the `partial` that such a bot held."""
    match identity:
        case "actions", function, players:
            return ["ActionPolicy", (function, players)]
        case "values", function:
            return ["EstimatePolicy", (function,)]
        case policy:
            return ["_as_given", (policy,)]


def _flat(contents: list[Any]) -> _Recorded:
    seen: dict[int, Any] = {}
    return _Recorded(part for each in contents for part in _parts(each, seen, 3))  # type: ignore[misc]


def _names_in(code: CodeType) -> set[str]:
    return {name for each in nested(code) for name in each.co_names} - {neighbours.GLOBAL_NAME}


def _surroundings(function: FunctionType) -> dict[str, Any]:
    names = sorted(_names_in(function.__code__) & function.__globals__.keys())
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: function.__globals__[name] for name in names} | {
        name: cell.cell_contents for name, cell in cells
    }


def _was_library(thing: object) -> bool:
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
        if isinstance(thing, _Recorded):
            yield from thing
            return
        for content in _contents(thing):
            yield from _parts(content, seen, depth + 1)


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return [len(thing), *thing]
    if isinstance(thing, set | frozenset):
        return sorted(map(_fingerprint, thing))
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
    if isinstance(thing, FunctionType | type) and _was_library(thing):
        return [thing.__name__]
    if isinstance(thing, FunctionType):
        return _function_contents(thing)
    if isinstance(thing, type):
        members = sorted(vars(thing).items())
        return [thing.__bases__, *(m for m in members if callable(m[1]) or m[0][:2] != "__")]
    if isinstance(thing, Rules):
        later = sorted(changes(thing).keys() - set(_RULE_KEYS))
        return ["Rules", *(getattr(thing, key) for key in [*_RULE_KEYS, *later])]
    if hasattr(type(thing), "_identity") and _was_library(type(thing)):
        return _as_it_was(thing)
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
    used = _surroundings(function)
    names = sorted(_names_in(function.__code__))
    from_own_modules = [
        vars(module)[name]
        for module in used.values()
        if isinstance(module, ModuleType) and not _was_library(module)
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
        return _bytecode(code)
    statements = node.body[1:] if ast.get_docstring(node) else node.body
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return "\n".join([*arguments, *map(ast.unparse, statements)])


def _bytecode(code: CodeType) -> str:
    constants = [
        _bytecode(c) if isinstance(c, CodeType) else _fingerprint(c) for c in code.co_consts
    ]
    return f"{code.co_code.hex()} {code.co_names} {constants}"
