import copy
import pickle

import numpy as np
import pytest

from tests.agents import HOUSE_RULES
from tests.examples import SHORT
from tests.rl.playing import KINDS, make, play

BOTS = """
import neighbour
import sim

@sim.strategy
def careful(turn):
    return turn.total >= neighbour.LIMIT

class Moody:
    def __init__(self):
        self.moves = 0

    def move(self, game, rng):
        self.moves += 1
        legal = game.legal_moves()
        return legal[(self.moves + rng.integers(9)) % len(legal)]
"""
COPIERS = pytest.mark.parametrize(
    "copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deep", "pickle"]
)


def check_copy(env, copier):
    play(env, 3)
    early, late = copier(env), copier(env)
    # One copy plays before the original and one after, so that anything shared would show.
    assert play(early) == play(env) == play(late)


@COPIERS
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rules", [SHORT, HOUSE_RULES["together"]], ids=["plain", "house"])
def test_a_copy_goes_on_as_the_original_does(kind, copier, rules):
    env = copier(make(kind, rules))
    env.reset(seed=1)
    check_copy(env, copier)
    env.np_random = np.random.default_rng(1)
    check_copy(env, copier)


@COPIERS
@pytest.mark.parametrize(
    ("kind", "name"), [("single", "Moody"), ("single", "careful"), ("vector", "careful")]
)
def test_a_copy_with_an_opponent_from_a_file(kind, name, copier, tmp_path):
    (tmp_path / "neighbour.py").write_text("LIMIT = 400")
    (tmp_path / "bots.py").write_text(BOTS)
    env = make(kind, rules=None, opponents=f"{tmp_path / 'bots.py'}:{name}")
    env.reset(seed=1)
    check_copy(env, copier)
