import json

import numpy as np
import pandas as pd
import pytest

import sim
from sim.questions.tournament.population import equilibrium
from tests.examples import SHORT

TINY = sim.Rules(target=1000)
CIRCLE = ["threshold:250", "threshold:750", "threshold:350"]
FIELD = "threshold:200..500..100"


@pytest.fixture(scope="module")
def circle():
    return sim.tournament([*CIRCLE, "threshold:50"], exact=True, rules=TINY)


@pytest.mark.parametrize(
    "length", [{"games": 2}, {"games": 1001}, {"precision": 0.02}, {"games": 7, "tables": 9}]
)
def test_by_table_counts_the_games_that_were_played(length):
    result = sim.tournament(FIELD, players=3, rules=SHORT, seed=1, keep_games=True, **length)
    seats = pd.wide_to_long(result.game_rows, "bot", ["table", "game"], "seat", "_").reset_index()
    seats = seats.astype({"bot": str}).assign(won=seats["bot"] == seats["winner"])
    counted = seats.groupby(["table", "bot", "seat"])["won"].agg(["size", "sum"])
    rows = result.by_table.set_index(["table", "bot", "seat"]).sort_index()
    assert list(rows.index) == list(counted.index)
    np.testing.assert_array_equal(rows[["games", "wins"]], counted)
    assert rows["win_rate"].between(rows["ci_low"], rows["ci_high"]).all()


def test_exact_results_by_table_are_evaluations(circle):
    duel = sim.evaluate(CIRCLE[:2], rules=TINY).results.set_index("bot")
    rows = circle.by_table.query("table == 1")
    for row in rows.itertuples():
        assert row.ci_low == row.ci_high == pytest.approx(duel["by_seat"][row.bot][row.seat - 1])
    assert len(rows) == 4


def test_pairs_give_head_to_head_its_intervals():
    result = sim.tournament(FIELD, players=3, games=600, rules=SHORT, seed=1)
    pairs, tables = result.pairs, result.by_table
    matrix = pairs.pivot(index="bot", columns="opponent", values="win_rate")
    pd.testing.assert_frame_equal(matrix, result.head_to_head, check_like=True)
    first = pairs.iloc[0]
    shared = tables["table"][tables["bot"] == first["opponent"]]
    own = tables[tables["table"].isin(shared) & (tables["bot"] == first["bot"])]
    assert (first["games"], first["wins"]) == (1200, own["wins"].sum())
    assert first["ci_high"] - first["ci_low"] == pytest.approx(0.055, abs=0.002)
    assert result.to_dict()["head_to_head"][0] == first.to_dict()


def test_a_circle_of_thresholds_has_a_cycle_and_a_mixed_equilibrium(circle):
    (cycle,) = circle.cycles
    assert set(cycle) == set(CIRCLE)
    assert all(circle.head_to_head.loc[cycle[n - 1], cycle[n]] > 0.5 for n in range(3))
    shares, edges = circle.equilibrium, circle.head_to_head.fillna(0.5) - 0.5
    # In a circle of three, each bot's share goes with the edge between the other two.
    known = np.array([edges.loc[cycle[n - 2], cycle[n - 1]] for n in range(3)])
    assert list(shares[list(cycle)]) == pytest.approx(known / known.sum())
    assert shares["threshold:50"] == 0
    assert circle.equilibrium_bound == pytest.approx(0.5)
    assert "Cycles" in str(circle) and "Equilibrium" in str(circle)
    saved = json.loads(json.dumps(circle.to_dict()))
    assert (saved["cycles"], saved["equilibrium"]) == ([list(cycle)], shares.to_dict())


def test_a_circle_within_the_intervals_is_no_cycle():
    result = sim.tournament(["threshold"] * 8, games=200, rules=SHORT, seed=1)
    assert (result.equilibrium > 0).sum() >= 3
    assert result.cycles == []
    assert 0.55 < result.equilibrium_bound < 0.6
    assert "Equilibrium" not in str(result)


def test_a_bot_that_beats_all_is_the_equilibrium_and_its_twin_shares_it():
    result = sim.tournament(["threshold", "optimal", "optimal"], exact=True, rules=SHORT)
    assert result.equilibrium.to_dict() == {"optimal": 0.5, "optimal#2": 0.5, "threshold": 0}


@pytest.mark.parametrize("spread", [0.4, 1e-7])
def test_no_bot_beats_the_equilibrium_of_any_field(spread):
    edges = np.triu(np.random.default_rng(1).uniform(-spread, spread, (40, 40)), 1)
    shares = equilibrium(0.5 + edges - edges.T)
    assert shares.min() >= 0 and shares.sum() == pytest.approx(1)
    assert ((edges - edges.T) @ shares).max() < 1e-6 * spread


@pytest.mark.parametrize("options", [{"players": 3}, {"tables": 3}])
def test_an_equilibrium_needs_every_duel(options):
    result = sim.tournament(FIELD, games=6, rules=SHORT, seed=1, **options)
    assert result.to_dict()["equilibrium"] is None
    with pytest.raises(sim.InputError, match="a duel of every pair"):
        _ = result.equilibrium


def test_a_large_run_leaves_its_tables_out_of_json():
    result = sim.tournament(
        ["threshold"] * 12, players=12, tables=700, games=12, rules=TINY, seed=1
    )
    assert result.to_dict()["by_table"] is None
    assert len(result.by_table) == 700 * 12 * 12


def test_no_bot_of_a_large_and_close_field_beats_its_equilibrium():
    above = np.triu(np.random.default_rng(1).binomial(100, 0.5, (250, 250)) / 100, 1)
    win_rates = above + np.tril(1 - above.T, -1)
    shares = equilibrium(win_rates)
    assert shares.sum() == pytest.approx(1) and (shares > 0).sum() > 100
    assert ((win_rates - win_rates.T) @ shares).max() < 1e-7
