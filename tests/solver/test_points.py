import pytest

import sim

FAR = {"target": 100_000}


def mean(bot, **keys):
    return sim.turns(bot, exact=True, rules=sim.Rules(**FAR, **keys)).mean


def test_the_bot_scores_what_the_solver_says():
    assert mean("expected-value") == pytest.approx(562.447440, abs=1e-6)


def test_looking_further_ahead_comes_closer():
    assert mean("expected-value:1") < mean("expected-value:3") < mean("expected-value")
    assert mean("expected-value:40") == pytest.approx(mean("expected-value"), abs=1e-6)


@pytest.mark.parametrize(
    "keys", [{"entry": 1000}, {"min_bank": 600}, {"hot_dice": "forced", "entry": 700}]
)
def test_it_allows_for_what_may_be_banked(keys):
    unaware = sim.most_points(sim.Rules(**FAR))._function.args[0]

    @sim.strategy
    def classic(turn):
        return turn.total >= unaware.bank_at()[turn.dice]

    assert mean("expected-value", **keys) > mean(classic, **keys) + 5


def test_its_long_run_mean_includes_the_penalty():
    rules = sim.Rules.load("zilch", target=1_000_000)
    games = sim.tournament(
        ["expected-value"] * 2, games=400, rules=rules, seed=1, keep_games=True
    ).game_rows
    per_turn = (games["score_1"] + games["score_2"]).sum() / games["turns"].sum()
    assert per_turn == pytest.approx(620.854672, abs=3.5)
