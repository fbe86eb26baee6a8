import sys

import pytest

import sim
from sim.base.progress import Display, Task, counted
from sim.base.prose import duration


def showing(*tasks):
    display = Display()
    display.tasks = list(tasks)
    return display


def advanced(name, total, marks):
    task = Task(name, total, "games", 0)
    for now, units in marks:
        task.advance(units, now)
    return task


def test_a_long_job_gives_its_estimate_once_even_with_the_bars_off(caplog):
    display = showing(advanced("playing", 36_000, [(5, 10), (5.5, 1), (6, 1)]))
    display.show(6)
    display.show(7)
    assert caplog.messages == [
        "note: at this rate, playing will take about 5 hours; Ctrl-C stops it"
    ]


@pytest.mark.parametrize(("unit", "notes"), [("games", 1), ("totals", 0)])
def test_a_job_of_many_runs_is_judged_by_its_first_games_and_not_by_a_solve(unit, notes, caplog):
    inner = advanced("playing", 120, [(0, 1), (1, 1), (2, 1)])
    inner.unit = unit
    display = showing(Task("tuning", 150, "trials", 0), Task("waiting", None, "", 0), inner)
    display.show(2)
    display.show(3)
    note = "note: at this rate, tuning will take about 5 hours; Ctrl-C stops it"
    assert caplog.messages == [note] * notes


@pytest.mark.parametrize(
    "marks",
    [[(0, 35_990), (1, 1), (2, 1)], [(100, 1), (101, 1000), (102, 1000)], [(1, 1), (900, 1)]],
    ids=["resumed near the end", "slow to start", "too few counts"],
)
def test_no_false_alarm(marks, caplog):
    showing(advanced("playing", 36_000, marks)).show(marks[-1][0])
    assert caplog.messages == []


def test_a_log_names_a_long_step_once_and_a_short_one_never(monkeypatch, capsys):
    monkeypatch.delenv("DICE10000_PROGRESS")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    display = showing(Task("running", None, "", 0), Task("compiling", None, "", 1))
    display.show(1.2)
    assert capsys.readouterr().err == ""
    for now in (1.9, 3, 9):
        display.show(now)
    assert capsys.readouterr().err == "compiling ...\n"


def test_a_terminal_gets_one_line_for_nested_work(monkeypatch, capsys):
    monkeypatch.setenv("DICE10000_PROGRESS", "1")
    outer, inner = advanced("sweeping", 20, [(1, 3)]), advanced("playing", 100, [(1, 40)])
    display = showing(outer, inner, Task("compiling", None, "", 1.9))
    display.show(2)
    line = capsys.readouterr().err
    assert line.startswith("\rsweeping 3/20: playing (compiling):  40%") and "\n" not in line
    inner.advance(10, 3)
    display.show(3)
    assert " 50%" in capsys.readouterr().err
    display.erase()
    assert capsys.readouterr().err.isspace()


def test_a_log_gets_the_count_whenever_the_time_has_doubled(monkeypatch, capsys):
    monkeypatch.delenv("DICE10000_PROGRESS")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    display = showing(playing := Task("playing", 100, "games", 0))
    for now in range(1, 50):
        playing.advance(1, now)
        display.show(now)
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["playing ...", "playing: 10%", "playing: 20%", "playing: 40%"]


@pytest.mark.parametrize("total", [None, 5])
def test_a_log_gets_the_count_of_work_whose_end_is_unknown(total, monkeypatch, capsys):
    monkeypatch.delenv("DICE10000_PROGRESS")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    showing(advanced("playing", total, [(1, 1200)])).show(11)
    assert capsys.readouterr().err.splitlines()[-1] == "playing: 1,200 games"


def test_the_long_steps_of_exact_work_are_counted_to_their_ends(reported):
    sim.loadout("2xodd", rules=sim.Rules(target=400, dice=3), top=1, no_cache=True)
    sim.audit("casual", rules=sim.Rules(target=300, dice=2, piggyback=True), no_cache=True)
    for name in "solving the best", "win chances", "solving", "following the offers":
        assert reported[name].how_far() == "100%"
    assert reported["trying the likeliest sets"].how_far() == "3 sets"


def test_a_loop_is_counted_and_its_task_ends_with_it(reported):
    with pytest.raises(KeyError):
        for letter in counted("reading", "abcd", "letters"):
            if letter == "c":
                raise KeyError
    assert (reported["reading"].done, reported["reading"].total) == (2, 4)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(1, "1 second"), (400, "7 minutes"), (9e3, "2 hours"), (4e10, "1,300 years")],
)
def test_durations(seconds, words):
    assert duration(seconds) == words
