import numpy as np
import pytest
from scipy.stats import binomtest

from sim.pages.statistics import ELO_PER_LOGIT, Ratings, loss_margins, wilson
from sim.simulator.schedule import tables_for


@pytest.mark.parametrize("wins", [0, 3, 20])
def test_wilson_agrees_with_scipy(wins):
    assert wilson(wins, 20) == pytest.approx(binomtest(wins, 20).proportion_ci(method="wilson"))


@pytest.mark.parametrize("players", [2, 5])
def test_ratings_recover_the_strengths_behind_the_wins(players):
    strength, tables = np.random.default_rng(1).normal(size=60), tables_for(60, players, 300, 1)
    shares = np.exp(strength[tables]) / np.exp(strength[tables]).sum(axis=1, keepdims=True)
    expected = 1500 + ELO_PER_LOGIT * (strength - strength.mean())
    assert Ratings(tables, shares * 1e7, 60).elo == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("games", [1, 10**9])
def test_a_winless_bot_has_a_rating(games):
    elo = Ratings(np.array([[0, 1], [0, 2], [1, 2]]), np.array([[games, 0]] * 3), 3).elo
    assert np.isfinite(elo).all()
    assert elo[0] > elo[1] > elo[2]


@pytest.mark.parametrize(("wins", "close"), [(5095, True), (5101, False)])
def test_too_close_turns_at_two_standard_errors(wins, close):
    ratings = Ratings(np.array([[0, 1]]), np.array([[wins, 10_000 - wins]]), 2)
    assert ratings.too_close([0], [1]).tolist() == [close]


@pytest.mark.parametrize("rare_games", [0.5, 3, 10, 100])
def test_loss_margins_allow_for_rare_games_that_lose_everything(rare_games):
    rng, games = np.random.default_rng(1), 500
    losses = rng.exponential(0.002, (1000, games)) + (
        rng.random((1000, games)) < rare_games / games
    )
    below, above = np.array([loss_margins(each.mean(), each.var(), games) for each in losses]).T
    error = 0.002 + rare_games / games - losses.mean(axis=1)
    assert np.mean(error > above) < 0.04
    assert np.mean(-error > below) < 0.04
