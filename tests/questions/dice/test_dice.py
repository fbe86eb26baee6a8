import itertools
import json
import math

import pytest

import sim


def test_the_known_dice_come_with_their_doubts(cli):
    found = json.loads(cli("dice", "--json").stdout)
    weights = {die["name"]: die["weights"] for die in found["dice"]}
    assert (len(weights), weights["weighted"]) == (43, [10, 1, 1, 1, 1, 1, 0])
    assert found["doubts"].keys() < weights.keys()
    assert "fan wiki" in found["credit"]


def test_a_file_is_listed_and_its_dice_have_odds(write):
    write("mine.csv", "name,1,2,3,4,5,6\n" + "".join(f"d{n},{n},1,1,1,1,1\n" for n in range(8)))
    listed = sim.dice("mine.csv", out="listed")
    assert list(listed.dice["1"]) == pytest.approx([n / (n + 5) for n in range(8)])
    assert listed.to_dict()["credit"] is None
    assert sim.dice("odd+mine.csv:d3").loadout == "odd+mine.csv:d3"


def test_odds_are_those_of_counting_every_roll(tmp_path):
    rules = sim.Rules(dice=3)
    result, farkle = sim.dice("weighted+odd", rules=rules, out=tmp_path / "out"), 0
    for roll in itertools.product(range(1, 7), repeat=3):
        chance = math.prod(result.dice[str(face)][die] for die, face in enumerate(roll))
        farkle += chance * (sim.score(roll, rules=rules) == 0)
    assert result.farkle == pytest.approx(farkle)
    assert result.odds.set_index("left")["farkle"]["weighted"] == pytest.approx(4 / 15)
    assert {"faces.png", "farkles.png", "odds.csv"} < {f.name for f in (tmp_path / "out").iterdir()}


def test_dice_that_never_farkle_have_no_points_per_turn(cli):
    assert json.loads(cli("dice", "6x1/0/0/0/1/0", "--json").stdout)["turn_points"] is None
    assert "unbounded" in cli("dice", "6x1/0/0/0/1/0").stdout


def test_points_that_the_cut_off_would_decide_are_not_given():
    result = sim.dice("2x1000000/1/1/1/1/1", rules=sim.Rules(dice=2))
    assert (result.turn_points, result.bank_at) == (None, {})
    assert "past counting" in repr(result)
