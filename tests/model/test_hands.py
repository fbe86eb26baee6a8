"""Every kernel reads its hands from the tables: here they are loaded."""

import itertools
import math
from functools import cache, reduce

import numpy as np
import pytest

import sim
from sim.model import hands
from sim.rulebook.scoring import scorer
from tests.examples import close_to

WEIGHTS = np.array([3, 1, 0, 1, 2, 1])


def test_throws_need_not_be_equally_likely(monkeypatch):
    monkeypatch.setattr(hands, "_weights", lambda hand: reduce(np.kron, [WEIGHTS] * hand.dice))
    rules = sim.Rules(target=1498, dice=4)  # its own, as tables are cached by the rules

    @cache
    def mean(total, dice):
        """Of banking from 300 on, by trying every roll."""
        if total >= 300:
            return total
        rolls = itertools.product(range(1, 7), repeat=dice)
        return sum(
            math.prod(WEIGHTS[face - 1] / 8 for face in roll) * mean(total + keep.points, keep.left)
            for roll in rolls
            for keep in scorer(rules).read(roll).keeps[:1]
        )

    assert sim.turns("threshold", rules=rules, exact=True).mean == pytest.approx(mean(0, 4))
    played = sim.turns("threshold", rules=rules, seed=1)
    assert abs(played.mean - mean(0, 4)) < 2 * played.margin
    first = sim.tournament(["optimal"] * 2, rules=rules, games=100_000, seed=1).by_seat[0]
    assert close_to(first, sim.solve(rules).first_player_win, 100_000)
    learned = sim.learn(rules, games=50_000, seed=1).estimate([[0, 0, 0, 4, 0, 0]])[0]
    assert learned == pytest.approx(sim.solve(rules).first_player_win, abs=0.03)
