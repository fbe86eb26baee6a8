"""What a user gave for many rows, held so that each distinct value is read only once."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints, distinct_rows
from sim.base.errors import InputError


class BadRow(InputError):
    """Bad input in one row. Only whoever made the rows can say what that row is called."""

    def __init__(self, row: int, problem: object) -> None:
        super().__init__(row, str(problem))
        self.row, self.problem = int(row), str(problem)

    def __str__(self) -> str:
        return self.problem


class Column(NamedTuple):
    """Row n has `values[which[n]]`."""

    values: list[Any]
    which: Ints

    @classmethod
    def of(cls, cells: Iterable[Any]) -> "Column":
        # Text tells True from 1, and can be had of a list. Dice may also know their places.
        found: dict[object, tuple[int, Any]] = {}
        which = [
            found.setdefault((repr(cell), getattr(cell, "places", None)), (len(found), cell))[0]
            for cell in cells
        ]
        return cls([cell for _, cell in found.values()], np.array(which, np.int64))

    @classmethod
    def of_numbers(cls, numbers: Array) -> "Column":
        values, which = np.unique(numbers, return_inverse=True)
        return cls(values.tolist(), which)

    @classmethod
    def filled(cls, value: object, rows: int) -> "Column":
        return cls([value], np.zeros(rows, np.int64))

    def merged(self) -> "Column":
        """With equal values as one."""
        values, which = Column.of(self.values)
        return Column(values, which[self.which])

    def take(self, rows: Any) -> "Column":
        used, which = np.unique(self.which[rows], return_inverse=True)
        return Column([self.values[each] for each in used.tolist()], which)

    def at(self, row: int) -> Any:
        return self.values[self.which[row]]

    def array(self, dtype: Any = np.int64) -> Array:
        return np.fromiter(self.values, dtype, len(self.values))[self.which]


def each(function: Callable[..., Any], *columns: Column) -> Column:
    """A function of some columns. Its `InputError` becomes that of the first row which has one."""
    first, which = distinct_rows(*(column.which for column in columns))
    order, values = np.argsort(first), []
    rows = first[order]
    cells = ([column.values[n] for n in column.which[rows].tolist()] for column in columns)
    for row, *given in zip(rows.tolist(), *cells, strict=True):
        try:
            values.append(function(*given))
        except InputError as error:
            raise BadRow(row, error) from None
    return Column(values, np.argsort(order)[which])


def broadcast(*given: Any) -> tuple[tuple[int, ...], list[Column]]:
    """The shape that some values and arrays broadcast to, and each as a column of that size."""
    arrays = [np.asarray(each) for each in given]
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays if array.ndim)
        raise InputError(f"arrays of the shapes {shapes} do not go together") from None
    read = (
        Column.of(a.ravel().tolist()) if a.dtype == object else Column.of_numbers(a.ravel())
        for a in arrays
    )
    spread = zip(read, arrays, strict=True)
    return shape, [
        Column(values, np.broadcast_to(which.reshape(array.shape), shape).ravel())
        for (values, which), array in spread
    ]
