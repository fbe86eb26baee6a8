"""A class competition."""

import _thread
import json
import re
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import sim
from sim.roster.screening import Screen
from sim.rulebook.loadouts import read_loadout
from tests.examples import SHORT

GOOD = "import sim\n@sim.strategy\ndef my_bot(turn):\n    return turn.total >= 350\n"
BAD = {
    "syntax": ("def my_bot(turn:\n", "SyntaxError"),
    "imports": ("import no_such_module\n", "ModuleNotFoundError"),
    "asks": (GOOD.replace("350", "int(input())"), "asked for input"),
    "exits": ("import sys\nsys.exit(0)\n", "tried to exit"),
    "dies": (GOOD.replace("350", "__import__('os')._exit(3)"), "code 3"),
    "empty": ("", "defines no bots"),
}


def test_every_failure_is_listed_and_the_rest_play(write, cli):
    for name, (source, _) in BAD.items():
        write(f"class/{name}.py", source)
    write("class/random.py", GOOD)
    write(
        "class/prints.py",
        "print('hello')\n" + GOOD.replace("    return", "    print('hm')\n    return"),
    )
    run = cli(
        "tournament",
        "class",
        "--keep-going",
        "--games",
        100,
        "--set",
        "target=1500",
        "--json",
    )
    result = json.loads(run.stdout)
    assert {row["bot"] for row in result["standings"]} == {
        "class/prints.py:my_bot",
        "class/random.py:my_bot",
    }
    reasons = {each["bot"].partition(".")[0]: each["reason"] for each in result["left_out"]}
    assert len(reasons) == len(BAD)
    for name, (_, reason) in BAD.items():
        assert reason in reasons[f"class/{name}"]
    assert "hello" in run.stderr


def test_a_bot_that_never_answers_is_stopped_and_its_position_is_named(write):
    write("class/spins.py", GOOD.replace("return turn.total >= 350", "while True: pass"))
    bots, options = ["class", "threshold", "casual"], {"games": 2, "rules": SHORT}
    for seconds in 3, 10, 30:  # on a busy machine, the time can run out before it is asked
        result = sim.tournament(bots, keep_going=True, time_limit=seconds, **options)
        (failure,) = result.left_out
        if "in play on" in failure.reason:
            break
    assert f"time limit of {seconds} s in play on 0 against 0, keeping" in failure.reason
    assert len(result.standings) == 2


def test_bots_lists_both_kinds_and_a_tournament_asks_for_keep_going(write, cli):
    write("class/a.py", GOOD + GOOD.replace("my_bot", "broken").replace("350", "1 / 0"))
    run = cli("bots", "class", "--set", "target=1500", "--json")
    listed = json.loads(run.stdout)
    assert [each["bot"] for each in listed["bots"]] == ["class/a.py:my_bot"]
    assert [each["bot"] for each in listed["failures"]] == ["class/a.py:broken"]
    assert run.returncode == 2
    with pytest.raises(sim.InputError, match=r"(?s)--keep-going.*ZeroDivisionError"):
        sim.tournament(["class", "threshold"], rules=SHORT)


@pytest.mark.usefixtures("unrendered")
def test_a_bot_that_fails_in_mid_run_leaves_no_trace_in_the_results(tmp_path):
    @sim.strategy
    def late(turn):
        return (
            1 / (turn.score - 1450) > 0 or turn.total >= 300
            if turn.dice == 1
            else turn.total > 200 + 1 / (turn.total - 1250)
        )

    others, options = (
        ["threshold:300", "threshold:400"],
        {"games": 20_000, "rules": SHORT, "seed": 1},
    )
    result = sim.tournament([*others, late], keep_going=True, out=tmp_path, **options)
    assert [failure.bot for failure in sim.report(tmp_path).left_out] == ["late"]
    assert result.standings.equals(sim.tournament(others, **options).standings)


def test_no_more_bots_are_tried_at_once_than_there_are_cores_to_use(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert Screen(sim.Rules(target=500), 2, None, None)._jobs == 1


@pytest.mark.parametrize(("hang", "jobs"), [(int, 1), (partial(time.sleep, 60), 2)])
def test_a_bot_that_loops_in_a_rare_position_is_left_out_by_name(hang, jobs):
    class Stuck:
        def move(self, game, rng):
            while game.showing == (1, 2, 3, 4, 5, 6):
                hang()
            return game.legal_moves()[1]

    def stuck(turn):
        while (turn.score, turn.rival, turn.total) == (1450, 1400, 50):
            hang()
        return turn.total >= 300

    others = ["threshold:50", "threshold:400"]
    options = {"games": 2000, "seed": 1, "jobs": jobs, "rules": SHORT}
    result = sim.tournament([stuck, Stuck, *others], keep_going=True, time_limit=1, **options)
    assert [failure.bot for failure in result.left_out] == ["stuck", "Stuck"]
    for failure in result.left_out:
        assert re.search(r"time limit of 1 s.*\n.*test_screening.py, line", failure.reason)
    assert re.search("on 1,450 against 1,400, .* total of 50", result.left_out[0].reason)
    assert result.standings.equals(sim.tournament(others, **options).standings)


def test_ctrl_c_leaves_no_trial_running(write):
    def press_once_both_hang():
        while len(list(Path().glob("*.pid"))) < 2:
            time.sleep(0.02)
        _thread.interrupt_main()

    hang = "open(f'{os.getpid()}.pid', 'w').close(); time.sleep(60)"
    player = f"    def move(self, game, rng):\n        {hang}\n"
    for name in "ab":
        write(f"class/{name}.py", f"import os, time\nclass One:\n{player}class Two:\n{player}")
    threading.Thread(target=press_once_both_hang, daemon=True).start()
    before = set(psutil.Process().children())
    with pytest.raises(KeyboardInterrupt):
        sim.bots("class", jobs=2, rules=SHORT)
    time.sleep(0.5)  # in which the next bot of each file would be started
    assert not [each for each in set(psutil.Process().children()) - before if is_a_trial(each)]


def is_a_trial(process):
    with suppress(psutil.Error):
        return "trial()" in " ".join(process.cmdline())


def test_a_trial_gets_more_saved_dice_than_a_command_line_holds(write):
    saved = {f"bot{n}@gone.csv:mine": read_loadout("6xodd") for n in range(1000)}
    screen = Screen(sim.Rules(target=300), 2, None, 1, saved)
    [(passed, failures)] = screen([write("mine.py", GOOD)])
    assert (len(passed), failures) == (1, [])
