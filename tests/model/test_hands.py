"""Every kernel reads its hands from the tables: here there are more of them, and loaded ones."""

import dataclasses
import itertools
import math
from functools import cache, reduce

import numpy as np
import pytest

import sim
from sim.model import hands
from sim.model.scoring import scorer
from tests.examples import close_to, drops_fives

BOTS = ["optimal", "expected-value:2", "catch-up", drops_fives]
WEIGHTS = np.array([3, 1, 0, 1, 2, 1])


@dataclasses.dataclass(frozen=True)
class Remembering(hands.Hand):
    """It remembers the last keep's size, which changes nothing in the game."""

    kept: int = 0

    def after(self, keep):
        return Remembering(keep.left, len(keep.dice))


class Loaded(hands.Hand):
    def weights(self):
        return reduce(np.kron, [WEIGHTS] * self.dice)

    def after(self, keep):
        return Loaded(keep.left)


@pytest.fixture
def rules_with(monkeypatch):
    def rules_with(kind, target, **keys):
        """Each test needs a target of its own, as tables are cached by the rules."""
        monkeypatch.setattr(hands, "Hand", kind)
        return sim.Rules(target=target, **keys)

    return rules_with


def results(rules):
    played = sim.tournament(BOTS, rules=rules, games=3000, players=3, seed=1)
    audit = sim.audit("catch-up", rules=rules)
    learned = sim.learn(rules, games=300, seed=1).weights
    exact = [sim.solve(rules).first_player_win, audit.win_rate_vs_best_response]
    return played.turn_stats, learned, [*exact, audit.losses.to_numpy().sum()]


def test_more_hands_for_the_same_game_change_no_result(rules_with):
    keys = {"hot_dice": "forced", "entry": 300, "four_twos_wipe": True}
    plain = results(sim.Rules(target=1000, **keys))
    rules = rules_with(Remembering, 999, **keys)
    assert len(hands.hands_of(rules).dice) > 20
    played, learned, exact = results(rules)
    assert played.equals(plain[0])
    assert np.array_equal(learned, plain[1])
    assert exact == pytest.approx(plain[2], abs=1e-9)


def test_throws_need_not_be_equally_likely(rules_with):
    rules = rules_with(Loaded, 1498, dice=4)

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
