import numpy as np

import sim
from sim.pages.statistics import wilson
from sim.simulator.engine.lanes import Starts
from sim.simulator.rollouts import Rollouts
from sim.solver.perfect.optimal import optimal_policy
from tests.examples import close_to

RULES = sim.Rules(target=1000, farkle_penalty=500, lowest_score=-500)
SCORES, FARKLES = np.array([[10, 2], [-6, 12], [10, 2]]), np.array([[0, 0], [0, 2], [2, 0]])


def check_wins(in_order, chance):
    policy, games = optimal_policy(RULES), np.array([30_000, 20_000, 40_000])
    policy.prepare(np.inf)
    wins, _ = Rollouts(policy).play(Starts(SCORES, FARKLES, games, in_order), 1, 0)
    assert list(wins.sum(axis=1)) == list(games)
    low, high = wilson(wins[:, 0], games)
    exact = [chance(*pair) for pair in zip(SCORES, FARKLES, strict=True)]
    assert (abs(wins[:, 0] / games - exact) < high - low).all()


def moving_first(scores, farkles):
    mine, theirs = farkles.tolist()
    return sim.solve(RULES).win_chance(*(50 * scores).tolist(), farkles=mine, rival_farkles=theirs)


def test_games_in_order_start_with_the_first_place():
    check_wins(True, moving_first)


def test_a_start_goes_with_its_place_to_any_seat():
    check_wins(False, lambda s, f: (moving_first(s, f) + 1 - moving_first(s[::-1], f[::-1])) / 2)


def test_games_start_with_their_offers():
    rules, games = sim.Rules(target=1000, piggyback=True), np.full(3, 30_000)
    policy, scores = optimal_policy(rules), np.tile([2, 14], (3, 1))
    policy.prepare(np.inf)
    totals, dice = np.array([0, 14, 1]), np.array([6, 5, 1])
    starts = Starts(scores, 0 * scores, games, True, (totals, policy.hands.with_dice(dice)))
    wins, _ = Rollouts(policy).play(starts, 1, 0)
    fresh, taken = (sim.solve(rules).win_chance(100, 700, *at) for at in ((), (700, 5)))
    assert all(map(close_to, wins[:, 0] / games, [fresh, taken, fresh], games))
