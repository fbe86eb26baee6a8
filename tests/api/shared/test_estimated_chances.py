"""Estimates are held against exact chances, at tables that are small enough to solve."""

import numpy as np
import pytest

import sim
from sim.api.shared.estimated_chances import Estimator, Moves
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.policy.situations import Situations
from sim.policy.table_policy import Tables
from sim.solver.duel.optimal import optimal_policy
from sim.solver.table.three import optimal_three

ROUNDING = 1e-5
HOUSE = {"hot_dice": "forced", "four_twos_wipe": True, "six_of_a_kind_wins": True}


def is_inside(exact, intervals):
    return (intervals[:, 0] - ROUNDING <= exact) & (exact <= intervals[:, 1] + ROUNDING)


@pytest.mark.parametrize(
    ("players", "rules"),
    [
        (3, sim.Rules(target=1500)),
        (3, sim.Rules(target=1000, final_round=True)),
        (3, sim.Rules(target=700, **HOUSE)),
        (2, sim.Rules(target=1000, farkle_penalty=500, lowest_score=-500)),
    ],
)
def test_intervals_cover_exact_chances_and_noise_ranks_no_move(players, rules):
    perfect = optimal_three(rules) if players == 3 else optimal_policy(rules)
    estimator, terms = Estimator(optimal_policy(rules)), terms_of(rules)
    rng, covered, costs_covered, regrets = np.random.default_rng(1), [], [], []
    for seed in range(40):
        scores = rng.integers(0, terms.goal * 2 // 3, players)
        farkles = rng.integers(0, terms.farkle_counts, players)
        dice = rng.integers(1, 5) + np.array([1, 1, 0, 0])
        total = rng.integers(1, 6) + np.array([0, 0, 1, 1])
        moves = Moves(total, hands_of(rules).with_dice(dice), np.array([0, 1, 0, 1]))
        turn = Tables(scores[None]) if players == 3 else Situations.one(*scores, *farkles)
        bank, roll = perfect.worth(turn.take(0 * total), total, moves.hand)
        exact = np.where(moves.bank, bank, roll)
        value, interval, cost_interval = estimator.estimate(scores, farkles, moves, 0.02, seed)
        cost = exact[value.argmax()] - exact
        assert (cost[cost_interval[:, 0] > 0] > 0).all()
        assert np.ptp(interval, axis=1).max() < 0.08
        covered.append(is_inside(exact, interval))
        costs_covered.append(is_inside(cost, cost_interval))
        regrets.append(-cost.min())
    # With 160 intervals, 92% is about two standard errors below what they claim.
    assert np.mean(covered) >= 0.92
    assert np.mean(costs_covered) >= 0.95
    assert np.mean(regrets) < 0.0003
