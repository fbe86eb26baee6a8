import pickle

import pytest

from sim.base.columns import BadRow
from sim.base.errors import BotError, NotConverged, NotExact
from sim.policy.functions.function_policy import Uncounted


@pytest.mark.parametrize(
    "error",
    [
        BotError("mine", "raised"),
        NotExact("too large"),
        NotConverged(1e-3),
        BadRow(2, "no throw"),
        Uncounted("mine", "seat"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_comes_back_from_a_worker_as_it_was(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))
