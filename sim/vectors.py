"""Rows of floats that kernels hold in registers.

A loop over a short row spends most of its time checking that its arrays do not overlap. These
operations compile straight to vector instructions, as wide as the processor has. In plain Python
they are NumPy's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from sim.base.arrays import Floats
from sim.jit import compile_as

WIDTH = 16


def row(rows: Floats, number: Any) -> Any:
    """A row of a contiguous array whose last axis is `WIDTH` long, counted over all other axes."""
    return rows.reshape(-1, WIDTH)[number].copy()


def set_row(rows: Floats, number: Any, values: Any) -> None:
    rows.reshape(-1, WIDTH)[number] = values


def all_of(value: float) -> Any:
    return np.full(WIDTH, value)


def where_greater(one: Any, other: Any, if_greater: Any, otherwise: Any) -> Any:
    return np.where(one > other, if_greater, otherwise)


def plus(one: Any, other: Any) -> Any:
    return one + other


def times(factor: float, values: Any) -> Any:
    return factor * values


class _Row(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("row")


_ROW, _VECTOR = _Row(), ir.VectorType(ir.DoubleType(), WIDTH)
register_model(_Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, code: Any, kinds: Any, rows: Any, number: Any) -> Any:
    first = context.make_array(kinds[0])(context, code, rows).data
    number = context.cast(code, number, kinds[1], types.intp)
    place = code.gep(first, [code.mul(number, number.type(WIDTH))])
    return code.bitcast(place, _VECTOR.as_pointer())


def _load(context: Any, code: Any, kinds: Any, rows: Any, number: Any) -> Any:
    return code.load(_address(context, code, kinds, rows, number), align=8)


def _store(context: Any, code: Any, kinds: Any, rows: Any, number: Any, values: Any) -> Any:
    code.store(values, _address(context, code, kinds, rows, number), align=8)
    return context.get_dummy_value()


def _select(context: Any, code: Any, kinds: Any, one: Any, other: Any, *choices: Any) -> Any:
    return code.select(code.fcmp_ordered(">", one, other), *choices)


def _spread(context: Any, code: Any, kinds: Any, value: Any) -> Any:
    first = code.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))


def _instruction(result: Any, write: Callable[..., Any]) -> Any:
    """An intrinsic that takes its operands as one tuple."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args[0]
        operands = (code.extract_value(values[0], place) for place in range(len(kinds)))
        return write(context, code, kinds, *operands)

    return intrinsic(lambda typing, operands: (result(operands), generate))


_LOAD, _STORE = _instruction(_ROW, _load), _instruction(types.none, _store)
_SELECT, _SPREAD = _instruction(_ROW, _select), _instruction(_ROW, _spread)
_ADD = _instruction(_ROW, lambda context, code, kinds, *both: code.fadd(*both))
_MULTIPLY = _instruction(_ROW, lambda context, code, kinds, *both: code.fmul(*both))
compile_as(row, lambda rows, number: _LOAD((rows, number)))
compile_as(set_row, lambda rows, number, values: _STORE((rows, number, values)))
compile_as(where_greater, lambda one, other, yes, no: _SELECT((one, other, yes, no)))
compile_as(all_of, lambda value: _SPREAD((np.float64(value),)))
compile_as(plus, lambda one, other: _ADD((one, other)))
compile_as(times, lambda factor, values: _MULTIPLY((all_of(factor), values)))
