import json
from pathlib import Path

import numpy as np
import pytest

import sim
from tests.agents import HOUSE_RULES

FIXTURE = Path(__file__).parents[1] / "fixtures" / "learner-format-1.npz"


def grade(learner):
    return sim.evaluate([learner.bot, "optimal"], rules=learner.rules).results["win_rate"][0]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"final_round": True, "entry": 350, "dice": 4},
        {"farkle_penalty": 300, "hot_dice": "forced", "four_twos_wipe": True, "dice": 4},
    ],
)
def test_self_play_comes_near_perfect(keys):
    rules = sim.Rules(target=1000, **keys)
    assert (
        grade(sim.learn(rules, games=300_000, seed=1))
        > 0.48
        > sim.evaluate(["threshold:500", "optimal"], rules=rules).results["win_rate"][0]
    )


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_self_play_learns_house_rules_and_its_file_holds_them(rules, tmp_path):
    sim.learn(rules, games=200_000, seed=1).save(tmp_path / "learner.npz")
    learner = sim.Learner.load(tmp_path / "learner.npz")
    assert learner.rules == rules
    assert grade(learner) > 0.485 > grade(sim.learn(rules, games=10, seed=1))


@pytest.mark.parametrize("hand", [[3], [3, 4, 4], [3, 4, 0], [3, -1, 0], [9, 0, 0], [0, 0, 0]])
def test_a_position_needs_a_hand_that_the_rules_have(hand):
    learner = sim.learn(HOUSE_RULES["grow_sets"], games=1, seed=1)
    assert learner.estimate([[0, 0, 400, 3, 0, 0, 4, 3]]).shape == (1,)
    with pytest.raises(sim.InputError, match="rows of 8 numbers"):
        learner.estimate([[0, 0, 400, hand[0], 0, 0, *hand[1:]]])


def test_a_learner_is_seeded_and_survives_its_file(tmp_path):
    one, again, other = (sim.learn(sim.Rules(target=500), games=500, seed=s) for s in (1, 1, 2))
    one.save(tmp_path / "one.npz")
    assert np.array_equal(sim.Learner.load(tmp_path / "one.npz").weights, again.weights)
    assert not np.array_equal(one.weights, other.weights)


def test_the_first_format_still_opens_and_plays_as_it_did():
    rules = sim.Rules(target=500)
    assert sim.Learner.load(FIXTURE).rules == rules
    rate = sim.evaluate([str(FIXTURE), "threshold:300"], rules=rules).results["win_rate"][0]
    assert rate == pytest.approx(0.4977772365, abs=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a | {"learner": json.dumps({"format": 2})}, "format 2; upgrade"),
        (lambda a: a | {"weights": a["weights"][:, :2]}, "weights do not fit"),
        (lambda a: a | {"need_knots": a["need_knots"][::-1]}, "knots"),
        (lambda a: {"weights": a["weights"]}, "lacks 'learner'"),
    ],
)
def test_a_file_that_is_no_sound_learner_is_refused(tmp_path, change, message):
    with np.load(FIXTURE) as arrays:
        np.savez(tmp_path / "bad.npz", **change(dict(arrays)))
    with pytest.raises(sim.InputError, match=message):
        sim.Learner.load(tmp_path / "bad.npz")
