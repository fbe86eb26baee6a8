import numpy as np
import pytest

import sim
from sim.questions.sweep.near_best import standard_errors, too_close
from sim.questions.sweep.win_rates import Judge
from strategies import casual, threshold
from tests.examples import SHORT

RANGE = "threshold:50..450..100"


@pytest.mark.parametrize(("settings", "margin"), [(2, 1.96), (4, 2.06), (6, 2.23), (10, 2.42)])
def test_the_margin_is_dunnetts_and_at_least_that_of_one_pair(settings, margin):
    assert standard_errors(settings) == pytest.approx(margin, abs=0.006)


def test_one_game_tells_nothing():
    assert too_close(np.array([0.0, 1.0]), 1.0, games=1).all()


def test_the_best_of_many_equals_is_kept_as_often_as_claimed_and_a_bad_one_never():
    """Equal settings are the hardest case. A test of each pair by itself would keep 80%."""
    games, runs, rival = 1600, 60, casual()
    settings = [*(threshold(total) for total in range(281, 301)), threshold(50)]
    exact = sim.sweep(settings, against=rival, rules=SHORT).rows["win_rate"]
    assert (exact[:-1] == exact.max()).all()
    judge = Judge(SHORT, 2, games, simulate=True, jobs=1)
    rates = judge.sampled_rates([[each, rival] for each in settings] * runs, 1)[0].reshape(runs, -1)
    kept = np.array([too_close(run, run.max(), games) for run in rates])
    assert 0.94 < kept[:, :-1].mean() < 0.98
    assert not kept[:, -1].any()


def named_by(command, against, **options):
    result = command(RANGE, against=against, rules=SHORT, **options)
    if command is sim.tune:
        return {result.bot, *result.too_close}
    return {result.best["bot"], *result.rows["bot"][result.rows["too_close"]]}


@pytest.mark.parametrize(
    ("command", "against"), [(sim.sweep, "casual"), (sim.sweep, "self"), (sim.tune, "casual")]
)
def test_a_simulation_names_the_truly_best_and_not_the_worst(command, against):
    (best,) = named_by(sim.sweep, against)
    runs = [named_by(command, against, simulate=True, games=1000, seed=n) for n in range(10)]
    assert all(best in named and "threshold:50" not in named for named in runs)
    assert any(len(named) > 1 for named in runs)


def test_luck_seldom_makes_a_stable_setting_look_unstable():
    """These all play alike, so each is stable."""
    given = {"against": "self", "rules": SHORT, "simulate": True, "games": 200}
    rows = [sim.sweep("threshold:281..300..1", **given, seed=seed).rows for seed in range(5)]
    assert np.mean([each["stable"] for each in rows]) >= 0.92
