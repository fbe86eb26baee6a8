"""Player classes on several cores: the same games, and the same effects, as on one."""

import functools
import multiprocessing
import os
import threading
import time
from concurrent.futures import wait

import psutil
import pytest

import sim
from sim.simulator.dispatch import processes
from tests.examples import SHORT

MINE = """
    import dataclasses, glob, os, time, helper, sim

    @dataclasses.dataclass
    class Mine:
        levels: int = 4

        def move(self, game, rng):
            open(f"{os.getpid()}.pid", "w").close()
            while len(glob.glob("*.pid")) == 2:  # or the first worker might play every game
                time.sleep(0.01)
            best = game.keeps()[0]
            bar = helper.bar(rng.integers(self.levels))
            return sim.Move(best.dice, game.total + best.points >= bar)
"""
HELPER = "import functools\n@functools.cache\ndef bar(n):\n    return n and 150 + bar(n - 1)\n"
GAMES = 60


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    """Have even a short run move to workers after its first game."""
    monkeypatch.setattr(processes, "wait", lambda futures, timeout: wait(futures))
    monkeypatch.setattr(processes, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(processes, "_SECONDS_FOR_A_WORKER", 1e-9)
    others = multiprocessing.active_children()
    yield
    assert set(multiprocessing.active_children()) <= set(others)


def play(bot, jobs, **more):
    return sim.tournament([bot, "threshold"], games=GAMES, rules=SHORT, seed=1, jobs=jobs, **more)


def test_workers_play_the_same_games_with_a_bot_file(write, tmp_path, caplog):
    write("helper.py", HELPER)
    alone = play(write("mine.py", MINE), 1, keep_games=True, scores=[500, 0])
    spread = play("mine.py", 2, keep_games=True, scores=[500, 0])
    assert (spread.to_dict(), caplog.text) == (alone.to_dict(), "")
    assert spread.game_rows.equals(alone.game_rows)
    assert len(list(tmp_path.glob("*.pid"))) == 3


def rarely(effect):
    """A player that does something only on some throws, none of which is in the first game."""

    class Rare:
        def move(self, game, rng):
            if game.showing[:3] == (1, 1, 1):
                effect(game.showing)
            return game.legal_moves()[-1]

    return Rare


def test_what_a_player_keeps_is_there_afterwards(caplog):
    def note(dice):
        nonlocal last
        last = dice

    last = None
    play(rarely(note), 1)
    expected, last = last, None
    play(rarely(note), 2)
    assert last == expected is not None
    assert "one core, because a player class keeps something" in caplog.text


def test_what_a_player_prints_comes_once_and_in_order(capsys, caplog):
    play(rarely(print), 1)
    expected = capsys.readouterr().out
    play(rarely(print), 2)
    assert capsys.readouterr().out == expected != ""
    assert "prints" in caplog.text


def test_a_player_that_cannot_be_pickled_plays_here(caplog):
    bot = rarely(functools.partial(lambda lock, dice: None, threading.Lock()))
    assert play(bot, 2).to_dict() == play(bot, 1).to_dict()
    assert "cannot be copied" in caplog.text


def test_a_worker_that_dies_loses_nothing(caplog):
    here = os.getpid()
    bot = rarely(lambda dice: os.getpid() == here or os._exit(1))
    assert play(bot, 2).to_dict() == play(bot, 1).to_dict()
    assert "died" in caplog.text


def test_the_time_limit_holds_in_workers():
    bots = [rarely(lambda dice: time.sleep(60)), "threshold", "casual"]
    options = {"games": GAMES, "rules": SHORT, "seed": 1, "keep_going": True, "time_limit": 1}
    [(bot, reason)] = sim.tournament(bots, jobs=2, **options).left_out
    assert bot == "Rare"
    assert "time limit of 1 s" in reason


def test_workers_end_with_a_run_that_is_killed(write, start, tmp_path):
    write("helper.py", HELPER)
    write("random.py", "raise ValueError('a file in this folder hides a library')")
    run = start("tournament", write("mine.py", MINE), "threshold", "--games", "1M", "--jobs", 2)
    while len(files := list(tmp_path.glob("*.pid"))) < 3:
        assert run.poll() is None
        time.sleep(0.02)
    workers = [psutil.Process(int(file.stem)) for file in files if int(file.stem) != run.pid]
    run.kill()
    # loky's trackers hold standard error until every worker has gone.
    assert "hides a library" not in run.communicate(timeout=60)[1]
    assert all(map(has_ended, workers))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
