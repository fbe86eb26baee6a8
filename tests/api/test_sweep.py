import pytest

import sim
from strategies import threshold
from tests.examples import SHORT, chaser, close_to

RANGE = "threshold:200..500..100"


def test_rows_are_exact_evaluations():
    sweep = sim.sweep(RANGE, against="threshold:400", players=3, rules=SHORT)
    assert sweep.exact
    assert list(sweep.rows["bank_at"]) == [200, 300, 400, 500]
    assert sweep.rows["win_rate"][2] == pytest.approx(1 / 3)
    assert sweep.best["win_rate"] == sweep.rows["win_rate"].max()


def test_simulation_takes_over_where_nothing_is_exact(caplog):
    sweep = sim.sweep(
        [threshold(n) for n in (340, 350, 50)],
        against=[chaser],
        players=4,
        rules=SHORT,
        games=12_000,
        seed=2,
    )
    assert (sweep.exact, sweep.games) == (False, 12_000)
    assert "chaser looks at its rivals" in caplog.text
    assert (sweep.rows["ci_low"] < sweep.rows["win_rate"]).all()
    assert sweep.rows["too_close"][:2].sum() == 1


def test_simulating_on_request_agrees():
    exact, played = (sim.sweep(RANGE, rules=SHORT, simulate=s, seed=1) for s in (False, True))
    assert all(map(close_to, played.rows["win_rate"], exact.rows["win_rate"], [100_000] * 4))


def test_a_stable_setting_is_its_own_best_reply():
    sweep = sim.sweep(RANGE, against="self", rules="quick")
    assert list(sweep.rows["stable"]) == list(sweep.rows["bot"] == sweep.rows["best_reply"])
    assert sweep.best["stable"]
    assert (
        sim.sweep(RANGE, against=sweep.best["bot"], rules="quick").best["bot"] == sweep.best["bot"]
    )


@pytest.mark.parametrize(
    ("bot", "against", "message"),
    [("threshold", "optimal", "needs a range"), (RANGE, ["optimal"] * 2, "raise --players")],
)
def test_a_sweep_that_makes_no_sense_is_refused(bot, against, message):
    with pytest.raises(sim.InputError, match=message):
        sim.sweep(bot, against=against, rules=SHORT)
