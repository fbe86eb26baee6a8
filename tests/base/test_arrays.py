import numpy as np
import pytest

from sim.base.arrays import distinct_rows


@pytest.mark.parametrize("rows", [0, 1, 50, 5000])
@pytest.mark.parametrize("span", [1, 3, 40, 2**40])
def test_distinct_rows_are_those_of_numpy(rows, span):
    table = np.random.default_rng(1).integers(-1, span - 1, (rows, 3))
    table = np.concatenate([table, table[::3]])
    _, first, which = np.unique(table, axis=0, return_index=True, return_inverse=True)
    found = distinct_rows(*table.T)
    assert [each.tolist() for each in found] == [first.tolist(), which.ravel().tolist()]
