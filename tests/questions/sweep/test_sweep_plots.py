import pytest
from matplotlib.figure import Figure

import sim
from tests.examples import SHORT

RANGE = "threshold:200..400..100"


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def swept(bot=RANGE, **options):
    return sim.sweep(bot, **{"against": "casual", "rules": SHORT} | options)


def legend_of(ax):
    return [text.get_text().partition(": best")[0] for text in ax.get_legend().get_texts()]


def test_sweeps_on_one_axes_are_told_apart_and_share_the_lines_of_an_even_share(ax):
    first = swept(players=[2, 4])
    first.plot(ax)
    assert legend_of(ax) == ["2 players", "4 players"]
    swept(against="threshold", players=4).plot(ax)
    curves, _ = ax.get_legend_handles_labels()
    assert legend_of(ax) == [
        "against casual, 2 players",
        "against casual, 4 players",
        "against threshold, 4 players",
    ]
    assert list(curves[1].get_ydata()) == list(first.rows.query("players == 4")["win_rate"])
    assert len({curve.get_color() for curve in curves}) == 3
    assert [line.get_ydata()[0] for line in ax.lines if line.get_xdata()[0] == 0] == [0.5, 0.25]


def test_every_size_of_table_has_its_own_colour(ax):
    sweep = swept("threshold:200..300..100", players=range(2, 13), simulate=True, games=12, seed=1)
    curves, _ = sweep.plot(ax).get_legend_handles_labels()
    assert len({curve.get_color() for curve in curves}) == 11


def test_a_legend_names_fixed_parameters_and_as_a_last_resort_the_method(ax):
    for two in (200, 300):
        swept(f"dice-threshold:one=200..300..100,two={two}").plot(ax)
    assert legend_of(ax) == ["dice-threshold:two=200", "dice-threshold:two=300"]
    ax.clear()
    swept().plot(ax)
    swept(simulate=True, games=9, seed=1).plot(ax)
    assert legend_of(ax) == ["exact", "9 games each, with seed 1", "cannot be told from the best"]


def test_rings_mark_the_settings_that_are_too_close(ax):
    sweep = swept("threshold:50..450..100", simulate=True, games=1000, seed=1)
    close = sweep.rows[sweep.rows["too_close"]]
    assert 0 < len(close) < 4
    rings = sweep.plot(ax).lines[-2].get_xydata()
    assert rings.tolist() == close[["bank_at", "win_rate"]].to_numpy().tolist()


def test_two_parameters_get_a_map_for_each_table(ax):
    sweep = swept("dice-threshold:200..300..100,200..400..100", players=[2, 3])
    for panel, players in zip(sweep.plot(ax).child_axes, sweep.players, strict=True):
        rates = sweep.rows[sweep.rows["players"] == players].pivot_table("win_rate", "two", "one")
        shown = panel.collections[0].get_array() * sweep.best["win_rate"][players]
        assert shown.filled() == pytest.approx(rates.to_numpy())
        assert panel.get_title().startswith(f"{players} players")


def test_a_map_labels_only_the_values_that_were_tried(ax):
    sweep = swept([f"dice-threshold:{a},{b}" for a in (100, 150, 900) for b in (200, 1000)])
    sweep.plot(ax)
    across, up = (
        {tick.get_text(): tick.get_position()[n] for tick in axis.get_ticklabels()}
        for n, axis in enumerate([ax.xaxis, ax.yaxis])
    )
    assert (list(across), list(up)) == (["100", "150", "900"], ["200", "1000"])
    best = [across[str(sweep.best["one"])], up[str(sweep.best["two"])]]
    assert ax.lines[-1].get_xydata().tolist() == [best]
    assert ax.collections[0].get_array()[best[1], best[0]] == sweep.best["win_rate"]


def test_a_curve_labels_only_the_values_that_were_tried(ax):
    assert list(swept().plot(ax).get_xticks()) == [200, 300, 400]


def test_the_title_names_what_all_that_is_drawn_has_in_common(ax):
    rules = f"classic rules with target={SHORT.target}"
    title = swept().plot(ax).get_title("left")
    assert title == f"Win rate of threshold against casual\n2 players, {rules}"
    title = swept(against="threshold").plot(ax).get_title("left")
    assert title == f"Win rate of threshold\n2 players, {rules}"
    ax.clear()
    title = swept("dice-threshold:200..300..100,200..300..100,200..300..100").plot(ax)
    assert title.get_title("left").splitlines()[1:] == [
        f"2 players, {rules}",
        "each cell at its best value of three",
    ]


def test_each_seat_has_a_curve(ax):
    assert legend_of(swept(by_seat=True).plot(ax)) == ["seat 1 of 2", "seat 2 of 2"]


def test_different_bots_are_drawn_by_name_from_the_best_down(ax):
    sweep = swept(["threshold:300", "threshold:900", "expected-value"])
    ranked = sweep.rows.sort_values("win_rate", ascending=False)
    assert [tick.get_text() for tick in sweep.plot(ax).get_yticklabels()] == list(ranked["bot"])
    assert list(ax.lines[0].get_xdata()) == list(ranked["win_rate"])
