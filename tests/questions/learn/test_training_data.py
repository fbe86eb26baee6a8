import numpy as np
import pytest

import sim
from sim.bot.kinds import PolicyBot
from sim.policy.networks.actions import Actions, agents_detail
from sim.policy.policy import Policy
from sim.questions.learn.command import _valued
from sim.solver.perfect.optimal import optimal_policy
from tests.agents import HOUSE_RULES
from tests.examples import SHORT

RULES = sim.Rules.load(SHORT, entry=350, farkle_penalty=200, hot_dice="forced")


@pytest.mark.parametrize("drawn", ["play", "evenly"])
def test_training_data_holds_the_solvers_values(drawn):
    data, solution = sim.training_data(500, drawn=drawn, rules=RULES, seed=1), sim.solve(RULES)
    assert data.observations.shape == (500, 14)
    assert np.array_equal(np.isfinite(data.action_values), data.masks)
    assert data.masks.any(axis=1).all()
    assert data.values[:20] == pytest.approx(
        [solution.win_chance(*row) for row in data.positions[:20]]
    )
    assert np.array_equal(
        sim.training_data(500, drawn=drawn, rules=RULES, seed=1).positions, data.positions
    )


def test_a_bank_is_worth_what_it_leaves_the_rival():
    data, solution = sim.training_data(200, rules=SHORT, seed=1), sim.solve(SHORT)
    for row in np.flatnonzero(data.masks[:, 1]):
        score, rival, total = data.positions[row, :3]
        banked = score + total + round(1000 * data.observations[row, 8])
        expected = 1 if banked >= 1500 else 1 - solution.win_chance(rival, banked)
        assert data.action_values[row, 1] == pytest.approx(expected)


def test_play_meets_the_opening_far_more_often_than_an_even_draw():
    played, even = (
        sim.training_data(5000, drawn=d, rules=SHORT, seed=1) for d in ("play", "evenly")
    )
    assert (played.positions[:, 2] == 0).mean() > 0.3 > 0.03 > (even.positions[:, 2] == 0).mean()


class BestAction(Policy):
    assisted = False

    def __init__(self, rules):
        super().__init__("best", rules, agents_detail(rules))
        self.perfect, self.actions = optimal_policy(rules), Actions(rules)
        self.perfect.prepare(np.inf)

    def decide(self, questions):
        values = _valued(self.perfect, questions).action_values
        return self.actions.moves(questions, np.nanargmax(values, axis=1))


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_the_best_of_the_action_values_is_perfect_play(rules):
    bot = PolicyBot.of("best", "", BestAction(rules))
    rate = sim.evaluate([bot, "optimal"], rules=rules).results["win_rate"][0]
    assert rate == pytest.approx(0.5, abs=1e-8)


@pytest.mark.parametrize("drawn", ["play", "evenly"])
@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_an_observation_holds_all_that_the_values_depend_on(rules, drawn):
    data = sim.training_data(10_000, drawn=drawn, rules=rules, seed=1)
    assert np.array_equal(np.isfinite(data.action_values), data.masks)
    assert data.masks.any(axis=1).all()
    _, first, which = np.unique(data.observations, axis=0, return_index=True, return_inverse=True)
    np.testing.assert_allclose(data.action_values[first[which.ravel()]], data.action_values)
    if rules.grow_sets:
        assert data.positions[:, 6:].any()
    if rules.piggyback:
        offers = data.observations[:, data.feature_names.index("offer")] == 1
        assert offers.any()
        taken = data.action_values[offers, data.action_names.index("take")]
        np.testing.assert_array_equal(taken, data.values[offers])
