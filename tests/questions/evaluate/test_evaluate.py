import numpy as np
import pytest

import sim
from sim.model.situations import Situations
from sim.solver.perfect.optimal import optimal_three
from tests.examples import SHORT, chaser, close_to, picky
from tests.reference import Reference

FINAL = sim.Rules(target=1000, final_round=True)


@pytest.mark.parametrize(
    ("bots", "rules", "why"),
    [
        ([chaser, *["threshold"] * 3], SHORT, "chaser looks at its rivals"),
        (["threshold"] * 4, FINAL, "final round"),
        ([chaser] * 3, sim.Rules(target=5000, farkle_penalty=100), "three bots .* states"),
        (["random", "threshold"], SHORT, "random is a player class"),
    ],
)
def test_where_nothing_exact_exists_it_says_why_and_names_tournament(bots, rules, why):
    with pytest.raises(sim.InputError, match=f"{why}.*use tournament"):
        sim.evaluate(bots, rules=rules)


def by_seat(bots, scores, rules):
    return np.array(list(sim.evaluate(bots, scores=scores, rules=rules).results["by_seat"]))


@pytest.mark.parametrize(
    ("keys", "scores"),
    [
        ({"entry": 200}, (0, 150)),
        ({"piggyback": True}, (250, 100)),
        ({"farkle_penalty": 100, "lowest_score": -200}, (-150, 50)),
    ],
)
def test_perfect_players_from_any_scores_agree_with_the_reference(keys, scores):
    rules = sim.Rules(target=400, dice=3, **keys)
    known = Reference(rules.to_dict())
    one, other = known.win_chance(*scores), known.win_chance(*scores[::-1])
    expected = np.array([[one, 1 - other], [other, 1 - one]])
    assert by_seat(["optimal"] * 2, scores, rules) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("bots", "scores", "keys"),
    [
        ([picky, chaser], [500, 100], {"piggyback": True, "final_round": True, "dice": 3}),
        (["threshold@2xweighted", chaser], [0, 600], {}),
        (
            ["threshold:300", "threshold:500", "casual", "expected-value"],
            [-200, 0, 600, 300],
            {"farkle_penalty": 100, "lowest_score": -300},
        ),
        ([chaser, "casual", "threshold"], [0, 600, 300], {}),
    ],
)
def test_games_from_starting_scores_go_as_evaluate_says(bots, scores, keys):
    rules, games = sim.Rules(target=800, **keys), 24_000
    exact = sim.evaluate(bots, scores=scores, rules=rules).results
    run = sim.tournament(bots, scores=scores, rules=rules, players=len(bots), games=games, seed=1)
    played = run.seats.set_index("bot").loc[exact["bot"]].to_numpy()
    assert close_to(played, np.array(list(exact["by_seat"])), games / len(bots)).all()


def test_three_bots_may_be_alike_and_start_apart():
    rules, scores = sim.Rules(target=600), [0, 400, 200]
    alike = by_seat(["optimal-3"] * 3, scores, rules)
    solved = optimal_three(rules).win_chances(Situations.at([[0, 8, 4], [0, 4, 8], [4, 0, 8]]))
    assert alike[0, 0] == pytest.approx(solved[:2, 0].mean(), abs=1e-6)
    assert alike[1, 2] == pytest.approx(solved[1:, 2].mean(), abs=1e-6)
    assert alike.mean(axis=1).argsort().tolist() == [0, 2, 1]


def test_a_head_start_alone_is_a_nearer_target():
    ahead = sim.evaluate("threshold:300", scores=[500], rules=SHORT)
    assert ahead.turns == pytest.approx(sim.evaluate("threshold:300", rules=FINAL).turns)
    assert "1,500 from 500" in str(ahead)


def test_the_result_shows_the_scores():
    result = sim.evaluate("threshold", "casual", scores=[0, "1,000"], rules=SHORT)
    assert result.to_dict()["scores"] == [0, 1000]
    assert "casual, starting on 1,000, wins" in str(result)
    with pytest.raises(sim.InputError, match="one starting score for each bot"):
        sim.evaluate("threshold", "casual", scores=[0], rules=SHORT)
