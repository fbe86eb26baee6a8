"""Runs that are broken off, and resumed."""

import errno
import json
import signal
import time
from pathlib import Path

import pytest

import sim
from sim.base.files import read_arrays, write_arrays
from sim.storage import saved_tournament
from tests.examples import SHORT
from tests.frames import assert_same_rows

BOT = "import sim\n@sim.strategy\ndef mine(turn):\n    return turn.total >= 350\n"
SLOW = """
    import os, time

    class Slow:
        def move(self, game, rng):
            time.sleep(float(os.environ.get("PAUSE", 0)))
            return game.legal_moves()[-1]
"""
OPTIONS = {"games": 60_000, "rules": SHORT, "seed": 1, "keep_games": True}

pytestmark = pytest.mark.usefixtures("undrawn")


def stop(run, out, sent):
    """Send a signal once a run has saved some games, and return its exit code."""
    while not ((out / "progress.npz").exists() and saved_tournament.Checkpoint.load(out)[2]):
        assert run.poll() is None
        time.sleep(0.02)
    run.send_signal(sent)
    assert "Traceback" not in run.communicate()[1]
    return run.returncode


def test_ctrl_c_stops_the_engine_with_whole_counts(start, tmp_path):
    bots = ["threshold:200", "threshold:300"]
    run = start("tournament", *bots, "--games", "1e11", "--jobs", 1, "--out", tmp_path)
    assert stop(run, tmp_path, signal.SIGINT) == 130
    setup, tally, done = saved_tournament.Checkpoint.load(tmp_path)
    unbroken = sim.tournament(bots, games=done, seed=setup.seed).standings.set_index("bot")
    assert list(tally.wins[0]) == list(unbroken["wins"][bots])


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_to_the_unbroken_result(start, cli, write, tmp_path, sent, code):
    bots, out = ["threshold:200..300..100", write("slow.py", SLOW)], tmp_path / "run"
    words = ["tournament", *bots, "--games", 100, "--set", "target=1500", "--json"]
    run = start(*words, "--jobs", 1, "--out", out, env={"PAUSE": "0.05"})
    assert stop(run, out, sent) == code
    assert "--resume" in cli("report", out).stderr
    assert "--resume" in cli(*words, "--out", out).stderr
    resumed = json.loads(cli(*words, "--out", out, "--resume").stdout)
    assert resumed == json.loads(cli(*words, "--seed", resumed["seed"]).stdout)
    assert resumed == json.loads(cli(*words, "--out", out, "--resume").stdout)


@pytest.fixture
def broken_off(write, monkeypatch, saving_every_span):
    """A run in "run" whose disk filled up, with a part written after its last checkpoint."""
    bots, real, writes = (
        [write("mine.py", BOT), "threshold"],
        saved_tournament.write_arrays,
        iter(range(3)),
    )

    def filling(*arguments):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(sim.RunError, match=r"No space.*--resume"):
        patch.setattr(saved_tournament, "write_arrays", filling)
        sim.tournament(bots, out="run", jobs=2, **OPTIONS)
    return bots


def test_a_full_disk_loses_nothing(broken_off):
    resumed = sim.tournament(broken_off, out="run", resume=True, jobs=1, **OPTIONS)
    unbroken = sim.tournament(broken_off, **OPTIONS)
    assert resumed.to_dict() == unbroken.to_dict()
    assert_same_rows(resumed.game_rows, unbroken.game_rows)


def test_resuming_refuses_by_name_whatever_has_changed(broken_off, write):
    def resume(**changes):
        sim.tournament(broken_off, out="run", resume=True, **OPTIONS | changes)

    with pytest.raises(sim.InputError, match="the rule entry has changed from 0 to 500"):
        resume(rules=sim.Rules.load(SHORT, entry=500))
    with pytest.raises(sim.InputError, match="--seed has changed"):
        resume(seed=2)
    write("mine.py", BOT.replace("350", "3500"))
    with pytest.raises(sim.InputError, match=r"the bot mine\.py:mine has changed"):
        resume()


def test_force_replaces_a_run_and_spares_other_files(tmp_path):
    sim.tournament(["threshold"] * 2, out=tmp_path, **OPTIONS)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(sim.InputError, match="unknown bot"):
        sim.tournament(["treshold"] * 2, out=tmp_path, force=True)
    assert sim.report(tmp_path).games == 60_000
    sim.tournament(["threshold"] * 2, games=10, rules=SHORT, out=tmp_path, force=True)
    assert sim.report(tmp_path).games == 10
    assert (tmp_path / "notes.txt").exists()
    assert not list(tmp_path.glob("games/*"))


def test_edited_progress_is_refused(broken_off):
    arrays = read_arrays(Path("run/progress.npz"))
    write_arrays(Path("run/progress.npz"), arrays | {"wins": arrays["wins"] + 1})
    with pytest.raises(sim.InputError, match="has been edited"):
        sim.tournament(broken_off, out="run", resume=True, **OPTIONS)
