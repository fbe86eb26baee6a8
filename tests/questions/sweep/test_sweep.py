import json
from functools import partial

import pandas as pd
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


def test_exact_ties_are_named():
    sweep = sim.sweep("threshold:260..320..20", against="casual", rules=SHORT)
    assert list(sweep.rows["too_close"]) == [False, True, True, False]
    assert "2 other settings tie" in str(sweep)
    assert "threshold:280 (tied)" in str(sweep)


def test_a_setting_that_beats_the_nearest_to_stable_is_no_tie(monkeypatch):
    circle = [[rate] for rate in (0.5, 0.3, 0.6, 0.7, 0.5, 0.2, 0.4, 0.8, 0.5)]
    monkeypatch.setattr("sim.questions.sweep.win_rates.Judge.exact_rates", lambda *_: circle)
    sweep = sim.sweep("threshold:200..400..100", against="self", rules=SHORT)
    assert sweep.best["bot"] == "threshold:400"
    assert not sweep.rows[["stable", "too_close"]].any(axis=None)


@pytest.mark.parametrize("against", [chaser, "self"])
def test_each_size_of_table_gives_what_it_gives_alone(against):
    given = {"against": against, "rules": SHORT, "games": 500, "seed": 3}
    both = sim.sweep(RANGE, players=range(3, 1, -1), **given)
    alone = [sim.sweep(RANGE, players=size, **given) for size in (3, [2])]
    rows = pd.concat([each.rows for each in alone], ignore_index=True)
    pd.testing.assert_frame_equal(both.rows, rows)
    assert both.best["bot"].to_dict() == {each.players: each.best["bot"] for each in alone}
    assert both.to_dict()["best"] == [each.to_dict()["best"] for each in alone]
    assert both.players == [3, 2]


def test_a_saved_sweep_says_which_tables_are_exact_and_what_is_too_close(tmp_path, unrendered):
    given = {"against": "catch-up", "rules": SHORT, "games": 200, "seed": 3}
    sweep = sim.sweep(RANGE, players=[2, 3], out=tmp_path, **given)
    rows, report = pd.read_csv(tmp_path / "sweep.csv"), (tmp_path / "report.html").read_text()
    assert not sweep.exact
    assert list(rows["exact"]) == list(rows["players"] == 2) == [True] * 4 + [False] * 4
    assert rows["too_close"].any()
    assert all(f"<li>{bot}</li>" in report for bot in rows["bot"][rows["too_close"]])
    assert "--players 2 3" in json.loads((tmp_path / "manifest.json").read_text())["command"]


@pytest.mark.parametrize(
    ("players", "message"),
    [([], "at least one"), ([3, "3"], "twice"), ([3, 13], "from 2 to 12"), ([3, 2], "room for 1")],
)
def test_sizes_of_table_that_make_no_sense_are_refused(players, message):
    with pytest.raises(sim.InputError, match=message):
        sim.sweep(RANGE, against=["casual", "threshold"], players=players, rules=SHORT)


def test_a_parameter_gives_way_to_a_column_of_the_same_name():
    @sim.strategy
    def odd(turn, players=300, too_close=0):
        return turn.total >= players + too_close

    assert sim.sweep([odd(200, 0), odd(300, 50)], rules=SHORT).varied == ["players_", "too_close_"]
    tuned = sim.tune(odd, rules=SHORT, trials=2, seed=1)
    assert tuned.trials["too_close_"][0] == 0


@pytest.mark.parametrize("rules", [SHORT, sim.Rules(target=400, piggyback=True)])
@pytest.mark.parametrize("against", [chaser, "self"])
def test_more_cores_give_the_very_same_rows(against, rules):
    one, three = (sim.sweep(RANGE, against=against, rules=rules, jobs=jobs) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_a_sweep_that_would_take_ages_says_so(estimate_of):
    given = {"against": "casual", "rules": SHORT, "simulate": True, "games": 1e10, "jobs": 1}
    assert "at this rate, playing will take about" in estimate_of(sim.sweep, RANGE, **given)


def test_each_seat_has_its_own_rows_and_its_own_best():
    sweep = sim.sweep(RANGE, against="casual", by_seat=True, rules=SHORT)
    duel = sim.evaluate(["threshold:200", "casual"], rules=SHORT).results.iloc[0]
    rows = sweep.rows.set_index(["bot", "seat"])["win_rate"]
    assert list(rows["threshold:200"]) == pytest.approx(list(duel["by_seat"]))
    assert list(sweep.best["win_rate"]) == list(rows.groupby("seat").max())
    assert [best["seat"] for best in sweep.to_dict()["best"]] == list(sweep.best.index) == [1, 2]


@pytest.mark.parametrize("against", ["casual", "self"])
def test_simulated_seats_split_the_games_of_the_plain_sweep(against):
    given = {"against": against, "players": [2, 3], "rules": SHORT, "seed": 1, "games": 6000}
    seats, exact = (sim.sweep(RANGE, by_seat=True, simulate=s, **given) for s in (True, False))
    assert list(seats.best.index) == [(2, 1), (2, 2), (3, 1), (3, 2), (3, 3)]
    assert list(seats.rows["seat"]) == list(exact.rows["seat"])
    if against == "casual":
        plain = sim.sweep(RANGE, simulate=True, **given).rows["win_rate"]
        means = seats.rows.groupby(["players", "bot"])["win_rate"].mean()
        assert list(means) == pytest.approx(list(plain))
        assert all(map(close_to, seats.rows["win_rate"], exact.rows["win_rate"], [2000] * 20))


def test_any_bots_can_be_swept_whatever_their_dice():
    bots = ["threshold:300", "threshold:400@odd", "expected-value", chaser]
    sweep = sim.sweep(bots, against="casual", rules=SHORT)
    duels = [sim.evaluate([bot, "casual"], rules=SHORT).results["win_rate"][0] for bot in bots]
    assert list(sweep.rows["win_rate"]) == pytest.approx(duels)
    assert list(sweep.rows["bank_at"].fillna(0)) == [300, 400, 0, 300]


def test_a_slip_is_a_parameter_and_is_0_for_a_bot_without_one():
    sweep = sim.sweep(["casual", "casual~0.1..0.2..0.1"], against="casual", rules=SHORT)
    assert sweep.exact and list(sweep.rows["slip"]) == [0, 0.1, 0.2]
    assert sweep.rows["win_rate"].is_monotonic_decreasing


def test_the_parameters_of_a_player_class_can_be_swept():
    class Banker:
        def __init__(self, at=300):
            self.at = at

        def move(self, game, rng):
            best = game.keeps()[0]
            return sim.Move(best.dice, game.total + best.points >= self.at)

    settings = [partial(Banker, at=at) for at in (300, 5000)]
    sweep = sim.sweep(settings, against="casual", rules=SHORT, games=200, seed=1)
    assert list(sweep.rows["at"]) == [300, 5000]
    assert (sweep.best["at"], sweep.rows["too_close"].any()) == (300, False)


def test_an_exact_sweep_says_that_it_needed_no_seed(caplog):
    sim.sweep("threshold:200..300..100", rules=SHORT, seed=5)
    assert "--seed was not needed" in caplog.text
