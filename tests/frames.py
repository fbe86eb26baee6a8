"""Comparing long frames."""

import pandas as pd


def assert_same_rows(one, other):
    """`assert_frame_equal`, but exact. By itself, that goes through categories cell by cell."""
    pd.testing.assert_frame_equal(one[:100], other[:100])
    assert one.equals(other)
