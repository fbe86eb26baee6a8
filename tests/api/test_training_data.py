import numpy as np
import pytest

import sim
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
