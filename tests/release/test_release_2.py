"""What users wrote against the second release, or stored with it, still works.

Seven known dice and the preset `zilch` have been corrected since, and its runs have the old ones.
"""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import sim
from tests.release import programs, programs_2
from tests.release.test_release import (
    as_json,
    check_flags,
    check_holds,
    check_replays,
    check_signatures,
)

FIXTURES = Path(__file__).parents[1] / "fixtures" / "release-2"
RECORD = json.loads((FIXTURES / "record.json").read_bytes())
RUNS = programs_2.FINISHED | programs_2.UNFINISHED


@pytest.fixture(autouse=True)
def among_the_stored_files(tmp_path, monkeypatch, undrawn):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))


def check_is_the_run(result, run):
    check_holds(result | {"command": None}, RECORD["runs"][run] | {"command": None})


def test_every_name_takes_the_arguments_that_it_took():
    check_signatures(programs_2.signatures(), RECORD["signatures"])


def test_every_command_takes_the_flags_that_it_took():
    check_flags(RECORD["flags"])


@pytest.mark.parametrize("command", RECORD["commands"], ids=lambda command: command[:40])
def test_a_command_prints_what_it_printed(command):
    values = command in programs_2.COMMANDS
    check_holds(programs.json_of(command), RECORD["commands"][command], values=values)


@pytest.mark.parametrize("run", programs_2.FINISHED)
def test_a_stored_run_reports_and_replays_with_every_bot(run):
    check_is_the_run(programs.json_of(f"report {run}"), run)
    assert check_replays(run) == set(sim.report(run).standings["bot"])


@pytest.mark.parametrize("run", RUNS)
def test_the_very_command_resumes_to_the_unbroken_result(run):
    for _ in "unfinished", "finished by this release":
        check_is_the_run(programs.json_of(f"{RUNS[run]} --out {run} --resume"), run)
    assert sim.replay(run, game=5).winner


@pytest.mark.parametrize("run", ["dice", "zilch"])
def test_a_new_run_has_the_corrections_and_an_old_one_says_that_it_has_not(run, caplog):
    old = programs.json_of(f"{RUNS[run]} --out {run} --resume")
    assert "since this run began" in caplog.text
    caplog.clear()
    new = programs.json_of(f"{RUNS[run]} --out {run} --force")
    assert programs.json_of(f"{RUNS[run]} --out {run} --resume") == new
    assert new["turn_stats"] != old["turn_stats"]
    assert "since this run began" not in caplog.text
    assert check_replays(run)


def test_a_new_run_without_a_final_round_is_not_taken_for_an_old_one(cli):
    words = [*shlex.split(RUNS["zilch"]), "--out", "new"]
    assert cli(*words, "--set", "final_round=false").returncode == 0
    assert "final_round has changed" in cli(*words, "--resume").stderr


@pytest.mark.parametrize("run", ["zilch", "functions"])
def test_the_command_in_an_old_report_repeats_its_run(run):
    command = sim.report(run).command.removeprefix("python -m sim ")
    assert programs.json_of(command)["standings"] == RECORD["runs"][run]["standings"]


def test_the_report_of_a_run_with_old_dice_gives_their_weights():
    command = sim.report("dice").command
    assert command.startswith("# Dice have been corrected")
    for old in "2/1/1/1/1/1 for tengris", "3/3/3/3/3/8 for ci", "3/1/1/1/7/3 for painted":
        assert old in command


def test_a_report_that_has_no_checksum_is_kept_once():
    Path("zilch/report.html").write_text("with my notes")
    for _ in range(2):
        sim.report("zilch")
    assert [file.read_text() for file in Path("zilch").glob("*.bak*")] == ["with my notes"]


def test_a_stored_game_goes_on_with_its_own_dice_and_rules():
    Path("my.csv").unlink()
    check_holds(as_json(programs_2.game_played_on()), RECORD["game"])
    game = programs_2.played([], ["bots.py:chaser@my.csv:red"], resume="game.json").game
    assert game.loadouts[0][0].weights == (2, 1, 1, 1, 1, 1, 0)
    assert not game.rules.final_round


def test_a_run_with_the_old_last_turns_opens_and_says_why_some_games_differ():
    assert sim.report("last-turns").standings["wins"].sum() == 4000
    cause = "all-rivals now plays its last turns from a table"
    assert sim.replay("last-turns", game=123).winner
    with pytest.raises(sim.BotError, match=cause):
        sim.replay("last-turns", game=124)
    rules, bots = sim.Rules(target=1000, final_round=True), ["all-rivals"] * 4
    with pytest.raises(sim.InputError, match=cause):
        sim.tournament(
            bots, players=4, games=4000, rules=rules, seed=1, out="last-turns", resume=True
        )
