"""Rows of floats that kernels hold in registers.

A loop over a short row spends most of its time checking that its arrays do not overlap. These
operations compile straight to vector instructions, as wide as the processor has. In plain Python
they are NumPy's.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from sim.base.arrays import Floats, Ints, aligned
from sim.kernels.jit import write_in_place

WIDTH = 16


def new_rows(*shape: int) -> Floats:
    return aligned(np.dtype(float), (*shape, WIDTH))


def row(rows: Floats, number: Any) -> Any:
    """A row of a contiguous array whose last axis is `WIDTH` long, counted over all other axes."""
    return rows.reshape(-1, WIDTH)[number].copy()


def row_from(values: Floats, place: Any) -> Any:
    """A row that starts anywhere in a flat array."""
    return values[place : place + WIDTH].copy()


def row_near(rows: Floats, number: Any, floats: Any) -> Any:
    """The row so many floats on from this one, which saves a multiplication in a loop."""
    return row_from(rows.reshape(-1), number * WIDTH + floats)


def set_row(rows: Floats, number: Any, values: Any) -> None:
    rows.reshape(-1, WIDTH)[number] = values


def gathered(values: Floats, places: Ints, offset: Any) -> Any:
    """A row of single values from a contiguous array, whose places are counted over all axes."""
    return values.reshape(-1)[places + offset]


def all_of(value: float) -> Any:
    return np.full(WIDTH, value)


def where_greater(one: Any, other: Any, if_greater: Any, otherwise: Any) -> Any:
    return np.where(one > other, if_greater, otherwise)


def plus(one: Any, other: Any) -> Any:
    return one + other


def times(one: Any, other: Any) -> Any:
    return one * other


class _Row(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("row")


_ROW, _VECTOR = _Row(), ir.VectorType(ir.DoubleType(), WIDTH)
register_model(_Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _data(context: Any, code: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, code, array).data


def _address(context: Any, code: Any, kinds: Any, rows: Any, number: Any, step: int) -> Any:
    first = _data(context, code, kinds[0], rows)
    number = context.cast(code, number, kinds[1], types.intp)
    place = code.gep(first, [code.mul(number, number.type(step))])
    return code.bitcast(place, _VECTOR.as_pointer())


def _load(context: Any, code: Any, kinds: Any, rows: Any, number: Any, step: int = WIDTH) -> Any:
    return code.load(_address(context, code, kinds, rows, number, step), align=8)


def _load_near(context: Any, code: Any, kinds: Any, rows: Any, number: Any, floats: Any) -> Any:
    start = _address(context, code, kinds, rows, number, WIDTH)
    place = code.gep(code.bitcast(start, _VECTOR.element.as_pointer()), [floats])
    return code.load(code.bitcast(place, start.type), align=8)


def _store(context: Any, code: Any, kinds: Any, rows: Any, number: Any, values: Any) -> Any:
    code.store(values, _address(context, code, kinds, rows, number, WIDTH), align=8)
    return context.get_dummy_value()


def _select(context: Any, code: Any, kinds: Any, one: Any, other: Any, *choices: Any) -> Any:
    return code.select(code.fcmp_ordered(">", one, other), *choices)


def _spread(context: Any, code: Any, kinds: Any, value: Any) -> Any:
    value = context.cast(code, value, kinds[0], types.float64)
    first = code.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))


def _gather(context: Any, code: Any, kinds: Any, values: Any, places: Any, offset: Any) -> Any:
    first = code.gep(_data(context, code, kinds[0], values), [offset])
    places, found = _data(context, code, kinds[1], places), _VECTOR(ir.Undefined)
    for lane in map(ir.IntType(32), range(WIDTH)):
        place = code.load(code.gep(places, [lane]))
        found = code.insert_element(found, code.load(code.gep(first, [place])), lane)
    return found


write_in_place(row, _load, _ROW)
write_in_place(row_from, partial(_load, step=1), _ROW)
write_in_place(row_near, _load_near, _ROW)
write_in_place(set_row, _store, types.none)
write_in_place(gathered, _gather, _ROW)
write_in_place(all_of, _spread, _ROW)
write_in_place(where_greater, _select, _ROW)
write_in_place(plus, lambda context, code, kinds, *both: code.fadd(*both), _ROW)
write_in_place(times, lambda context, code, kinds, *both: code.fmul(*both), _ROW)
