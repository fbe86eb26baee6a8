"""numba, held to Python's arithmetic.

Left to itself, numba wraps integers round, makes `2 ** -1` zero and `log(0)` infinite. Here a
function compiles only if all that it does is on a short list, and each operation raises wherever
it could differ from Python's. The caller then asks Python about that position.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import analysis, cgutils, ir, ir_utils
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

LARGEST = 2**53 - 1
"""The largest whole number that floats hold exactly. Below it, numba may mix the two freely."""
_MOST_LOOPS = 10_000
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
"""Options for functions that Python never calls. Wrappers would double the time to compile."""
_checked = numba.njit(**_NO_WRAPPERS)


class CannotCompile(Exception):
    """A function that has to run in plain Python. The message says why."""


def jit(function: Callable[..., Any]) -> Any:
    """Compile a function whose globals and arguments have all been through `constant`."""
    return numba.njit(boundscheck=True, pipeline_class=_Compiler, **_NO_WRAPPERS)(function)


def constant(value: Any) -> Any:
    """What stands for a value in compiled code. One that has nothing safe is refused."""
    if isinstance(value, list | tuple):
        items = map(constant, value)
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    if callable(value) and (known := next((f for f in _FUNCTIONS if f is value), None)):
        return _FUNCTIONS[known]
    if value is None or type(value) in (bool, str) or _are_plain_numbers(value):
        return value
    if isinstance(value, type) and issubclass(value, Exception):
        return value
    what = getattr(value, "__name__", None) or f"a {type(value).__name__}"
    raise CannotCompile(f"numba cannot compile it to answer as Python does (it uses {what})")


def _are_plain_numbers(value: Any) -> bool:
    if type(value) not in (int, float, np.int64, np.float64, np.ndarray):
        return False
    array = np.asarray(value)
    if array.dtype not in (np.bool_, np.int64, np.float64):
        return False
    return bool(((abs(array.astype(float)) <= LARGEST) | np.isinf(array)).all())


def _are_numbers(*kinds: Any) -> bool:
    """Whether these types reckon as in Python. Two booleans do not: NumPy's add up to True."""
    return {types.boolean} != set(kinds) <= {types.boolean, types.int64, types.float64}


def _are_scalars(*kinds: Any) -> bool:
    """Whether these types compare as in Python. Arrays, which stand in for tuples, do not."""
    scalars = types.Boolean, types.Number, types.UnicodeType, types.NoneType
    return all(isinstance(kind, scalars) for kind in kinds)


@intrinsic
def _numbers(typing: Any, one: Any, other: Any) -> Any:
    """Do nothing, but fail to compile unless both values are numbers."""
    if not _are_numbers(types.unliteral(one), types.unliteral(other)):
        return None
    return types.none(one, other), lambda context, *_: context.get_dummy_value()


@intrinsic
def _exact(typing: Any, value: Any) -> Any:
    def write(context: Any, code: Any, signature: Any, values: Any) -> Any:
        _require_exact(context, code, context.cast(code, values[0], value, types.float64))
        return values[0]

    return (value(value), write) if isinstance(value, types.Number | types.Boolean) else None


def _require_exact(context: Any, code: Any, number: Any) -> None:
    too_high = code.fcmp_unordered(">", number, number.type(LARGEST))
    too_low = code.fcmp_unordered("<", number, number.type(-LARGEST))
    with cgutils.if_unlikely(code, code.or_(too_high, too_low)):
        context.call_conv.return_user_exc(code, ArithmeticError)


def _binary(operation: Any, accepts: Callable[..., bool] = _are_numbers) -> Any:
    """An operator that raises wherever its result could differ from Python's.

    It is written in place, since a function for each mix of types takes longer than the bot.
    """

    @intrinsic
    def checked(typing: Any, one: Any, other: Any) -> Any:
        kinds = types.unliteral(one), types.unliteral(other)
        function = typing.resolve_value_type(operation)
        if not accepts(*kinds) or not (plain := typing.resolve_function_type(function, kinds, {})):
            return None

        def write(context: Any, code: Any, signature: Any, values: Any) -> Any:
            def operands(*wanted: Any) -> list[Any]:
                return [
                    context.cast(code, *each) for each in zip(values, kinds, wanted, strict=True)
                ]

            result = context.get_function(function, plain)(code, operands(*plain.args))
            if operation is operator.mul:  # whole numbers could wrap round into the range
                _require_exact(context, code, code.fmul(*operands(types.float64, types.float64)))
            elif accepts is _are_numbers:
                as_float = context.cast(code, result, plain.return_type, types.float64)
                _require_exact(context, code, as_float)
            return result

        return plain.return_type(*kinds), write

    return checked


def _comparison(operation: Any) -> Any:
    return _binary(operation, _are_scalars)


def _unary(operation: Callable[[Any], Any]) -> Any:
    @_checked
    def checked(value: Any) -> Any:
        _numbers(value, value)
        return _exact(operation(_exact(value)))

    return checked


def _to_whole(operation: Callable[[Any], Any]) -> Any:
    return _checked(lambda value: operation(_exact(value * 1.0)))


@_checked
def _power(base: Any, exponent: Any) -> Any:
    _numbers(base, exponent)
    return _exact(math.pow(np.float64(base), np.float64(exponent)))


@_checked
def _sum(values: Any) -> Any:
    """Add up whole numbers only, as Python adds floats with more care from 3.12 on."""
    total = 0
    for value in values:
        total = _exact(total + (value | 0))
    return total


@_checked
def _float(value: Any) -> Any:
    if math.isnan(float(value)):
        raise ArithmeticError
    return float(value)


@_checked
def _count_loop(loops: int) -> int:
    """Count one round of a loop. A long one is left to Python, where it can be interrupted."""
    if loops > _MOST_LOOPS:
        raise ArithmeticError
    return loops + 1


_MATH = "sqrt", "exp", "log", "log2", "log10", "log1p", "sin", "cos", "atan", "tanh", "fabs"
_FUNCTIONS: dict[Any, Any] = {
    **{same: same for same in (abs, bool, enumerate, len, max, min, range, zip)},
    **{getattr(math, name): _unary(getattr(math, name)) for name in _MATH},
    **{each: _to_whole(each) for each in (int, round, math.floor, math.ceil)},
    pow: _power,
    math.pow: _power,
    sum: _sum,
    float: _float,
}
_OPERATORS: dict[Any, Any] = {
    **{getattr(operator, n): _binary(getattr(operator, n)) for n in ("add", "sub", "mod")},
    **{getattr(operator, n): _binary(getattr(operator, n)) for n in ("truediv", "floordiv")},
    **{getattr(operator, n): _comparison(getattr(operator, n)) for n in ("and_", "or_", "xor")},
    **{getattr(operator, n): _comparison(getattr(operator, n)) for n in ("eq", "ne", "lt", "le")},
    **{getattr(operator, n): _comparison(getattr(operator, n)) for n in ("gt", "ge")},
    operator.mul: _binary(operator.mul),
    operator.pow: _power,
    operator.neg: _unary(operator.neg),
}
_SAFE_OPERATORS = {operator.contains, operator.not_}
_SAFE_EXPRESSIONS = {"call", "cast", "getitem", "static_getitem", "build_tuple", "build_list"}
_SAFE_EXPRESSIONS |= {"getiter", "iternext", "pair_first", "pair_second", "exhaust_iter"}
_METHODS = {name for kind in (np.ndarray, list, int, float, str, range) for name in dir(kind)}
_METHODS -= {"round"}  # the field of `turn`; an array's gives an array, which nothing here takes


@register_pass(mutates_CFG=False, analysis_only=False)
class _Guard(FunctionPass):  # type: ignore[misc]
    """A compiler pass that refuses what is not known to be safe, and checks each operator."""

    _name = "dice10000_guard"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        flow, start = analysis.compute_cfg_from_blocks(code.blocks), min(code.blocks)
        if _read_before_set(code.blocks, flow)[start]:
            raise CannotCompile("a variable of it may be read before it is set")
        for block in code.blocks.values():
            block.body = [new for old in block.body for new in _guarded(old, code)]
        loops = code.blocks[start].scope.redefine("loops", code.loc)
        code.blocks[start].prepend(ir.Assign(ir.Const(0, code.loc), loops, code.loc))
        for header in flow.loops():
            code.blocks[header].body[:0] = _call(_count_loop, [loops], loops)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _read_before_set(blocks: dict[int, Any], flow: Any) -> dict[int, set[str]]:
    """The variables that some path from each block reads first. numba would read zero there."""
    reads, sets = analysis.compute_use_defs(blocks)
    for _ in blocks:
        for label in blocks:
            for successor, _ in flow.successors(label):
                reads[label] |= reads[successor] - sets[label]
    return dict(reads)


def _guarded(statement: Any, code: Any) -> list[Any]:
    value = statement.value if isinstance(statement, ir.Assign) else None
    if isinstance(value, ir.Const):
        constant(value.value)
    if isinstance(value, ir.Expr):
        operation = value._kws.get("immutable_fn") or value._kws.get("fn")
        if operation in _OPERATORS:
            operands = [value.value] if value.op == "unary" else [value.lhs, value.rhs]
            return _call(_OPERATORS[operation], operands, statement.target)
        safe = _is_safe(value, operation, code)
    else:
        safe = value is not None or statement.is_terminator
    if not safe:
        line = statement.loc.line
        raise CannotCompile(f"numba cannot compile it to answer as Python does (line {line})")
    return [statement]


def _is_safe(value: Any, operation: Any, code: Any) -> bool:
    if operation in (operator.is_, operator.is_not):
        other = ir_utils.guard(ir_utils.get_definition, code, value.rhs)
        return isinstance(other, ir.Const) and other.value is None
    if value.op == "getattr":
        return value.attr not in _METHODS
    return value.op in _SAFE_EXPRESSIONS or operation in _SAFE_OPERATORS


def _call(function: Any, arguments: list[Any], target: Any) -> list[Any]:
    callee, place = target.scope.redefine("$checked", target.loc), target.loc
    return [
        ir.Assign(ir.Global("checked", function, place), callee, place),
        ir.Assign(ir.Expr.call(callee, arguments, (), place), target, place),
    ]


@register_pass(mutates_CFG=False, analysis_only=True)
class _NoTruthOfArrays(FunctionPass):  # type: ignore[misc]
    """A compiler pass that refuses `if turn.scores[1:]`, where a tuple and an array differ."""

    _name = "dice10000_no_truth_of_arrays"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        calls = [each for each in state.calltypes.values() if each and len(each.args) == 1]
        if any(
            c.return_type == types.boolean and isinstance(c.args[0], types.Array) for c in calls
        ):
            raise CannotCompile("it asks whether a tuple is empty")
        return False


class _Compiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Guard, IRProcessing)
        passes.add_pass_after(_NoTruthOfArrays, NopythonTypeInference)
        passes.finalize()
        return [passes]
