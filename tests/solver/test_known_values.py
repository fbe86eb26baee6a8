import pytest

from benchmarks.known_values import KNOWN


@pytest.mark.parametrize("known", [k for k in KNOWN if not k.slow], ids=lambda known: known.what)
def test_known_value(known):
    assert known.compute() == pytest.approx(known.value, abs=known.tolerance)
