"""Real clusters on this machine. Workers are processes wherever one must die or differ."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import pytest
from distributed import LocalCluster, SchedulerPlugin
from distributed.core import Status

import sim
from sim.simulator.dispatch import runner
from sim.storage.saved_tournament import Checkpoint
from tests.examples import SHORT

PACKAGE = Path(sim.__file__).parent
BOTS = ["threshold:300", "threshold:500"]
WORKER = """
import runpy, sys
if sys.argv.pop(1) == "bare":
    sys.modules["sim"] = None
runpy.run_module("distributed.cli.dask_worker", run_name="__main__")
"""
MINE = """
    import sim
    from my_helper import bar

    @sim.strategy
    def mine(turn):
        return turn.total >= bar(turn.dice)
"""


class Watcher(SchedulerPlugin):
    """Counts the spans that the scheduler holds, and does something after the third is played."""

    def __init__(self):
        self.held, self.most, self.played, self.midway = set(), 0, 0, lambda: None

    def transition(self, key, start, finish, *args, **kwargs):
        if not key.startswith("play"):
            return
        if finish == "waiting":
            self.held.add(key)
            self.most = max(self.most, len(self.held))
        elif finish in ("memory", "forgotten", "erred"):
            self.held.discard(key)
        if finish == "memory":
            self.played += 1
            if self.played == 3:
                self.midway()


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(runner, "_SEATS_PER_SPAN", 20_000)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(
        n_workers=0, threads_per_worker=1, processes=False, protocol="tcp", **local
    ) as cluster:
        yield cluster


@pytest.fixture
def watcher(cluster):
    watcher = Watcher()
    cluster.scheduler.add_plugin(watcher)
    return watcher


@pytest.fixture
def worker(cluster, tmp_path):
    """Start a worker's process in a folder of its own, where it finds none of the user's files."""
    started, folder = [], tmp_path / "elsewhere"
    folder.mkdir()

    def worker(*, path=PACKAGE.parent, bare=False, nanny=False, address=cluster.scheduler_address):
        command = [sys.executable, "-c", WORKER, "bare" if bare else "", address]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--nanny" if nanny else "--no-nanny"]
        env = os.environ | {"PYTHONPATH": str(path)}
        started.append(subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL))
        return started[-1]

    yield worker
    for process in started:
        process.kill()
        process.wait()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def play(cluster=None, bots=BOTS, games=200_000, **more):
    scheduler = cluster and cluster.scheduler_address
    result = sim.tournament(bots, games=games, rules=SHORT, seed=3, scheduler=scheduler, **more)
    return result.to_dict()


def crashing():
    """A player that ends any process but this one."""
    home = os.getpid()

    class Crashing:
        def move(self, game, rng):
            assert os.getpid() != home
            os._exit(1)

    return [Crashing, "threshold"]


def test_a_cluster_with_one_thread_plays_the_same_games(cluster, watcher):
    cluster.scale(1)
    assert play(cluster) == play()
    assert watcher.played > 10


@pytest.mark.parametrize(("jobs", "most"), [(1, 1), (2, 2), (None, 3)])
def test_jobs_is_the_most_tasks_in_flight(cluster, watcher, jobs, most):
    threading.Timer(0.3, cluster.scale, [1]).start()  # late, so that the first tasks pile up
    play(cluster, jobs=jobs)
    assert watcher.most == most


def test_the_bots_are_sent_once(cluster, watcher):
    ballast = bytes(range(256)) * 4_000

    @sim.prepared
    def heavy(rules):
        return sim.strategy(lambda turn: turn.total >= 300) if ballast else None

    sizes = {}

    class Scales(SchedulerPlugin):
        def transition(self, key, *args, **kwargs):
            if task := cluster.scheduler.tasks.get(key):
                sizes[key] = len(cloudpickle.dumps(task.run_spec))

    cluster.scheduler.add_plugin(Scales())
    cluster.scale(1)
    play(cluster, [heavy, "threshold"])
    assert len(sizes) > 10
    assert sum(size > len(ballast) for size in sizes.values()) == 1


def test_120_bots_outlive_the_only_worker_that_holds_them(cluster, watcher, worker, write):
    write("bots/my_helper.py", "def bar(dice):\n    return 150 * dice\n")
    bots = [write("bots/mine.py", MINE), *(f"threshold:{50 * n}" for n in range(1, 120))]
    first = worker()

    def replace_it():
        first.kill()
        worker()

    watcher.midway = replace_it
    assert play(cluster, bots, games=2, tables=120) == play(None, bots, games=2, tables=120)
    assert first.poll() is not None


def test_workers_that_a_nanny_restarts_in_vain_end_the_run(cluster, worker):
    cluster.scheduler.allowed_failures = 1
    worker(nanny=True)
    with pytest.raises(sim.RunError, match="workers keep dying"):
        play(cluster, crashing(), games=2)


def test_workers_that_die_for_good_end_the_run(cluster, worker, monkeypatch):
    monkeypatch.setattr("sim.simulator.dispatch.cluster._SECONDS_FOR_A_NEW_WORKER", 0)
    worker()
    until(lambda: cluster.scheduler.workers)
    with pytest.raises(sim.RunError, match="no workers for 0 seconds"):
        play(cluster, crashing(), games=2)


@pytest.mark.usefixtures("undrawn")
def test_a_run_whose_workers_never_come_ends_and_resumes(cluster, monkeypatch, tmp_path, caplog):
    with monkeypatch.context() as patch:
        patch.setattr("sim.simulator.dispatch.cluster._SECONDS_FOR_A_FIRST_WORKER", 0)
        with pytest.raises(sim.RunError, match=r"(?s)no workers.*--resume"):
            play(cluster, out=tmp_path / "run")
    assert "waiting up to 0 seconds" in caplog.text
    cluster.scale(1)
    assert play(cluster, out=tmp_path / "run", resume=True) == play()


@pytest.fixture
def set_status(cluster):
    """Pause or resume the only worker, whose own watch on memory would undo that."""
    cluster.scale(1)
    until(lambda: cluster.scheduler.running and cluster.workers)
    worker = cluster.workers[0]
    worker.memory_manager.memory_pause_fraction = False
    return lambda status: worker.loop.add_callback(setattr, worker, "status", status)


def test_workers_that_stay_paused_end_the_run(cluster, watcher, set_status, monkeypatch):
    monkeypatch.setattr("sim.simulator.dispatch.cluster._SECONDS_FOR_A_NEW_WORKER", 0)
    watcher.midway = lambda: set_status(Status.paused)
    with pytest.raises(sim.RunError, match=r"(?s)only paused workers.*memory.*--resume"):
        play(cluster)


def test_a_run_waits_for_paused_workers_and_says_so(cluster, set_status, caplog):
    set_status(Status.paused)
    until(lambda: not cluster.scheduler.running)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(play, cluster)
        until(lambda: "only paused workers; waiting" in caplog.text)
        set_status(Status.running)
        assert run.result() == play()


def test_a_worker_without_the_package_is_named(cluster, worker):
    worker(bare=True)
    with pytest.raises(sim.RunError, match=r"worker at tcp://127.0.0.1:\d+ lacks dice10000"):
        play(cluster)


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("base/version.py", '__version__ = "0.9"', "has dice10000 0.9; install"),
        ("model/rolls.py", "EDITED = True", "has other code"),
    ],
)
@pytest.mark.usefixtures("undrawn")
def test_another_version_that_joins_later_ends_a_run_that_resumes(
    cluster, watcher, worker, tmp_path, saving_every_span, file, line, message
):
    copy = shutil.copytree(PACKAGE, tmp_path / "other/sim", ignore=lambda *_: ["__pycache__"])
    (copy / file).write_text((copy / file).read_text(encoding="utf-8") + line, encoding="utf-8")

    def replace_it():
        cluster.scale(0)
        worker(path=copy.parent)

    cluster.scale(1)
    watcher.midway = replace_it
    with pytest.raises(sim.RunError, match=message):
        play(cluster, games=1_000_000, out=tmp_path / "run", jobs=1)
    assert 0 < Checkpoint.load(tmp_path / "run")[2] < 1_000_000
    assert play(games=1_000_000, out=tmp_path / "run", resume=True) == play(games=1_000_000)


@pytest.mark.usefixtures("undrawn")
def test_a_scheduler_that_is_killed_ends_a_run_that_resumes(worker, tmp_path, monkeypatch, caplog):
    about, save = tmp_path / "scheduler.json", Checkpoint.save
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", about]
    command += ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def save_and_kill(saver, done, now=False):
        save(saver, done, now=True)
        if done:
            scheduler.kill()

    monkeypatch.setattr(Checkpoint, "save", save_and_kill)
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    try:
        until(lambda: about.exists() and about.read_text().endswith("}"))
        address = json.loads(about.read_text())["address"]
        worker(address=address)
        with pytest.raises(sim.RunError, match="its scheduler no longer answers"):
            play(SimpleNamespace(scheduler_address=address), out=tmp_path / "run")
    finally:
        scheduler.kill()
        scheduler.wait()
    assert "Traceback" not in caplog.text
    assert play(out=tmp_path / "run", resume=True) == play()


def test_a_bots_error_arrives_as_itself_so_that_a_run_can_keep_going(cluster, watcher):
    class Broken:
        def move(self, game, rng):
            raise ValueError(threading.Lock())  # which cannot be pickled

    cluster.scale(1)
    with pytest.raises(sim.BotError, match="Broken raised ValueError"):
        play(cluster, [Broken, *BOTS], games=20)
    kept = play(cluster, [Broken, *BOTS], games=20, keep_going=True)
    assert kept["standings"] == play(games=20)["standings"]
    assert watcher.played


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_takes_the_runs_tasks_off_the_cluster(cluster, watcher, start, tmp_path):
    cluster.scale(1)
    words = [*BOTS, "--games", "1000M", "--seed", "3", "--out", tmp_path / "run"]
    run = start("tournament", *words, "--scheduler", cluster.scheduler_address)
    watcher.midway = lambda: run.send_signal(signal.SIGINT)
    _, errors = run.communicate(timeout=60)
    said = [line for line in errors.splitlines() if line and "will take about" not in line]
    assert (run.returncode, said) == (130, ["interrupted"])
    until(lambda: not cluster.scheduler.tasks)
    assert Checkpoint.load(tmp_path / "run")[0].seed == 3


def test_workers_get_rules_from_a_file_that_they_lack(cluster, worker, write):
    write("house.py", "def few_dice(total, dice):\n    return dice <= 2")
    text = "import sim, house\nrules = sim.Rules(target=1500, may_bank=house.few_dice)"
    asked = {"games": 20_000, "rules": write("ours.py", text), "seed": 3}
    worker()
    remote = sim.tournament(BOTS, scheduler=cluster.scheduler_address, **asked)
    assert remote.to_dict() == sim.tournament(BOTS, **asked).to_dict()
