import pickle

import numpy as np
import pandas as pd
import pytest

import sim
from tests.examples import SHORT, close_to, never_banks
from tests.frames import assert_same_rows


def test_the_known_duel_within_sampling_error():
    result = sim.tournament(["threshold:500", "threshold:300"], games="400k", seed=1)
    best = result.standings.iloc[0]
    assert (best["bot"], result.games, result.too_close) == ("threshold:300", 400_000, [])
    assert best["ci_low"] < 0.6108607482 < best["ci_high"]
    assert close_to(result.seats["seat_1"][0], 0.6358356766, 200_000)
    assert close_to(result.seats["seat_2"][0], 0.5858858197, 200_000)


def test_the_known_table_of_three_within_sampling_error():
    result = sim.tournament(
        [f"threshold:{n}" for n in (300, 500, 1000)], games=90_000, players=3, seed=1
    )
    for rate, known in zip(
        result.standings["win_rate"], [0.47347877, 0.31151321, 0.21500801], strict=True
    ):
        assert close_to(rate, known, 90_000)


def test_nobody_in_the_default_field_beats_perfect_play():
    result = sim.tournament(seed=1)
    assert result.games >= 3_000_000
    assert "random" not in set(result.standings["bot"])
    assert (result.head_to_head.loc["dynamic-programming"].dropna() > 0.5).all()
    assert close_to(
        result.head_to_head.loc["dynamic-programming", "expected-value"], 0.5178538, 240_000
    )


def test_a_slow_solve_stays_out_of_the_default_field(caplog):
    result = sim.tournament(rules=sim.Rules(target=50_000), games=2, players=7, seed=1)
    assert "dynamic-programming" not in set(result.standings["bot"])
    assert "dynamic-programming is left out" in caplog.text


def test_a_drawn_seed_repeats_the_run():
    first = sim.tournament(["threshold"] * 2, games=500, rules=SHORT)
    again = sim.tournament(["threshold"] * 2, games=500, rules=SHORT, seed=first.seed)
    assert again.to_dict() == first.to_dict()
    assert f"seed {first.seed}" in " ".join(str(first).split())


def test_equal_bots_are_too_close_to_call():
    result = sim.tournament(["threshold"] * 2, games=1000, rules=SHORT, seed=1)
    assert "too close to call" in str(result)


def test_unfinished_games_are_nobodys_win():
    result = sim.tournament([never_banks] * 2, games=2000, max_turns=20, seed=1, rules="quick")
    assert 0 < result.unfinished == 2000 - result.standings["wins"].sum() < 2000
    assert result.standings["win_rate"].sum() == pytest.approx(1 - result.unfinished / 2000)


def test_exact_standings_are_the_same_object_without_sampling_error():
    bots = ["threshold:300", "optimal", "expected-value"]
    exact = sim.tournament(bots, exact=True, rules=SHORT)
    played = sim.tournament(bots, games=100_000, rules=SHORT, seed=1)
    assert (type(exact), exact.to_dict().keys()) == (type(played), played.to_dict().keys())
    assert exact.standings["ci_low"].equals(exact.standings["ci_high"])
    np.testing.assert_allclose(exact.head_to_head, played.head_to_head, atol=0.006)
    duel = sim.evaluate(bots[:2], rules=SHORT).results["win_rate"][0]
    assert exact.head_to_head.loc["threshold:300", "optimal"] == pytest.approx(duel)


@pytest.mark.usefixtures("unrendered")
def test_game_rows_add_up_to_the_standings_in_memory_and_in_parquet(tmp_path):
    options = {"games": 30_001, "players": 3, "rules": SHORT, "seed": 1, "keep_games": True}
    result = sim.tournament("threshold:200..500..100", **options)
    rows = result.game_rows
    assert (
        rows["winner"].value_counts().to_dict()
        == result.standings.set_index("bot")["wins"].to_dict()
    )
    assert rows[["table", "game"]].iloc[[0, -1]].to_numpy().tolist() == [[1, 1], [4, 30_001]]
    assert ((rows["score_2"] >= 1500) == (rows["winner"] == rows["bot_2"])).all()
    sim.tournament("threshold:200..500..100", out=tmp_path, **options)
    assert_same_rows(pd.read_parquet(tmp_path / "games"), rows)
    sim.report(tmp_path).save(tmp_path, force=True)
    assert_same_rows(sim.report(tmp_path).game_rows, rows)


def test_a_large_field_at_drawn_tables_stays_readable():
    result = sim.tournament(
        "threshold:1..240..1", players=12, tables=60, games=12, rules=SHORT, seed=1
    )
    assert set(result.standings["games"]) == {36}
    assert len(str(result).splitlines()) < 100


def test_turns_simulated_and_exact_agree():
    played, exact = (
        sim.turns("threshold", turns=300_000, seed=1),
        sim.turns("threshold", exact=True),
    )
    assert abs(played.mean - exact.mean) < 2 * played.margin
    assert close_to(played.farkle_rate, exact.farkle_rate, 300_000)
    for result in (played, exact):
        assert result.histogram["share"].sum() == pytest.approx(1)
        assert list(result.histogram["points"][:2]) == [0, 300]


def test_a_tournament_that_would_take_ages_says_so(estimate_of):
    said = estimate_of(sim.tournament, "threshold:1..40..1", games=1e9, rules=SHORT, jobs=1)
    assert "at this rate, playing will take about" in said


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_result_can_be_pickled_with_its_games(is_saved, tmp_path):
    options = {"games": 20, "rules": SHORT, "out": tmp_path if is_saved else None}
    result = sim.tournament(["threshold"] * 2, keep_games=True, **options)
    assert pickle.loads(pickle.dumps(result)).game_rows.equals(result.game_rows)


@pytest.mark.parametrize(("tables", "is_split"), [(4, True), (12, False)])
def test_nobody_is_called_strongest_where_groups_never_meet(tables, is_split):
    bots = ["threshold:300", "optimal", "threshold:50", "threshold:2000"]
    page = str(sim.tournament(bots, tables=tables, seed=2, rules=SHORT, exact=True))
    assert ("2 groups that never meet" in " ".join(page.split())) == is_split
    assert page.startswith("optimal is the strongest") != is_split
