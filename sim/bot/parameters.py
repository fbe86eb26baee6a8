"""A bot's parameters: their names, their defaults, and values as people type them."""

import inspect
import math
import numbers
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from sim.base import parse, prose
from sim.base.errors import InputError

Parameters = Mapping[str, inspect.Parameter]
REQUIRED = inspect.Parameter.empty
_LARGEST = 2**53
_ANNOTATIONS_AS_TEXT: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    # Evaluating them would fail on a name that only type checkers import.
    _ANNOTATIONS_AS_TEXT["annotation_format"] = annotationlib.Format.STRING

_known = WeakKeyDictionary[FunctionType, tuple[tuple[object, ...], Parameters]]()
"""The parameters read so far. They are slow to read, and a bot may ask another at every call."""


def declared(function: Callable[..., Any]) -> Parameters:
    """The parameters after a function's first, or those of a player class's constructor."""
    if not isinstance(function, FunctionType) or vars(function) or function.__kwdefaults__:
        return _read(function)  # whose signature could change unseen
    source = function.__code__, function.__defaults__  # IPython's autoreload replaces these
    known = _known.get(function)
    if not (known and all(map(operator.is_, known[0], source))):
        known = _known[function] = source, _read(function)
    return known[1]


def _read(function: Callable[..., Any]) -> Parameters:
    found = list(inspect.signature(function, **_ANNOTATIONS_AS_TEXT).parameters.values())
    named = [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {p.name: p for p in named[0 if inspect.isclass(function) else 1 :]}


def bind(
    bot: str, known: Parameters, by_position: Sequence[Any], by_name: Sequence[tuple[str, Any]]
) -> dict[str, Any]:
    """Match the values given to a bot's parameters, and convert each to its parameter's type."""
    if len(by_position) > len(known):
        takes = f"{prose.count(len(known), 'parameter')} ({', '.join(known) or 'none'})"
        raise InputError(f"{bot} takes {takes}, not {len(by_position)}")
    values = dict(zip(known, by_position, strict=False))
    for typed_name, value in by_name:
        name = parse.choose(typed_name, known, f"parameter of {bot}")
        if name in values:
            raise InputError(f"{name} of {bot} is given twice")
        values[name] = value
    return {name: _converted(v, known[name], f"{name} of {bot}") for name, v in values.items()}


def chance(value: Any, what: str) -> float:
    """A number from 0 to 1, as it was typed or given."""
    number: Any = parse.number(value) if isinstance(value, str) else value
    is_number = isinstance(number, numbers.Real | Decimal) and not isinstance(number, bool)
    if not (is_number and 0 <= number <= 1):
        raise InputError(f"{what} is a chance from 0 to 1, such as 0.1, not {value!r}")
    return float(number)


def wants_whole(parameter: inspect.Parameter) -> bool:
    return str(parameter.annotation) in ("int", "<class 'int'>", "int | None")


def _converted(value: Any, parameter: inspect.Parameter, what: str) -> Any:
    default = parameter.default
    if isinstance(default, bool):
        return parse.flag(value, what)
    if isinstance(default, str):
        return value
    numeric = isinstance(default, numbers.Real)
    if not numeric and (value is None or (isinstance(value, str) and value.lower() == "none")):
        return None
    if wants_whole(parameter):
        return parse.whole(value, what, -_LARGEST, _LARGEST)
    if isinstance(value, str) and (read := parse.number(value)) is not None:
        if read == int(read) and not isinstance(default, float):
            return parse.whole(value, what, -_LARGEST, _LARGEST)
        return float(read)
    if numeric and (not isinstance(value, numbers.Real) or math.isnan(value)):
        raise InputError(f"{what} must be a number, not {value!r}")
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    # numpy's numbers, say from arange, overflow and print differently from Python's.
    return value.item() if isinstance(value, numbers.Real) and hasattr(value, "item") else value
