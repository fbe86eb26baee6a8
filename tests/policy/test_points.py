import numpy as np
import pytest
from hypothesis import given, settings

import sim
from sim.best_turn.cutoffs import reach
from sim.model.course import after_turn
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.policy.points import PointsPolicy
from sim.solver.turns import forward
from tests.examples import rule_sets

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
    rules = sim.Rules.load("zilch", target=200_000, final_round=False)
    games = sim.tournament(
        ["expected-value"] * 2, games=2000, rules=rules, seed=1, keep_games=True
    ).game_rows
    per_turn = (games["score_1"] + games["score_2"]).sum() / games["turns"].sum()
    assert per_turn == pytest.approx(620.854672, abs=3.5)


@settings(max_examples=30)
@given(rule_sets(target=1_000_000, four_twos_wipe=False, six_of_a_kind_wins=False))
def test_its_mean_is_the_mean_change_of_score_under_any_rules(rules):
    policy = PointsPolicy(rules)
    terms, most = policy.terms, reach(rules, forward.NEGLIGIBLE)
    score, counts = 10_000 // terms.step, np.arange(terms.farkle_counts)
    situations = Situations.of_two(score, 0, counts)
    walk = forward.Walk(policy, situations, policy.classes, most).finish()
    ends = [(BANK, total, chance) for total, chance in enumerate(walk.banked.T)]
    ends += [(ending, 0, walk.endings[:, ending]) for ending in THROWN_ENDINGS]
    change, chain = np.zeros(len(counts)), np.zeros((len(counts), len(counts)))
    for ending, gain, chance in ends:
        after, count = after_turn(terms, score, counts, ending, gain)
        change += chance * (after - score) * terms.step
        chain[counts, count] += chance
    long_run = np.linalg.matrix_power((chain + np.eye(len(counts))) / 2, 1000)[0]
    assert policy.mean_points() == pytest.approx(long_run @ change, abs=1e-6)
