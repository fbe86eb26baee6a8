import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sim
import strategies
from sim.rulebook.presets import PRESETS

LISTED = sim.bots().bots
ROOT = Path(sim.__file__).parents[1]


def test_all_six_are_listed_with_a_line_on_each():
    six = {
        "threshold",
        "dice-threshold",
        "catch-up",
        "expected-value",
        "dynamic-programming",
        "random",
    }
    assert six <= set(LISTED["bot"])
    assert LISTED["about"].str.endswith(".").all()
    assert strategies.optimal is strategies.dynamic_programming


@pytest.mark.parametrize("preset", PRESETS)
def test_every_built_in_finishes_its_games_under_every_preset(preset):
    rules = sim.Rules.load(preset, target=600, lowest_score=0)
    field = [bot for bot in LISTED["bot"] if bot != "optimal-3"]
    result = sim.tournament(field, games=3 * len(field), players=len(field), rules=rules, seed=1)
    assert result.unfinished == 0


def test_a_rule_short_enough_to_remember_wins_49_percent():
    assert sim.evaluate(["catch-up", "optimal"]).results["win_rate"][0] > 0.49


@pytest.mark.parametrize("dice", [5, 6])
def test_casual_is_a_threshold_that_throws_hot_dice(dice):
    def by_count(turn):
        return turn.total >= 350 and turn.dice < dice

    def points(bot):
        return sim.turns(bot, rules=sim.Rules(dice=dice), exact=True).mean

    assert points("casual") == pytest.approx(points(by_count), abs=1e-9)
    assert points("casual") > points("threshold:350") + 10


def test_casual_beats_threshold_as_the_docs_say():
    rate = sim.evaluate(["casual", "threshold"]).results["win_rate"][0]
    assert rate == pytest.approx(0.5870, abs=5e-5)


def test_a_file_dropped_into_the_folder_adds_its_bots(tmp_path):
    for package in ("sim", "strategies"):
        kernels = shutil.ignore_patterns("*.nb[ic]")
        shutil.copytree(ROOT / package, tmp_path / package, ignore=kernels)
    source = "import sim\n@sim.strategy\ndef new_one(turn):\n    return True\n"
    (tmp_path / "strategies" / "new_one.py").write_text(source)
    check = (
        "import sim; from strategies import new_one; print(new_one, list(sim.bots().bots['bot']))"
    )
    run = subprocess.run(
        [sys.executable, "-c", check], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.count("new-one") == 2
