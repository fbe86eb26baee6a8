"""Estimates are held against exact chances, at tables that are small enough to solve."""

import numpy as np
import pytest

import sim
from sim.game.dice import DiceStream
from sim.model.course import may_bank, terms_of
from sim.model.hands import hands_of
from sim.model.situations import Situations
from sim.questions.advice.choice import Destinations
from sim.questions.advice.estimated_chances import Estimator
from sim.simulator import stepwise
from sim.solver.perfect.optimal import optimal_policy, optimal_three
from sim.solver.table.all_rivals import AllRivalsPolicy
from tests.examples import EVERY_KEY, close_to, few_dice

ROUNDING = 1e-5
HOUSE = {"hot_dice": "forced", "four_twos_wipe": True, "six_of_a_kind_wins": True}


def is_inside(exact, intervals):
    return (intervals[:, 0] - ROUNDING <= exact) & (exact <= intervals[:, 1] + ROUNDING)


@pytest.mark.parametrize(
    ("players", "rules"),
    [
        (3, sim.Rules(target=1500)),
        (3, sim.Rules(target=700, final_round=True)),
        (3, sim.Rules(target=700, **HOUSE)),
        (3, sim.Rules(target=1000, exact_target=True, must_keep=True)),
        (3, sim.Rules(target=1000, may_bank=few_dice, grow_sets=True, four_of_a_kind="double")),
        (2, sim.Rules.load(EVERY_KEY, entry=200)),
        (2, sim.Rules(target=600, piggyback=True, final_round=True, dice=5)),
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
        hand, banks = hands_of(rules).with_dice(dice), np.array([0, 1, 0, 1])
        legal = may_bank(terms, hands_of(rules), scores[0], total, hand) | (banks == 0)
        moves = Destinations(total[legal], hand[legal], banks[legal])
        turn = Situations.at(scores, farkles)
        bank, roll = perfect.worth(turn.take(0 * moves.total), moves.total, moves.hand)
        exact = np.where(moves.bank, bank, roll)
        value, interval, cost_interval = estimator.estimate(turn, moves, 0.02, seed)
        cost = exact[value.argmax()] - exact
        assert (cost[cost_interval[:, 0] > 0] > 0).all()
        assert np.ptp(interval, axis=1).max() < 0.08
        covered.extend(is_inside(exact, interval))
        costs_covered.extend(is_inside(cost, cost_interval))
        regrets.append(-cost.min())
    # With some 160 intervals, 92% is about two standard errors below what they claim.
    assert np.mean(covered) >= 0.92
    assert np.mean(costs_covered) >= 0.95
    assert np.mean(regrets) < (0.0006 if rules.exact_target else 0.0003)


@pytest.mark.parametrize("scores", [[2, 4, 3], [5, 4, 3], [4, 1, 2]])
@pytest.mark.parametrize(
    ("ending", "widest"), [({"rounds": 2}, 0.08), ({"equal_turns": True}, 0.16)]
)
def test_intervals_cover_exact_chances_in_every_seat(ending, widest, scores):
    rules = sim.Rules(target=600, **ending)
    perfect, estimator = optimal_three(rules), Estimator(optimal_policy(rules))
    hand = hands_of(rules).with_dice(np.array([3, 3, 1, 1]))
    moves = Destinations(np.array([4, 4, 5, 5]), hand, np.array([0, 1, 0, 1]))
    for seat in (1, 2, 3):
        turn = Situations.at(scores, 0, seat, 1)
        bank, roll = perfect.worth(turn.take(0 * moves.total), moves.total, moves.hand)
        interval = estimator.estimate(turn, moves, 0.005).interval
        assert is_inside(np.where(moves.bank, bank, roll), interval).all()
        assert np.ptp(interval, axis=1).max() < widest


def test_a_bank_that_is_offered_on_wins_as_often_as_in_the_plain_game():
    rules, games = sim.Rules(target=1500, piggyback=True), 1500
    policy, wins = AllRivalsPolicy(optimal_policy(rules)), 0
    policy.prepare(np.inf)
    for seed in range(games):
        opening, dice = ["111234"], DiceStream(seed)
        game = sim.Game(
            rules,
            3,
            first=0,
            dice=lambda n, first=opening, rest=dice: first.pop() if first else rest(n),
        )
        game.throw()
        game.play(sim.Move("111", bank=True))
        while not game.over:
            stepwise.take_step(game, policy)
        wins += game.winner == 0
    moves = sim.advise(throwing=3, total=1000, scores=[0] * 3, rules=rules).moves
    assert close_to(wins / games, moves.set_index("action")["value"]["bank"], games)


@pytest.mark.parametrize(
    ("scores", "within"), [([2, 5, 2], 0.05), ([6, 7, 9], 0.025), ([5, 8, 0], 0.05)]
)
def test_intervals_cover_exact_chances_where_last_turns_start_on_offers(scores, within):
    """In the second, bots that stop once they lead would put a chance out by four points."""
    rules = sim.Rules(target=500, dice=3, piggyback=True, final_round=True)
    hand = hands_of(rules).with_dice(np.array([2, 2, 1, 1]))
    moves = Destinations(np.array([3, 3, 4, 4]), hand, np.array([0, 1, 0, 1]))
    turn = Situations.at(scores)
    bank, roll = optimal_three(rules).worth(turn.take(0 * moves.total), moves.total, moves.hand)
    value, interval, _ = Estimator(optimal_policy(rules)).estimate(turn, moves, 0.005)
    exact = np.where(moves.bank, bank, roll)
    assert is_inside(exact, interval).all()
    assert value == pytest.approx(exact, abs=within)
