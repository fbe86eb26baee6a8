import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import InputError
from sim.simulator.schedule import tables_for


def test_all_tables_are_every_combination():
    assert tables_for(4, 3, None, 0).tolist() == [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]


@given(st.integers(2, 12), st.integers(0, 20), st.integers(20, 99), st.integers(0, 99))
def test_drawn_tables_are_balanced_and_seat_nobody_twice(players, spare, count, seed):
    tables = tables_for(players + spare, players, count, seed)
    assert tables.shape == (count, players)
    assert (np.diff(tables) > 0).all()
    assert np.ptp(np.bincount(tables.ravel(), minlength=players + spare)) <= 1


def test_too_many_tables_and_too_few():
    with pytest.raises(InputError, match=r"12,497,500 tables.*--tables"):
        tables_for(5000, 2, None, 0)
    with pytest.raises(InputError, match="at least 2,500"):
        tables_for(5000, 2, 100, 0)
