"""Loaded dice in `score` and `advise`."""

import json

import numpy as np
import pytest

import sim

KINGDOM = sim.Rules.load("kingdom-come", target=2000)
SAFE = "6x1/0/0/0/1/0"


def best(*dice, rules=KINGDOM, **options):
    return sim.advise(*dice, rules=rules, **options).moves["value"][0]


def test_a_score_says_which_die_each_keep_takes(cli):
    words = ["score", *"j11x53", "--loadout", "devils-head+weighted"]
    assert "x 1 x x x x (weighted)" in cli(*words).stdout
    found = json.loads(cli(*words, "--json").stdout)
    assert (found["points"], found["dice"]) == (1050, ["j", 1, 1, 3, 5])
    assert found["dice_positions"] == [1, 2, 3, 6, 5]
    assert found["keeps"][0]["dice_names"] == ["devils-head", "weighted", "ordinary", "ordinary"]
    assert sorted(k["dice_positions"] for k in found["keeps"] if k["dice"] == [1]) == [[2], [3]]


def test_arrays_score_as_single_throws_do():
    rows = [["j", 1, 1, "x", 5, 3], [0, 2, 3, 4, 6, None], [5, 5, 5, 2, 3, 4]]
    assert [sim.score(row, loadout="devils-head") for row in rows] == [1050, 0, 500]
    assert sim.score(rows, loadout="devils-head").tolist() == [1050, 0, 500]
    assert sim.score(np.array([[[0, 4, 4, 2, 3, 3]]]), loadout="balatros").tolist() == [[1500]]
    with pytest.raises(sim.InputError, match="die 1, pie, cannot show a 6"):
        sim.score(np.full((2, 6), 6), loadout="pie")


def test_fair_dice_have_no_more_fields(cli):
    found = json.loads(cli("score", "1", "--json").stdout)
    keeps = [{"dice": [1], "points": 100, "left": 6}]
    assert found == {"dice": [1], "points": 100, "ending": None, "keeps": keeps}
    moves = sim.advise("15", total=200, goal="points").moves
    assert list(moves) == ["keep", "action", "total", "dice", "value"]


@pytest.mark.parametrize(
    ("goal", "loadout", "value"),
    [
        ("points", "weighted", 765.538674),
        ("points", "devils-head", 654.217598),
        ("points", "3xodd+2xheavenly-kingdom", 1097.093698),
        ("turns", "2xweighted", 2.3964026021),
        ("turns", "ordinary", 4.2657554150),
        ("turns", SAFE, 1),
        ("reach:9000", SAFE, 1),
    ],
)
def test_known_values_of_a_fresh_turn(goal, loadout, value):
    assert best(throwing=6, goal=goal, loadout=loadout) == pytest.approx(value, rel=1e-9)


def test_winning_minds_the_dice_of_both():
    mine, theirs = "2xheavenly-kingdom+odd", "2xodd"
    assert best(throwing=6, loadout=mine, rival_loadout=theirs) == pytest.approx(0.6577195951)
    assert best(throwing=6, loadout=theirs, rival_loadout=mine) == pytest.approx(1 - 0.4848211116)


@pytest.mark.parametrize("goal", ["win", "points", "turns", "reach:1000"])
def test_a_keep_is_worth_what_the_dice_that_it_leaves_are(goal):
    options = {"goal": goal, "loadout": "ordinary+weighted+devils-head"}
    advice = sim.advise("1 1 j x 2 4", total=100, rules=KINGDOM, **options)
    rolls = [move for move in advice.to_dict()["moves"] if move["action"] == "roll"]
    assert sorted(move["keep_positions"] for move in rolls) == [[1], [1, 2], [2], [3, 1, 2]]
    assert ["j", 1, 1] in [move["keep"] for move in rolls]
    assert "keep x 1 x x x x (weighted) and roll" in str(advice)
    for move in rolls:
        left = "".join("ox"[n in (4, *move["keep_positions"])] for n in range(1, 7))
        after = sim.advise(throwing=left, total=move["total"], rules=KINGDOM, **options).moves
        assert after.set_index("action")["value"]["roll"] == pytest.approx(move["value"])


def test_a_count_will_do_where_it_says_which_dice():
    options = {"total": 300, "goal": "points", "loadout": "6xodd"}
    assert best(throwing=2, **options) == best(throwing="xoxxox", **options)


def test_an_open_set_grows_by_the_chances_of_the_die_that_is_left():
    rules = sim.Rules.load(KINGDOM, grow_sets=True)
    options = {"total": 600, "open_set": "444", "goal": "reach:1000", "rules": rules}
    assert best(throwing="oxxxxx", loadout="0/1/0/3/0/0", **options) == pytest.approx(0.75)
    with pytest.raises(sim.InputError, match="set aside cannot show 4 4 4"):
        best(throwing="xxxooo", loadout="1/1/1/0/1/1", **options)


def test_an_exact_target_limits_the_points_of_dice_that_never_farkle():
    rules = sim.Rules(target=500, dice=2, exact_target=True, single_five=100)
    assert best(throwing=2, goal="points", loadout="2x1/0/0/0/1/0", rules=rules) == 500


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("score 111111 --loadout wieghted", "did you mean 'weighted'"),
        ("score 111111 --loadout 7xodd", "7xodd has 7 dice"),
        ("score 611111 --loadout pie", "die 1, pie, cannot show a 6"),
        ("score 1j1111 --loadout odd", "die 2, ordinary, cannot show a joker"),
        ("score 115 --loadout odd", "each of the 6 dice"),
        ("score 1x5", "need a --loadout"),
        ("advise 111111 --loadout odd --set piggyback=true", "piggyback"),
        ("advise 111111 --rival-loadout 7xodd", "7xodd has 7 dice"),
        ("advise 111111 --rival-loadout odd --goal turns", "--rival-loadout has no effect"),
        ("advise 111111 --loadout odd --scores 0 0 0", "only for two players"),
        ("advise --throwing 3 --loadout odd", "such as oooxxx"),
        ("advise --throwing oxo --loadout odd", "not 'oxo'"),
        ("advise --throwing xxxxxx --loadout odd", "--throwing 6"),
        ("advise --throwing oxoxoo", "needs a --loadout"),
        (f"advise --throwing 6 --goal points --loadout {SAFE}", "no limit"),
        ("advise --throwing 6 --goal points --loadout 6x1000/1/1/1/1/1", "too rarely"),
        ("play --loadout odd pie", "2 loadouts for 1 person"),
        ("play threshold --rival-loadout odd", "--rival-loadout has no effect"),
    ],
)
def test_bad_input(cli, words, message):
    run = cli(*words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
