import json

import pandas as pd
import pytest

import sim
from tests.examples import SHORT, chaser


@pytest.mark.parametrize("run", [{}, {"games": 3000, "seed": 1}])
def test_an_audits_mistakes_are_what_advice_says_of_those_positions(run):
    audit = sim.audit(chaser, rules=SHORT, **run)
    assert (audit.to_dict()["exact"], audit.to_dict()["players"]) == (not run, 2)
    assert audit.mistakes["loss"].sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal, abs=1e-4)
    for m in audit.mistakes.head(10).itertuples():
        advice = sim.advise(m.dice, scores=[m.score, m.rival], total=m.total, rules=SHORT).moves
        worth = {
            str(sim.Move(a.keep, a.action == "bank")): a.win_chance for a in advice.itertuples()
        }
        assert worth[m.better_move] == max(worth.values())
        assert worth[m.better_move] - worth[m.move] == pytest.approx(m.gap)


def test_simulation_finds_the_costliest_mistake_of_the_exact_audit():
    exact = sim.audit(chaser, rules=SHORT).mistakes
    played = sim.audit(chaser, rules=SHORT, games=20_000, seed=1).mistakes
    assert list(played.columns) == list(exact.columns)
    same = played.set_index(["does", "better"]).loc[exact["does"][0], exact["better"][0]]
    assert same["loss"] == pytest.approx(exact["loss"][0], rel=0.15)
    assert same["per_game"] == pytest.approx(exact["per_game"][0], rel=0.15)


def test_two_thousand_games_place_expected_value_within_four_tenths_of_a_point():
    audit = sim.audit("expected-value", rules="quick", games=2000, seed=1)
    assert audit.ci_low < 0.477772 < audit.ci_high
    assert audit.win_rate_vs_optimal - audit.ci_low < 0.004
    assert audit.ci_high - audit.win_rate_vs_optimal < 0.004


def test_the_jobs_change_nothing():
    one, two = (sim.audit(chaser, rules=SHORT, games=5000, seed=1, jobs=n) for n in (1, 2))
    assert one.to_dict() == two.to_dict()


@pytest.mark.parametrize("games", [1, 100])
def test_games_without_a_mistake_do_not_prove_a_bot_perfect(games):
    audit = sim.audit("optimal", rules=SHORT, games=games, seed=1)
    assert audit.win_rate_vs_optimal == pytest.approx(0.5)
    assert audit.ci_low < 0.47
    assert "no mistakes in these games" in str(audit)


def test_games_that_reach_the_turn_limit_are_named_and_allowed_for(monkeypatch):
    monkeypatch.setattr("sim.questions.audit.grading.DEFAULT_MAX_TURNS", 5)
    audit = sim.audit("threshold:50", rules=SHORT, games=2000, seed=1)
    exact = sim.audit("threshold:50", rules=SHORT).win_rate_vs_optimal
    assert audit.ci_low < exact < audit.win_rate_vs_optimal - 0.01
    assert f"{audit.unfinished:,} games reached the turn limit" in str(audit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 3}, "add --games"),
        ({"players": 3, "games": 10, "rules": "zilch"}, "states"),
        ({"players": 4, "games": 10}, "players.* 2 to 3"),
    ],
)
def test_a_table_that_cannot_be_audited_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.audit("threshold", **options)


def test_an_audit_of_three_names_both_rivals_and_can_be_repeated(cli, tmp_path):
    audit = sim.audit(
        "casual", rules=sim.Rules(target=600), games=200, players=3, out=tmp_path, seed=1
    )
    saved = pd.read_csv(tmp_path / "mistakes.csv")
    assert saved["rival"].equals(saved[["next_score", "last_score"]].max(axis=1))
    assert f"against {saved['next_score'][0]} and {saved['last_score'][0]}," in audit._repr_html_()
    assert json.loads(cli(*audit.command.split()[3:], "--json").stdout) == audit.to_dict()
