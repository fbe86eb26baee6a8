import json

import pytest

import sim
from sim.questions.loadout import command
from sim.rulebook.loadouts import read_loadout
from sim.solver.loadouts import search

SHORT = "--rules", "kingdom-come", "--set", "target=500"


def kingdom_come(target=500, **keys):
    return sim.Rules.load("kingdom-come", target=target, **keys)


def test_known_turns():
    result = sim.loadout("2xweighted", rules=kingdom_come(2000), top=0)
    assert list(result.rows["loadout"]) == ["2xweighted", "weighted", "ordinary"]
    assert list(result.rows["turns"][::2]) == pytest.approx([2.3964026021, 4.2657554150], abs=1e-9)
    assert (result.sets, result.exhaustive, result.partial) == (3, True, False)


def test_known_win_chances():
    dice = ["2xheavenly-kingdom", "odd"]
    found = sim.loadout(dice, rules=kingdom_come(2000), rival_loadout="2xodd", top=1).to_dict()
    best, second = found["rows"][:2]
    assert best["loadout"] == "2xheavenly-kingdom+odd"
    assert (best["win_first"], best["win_second"]) == pytest.approx((0.6577195951, 0.4848211116))
    assert best["win_rate"] == pytest.approx((0.6577195951 + 0.4848211116) / 2)
    assert second["win_rate"] is None


@pytest.mark.parametrize(
    "keys", [{"farkle_penalty": 100, "lowest_score": -200}, {"final_round": True}]
)
def test_win_chances_start_from_no_score(keys):
    rules = kingdom_come(**keys)
    row = sim.loadout("ordinary", rules=rules).rows.iloc[0]
    assert row["win_first"] == pytest.approx(sim.solve(rules).first_player_win)
    assert row["win_rate"] == pytest.approx(0.5)


def test_equal_dice_count_once_and_keep_their_names(write):
    file = write("mine.csv", "name,1,2,3,4,5,6\nRed one,6,6,6,6,6,12\n")
    result = sim.loadout(["fer", file, "hugos", [1, 1, 1, 1, 1, 2]], rules=kingdom_come(), top=0)
    assert result.sets == 4
    assert "fer+mine.csv:Red one+1/1/1/1/1/2" in list(result.rows["loadout"])
    assert len({read_loadout(text).filled(6).kinds for text in result.rows["loadout"]}) == 4


def test_refused_sets_are_left_out():
    result = sim.loadout("devils-head+odd", rules=kingdom_come(grow_sets=True), top=0)
    assert (result.sets, result.left_out, len(result.rows)) == (4, 2, 2)
    assert "Left out: 2 sets" in str(result)


def test_dice_that_never_fail():
    result = sim.loadout("3x1/0/0/0/0/0", rules=kingdom_come(4000, dice=3), top=1)
    best = result.to_dict()["rows"][0]
    assert (best["turns"], best["win_first"], best["never_fails"]) == (1, pytest.approx(1), True)
    assert "unbounded" in str(result)


def test_all_is_six_of_each():
    result = sim.loadout("all", rules=kingdom_come(dice=2), top=0)
    assert (result.sets, result.exhaustive) == (32 * 33 // 2, True)


def test_a_search_says_so(monkeypatch):
    monkeypatch.setattr(command, "_MOST_SETS", 1)
    options = {"rules": kingdom_come(dice=3), "top": 0}
    assert "Not exhaustive" in str(sim.loadout("odd+pie", **options))
    assert sim.loadout("odd+pie", exhaustive=True, **options).exhaustive


@pytest.mark.parametrize(
    ("module", "name", "exhaustive"), [(search, "_climb", False), (command, "_win_chances", True)]
)
def test_ctrl_c_shows_the_best_so_far(cli, monkeypatch, module, name, exhaustive):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(module, name, interrupt)
    run = cli("loadout", "2xodd", *SHORT, "--json")
    found = json.loads(run.stdout)
    assert (run.returncode, found["partial"], found["exhaustive"]) == (130, True, exhaustive)
    assert found["rows"][0]["loadout"] == "2xodd"
    assert "Partial" in cli("loadout", "2xodd", *SHORT).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("od", "unknown die"),
        ("odd+", "no die"),
        ("odd --set target=1000000", "past the limit"),
        ("odd --rival-loadout odd --set piggyback=true", "piggyback"),
        ("odd --top 0 --rival-loadout odd", "no effect"),
        ("odd --top 5 --rows 2", "--rows"),
        ("odd --rival-loadout 7xodd", "has 7 dice"),
        ("odd --rival-loadout devils-head --set grow_sets=true", "joker"),
    ],
)
def test_bad_input(cli, words, cause):
    run = cli("loadout", *words.split())
    assert run.returncode == 2
    assert cause in run.stderr
