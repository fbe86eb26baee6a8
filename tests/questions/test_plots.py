import io

import numpy as np
import pytest
from matplotlib import pyplot, rc_context
from matplotlib.figure import Figure

import sim
from strategies import threshold
from tests.examples import SHORT

GRID = "dice-threshold:200..300..100,200..300..100"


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


def test_a_curve_marks_its_best_setting(ax):
    sweep = sim.sweep("threshold:200..600..100", rules=SHORT)
    best = [sweep.best["bank_at"], sweep.best["win_rate"]]
    assert sweep.plot(ax).lines[-1].get_xydata().tolist() == [best]


def test_the_threshold_map_has_own_score_across(ax):
    solution = sim.solve(SHORT)
    shown = solution.plot_thresholds(ax, dice=2).collections[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(shown, solution.thresholds(2).T)


def test_the_loss_map_adds_up_to_the_gap(ax):
    audit = sim.audit("threshold", rules=SHORT)
    shown = audit.plot_losses(ax).collections[0].get_array()
    assert shown.sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal)


def test_a_users_tex_setting_changes_no_plot(result):
    def rendered(plot):
        png = io.BytesIO()
        plot(Figure((4, 3), layout="constrained").subplots()).figure.savefig(png, dpi=40)
        return png.getvalue()

    endless = sim.tournament(["threshold:9000"] * 2, games=20, max_turns=1100, seed=1)
    for plot in (
        *result._plots().values(),
        endless.plot_game_lengths,
        sim.sweep("threshold:200..400..100", rules=SHORT).plot,
        sim.sweep(GRID, rules=SHORT).plot,
        sim.sweep(GRID, against="casual", players=[2, 3], rules=SHORT).plot,
        sim.solve(SHORT).plot_thresholds,
        sim.audit("threshold", rules=SHORT).plot_losses,
        sim.audit("optimal", rules=SHORT).plot_losses,
    ):
        plain = rendered(plot)
        with rc_context({"text.usetex": True}):
            assert rendered(plot) == plain


def test_a_users_own_text_keeps_its_tex_and_a_saved_report_has_none(result, ax, tmp_path):
    result.save(tmp_path / "plain")
    with rc_context({"text.usetex": True}):
        own = ax.text(0, 0, r"$\alpha$")
        result.plot_standings(ax)
        result.save(tmp_path / "tex")
    assert own.get_usetex()
    plain, tex = ((tmp_path / name / "report.html").read_bytes() for name in ("plain", "tex"))
    assert plain == tex


def test_a_legend_shows_a_name_that_starts_with_an_underscore(ax):
    bots = [threshold.named("_mine"), "casual"]
    legend = sim.tournament(bots, games=20, rules=SHORT).plot_turn_scores(ax).get_legend()
    assert {text.get_text() for text in legend.get_texts()} == {"_mine", "casual"}
