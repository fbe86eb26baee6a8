import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import sim
from tests.examples import SHORT


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def result():
    return sim.tournament("threshold:200..600..200", games=2000, rules=SHORT, seed=1)


def test_standings_show_each_bot_at_its_rate(result, ax):
    assert result.plot_standings(ax) is ax
    assert [tick.get_text() for tick in ax.get_yticklabels()] == list(result.standings["bot"])
    assert list(ax.lines[0].get_xdata()) == list(result.standings["win_rate"])


def test_the_heat_map_is_the_matrix(result, ax):
    shown = result.plot_head_to_head(ax).images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(shown, result.head_to_head)


def test_turn_scores_start_from_the_turns_that_do_not_farkle(result, ax):
    firsts = [line.get_ydata()[0] for line in result.plot_turn_scores(ax).lines]
    assert firsts == pytest.approx(list(1 - result.turn_stats["farkle_rate"]))


def test_game_lengths_hold_nearly_all_games_and_need_no_axes(result):
    ax = result.plot_game_lengths()
    assert 0.995 <= sum(bar.get_height() for bar in ax.patches) <= 1 + 1e-9
    pyplot.close(ax.figure)


@pytest.mark.parametrize(
    "bot", ["threshold:200..600..100", "dice-threshold:200..400..100,200..300..50"]
)
def test_a_sweep_marks_its_best_setting(bot, ax):
    sweep = sim.sweep(bot, rules=SHORT)
    across, up = [*sweep.varied, "win_rate"][:2]
    assert sweep.plot(ax).lines[-1].get_xydata().tolist() == [[sweep.best[across], sweep.best[up]]]


def test_the_threshold_map_has_own_score_across(ax):
    solution = sim.solve(SHORT)
    shown = solution.plot_thresholds(ax, dice=2).collections[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(shown, solution.thresholds(2).T)


def test_the_loss_map_adds_up_to_the_gap(ax):
    audit = sim.audit("threshold", rules=SHORT)
    shown = audit.plot_losses(ax).collections[0].get_array()
    assert shown.sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal)
