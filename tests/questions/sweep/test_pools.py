import itertools

import numpy as np
import pytest

import sim
from tests.examples import SHORT

RANGE = "threshold:300..500..200"
POOL = ["threshold:50", "casual", "threshold:1000"]


@pytest.mark.parametrize("players", [2, 3])
def test_a_pool_gives_the_mean_over_every_way_to_fill_the_table(players):
    given = {"players": players, "rules": SHORT, "by_seat": True}
    pooled = sim.sweep(RANGE, pool=POOL, **given)
    tables = itertools.product(POOL, repeat=players - 1)
    each = [sim.sweep(RANGE, against=table, **given).rows["win_rate"] for table in tables]
    assert pooled.exact
    assert list(pooled.rows["win_rate"]) == pytest.approx(np.mean(each, axis=0))
    assert (pooled.pool, pooled.against) == (POOL, None)
    assert "against a pool of threshold:50, casual" in " ".join(str(pooled).split())


@pytest.mark.parametrize("games", [30, 30_000], ids=["some tables", "every table"])
def test_simulated_intervals_hold_the_exact_rates(games):
    given = {"pool": POOL, "players": 4, "rules": SHORT}
    exact = sim.sweep(RANGE, **given).rows["win_rate"]
    rows = sim.sweep(RANGE, simulate=True, games=games, seed=1, **given).rows
    assert exact.between(rows["ci_low"], rows["ci_high"]).all()
    assert (rows["ci_high"] - rows["ci_low"] < 3 / games**0.5).all()


def test_too_many_tables_are_sampled(caplog):
    given = {"pool": ["threshold:300"] * 4, "players": 7, "rules": SHORT, "seed": 1}
    sweep = sim.sweep(RANGE, games=7000, **given)
    assert not sweep.exact and "4,096 ways" in caplog.text
    assert sweep.rows["ci_low"][0] < 1 / 7 < sweep.rows["ci_high"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pool": POOL, "against": "optimal"}, "--against has no effect"),
        ({"pool": []}, "at least one bot"),
        ({"pool": ["casual", "self"]}, "cannot hold self"),
    ],
)
def test_a_pool_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.sweep(RANGE, rules=SHORT, **options)
